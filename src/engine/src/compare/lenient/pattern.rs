//! One regular expression that must match a whole line, compiled no further than it has to be.
//!
//! Compiling a Unicode class such as `\w` takes thousands of times as long as matching a short line,
//! and most patterns see just one line. So a pattern is at first compiled for each line separately,
//! with its classes narrowed to the characters of that line, which cannot change the result. It is
//! compiled in full only once it has seen enough text to repay that.

use regex_automata::meta::{Config, Regex};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{
    Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Literal, Look, Repetition,
};
use tribunal_base::nesting::MAX_PATTERN_DEPTH;

/// The most memory that a compiled pattern may take, in KiB.
const MAX_COMPILED_KIB: usize = 10 << 10;
/// A pattern is compiled in full after it has seen this many lines, or for a line this long.
const MANY_LINES: usize = 32;
const LONG_LINE: usize = 4 << 10;

pub(super) struct Pattern {
    syntax: Hir,
    lines_seen: usize,
    compiled: Option<Regex>,
}

impl Pattern {
    /// Parses a pattern and checks its depth and size. The error says what is wrong with it.
    pub fn parse(pattern: &[u8], ignore_case: bool) -> Result<Self, String> {
        let pattern = str::from_utf8(pattern.trim_ascii_end()).map_err(|_| "it is not UTF-8")?;
        let mut parser = ParserBuilder::new()
            .nest_limit(MAX_PATTERN_DEPTH)
            .case_insensitive(ignore_case)
            .utf8(false)
            .build();
        let last_line =
            |error: String| error.lines().last().unwrap_or_default().replace("error: ", "");
        let syntax = parser.parse(pattern).map_err(|error| last_line(error.to_string()))?;

        // Only the compiler can tell exactly whether a pattern is over the limit.
        let may_be_too_large = !matches!(syntax.kind(), HirKind::Literal(_))
            && size_bound_kib(&syntax) > MAX_COMPILED_KIB;
        let compiled = may_be_too_large.then(|| compile(syntax.clone(), Config::new()));
        Ok(Self { compiled: compiled.transpose()?, syntax, lines_seen: 0 })
    }

    /// Whether the pattern matches the whole line, with or without its trailing whitespace.
    pub fn matches(&mut self, line: &[u8]) -> Result<bool, String> {
        let readings = [line.trim_ascii_end(), line];
        if let HirKind::Literal(Literal(text)) = self.syntax.kind() {
            return Ok(readings.contains(&&**text));
        }

        self.lines_seen += 1;
        if self.compiled.is_none() && (self.lines_seen > MANY_LINES || line.len() > LONG_LINE) {
            self.compiled = Some(compile(self.syntax.clone(), Config::new())?);
        }
        let regex = match &self.compiled {
            Some(regex) => regex,
            None => {
                let quick_to_build = Config::new().hybrid(false).onepass(false);
                &compile(narrowed(&self.syntax, &alphabet_of(line)), quick_to_build)?
            }
        };
        Ok(readings.into_iter().any(|line| regex.is_match(line)))
    }
}

fn compile(syntax: Hir, config: Config) -> Result<Regex, String> {
    let whole_line = Hir::concat(vec![Hir::look(Look::Start), syntax, Hir::look(Look::End)]);
    let config = config.nfa_size_limit(Some(MAX_COMPILED_KIB << 10));
    let compiled = Regex::builder().configure(config).build_from_hir(&whole_line);
    compiled.map_err(|_| "it is too large".into())
}

/// Returns all of ASCII, and the other characters that occur in `line`.
fn alphabet_of(line: &[u8]) -> ClassUnicode {
    let others = line.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let others = others.filter(|c| !c.is_ascii()).map(|c| ClassUnicodeRange::new(c, c));
    ClassUnicode::new(others.chain([ClassUnicodeRange::new('\0', '\x7F')]))
}

/// Returns a pattern that matches the same texts as `syntax`, among those written in `alphabet`.
fn narrowed(syntax: &Hir, alphabet: &ClassUnicode) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(|part| narrowed(part, alphabet)).collect();
    match syntax.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut common = alphabet.clone();
            common.intersect(class);
            Hir::class(Class::Unicode(common))
        }
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(narrowed(&repetition.sub, alphabet)))
        }
        HirKind::Capture(group) => narrowed(&group.sub, alphabet),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) | HirKind::Look(_) => {
            syntax.clone()
        }
    }
}

/// Returns an upper bound on the compiled size. It allows 1 KiB, or about 32 states, for each node,
/// each literal byte and each range of a class. A range needs at most 7 UTF-8 sequences of 4 states,
/// and a class is split in 4 more places, where the length of its encoding changes or has a gap.
fn size_bound_kib(syntax: &Hir) -> usize {
    let inner = match syntax.kind() {
        HirKind::Empty | HirKind::Look(_) => 0,
        HirKind::Literal(Literal(text)) => text.len(),
        HirKind::Class(Class::Unicode(class)) => class.ranges().len() + 4,
        HirKind::Class(Class::Bytes(class)) => class.ranges().len(),
        HirKind::Repetition(Repetition { min, max, sub, .. }) => {
            size_bound_kib(sub).saturating_mul(max.unwrap_or(*min).max(1) as usize)
        }
        HirKind::Capture(group) => size_bound_kib(&group.sub),
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(size_bound_kib).fold(0, usize::saturating_add)
        }
    };
    inner.saturating_add(1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    #[test]
    fn the_size_limit_applies_before_any_line_is_seen() {
        let error = |pattern: &str| Pattern::parse(pattern.as_bytes(), false).err();
        assert_eq!(error(r"\w{1000}").as_deref(), Some("it is too large"));
        assert_eq!(error(r"((a{1000}){1000}){1000}").as_deref(), Some("it is too large"));
        assert_eq!(error(r"\w{20}"), None);
    }

    #[test]
    fn the_size_bound_is_never_too_low() {
        for pattern in
            [r"\w", r"\W+", r".{50}", r"(a|bc|){0,99}", r"[\x{10041}-\x{10FFBE}]{50}", r"\pL{3,}"]
        {
            let syntax = regex_syntax::parse(pattern).unwrap();
            let config = Config::new().nfa_size_limit(Some(size_bound_kib(&syntax) << 10));
            assert!(
                Regex::builder().configure(config).build_from_hir(&syntax).is_ok(),
                "{pattern}"
            );
        }
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn narrowing_never_changes_a_result(
            parts in prop::collection::vec(select(vec![
                r"\w", r"\W*", r"\d+", ".", ".*", r"\b", r"[^k]?", "k", "|", r"(가|\s){0,2}",
                r"\p{Greek}*", r"(?-u:\xFF)", r"(?-u:.)",
            ]), 0..4),
            lines in prop::collection::vec(prop::collection::vec(select(vec![
                &b"k"[..], b"1", b" ", b"\xFF", b"\xEA", "가".as_bytes(), "٣".as_bytes(),
                "\u{212A}".as_bytes(), "λ".as_bytes(),
            ]), 0..4), 20),
            ignore_case: bool,
        ) {
            let parse = || Pattern::parse(parts.concat().as_bytes(), ignore_case).unwrap();
            let (mut narrow, mut full) = (parse(), Pattern { lines_seen: MANY_LINES, ..parse() });
            for line in lines {
                prop_assert_eq!(narrow.matches(&line.concat()), full.matches(&line.concat()));
            }
        }
    }
}
