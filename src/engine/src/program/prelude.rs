//! Finds the heavy `#include` lines that open a source, which can be compiled once for many sources.
//!
//! Only lines that come before everything else count. So no macro or pragma of the source can reach
//! them, and compiling them apart cannot change what the source means.

use std::ops::Range;

/// The file that holds those lines. A compiler takes it for a header.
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
    /// `None` unless the source opens with one of the `heavy` headers.
    pub fn of(source: &[u8], heavy: &[String]) -> Option<Self> {
        let mut prelude = Self { header: String::new(), rest: source.to_vec(), lines: Vec::new() };

        let mut at = 0;
        while prelude.lines.len() < heavy.len()
            && let Some((span, name)) = next_include(source, at)
            && heavy.iter().any(|it| *it == name[1..name.len() - 1])
        {
            prelude.header += &format!("#include {name}\n");
            prelude.lines.push(1 + memchr::memchr_iter(b'\n', &source[..span.start]).count());
            at = span.end;
            prelude.rest[span].fill(b' ');
        }
        (!prelude.lines.is_empty()).then_some(prelude)
    }

    /// A compiler's message as it would be had the lines stayed in `main`.
    pub(crate) fn in_place(&self, message: &str, main: &str) -> String {
        self.lines.iter().enumerate().fold(message.to_owned(), |message, (index, line)| {
            message.replace(&format!("from {NAME}:{}", index + 1), &format!("from {main}:{line}"))
        })
    }
}

/// An `#include` with only blanks and comments between `from` and it, and its name with its quotes.
fn next_include(source: &[u8], from: usize) -> Option<(Range<usize>, &str)> {
    let start = from + blank_len(&source[from..])?;
    let line = source[start..].split(|&byte| byte == b'\n').next()?;

    let argument = line.strip_prefix(b"#")?.trim_ascii_start().strip_prefix(b"include")?;
    let argument = argument.trim_ascii_start();
    let closer = [(b'<', b'>'), (b'"', b'"')].iter().find(|it| argument.first() == Some(&it.0))?.1;
    let (name, after) = argument.split_at(memchr::memchr(closer, &argument[1..])? + 2);

    let ends_the_line = after.trim_ascii().is_empty() || after.trim_ascii().starts_with(b"//");
    let span = start..start + line.len() - after.len();
    (ends_the_line && is_plain(line)).then_some((span, str::from_utf8(name).ok()?))
}

/// How many bytes of blanks and comments the text starts with, or `None` if that is in doubt.
fn blank_len(text: &[u8]) -> Option<usize> {
    let mut rest = text.trim_ascii_start();
    while let Some(closer) = [("//", "\n"), ("/*", "*/")]
        .into_iter()
        .find_map(|(opener, closer)| rest.starts_with(opener.as_bytes()).then_some(closer))
    {
        let end = memchr::memmem::find(&rest[2..], closer.as_bytes())?;
        rest = rest[2 + end + closer.len()..].trim_ascii_start();
    }

    let blank = &text[..text.len() - rest.len()];
    blank.split(|&byte| byte == b'\n').all(is_plain).then_some(blank.len())
}

/// Whether a compiler ends this line where we do. A backslash joins lines, and a lone CR ends one.
fn is_plain(line: &[u8]) -> bool {
    let is_joined = [&b"\\"[..], b"??/"].iter().any(|it| line.trim_ascii_end().ends_with(it));
    !is_joined && !line.strip_suffix(b"\r").unwrap_or(line).contains(&b'\r')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn of(source: &str) -> Option<Prelude> {
        Prelude::of(source.as_bytes(), &["a.h".into(), "b/c.h".into()])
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
            assert_eq!(of(source).map(|it| it.header).unwrap_or_default(), header, "{source:?}");
        }
    }

    #[test]
    fn a_message_gets_the_lines_of_the_source() {
        let prelude = of("\n#include <a.h>\n\n#include <b/c.h>\n").unwrap();
        let message = format!("from {NAME}:1,\nfrom {NAME}:2:");
        assert_eq!(prelude.in_place(&message, "m.cpp"), "from m.cpp:2,\nfrom m.cpp:4:");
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
