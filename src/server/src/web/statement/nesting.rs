//! Tells whether a stranger's HTML is plain enough to be cleaned.
//!
//! For each tag a parser looks through the open elements, and may copy them all. Which are open
//! takes a parser to know, so here an element stays open unless it is surely closed.

/// Browsers nest no deeper.
const DEEPEST: usize = 512;
/// Each tag costs the weight of all that is open around it.
const MAX_WORK: usize = 2_000_000;
/// An element weighs one more for each attribute, and for so many bytes of its tag.
const BYTES_OF_A_WEIGHT: usize = 64;

/// Unlike the other elements without content, these have none in SVG or MathML either.
const EMPTY: [&str; 3] = ["br", "hr", "img"];
const CLOSED_BY_THE_NEXT: [&str; 2] = ["p", "li"];

/// The most elements that may be open at once, or `None` if the HTML is too deep or too costly.
pub(crate) fn depth(html: &str) -> Option<usize> {
    // The name of each open element, and its weight with those around it.
    let mut open: Vec<(&str, usize)> = Vec::new();
    let (mut deepest, mut work) = (0, 0);

    for (at, _) in html.match_indices('<') {
        let rest = &html[at + 1..];
        let own = rest.split('<').next().unwrap_or_default();
        let tag = own.strip_prefix('/').unwrap_or(own);
        let is_end = tag.len() < own.len();

        let (mut opened, mut weight) = (None, 1);
        let is_whole = if tag.starts_with(|c: char| c.is_ascii_alphabetic()) {
            let (len, attributes) = extent(rest);
            weight += attributes + len / BYTES_OF_A_WEIGHT;
            // Each attribute is compared with those before it, which is cheap beside a copy.
            work += weight + attributes * attributes / 16;

            let name = tag.split(|c: char| c.is_ascii_whitespace() || "/>".contains(c)).next()?;
            let is_in = |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
            let is_whole = len <= own.len();
            if is_whole && (is_end || is_in(&CLOSED_BY_THE_NEXT)) {
                open.pop_if(|(last, _)| last.eq_ignore_ascii_case(name));
            }
            opened = Some(name).filter(|_| !is_end && !is_in(&EMPTY));
            is_whole
        } else if let Some(comment) = own.strip_prefix("!--") {
            comment.contains("-->")
        } else if own.starts_with("![") {
            own.contains("]]>")
        } else {
            !own.starts_with(['!', '?', '/']) || own.contains('>')
        };

        // The end tags that follow may be the text of a comment or an attribute. No tag closes an
        // element without a name, so none of them closes what is open now.
        let opened = if is_whole { opened } else { Some("") };
        let around = open.last().map_or(0, |(_, weight)| *weight);
        open.extend(opened.map(|name| (name, around + weight)));

        work += around;
        deepest = open.len().max(deepest);
        if deepest > DEEPEST || work > MAX_WORK {
            return None;
        }
    }
    Some(deepest)
}

/// The length of the tag that a text starts with, after its `<`, and how many attributes it has.
fn extent(text: &str) -> (usize, usize) {
    #[derive(Clone, Copy)]
    enum Within {
        TagName,
        Gap,
        Name,
        AfterName,
        BeforeValue,
        Value,
        Quotes(u8),
    }
    use Within::*;

    let (mut within, mut attributes) = (TagName, 0);
    for (at, byte) in text.bytes().enumerate().skip(1) {
        let is_blank = byte.is_ascii_whitespace();
        within = match (within, byte) {
            (Quotes(quote), _) if quote == byte => Gap,
            (Quotes(_), _) => within,
            (_, b'>') => return (at + 1, attributes),
            (BeforeValue, b'"' | b'\'') => Quotes(byte),
            (BeforeValue, _) if is_blank => BeforeValue,
            (Name | AfterName, _) if is_blank => AfterName,
            _ if is_blank => Gap,
            (BeforeValue | Value, _) => Value,
            (_, b'/') => Gap,
            (Name | AfterName, b'=') => BeforeValue,
            (TagName | Name, _) => within,
            (Gap | AfterName, _) => {
                attributes += 1;
                Name
            }
        };
    }
    (text.len(), attributes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_closed_adds_no_depth() {
        for flat in [
            "<p>a < b<BR><img src='a>b'>",
            "<ul><li><b>a</B></li></ul><!-- note -->",
            "<div class=a title = \"it's\"><hr/></div>",
        ] {
            assert!(depth(&flat.repeat(2000)).is_some_and(|it| it <= 3), "{flat}");
        }
    }

    #[test]
    fn an_end_tag_that_may_be_text_closes_nothing() {
        for level in [
            "<div>",
            "<div/>",
            "<span></i>",
            "<div><!-- > </div> -->",
            "<div title='> </div>'>",
            "<div><style></div></style>",
            "<div><?a </div>",
            "<g><![CDATA[ > </g> ]]>",
        ] {
            assert_eq!(depth(&level.repeat(600)), None, "{level}");
        }
    }

    #[test]
    fn much_to_compare_or_to_copy_is_too_costly() {
        let paragraphs = "<p>a</p>".repeat(5000);
        assert_eq!(depth(&format!("<a {}>", "b ".repeat(10_000))), None);
        assert_eq!(depth(&format!("<p><b title='{}'></p>{paragraphs}", "a".repeat(99_999))), None);
        assert_eq!(depth(&("<div>".repeat(500) + &paragraphs)), None);
    }
}
