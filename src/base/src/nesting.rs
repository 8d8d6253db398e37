//! Limits on how deeply untrusted patterns, TOML files and folders may be nested.
//!
//! Libraries recurse over these, and their own limits are too high for a thread with 2 MiB of
//! stack.

use std::path::Path;

use regex_automata::meta::{BuildError, Regex};
use regex_automata::util::syntax;
use toml_parser::lexer::TokenKind;

/// Each group, repetition, class, sequence and alternation in a regular expression counts as a
/// level.
pub const MAX_PATTERN_DEPTH: u32 = 32;
/// Each bracket, and each dot in a key, counts as a level.
pub(crate) const MAX_TOML_DEPTH: usize = 32;
pub const DEEPEST_FOLDER: usize = 100;

/// Returns the regex syntax settings that enforce the depth limit.
pub fn pattern_syntax() -> syntax::Config {
    syntax::Config::new().nest_limit(MAX_PATTERN_DEPTH)
}

/// Compiles an untrusted pattern, such as one from an imported package, within the depth limit.
pub fn regex(pattern: &str) -> Result<Regex, Box<BuildError>> {
    Regex::builder().syntax(pattern_syntax()).build(pattern).map_err(Box::new)
}

pub fn lies_too_deep(relative: &Path) -> bool {
    relative.iter().count() > DEEPEST_FOLDER + 1
}

/// Returns the offset at which a TOML text first goes too deep. The parser limits brackets and dots
/// separately, but the depth of the value that it builds is their product.
pub(crate) fn too_deep_in_toml(text: &str) -> Option<usize> {
    // For each open bracket, this holds the token that closes it and the depth inside it.
    let mut open = Vec::new();
    let mut depth = 0;

    for token in toml_parser::Source::new(text).lex() {
        let kind = token.kind();
        let closer = [
            (TokenKind::LeftCurlyBracket, TokenKind::RightCurlyBracket),
            (TokenKind::LeftSquareBracket, TokenKind::RightSquareBracket),
        ]
        .into_iter()
        .find_map(|(opener, closer)| (opener == kind).then_some(closer));

        if let Some(closer) = closer {
            depth += 1;
            open.push((closer, depth));
        } else if let Some((_, inside)) = open.pop_if(|(closer, _)| *closer == kind) {
            depth = inside - 1;
        } else if kind == TokenKind::Dot {
            depth += 1;
        } else if kind == TokenKind::Comma || (kind == TokenKind::Newline && open.is_empty()) {
            depth = open.last().map_or(0, |(_, inside)| *inside);
        }

        if depth > MAX_TOML_DEPTH {
            return Some(token.span().start());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_structure_of_toml_counts() {
        let marks = "{[.".repeat(99);
        for flat in [
            format!("a = '{marks}' # {marks}"),
            format!("a = [{}]", "{ b.c = 1.5 },\n".repeat(99)),
            "[[a.b]]\nc.d = 1.5\n".repeat(99),
        ] {
            assert_eq!(too_deep_in_toml(&flat), None, "{flat}");
        }
        for deep in ["[".repeat(33), "a.".repeat(33), "{a.a.a.a = \n".repeat(9)] {
            assert!(too_deep_in_toml(&deep).is_some(), "{deep}");
        }
    }
}
