//! Takes comments and literals out of source text, so that what is left can be searched for words.
//!
//! It knows just enough of each family of languages, accepts any text, and keeps every line break.

pub(crate) fn without_comments(text: &str, extension: &str) -> String {
    strip(text, extension, true)
}

/// Also without comments. Each literal becomes `""`.
pub(crate) fn without_literals(text: &str, extension: &str) -> String {
    strip(text, extension, false)
}

/// The source with its comments and literals blank, and every byte at its own offset.
pub fn masked(source: &[u8], extension: &str) -> String {
    let ascii: String =
        source.iter().map(|&byte| if byte.is_ascii() { byte as char } else { '_' }).collect();

    let mut masked = String::with_capacity(ascii.len());
    for (piece, kind) in pieces(&ascii, extension) {
        match kind {
            Kind::Code => masked += piece,
            Kind::Comment => masked += &piece.replace(|c| c != '\n', " "),
            // It must not look like the end of a line.
            Kind::Literal => masked += &piece.replace(|c| c != '\n', "#"),
        }
    }
    masked
}

/// Leaves out what lies under `#if`, where people keep the code for their own machine.
pub(crate) fn unconditional_lines(code: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    code.lines().filter(move |line| {
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
        if directive.starts_with("if") {
            depth += 1;
        } else if directive.starts_with("endif") {
            depth = depth.saturating_sub(1);
        }
        depth == 0
    })
}

#[derive(Clone, Copy)]
enum Kind {
    Code,
    Comment,
    Literal,
}

fn pieces<'a>(mut rest: &'a str, extension: &str) -> impl Iterator<Item = (&'a str, Kind)> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        // Neither a comment nor a literal starts with a letter or a blank.
        let plain = rest.find(|c: char| c.is_ascii_punctuation()).unwrap_or(rest.len());
        let (len, kind) = match (comment_len(rest, extension), literal_len(rest, extension)) {
            _ if plain > 0 => (plain, Kind::Code),
            (Some(len), _) => (len, Kind::Comment),
            (None, Some(len)) => (len, Kind::Literal),
            (None, None) => (first.len_utf8(), Kind::Code),
        };

        let (piece, after) = rest.split_at(len);
        rest = after;
        Some((piece, kind))
    })
}

fn strip(text: &str, extension: &str, keeps_literals: bool) -> String {
    let mut kept = String::with_capacity(text.len());
    for (piece, kind) in pieces(text, extension) {
        match kind {
            Kind::Comment => kept.extend([" "].into_iter().chain(piece.matches('\n'))),
            Kind::Literal if !keeps_literals => {
                kept.extend(["\"\""].into_iter().chain(piece.matches('\n')))
            }
            Kind::Literal | Kind::Code => kept.push_str(piece),
        }
    }
    kept
}

fn is_scripted(extension: &str) -> bool {
    ["py", "py3", "sh", "bash", "rb", "pl", "pm", ""].contains(&extension)
}

/// What opens and closes each kind of comment. A longer opener comes before its own start.
fn comment_marks(extension: &str) -> &'static [(&'static str, &'static str)] {
    match extension {
        _ if is_scripted(extension) => &[("#", "\n")],
        "php" => &[("/*", "*/"), ("//", "\n"), ("#", "\n")],
        "lua" => &[("--[[", "]]"), ("--", "\n")],
        "hs" => &[("{-", "-}"), ("--", "\n")],
        "ml" => &[("(*", "*)")],
        "pas" | "pp" => &[("(*", "*)"), ("{", "}"), ("//", "\n")],
        _ => &[("/*", "*/"), ("//", "\n")],
    }
}

fn comment_len(text: &str, extension: &str) -> Option<usize> {
    let (opener, closer) = comment_marks(extension).iter().find(|it| text.starts_with(it.0))?;
    let kept = opener.len() + if *closer == "\n" { 0 } else { closer.len() };
    Some(text[opener.len()..].find(closer).map_or(text.len(), |end| end + kept))
}

fn literal_len(text: &str, extension: &str) -> Option<usize> {
    let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|it| text.starts_with(it))?;
    let quotes_words = is_scripted(extension)
        || ["js", "mjs", "cjs", "php", "lua", "pas", "pp"].contains(&extension);
    let is_character = quote == "'" && !quotes_words;
    let spans_lines = quote.len() == 3 || quote == "`" || extension == "rs";

    let mut inside = text[quote.len()..].chars();
    for count in 0.. {
        if inside.as_str().starts_with(quote) {
            return Some(text.len() - inside.as_str().len() + quote.len());
        }

        // A quote that is not closed in time is something else: a lifetime, or a digit separator.
        let is_too_long = is_character && count > if text.starts_with("'\\") { 8 } else { 0 };
        match inside.next() {
            _ if is_too_long => return None,
            None => break,
            Some('\n') if !spans_lines => return Some(text.len() - inside.as_str().len() - 1),
            Some('\\') => drop(inside.next()),
            Some(_) => {}
        }
    }
    Some(text.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_family_has_its_own_marks() {
        for (extension, text, code) in [
            ("c", "a /* main() */ b // c\nd \"// \\\" \" '\"' e", "a   b  \nd \"\" \"\" e"),
            ("cpp", "1'000'000; // it's", "1'000'000;  "),
            ("rs", "fn f<'a>(x: &'a str) { '\\n' } // main()", "fn f<'a>(x: &'a str) { \"\" }  "),
            ("py", "a // 2 # c\n'''x\ny''' '#'", "a // 2  \n\"\"\n \"\""),
            ("js", "f('a b', `c\n`) /* d", "f(\"\", \"\"\n)  "),
        ] {
            assert_eq!(without_literals(text, extension), code, "{text}");
        }
        assert_eq!(without_comments("open(\"a//b\") // c", "c"), "open(\"a//b\")  ");
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn any_text_keeps_its_lines(text in "[a가/*#'\"`\\\\\n]{0,30}", extension in "c|rs|py|js") {
            let lines = |text: &str| text.matches('\n').count();
            prop_assert_eq!(lines(&without_literals(&text, &extension)), lines(&text));
        }
    }
}
