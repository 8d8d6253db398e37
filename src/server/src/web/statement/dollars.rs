//! Hides from the Markdown parser the signs that it would misread: the `$` of a price, and a `|` of a
//! formula in a table's row.
//!
//! Each is swapped for a character that no text may hold, and is put back after parsing. So a swap in
//! a block of code or in an address changes nothing, and the blocks need not be told apart here.

use std::collections::{HashMap, VecDeque};

const HIDDEN_DOLLAR: char = '\u{FDD0}';
const HIDDEN_BAR: char = '\u{FDD1}';

pub(crate) fn hidden(markdown: &str) -> String {
    let markdown = markdown.replace([HIDDEN_DOLLAR, HIDDEN_BAR], "\u{FFFD}");
    let (mut result, mut paragraph) = (String::new(), String::new());
    let mut columns = None;

    let mut lines = markdown.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let is_blank = content(line).is_empty();
        columns = columns.or_else(|| ruled_columns(lines.peek()?)).filter(|_| !is_blank);
        if columns.is_none() && !is_blank {
            // No formula reaches from one heading or item into the next.
            if ["#", "- ", "* ", "+ "].iter().any(|mark| content(line).starts_with(mark)) {
                result += &with_signs_hidden(&std::mem::take(&mut paragraph), false);
            }
            paragraph += line;
            continue;
        }

        result += &with_signs_hidden(&std::mem::take(&mut paragraph), false);
        // In a row that has the right number of cells as it stands, each bar divides two.
        result += &with_signs_hidden(line, columns != Some(cells(line)));
    }
    result + &with_signs_hidden(&paragraph, false)
}

/// Puts the signs back into a formula or into HTML, where an address has them in percent codes.
pub(crate) fn restored(text: &str) -> String {
    let text = text.replace(HIDDEN_DOLLAR, "$").replace(HIDDEN_BAR, "|");
    text.replace("%EF%B7%90", "$").replace("%EF%B7%91", "%7C")
}

/// Without the marks of a quotation.
fn content(line: &str) -> &str {
    line.trim_start_matches(['>', ' ', '\t']).trim_end()
}

/// The number of columns, if this is the line under a table's head.
fn ruled_columns(line: &str) -> Option<usize> {
    let is_rule = content(line).chars().all(|c| "|-: \t".contains(c));
    (is_rule && line.contains('|') && line.contains('-')).then(|| cells(line))
}

fn cells(row: &str) -> usize {
    let row = content(row).replace("\\|", "-");
    let inner = row.strip_prefix('|').unwrap_or(&row);
    inner.strip_suffix('|').unwrap_or(inner).split('|').count()
}

/// A formula that has begun.
struct Opening {
    at: usize,
    is_display: bool,
    /// A `$` within braces belongs to an inner formula.
    braces: usize,
    bars: Vec<usize>,
}

fn with_signs_hidden(text: &str, hides_bars: bool) -> String {
    let bytes = text.as_bytes();
    let mut backticks = Backticks::of(bytes);
    let mut signs = Vec::new();
    let mut opening: Option<Opening> = None;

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
                opening = Some(Opening { at, is_display: is_double, braces: 0, bars: Vec::new() });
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

/// Any other sign is left for the parser to judge.
fn is_beside_amount(text: &str, sign: usize) -> bool {
    text[..sign].ends_with(is_digit) || starts_with_amount(&text[sign + 1..])
}

/// Whether the dollar signs at these two places enclose a formula.
fn is_formula(text: &str, open: usize, close: usize) -> bool {
    let (before, inside, after) = (&text[..open], &text[open + 1..close], &text[close + 1..]);

    // As in `$5-$8` and `$5 ($n$ of them)`.
    let opens_another = inside.ends_with(['(', '|', '/', '"', '“'])
        && after.starts_with(|c: char| c.is_ascii_alphabetic() || c == '\\');
    let leads_a_price = starts_with_amount(inside)
        && (opens_another
            || after.starts_with(is_digit)
            || (inside.ends_with(['-', '/']) && starts_with_amount(after)));
    // As in `5$, or 8$`.
    let follows_a_price = before.ends_with(is_digit)
        && inside.starts_with([',', '.', ';', ':', '!', '?', ')', '/', '-', '–', '|'])
        && inside.ends_with(is_digit);

    !inside.ends_with(|c: char| c.is_ascii_whitespace()) && !leads_a_price && !follows_a_price
}

/// Where the runs of backticks start, by their lengths, so that no search passes a place twice.
struct Backticks(HashMap<usize, VecDeque<usize>>);

impl Backticks {
    fn of(bytes: &[u8]) -> Self {
        let (mut starts, mut at) = (HashMap::<_, VecDeque<_>>::new(), 0);
        for run in bytes.chunk_by(|one, other| one == other) {
            if run[0] == b'`' {
                starts.entry(run.len()).or_default().push_back(at);
            }
            at += run.len();
        }
        Self(starts)
    }

    /// The end of the code span that starts here, or of the backticks if nothing closes them.
    fn end_of_span(&mut self, bytes: &[u8], at: usize) -> usize {
        let length = bytes[at..].iter().take_while(|&&byte| byte == b'`').count();
        let starts = self.0.entry(length).or_default();
        std::iter::from_fn(|| starts.pop_front()).find(|&start| start > at).unwrap_or(at) + length
    }
}
