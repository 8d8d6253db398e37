//! Hides two kinds of sign that the Markdown parser would misread: the `$` of a price, and a `|`
//! inside a formula in a table's row.
//!
//! Each is replaced with a Unicode noncharacter and restored after parsing. A replacement inside a
//! code block or a URL is therefore harmless, so this module need not recognise those.

use std::collections::{HashMap, VecDeque};

const HIDDEN_DOLLAR: char = '\u{FDD0}';
const HIDDEN_BAR: char = '\u{FDD1}';

pub(crate) fn hide_signs(markdown: &str) -> String {
    let markdown = markdown.replace([HIDDEN_DOLLAR, HIDDEN_BAR], "\u{FFFD}");
    let (mut result, mut paragraph) = (String::new(), String::new());
    let mut columns = None;

    let mut lines = markdown.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let is_blank = strip_quote_marks(line).is_empty();
        columns = columns.or_else(|| ruled_columns(lines.peek()?)).filter(|_| !is_blank);
        if columns.is_none() && !is_blank {
            // A formula never continues from one heading or list item into the next.
            if ["#", "- ", "* ", "+ "].iter().any(|mark| strip_quote_marks(line).starts_with(mark))
            {
                result += &hide_in_paragraph(&std::mem::take(&mut paragraph), false);
            }
            paragraph += line;
            continue;
        }

        result += &hide_in_paragraph(&std::mem::take(&mut paragraph), false);
        // If a row already has the right number of cells, all of its bars are cell separators.
        result += &hide_in_paragraph(line, columns != Some(count_cells(line)));
    }
    result + &hide_in_paragraph(&paragraph, false)
}

/// Restores the signs in a formula or in HTML, where they are percent-encoded inside URLs.
pub(crate) fn restore_signs(text: &str) -> String {
    let text = text.replace(HIDDEN_DOLLAR, "$").replace(HIDDEN_BAR, "|");
    text.replace("%EF%B7%90", "$").replace("%EF%B7%91", "%7C")
}

/// Returns a line without its surrounding whitespace and its leading `>` marks.
fn strip_quote_marks(line: &str) -> &str {
    line.trim_start_matches(['>', ' ', '\t']).trim_end()
}

/// Returns the number of columns if this is the delimiter row under a table's header.
fn ruled_columns(line: &str) -> Option<usize> {
    let is_rule = strip_quote_marks(line).chars().all(|c| "|-: \t".contains(c));
    (is_rule && line.contains('|') && line.contains('-')).then(|| count_cells(line))
}

fn count_cells(row: &str) -> usize {
    let row = strip_quote_marks(row).replace("\\|", "-");
    let inner = row.strip_prefix('|').unwrap_or(&row);
    inner.strip_suffix('|').unwrap_or(inner).split('|').count()
}

/// A formula whose closing `$` has not been reached yet.
struct OpenFormula {
    at: usize,
    is_display: bool,
    /// How many braces are open. A `$` inside braces belongs to a nested formula.
    braces: usize,
    bars: Vec<usize>,
}

fn hide_in_paragraph(text: &str, hides_bars: bool) -> String {
    let bytes = text.as_bytes();
    let mut backticks = Backticks::index(bytes);
    let mut signs = Vec::new();
    let mut opening: Option<OpenFormula> = None;

    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let mut next = at + 1;
        let is_double = bytes.get(next) == Some(&b'$');
        match (byte, &mut opening) {
            (b'\\', _) => next += 1,
            (b'`', _) => next = backticks.end_of_span(bytes, at),
            (b'{', Some(open)) => open.braces += 1,
            (b'}', Some(open)) => open.braces = open.braces.saturating_sub(1),
            (b'|', Some(open)) if hides_bars => open.bars.push(at),
            (b'$', Some(open)) if open.braces > 0 || (open.is_display && !is_double) => {}
            (b'$', Some(open)) => {
                if open.is_display || is_formula(text, open.at, at) {
                    signs.append(&mut open.bars);
                    next += usize::from(open.is_display);
                } else {
                    // The first sign is plain text, and this one is read again as an opening.
                    signs.extend(Some(open.at).filter(|&sign| is_beside_amount(text, sign)));
                    next = at;
                }
                opening = None;
            }
            (b'$', None) if bytes.get(next).is_some_and(|after| !after.is_ascii_whitespace()) => {
                opening =
                    Some(OpenFormula { at, is_display: is_double, braces: 0, bars: Vec::new() });
                next += usize::from(is_double);
            }
            _ => {}
        }
        at = next;
    }

    let (mut result, mut done) = (String::new(), 0);
    for sign in signs {
        result += &text[done..sign];
        result.push(if bytes[sign] == b'$' { HIDDEN_DOLLAR } else { HIDDEN_BAR });
        done = sign + 1;
    }
    result + &text[done..]
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

fn starts_with_amount(text: &str) -> bool {
    text.strip_prefix('.').unwrap_or(text).starts_with(is_digit)
}

/// Whether the `$` at this offset touches a number. Any other `$` is left to the Markdown parser.
fn is_beside_amount(text: &str, sign: usize) -> bool {
    text[..sign].ends_with(is_digit) || starts_with_amount(&text[sign + 1..])
}

/// Whether the dollar signs at these two offsets enclose a formula.
fn is_formula(text: &str, open: usize, close: usize) -> bool {
    let (before, inside, after) = (&text[..open], &text[open + 1..close], &text[close + 1..]);

    // The first sign starts a price, as in `$5-$8` or `$5 ($n$ of them)`.
    let opens_another = inside.ends_with(['(', '|', '/', '"', '“'])
        && after.starts_with(|c: char| c.is_ascii_alphabetic() || c == '\\');
    let leads_a_price = starts_with_amount(inside)
        && (opens_another
            || after.starts_with(is_digit)
            || (inside.ends_with(['-', '/']) && starts_with_amount(after)));
    // The first sign ends a price, as in `5$, or 8$`.
    let follows_a_price = before.ends_with(is_digit)
        && inside.starts_with([',', '.', ';', ':', '!', '?', ')', '/', '-', '–', '|'])
        && inside.ends_with(is_digit);

    !inside.ends_with(|c: char| c.is_ascii_whitespace()) && !leads_a_price && !follows_a_price
}

/// The offsets of the runs of backticks, indexed by length, so that matching them takes linear
/// time.
struct Backticks(HashMap<usize, VecDeque<usize>>);

impl Backticks {
    fn index(bytes: &[u8]) -> Self {
        let (mut starts, mut at) = (HashMap::<_, VecDeque<_>>::new(), 0);
        for run in bytes.chunk_by(|one, other| one == other) {
            if run[0] == b'`' {
                starts.entry(run.len()).or_default().push_back(at);
            }
            at += run.len();
        }
        Self(starts)
    }

    /// Returns the end of the code span that starts at `at`, or of its backticks if nothing closes
    /// them.
    fn end_of_span(&mut self, bytes: &[u8], at: usize) -> usize {
        let length = bytes[at..].iter().take_while(|&&byte| byte == b'`').count();
        let starts = self.0.entry(length).or_default();
        std::iter::from_fn(|| starts.pop_front()).find(|&start| start > at).unwrap_or(at) + length
    }
}
