//! The comparisons that forgive a prompt or an order, with messages that a beginner can act on.
//!
//! Unlike the streaming one they hold both texts whole, which the output limit bounds.

mod any_order;
mod contains;
mod numbers;
mod pattern;
mod regex;
#[cfg(test)]
mod tests;
mod words;

use std::borrow::Cow;
use std::io;

pub use regex::check_patterns;
pub(crate) use regex::literal_patterns;

use tribunal_base::text;

use super::{CompareRules, Mismatch, Mode};

const QUOTED_COLUMNS: usize = 60;

/// Both texts have LF line ends.
pub fn compare(
    rules: &CompareRules,
    expected: &[u8],
    output: &[u8],
) -> io::Result<Option<Mismatch>> {
    let fault = match rules.mode {
        Mode::Contains => contains::fault(rules, &as_read(expected), &as_read(output)),
        Mode::Numbers => numbers::fault(rules, &as_read(expected), &as_read(output)),
        Mode::Regex => regex::fault(rules, expected, output)?,
        Mode::Lines | Mode::Tokens | Mode::Exact => {
            return Ok(any_order::mismatch(rules, expected, output));
        }
    };
    Ok(fault.map(|message| Mismatch { layout_only: false, message, diff: Vec::new() }))
}

/// Without colours, and with each minus sign plain and next to its digits.
fn as_read(text: &[u8]) -> Cow<'_, [u8]> {
    let has = |piece: &str| memchr::memmem::find(text, piece.as_bytes()).is_some();
    if !["\x1B[", "\u{2212}", "-$"].into_iter().any(has) {
        return text.into();
    }
    let plain = anstream::adapter::strip_str(&text::from_bytes(text)).to_string();
    plain.replace('\u{2212}', "-").replace("-$", "$-").into_bytes().into()
}

/// Without the blank ones at the end.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let end = text.trim_ascii_end().len();
    let end = end + text[end..].iter().take_while(|&&byte| byte != b'\n' && end > 0).count();
    text[..end].split(|&byte| byte == b'\n').filter(move |_| end > 0)
}

/// The number of the line that holds the byte at `offset`.
fn line_at(text: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text[..offset]).count()
}

fn shown(piece: &[u8]) -> String {
    let start = text::head(piece.trim_ascii_end(), 8 * QUOTED_COLUMNS);
    text::fit(&text::line(&text::from_bytes(start)), QUOTED_COLUMNS)
}

fn quoted(line: &[u8]) -> String {
    format!("\"{}\"", shown(line))
}
