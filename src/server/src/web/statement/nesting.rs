//! Tells whether untrusted HTML is simple enough to be sanitized in reasonable time.
//!
//! For each tag, an HTML parser searches the open elements and may copy them all. Only a full
//! parser knows exactly which are open, so this estimate keeps an element open unless it is
//! certainly closed.

/// Browsers do not nest elements more deeply than this.
const MAX_DEPTH: usize = 512;
/// The limit on the estimated work. Each tag costs the total weight of the elements open around it.
const MAX_WORK: usize = 2_000_000;
/// An element weighs 1, plus 1 for each attribute, plus 1 for every this many bytes of its tag.
const BYTES_PER_WEIGHT: usize = 64;

/// Unlike HTML's other void elements, these have no content inside SVG or MathML either.
const VOID_ELEMENTS: [&str; 3] = ["br", "hr", "img"];
/// These elements are closed by the next start tag with the same name.
const IMPLICITLY_CLOSED: [&str; 2] = ["p", "li"];

/// Returns how many elements may be open at once, or `None` if the HTML is too deep or too costly.
pub(crate) fn depth(html: &str) -> Option<usize> {
    // Each entry is an open element's name, and its weight plus that of its ancestors.
    let mut open: Vec<(&str, usize)> = Vec::new();
    let (mut deepest, mut work) = (0, 0);

    for (at, _) in html.match_indices('<') {
        let rest = &html[at + 1..];
        let piece = rest.split('<').next().unwrap_or_default();
        let tag = piece.strip_prefix('/').unwrap_or(piece);
        let is_end = tag.len() < piece.len();

        let (mut opened, mut weight) = (None, 1);
        let is_complete = if tag.starts_with(|c: char| c.is_ascii_alphabetic()) {
            let (len, attributes) = scan_tag(rest);
            weight += attributes + len / BYTES_PER_WEIGHT;
            // A parser compares each attribute with the earlier ones, which is cheaper than a copy.
            work += weight + attributes * attributes / 16;

            let name = tag.split(|c: char| c.is_ascii_whitespace() || "/>".contains(c)).next()?;
            let is_in =
                |names: &[&str]| names.iter().any(|listed| listed.eq_ignore_ascii_case(name));
            let is_complete = len <= piece.len();
            if is_complete && (is_end || is_in(&IMPLICITLY_CLOSED)) {
                open.pop_if(|(last, _)| last.eq_ignore_ascii_case(name));
            }
            opened = Some(name).filter(|_| !is_end && !is_in(&VOID_ELEMENTS));
            is_complete
        } else if let Some(comment) = piece.strip_prefix("!--") {
            comment.contains("-->")
        } else if piece.starts_with("![") {
            piece.contains("]]>")
        } else {
            !piece.starts_with(['!', '?', '/']) || piece.contains('>')
        };

        // After an incomplete tag, the following end tags may really be text in a comment or an
        // attribute. Pushing an element without a name stops them from closing anything.
        let opened = if is_complete { opened } else { Some("") };
        let around = open.last().map_or(0, |(_, weight)| *weight);
        open.extend(opened.map(|name| (name, around + weight)));

        work += around;
        deepest = open.len().max(deepest);
        if deepest > MAX_DEPTH || work > MAX_WORK {
            return None;
        }
    }
    Some(deepest)
}

/// Scans the tag at the start of `text`, which begins after the `<`. Returns the tag's length and
/// its number of attributes.
fn scan_tag(text: &str) -> (usize, usize) {
    #[derive(Clone, Copy)]
    enum State {
        TagName,
        Gap,
        Name,
        AfterName,
        BeforeValue,
        Value,
        Quotes(u8),
    }
    use State::*;

    let (mut state, mut attributes) = (TagName, 0);
    for (at, byte) in text.bytes().enumerate().skip(1) {
        let is_blank = byte.is_ascii_whitespace();
        state = match (state, byte) {
            (Quotes(quote), _) if quote == byte => Gap,
            (Quotes(_), _) => state,
            (_, b'>') => return (at + 1, attributes),
            (BeforeValue, b'"' | b'\'') => Quotes(byte),
            (BeforeValue, _) if is_blank => BeforeValue,
            (Name | AfterName, _) if is_blank => AfterName,
            _ if is_blank => Gap,
            (BeforeValue | Value, _) => Value,
            (_, b'/') => Gap,
            (Name | AfterName, b'=') => BeforeValue,
            (TagName | Name, _) => state,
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
            assert!(depth(&flat.repeat(2000)).is_some_and(|depth| depth <= 3), "{flat}");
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
