//! The `contains` mode: each expected line occurs within a line of the output, in order, as whole
//! words.

use tribunal_base::text;

use super::words::{Word, words};
use super::{abridged, line_at, lines, quoted};
use crate::compare::CompareRules;

/// How many lines of output are searched for the closest match, to quote in the message.
const MAX_LINES_SEARCHED: usize = 200;

pub fn difference(rules: &CompareRules, expected: &[u8], output: &[u8]) -> Option<String> {
    let mut found_last = None;
    let mut done = 0;

    for line in lines(expected).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
        let Some(end) = find(rules, line, output, done) else {
            return Some(explain(rules, line, found_last, output, done));
        };
        found_last = Some(line);
        done = end;
    }
    None
}

/// Returns the offset at which the first occurrence of `line` after `start` ends.
fn find(rules: &CompareRules, line: &[u8], output: &[u8], start: usize) -> Option<usize> {
    let wanted: Vec<_> = words(line).collect();
    let mut from_here = words(output).from(start);

    loop {
        let mut got = from_here.clone();
        let mut end = None;
        let follows = |word: &Word| {
            got.next().is_some_and(|next| {
                let gap = end.replace(next.end()).map_or(&[][..], |end| &output[end..next.start]);
                !gap.contains(&b'\n') && rules.tokens_match(word.text, next.text)
            })
        };
        if wanted.iter().all(follows) {
            return end.or(Some(start));
        }
        from_here.next()?;
    }
}

/// Says why `line` was not found after the offset `done`, trying the likeliest mistakes first.
fn explain(
    rules: &CompareRules,
    line: &[u8],
    found_last: Option<&[u8]>,
    output: &[u8],
    done: usize,
) -> String {
    let wanted = quoted(line);
    if output.trim_ascii().is_empty() {
        return format!("the output should contain {wanted}, but it is empty");
    }

    if let Some(last) = found_last.filter(|_| find(rules, line, output, 0).is_some()) {
        return format!("{wanted} should come after {}, but is only before it", quoted(last));
    }

    let any_case = CompareRules { ignore_case: true, ..*rules };
    if let Some(end) = find(&any_case, line, output, done) {
        let at = line_at(output, end);
        return format!(
            "the output should contain {wanted}; check the capital letters on line {at}"
        );
    }

    let is_after_a_word = |at: &usize| output[..*at].last().is_some_and(u8::is_ascii_lowercase);
    let ends_a_line = |at: &usize| output.get(at + line.len()).is_none_or(|byte| *byte == b'\n');
    if let Some(at) =
        memchr::memmem::find_iter(output, line).find(|at| is_after_a_word(at) && ends_a_line(at))
    {
        let at = line_at(output, at);
        return format!(
            "on line {at}, {wanted} is joined to the word before it; if that is a prompt, end it with a space"
        );
    }

    // A line may start with a prompt, so only its end is compared.
    let end_of = |got: &[u8]| abridged(text::tail(got.trim_ascii_end(), line.len() + 2));
    let similarity =
        |got: &&[u8]| (1000.0 * strsim::sorensen_dice(&abridged(line), &end_of(got))) as u32;
    let closest = lines(output).take(MAX_LINES_SEARCHED).max_by_key(similarity);
    match closest.filter(|got| similarity(got) > 300 || lines(output).count() == 1) {
        Some(got) => {
            format!("the output should contain {wanted}; the closest line is {}", quoted(got))
        }
        None => format!("the output should contain {wanted}, but does not"),
    }
}
