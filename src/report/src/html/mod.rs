//! The frame of a page, and the pieces of HTML that need only a grade. They know nothing of a class.
//! Templates escape markup, and `PreEscaped` is for our own CSS and JavaScript alone. Markup becomes
//! text only in [`render`], which spells out the characters that a browser would hide.

mod case;
mod grade;

use maud::{Markup, PreEscaped, html};

pub use self::case::failure;
pub use self::grade::{case_row, case_table, graded, graded_out_of, limits_in_words};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;

/// Starts every page, and tells ours from anything else that is kept beside them. Pages of earlier
/// releases are recognised by it too, so it must not change.
pub const PAGE_START: &str = "<!doctype html>\n<html lang=\"en\" data-by=\"tribunal\">";

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
pub const STYLE: &str = include_str!("page.css");

/// Bytes shown of each text in a failing case.
const TEXT_SHOWN: usize = 1000;

/// Spelling out adds no character that HTML gives a meaning to, so it is safe after escaping, and
/// no template has to remember it.
pub fn render(markup: &Markup) -> String {
    text::block(&markup.0) + "\n"
}

/// A whole page. Its body is left open, as HTML allows, so more can be rendered onto the end.
pub fn page(title: &str, content: &Markup) -> String {
    let markup = html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width,initial-scale=1";
        meta http-equiv="Content-Security-Policy" content=(POLICY);
        title { (title) }
        style { (PreEscaped(STYLE)) }
        (content)
    };

    PAGE_START.to_owned() + &render(&markup)
}

pub fn badge(verdict: Verdict) -> Markup {
    html! { b.mark.(verdict.code()) { (verdict.code()) } }
}

/// A bar that is filled to `percent`.
pub fn bar(percent: usize) -> Markup {
    html! { progress.bar max="100" value=(percent) {} }
}

/// The start of someone's text, with its layout.
pub fn quoted(content: &str, most_bytes: usize) -> Markup {
    let start = text::from_bytes(text::head(content.as_bytes(), most_bytes));

    html! {
        pre {
            // The browser drops a first line break, which must not be one of the text's own.
            "\n"
            (start)
            @if content.len() > most_bytes { "…" }
        }
    }
}

/// The start of a source, with a number beside each line that copying leaves behind.
pub fn numbered(source: &str, most_bytes: usize) -> Markup {
    let start = text::from_bytes(text::head(source.as_bytes(), most_bytes));
    let numbers: String = (1..=start.lines().count()).map(|number| format!("{number}\n")).collect();

    html! { div.source { div.numbers aria-hidden="true" { (numbers) } (quoted(source, most_bytes)) } }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_page_starts_as_those_of_earlier_releases_do() {
        let page = page("title", &html! {});
        assert!(page.starts_with("<!doctype html>\n<html lang=\"en\" data-by=\"tribunal\">"));
        assert!(page.contains(STYLE));
    }

    #[test]
    fn quoted_text_keeps_its_first_line_break() {
        assert_eq!(render(&quoted("\nabc", 3)), "<pre>\n\nab…</pre>\n");
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn an_xml_parser_reads_back_the_text(text in "([<>&\"'\\]a가\u{0}\u{1b}\u{ffff}\r\n]|\\PC){0,20}") {
            let xml = render(&html! { a b=(text) { (text) } });
            let document = roxmltree::Document::parse(&xml).unwrap();
            prop_assert_eq!(document.root_element().text().unwrap_or_default(), text::block(&text));
        }
    }
}
