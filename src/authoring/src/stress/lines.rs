//! Shrinks an input that has no shape, by removing its lines and words.
//!
//! A candidate is kept only if it is shorter and still fails, so the loop always ends.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};
use tribunal_shape::for_each_chunk;

/// Without a shape we do not know which numbers are counts. So each removal is tried as it is, and
/// then with each likely count lowered to match.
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

/// Removes runs of lines or, if `separator` is a space, runs of words from the line at byte `from`.
fn remove_pieces<E>(
    text: &mut Vec<u8>,
    from: usize,
    separator: u8,
    fails: &mut impl FnMut(Vec<u8>) -> Result<bool, E>,
) -> Result<(), E> {
    // Lowering a count above may shift the bytes, so the line is tracked by its number.
    let line = memchr_iter(b'\n', &text[..from]).count();
    let count = |text: &Vec<u8>| piece_starts(text, line, separator).len() - 1;

    for_each_chunk(text, count, |text, pieces| {
        let starts = piece_starts(text, line, separator);
        let mut cut = starts[pieces.start]..starts[pieces.end];
        if separator == b' ' && pieces.end == starts.len() - 1 && !cut.is_empty() {
            // When the last word goes, remove the space before it and keep the line's end.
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

/// The offset at which each piece starts, from line number `line` on, and then where the last one
/// ends.
fn piece_starts(text: &[u8], line: usize, separator: u8) -> Vec<usize> {
    let start = match line.checked_sub(1) {
        Some(before) => memchr_iter(b'\n', text).nth(before).map_or(text.len(), |end| end + 1),
        None => 0,
    };
    let end =
        if separator == b' ' { line_at(text, start).end } else { text.len().saturating_sub(1) };

    let inner =
        memchr_iter(separator, &text[start..end.max(start)]).map(|offset| start + offset + 1);
    [start].into_iter().chain(inner).chain([text.len().min(end + 1)]).collect()
}

/// Returns the text with the number at `place` lowered by `by`, if there is a large enough one
/// there.
fn lowered(text: &[u8], place: Range<usize>, by: usize) -> Option<Vec<u8>> {
    let count = str::from_utf8(&text[place.clone()]).ok()?.parse::<usize>().ok()?;
    let count = count.checked_sub(by)?.to_string();
    Some([&text[..place.start], count.as_bytes(), &text[place.end..]].concat())
}

/// The range of the line that contains byte `offset`, without its line ending.
fn line_at(text: &[u8], offset: usize) -> Range<usize> {
    let start = memrchr(b'\n', &text[..offset]).map_or(0, |end| end + 1);
    start..memchr(b'\n', &text[offset..]).map_or(text.len(), |len| offset + len)
}

/// Where a count is likely to be: the first three words of the top two lines, and of the two lines
/// that lead up to byte `end`.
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
