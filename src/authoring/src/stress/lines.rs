//! Reduces an input that has no shape, by removing its lines and words.
//!
//! A candidate is kept only if it is shorter and still fails, so the reduction always ends.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};
use tribunal_shape::chunks;

/// Without a shape, counts are unknown, so a removal is also tried with each number that could
/// be the count of what was removed lowered to match.
pub(crate) fn remove_lines_and_words<E>(
    mut text: Vec<u8>,
    fails: &mut impl FnMut(Vec<u8>) -> Result<bool, E>,
) -> Result<(), E> {
    loop {
        let before = text.len();
        remove_pieces(&mut text, 0, b'\n', fails)?;

        let mut line = 0;
        while line < text.len() {
            remove_pieces(&mut text, line, b' ', fails)?;
            line = line_at(&text, line.min(text.len())).end + 1;
        }

        if text.len() >= before {
            return Ok(());
        }
    }
}

/// Removes runs of the text's lines, or of the words of the line at byte `from`.
fn remove_pieces<E>(
    text: &mut Vec<u8>,
    from: usize,
    separator: u8,
    fails: &mut impl FnMut(Vec<u8>) -> Result<bool, E>,
) -> Result<(), E> {
    // A count above may get shorter, so the line is found again by its number.
    let line = memchr_iter(b'\n', &text[..from]).count();
    let count = |text: &Vec<u8>| piece_starts(text, line, separator).len() - 1;

    chunks(text, count, |text, pieces| {
        let starts = piece_starts(text, line, separator);
        let mut cut = starts[pieces.start]..starts[pieces.end];
        if separator == b' ' && pieces.end == starts.len() - 1 && !cut.is_empty() {
            // The last word takes the space before it, and leaves the line's end.
            cut = cut.start - usize::from(pieces.start > 0)..cut.end - 1;
        }

        let fewer = [&text[..cut.start], &text[cut.end..]].concat();
        let recounted = counts_before(&fewer, cut.start)
            .into_iter()
            .filter_map(|place| lowered(&fewer, place, pieces.len()));

        for candidate in [fewer.clone()].into_iter().chain(recounted) {
            if candidate.len() < text.len() && fails(candidate.clone())? {
                *text = candidate;
                break;
            }
        }
        Ok(())
    })
}

/// Where each piece starts, from line number `line` on, and then where the last one ends.
fn piece_starts(text: &[u8], line: usize, separator: u8) -> Vec<usize> {
    let start = match line.checked_sub(1) {
        Some(before) => memchr_iter(b'\n', text).nth(before).map_or(text.len(), |end| end + 1),
        None => 0,
    };
    let end =
        if separator == b' ' { line_at(text, start).end } else { text.len().saturating_sub(1) };

    let inner = memchr_iter(separator, &text[start..end.max(start)]).map(|at| start + at + 1);
    [start].into_iter().chain(inner).chain([text.len().min(end + 1)]).collect()
}

/// The text with the number at `place` lowered, if one is there and is large enough.
fn lowered(text: &[u8], place: Range<usize>, by: usize) -> Option<Vec<u8>> {
    let count = str::from_utf8(&text[place.clone()]).ok()?.parse::<usize>().ok()?;
    let count = count.checked_sub(by)?.to_string();
    Some([&text[..place.start], count.as_bytes(), &text[place.end..]].concat())
}

/// The line that holds byte `at`, without its end.
fn line_at(text: &[u8], at: usize) -> Range<usize> {
    let start = memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
    start..memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len)
}

/// The first words of the two lines at the top, and of the two that lead up to byte `end`.
fn counts_before(text: &[u8], end: usize) -> Vec<Range<usize>> {
    let top = line_at(text, 0);
    let second = line_at(text, text.len().min(top.end + 1));
    let near = line_at(text, end.saturating_sub(1));
    let before_near = line_at(text, near.start.saturating_sub(1));

    let mut places = Vec::new();
    for line in [top, second, before_near, near] {
        let mut start = line.start;
        for word in text[line].split(|&byte| byte == b' ').take(3) {
            if start < end {
                places.push(start..start + word.len());
            }
            start += word.len() + 1;
        }
    }
    places
}
