//! Keeps other people's text from becoming HTML or XML.

use std::fmt::{self, Display, Write};

use crate::base::text;

/// Safe as content and as a quoted attribute. Characters that XML forbids are spelled out.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        text::block(self.0).chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(c),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_xml_parser_reads_back_the_text(text in "([<>&\"'\\]a가\u{0}\u{1b}\u{ffff}\r\n]|\\PC){0,20}") {
            let xml = format!("<a b=\"{0}\">{0}</a>", Escaped(&text));
            let document = roxmltree::Document::parse(&xml).unwrap();
            prop_assert_eq!(document.root_element().text().unwrap_or_default(), text::block(&text));
        }
    }
}
