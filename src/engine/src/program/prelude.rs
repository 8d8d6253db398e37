//! Finds the heavy `#include` lines that open a source, which can be compiled once for many sources.
//!
//! Only lines that come before everything else count. So no macro or pragma of the source can reach
//! them, and compiling them apart cannot change what the source means.

use super::Syntax;

/// The name of the file that holds those lines. Its extension makes a compiler treat it as a
/// header.
pub const NAME: &str = "precompiled-prelude.hpp";

#[derive(Debug, PartialEq)]
pub(crate) struct Prelude {
    /// The content of [`NAME`].
    pub header: String,
    /// The source with those lines blank.
    pub rest: Vec<u8>,
    /// The number that each line of the header had in the source.
    lines: Vec<usize>,
}

impl Prelude {
    /// Returns `None` unless the source starts with one of the `heavy` headers.
    pub fn of(source: &[u8], heavy: &[String], syntax: &Syntax) -> Option<Self> {
        let mut prelude = Self { header: String::new(), rest: source.to_vec(), lines: Vec::new() };

        let mut tokens = syntax.code_tokens(source).peekable();
        while prelude.lines.len() < heavy.len()
            && let Some(first) = tokens.next().filter(|token| token.text == "#")
        {
            let rest_of_line =
                std::iter::from_fn(|| tokens.next_if(|token| token.indent.is_none()));
            let span = first.start..rest_of_line.last().unwrap_or(first).end;
            let Some(name) = heavy_header(&source[span.clone()], heavy) else { break };
            let next = tokens.peek().map_or(source.len(), |token| token.start);
            if !source[..next].split(|&byte| byte == b'\n').all(ends_plainly) {
                break;
            }

            prelude.header += &format!("#include {name}\n");
            prelude.lines.push(1 + memchr::memchr_iter(b'\n', &source[..span.start]).count());
            prelude.rest[span].fill(b' ');
        }
        (!prelude.lines.is_empty()).then_some(prelude)
    }

    /// Rewrites a compiler's message as if the lines had stayed in `main`.
    pub(crate) fn restore_line_numbers(&self, message: &str, main: &str) -> String {
        self.lines.iter().enumerate().fold(message.to_owned(), |message, (index, line)| {
            message.replace(&format!("from {NAME}:{}", index + 1), &format!("from {main}:{line}"))
        })
    }
}

/// If `line` includes one of the `heavy` headers, returns the name with its quotes or brackets.
fn heavy_header<'a>(line: &'a [u8], heavy: &[String]) -> Option<&'a str> {
    let directive = str::from_utf8(line).ok()?.strip_prefix('#')?.trim_ascii_start();
    let name = directive.strip_prefix("include")?.trim_ascii_start();
    let is_named = |header| name == format!("<{header}>") || name == format!("\"{header}\"");
    heavy.iter().any(is_named).then_some(name)
}

/// Whether a compiler ends this line where we do. A backslash joins lines, and a lone CR ends one.
fn ends_plainly(line: &[u8]) -> bool {
    let is_joined =
        [&b"\\"[..], b"??/"].iter().any(|ending| line.trim_ascii_end().ends_with(ending));
    !is_joined && !line.strip_suffix(b"\r").unwrap_or(line).contains(&b'\r')
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;

    use super::*;
    use crate::program::Languages;

    fn of(source: &str) -> Option<Prelude> {
        static LANGUAGES: LazyLock<Languages> = LazyLock::new(Languages::built_in);
        Prelude::of(source.as_bytes(), &["a.h".into(), "b/c.h".into()], LANGUAGES.syntax_for("cpp"))
    }

    #[test]
    fn only_what_comes_before_all_else_is_taken() {
        for (source, header) in [
            ("#include <a.h>\nint x;", "#include <a.h>\n"),
            ("// é\r\n/* *\n*/ # include<a.h> // c\r\n", "#include <a.h>\n"),
            ("#include \"b/c.h\"\n\n#include <a.h>", "#include \"b/c.h\"\n#include <a.h>\n"),
            ("#include <a.h>\n#define X\n#include <b/c.h>\n", "#include <a.h>\n"),
            ("#define X\n#include <a.h>\n", ""),
            ("#pragma GCC optimize(\"O3\")\n#include <a.h>\n", ""),
            ("#include <d.h>\n#include <a.h>\n", ""),
            ("/* #include <a.h>\n", ""),
            ("// \\\n#include <a.h>\n", ""),
            ("// \r#define X\n#include <a.h>\n", ""),
            ("/* *\\\n/ #define X /* */\n#include <a.h>\n", ""),
            ("#include <a.h> int x;\n", ""),
        ] {
            assert_eq!(
                of(source).map(|prelude| prelude.header).unwrap_or_default(),
                header,
                "{source:?}"
            );
        }
    }

    #[test]
    fn a_message_gets_the_lines_of_the_source() {
        let prelude = of("\n#include <a.h>\n\n#include <b/c.h>\n").unwrap();
        let message = format!("from {NAME}:1,\nfrom {NAME}:2:");
        assert_eq!(prelude.restore_line_numbers(&message, "m.cpp"), "from m.cpp:2,\nfrom m.cpp:4:");
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn nothing_but_the_header_leaves_the_source(
            source in "(#include ?|<a.h>|\"a.h\"|#include <a.h>\n|//|/\\*|\\*/|[\n\r\\\\ é<\"]){0,12}"
        ) {
            let Some(prelude) = of(&source) else { return Ok(()) };
            let taken = source.bytes().zip(&prelude.rest).filter(|(was, is)| was != *is);
            let taken: Vec<u8> = taken.map(|(was, _)| was).collect();
            prop_assert_eq!(taken, prelude.header.replace([' ', '\n'], "").into_bytes());
        }
    }
}
