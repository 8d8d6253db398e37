//! Reduces an input that has no shape, by removing its lines and words.

use std::ops::Range;

use crate::shape::chunks;

/// Without a shape, counts are unknown, so a removal is also tried with each number that could
/// be the count of what was removed lowered to match.
pub fn remove_lines_and_words<E>(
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
    let number = memchr::memchr_iter(b'\n', &text[..from]).count();
    let starts = |text: &[u8]| {
        let start = number
            .checked_sub(1)
            .map_or(Some(0), |before| Some(memchr::memchr_iter(b'\n', text).nth(before)? + 1));
        let start = start.unwrap_or(text.len());
        let end =
            if separator == b' ' { line_at(text, start).end } else { text.len().saturating_sub(1) };
        let inner =
            memchr::memchr_iter(separator, &text[start..end.max(start)]).map(|at| start + at + 1);
        [start].into_iter().chain(inner).chain([text.len().min(end + 1)]).collect::<Vec<_>>()
    };
    chunks(
        text,
        |text| starts(text).len() - 1,
        |text, range| {
            let starts = starts(text);
            let mut cut = starts[range.start]..starts[range.end];
            if separator == b' ' && range.end == starts.len() - 1 && !cut.is_empty() {
                // The last word takes the space before it, and leaves the line's end.
                cut = cut.start - usize::from(range.start > 0)..cut.end - 1;
            }
            let fewer = [&text[..cut.start], &text[cut.end..]].concat();
            let recounted = counts_before(&fewer, cut.start).into_iter().filter_map(|place| {
                let count = str::from_utf8(&fewer[place.clone()]).ok()?.parse::<usize>().ok()?;
                let lowered = count.checked_sub(range.len())?.to_string();
                Some([&fewer[..place.start], lowered.as_bytes(), &fewer[place.end..]].concat())
            });
            for candidate in [fewer.clone()].into_iter().chain(recounted) {
                if candidate.len() < text.len() && fails(candidate.clone())? {
                    *text = candidate;
                    break;
                }
            }
            Ok(())
        },
    )
}

/// The line that holds byte `at`, without its end.
fn line_at(text: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
    start..memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len)
}

/// The first words of the two lines at the top, and of the two that lead up to byte `end`.
fn counts_before(text: &[u8], end: usize) -> Vec<Range<usize>> {
    let (top, near) = (line_at(text, 0), line_at(text, end.saturating_sub(1)));
    let second = line_at(text, text.len().min(top.end + 1));
    let mut places = Vec::new();
    for line in [top, second, line_at(text, near.start.saturating_sub(1)), near] {
        let mut start = line.start;
        for word in text[line].split(|&byte| byte == b' ').take(3) {
            places.extend((start < end).then_some(start..start + word.len()));
            start += word.len() + 1;
        }
    }
    places
}
