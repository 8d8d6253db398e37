//! Takes comments and literals out of source text, so that what is left can be searched for words.
//!
//! It knows just enough of each family of languages, accepts any text, and keeps every line break.

pub fn without_comments(text: &str, extension: &str) -> String {
    strip(text, extension, true)
}

/// Also without comments. Each literal becomes `""`.
pub fn without_literals(text: &str, extension: &str) -> String {
    strip(text, extension, false)
}

fn strip(text: &str, extension: &str, keeps_literals: bool) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;

    while let Some(first) = rest.chars().next() {
        let (len, stand_in) = match (comment_len(rest, extension), literal_len(rest, extension)) {
            (Some(len), _) => (len, Some(" ")),
            (None, Some(len)) => (len, (!keeps_literals).then_some("\"\"")),
            (None, None) => (first.len_utf8(), None),
        };

        let (piece, after) = rest.split_at(len);
        match stand_in {
            Some(stand_in) => kept.extend([stand_in].into_iter().chain(piece.matches('\n'))),
            None => kept.push_str(piece),
        }
        rest = after;
    }
    kept
}

fn is_scripted(extension: &str) -> bool {
    ["py", "py3", "sh", ""].contains(&extension)
}

fn comment_len(text: &str, extension: &str) -> Option<usize> {
    let to_line_end = || text.find('\n').unwrap_or(text.len());
    if is_scripted(extension) {
        return text.starts_with('#').then(to_line_end);
    }

    match text.strip_prefix("/*") {
        Some(inside) => Some(inside.find("*/").map_or(text.len(), |end| end + 4)),
        None => text.starts_with("//").then(to_line_end),
    }
}

fn literal_len(text: &str, extension: &str) -> Option<usize> {
    let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|it| text.starts_with(it))?;
    let is_character = quote == "'" && !is_scripted(extension) && !extension.ends_with("js");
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
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_keeps_its_lines(text in "[a가/*#'\"`\\\\\n]{0,30}", extension in "c|rs|py|js") {
            let lines = |text: &str| text.matches('\n').count();
            prop_assert_eq!(lines(&without_literals(&text, &extension)), lines(&text));
        }
    }
}
