//! Separates a sample's data from the padding, code fences and prose around it.

use super::headings::COPY_BUTTONS;

/// Words that explanations are full of, and answers seldom have.
const SMALL_WORDS: &str =
    "the is are of to we in so and can be this it you there that for with has";

pub(crate) struct SampleAnswer {
    pub text: String,
    /// The first line that was cut off.
    pub prose: Option<String>,
    pub is_certain: bool,
}

fn is_fence(line: &&str) -> bool {
    line.starts_with("```") || line.starts_with("~~~") && line.trim().len() == 3
}

fn is_blank(line: &&str) -> bool {
    line.trim().is_empty()
}

fn unpadded<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let is_padding =
        |line: &&&str| is_blank(line) || COPY_BUTTONS.contains(&&*line.trim().to_lowercase());
    let lines = &lines[lines.iter().take_while(is_padding).count()..];
    &lines[..lines.len() - lines.iter().rev().take_while(is_padding).count()]
}

/// Returns the data under the heading in the first line, and whether a code fence marks its end.
fn body<'a>(lines: &'a [&'a str]) -> (&'a [&'a str], bool) {
    let lines = if is_fence(&lines[0]) { lines } else { unpadded(&lines[1..]) };
    match lines.first().filter(|line| line.starts_with("```")) {
        Some(_) => (lines[1..].split(is_fence).next().unwrap_or_default(), true),
        None => (lines, false),
    }
}

fn joined(lines: &[&str]) -> String {
    let text = lines.join("\n");
    if text.trim().is_empty() { String::new() } else { text.trim_end().to_owned() + "\n" }
}

/// Returns the input under a heading. `lines` must end before the next heading.
pub fn input(lines: &[&str]) -> String {
    Some(joined(body(lines).0)).filter(|text| !text.is_empty()).unwrap_or_else(|| inline(lines[0]))
}

/// Whether we may have cut off data. A last line `copy` is taken for a button's label, but after
/// other words it could be data.
pub(crate) fn may_be_cut(lines: &[&str]) -> bool {
    let (body, is_fenced) = body(lines);
    !is_fenced
        && lines.iter().rfind(|line| !is_blank(line)) != body.last()
        && body.iter().any(|line| words(line).count() > 0)
}

/// Returns the data on a heading's own line, as in `Input: 1 2`.
fn inline(heading: &str) -> String {
    joined(&[heading.split_once(':').map_or("", |(_, data)| data.trim())])
}

pub fn answer(lines: &[&str]) -> SampleAnswer {
    match body(lines) {
        (lines, true) => SampleAnswer { text: joined(lines), prose: None, is_certain: true },
        ([], false) => SampleAnswer { text: inline(lines[0]), prose: None, is_certain: false },
        (body, false) => {
            let answer = without_prose(body);
            SampleAnswer { is_certain: answer.is_certain && !may_be_cut(lines), ..answer }
        }
    }
}

/// Splits a table's row into the input and the answer. A browser separates the cells with a tab,
/// with a blank line, or not at all.
pub(crate) fn side_by_side(lines: &[&str]) -> Option<(String, SampleAnswer)> {
    let tab = lines.iter().position(|line| is_blank(line) && line.contains('\t'));
    if let Some(at) = tab.filter(|at| !unpadded(&lines[..*at]).is_empty()) {
        return Some((joined(unpadded(&lines[..at])), without_prose(unpadded(&lines[at..]))));
    }

    let lines = unpadded(lines);
    let (input, output) =
        match lines.split(is_blank).filter(|block| !block.is_empty()).collect::<Vec<_>>()[..] {
            [input, output] => (input, output),
            [both @ [_, _]] => both.split_at(1),
            _ => return None,
        };
    // The blank line could also have been part of the input or the output.
    let answer = without_prose(output);
    let is_certain = answer.is_certain && lines.len() == 2;
    Some((joined(input), SampleAnswer { is_certain, ..answer }))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().filter(|word| word.contains(char::is_alphabetic))
}

fn is_sentence(line: &str) -> bool {
    let is_closed = line.trim_end().ends_with(['.', ':', '!', '。', '．']);
    let small = words(line)
        .filter(|word| SMALL_WORDS.split(' ').any(|small| word.eq_ignore_ascii_case(small)))
        .count();
    let foreign = line.chars().filter(|c| c.is_alphabetic() && !c.is_ascii()).count();

    (is_closed && (words(line).count() > 1 || foreign > 0 || line.contains('=')))
        || (small > 0 && words(line).count() > 3)
        || foreign > 7
}

fn without_prose(lines: &[&str]) -> SampleAnswer {
    let first = lines.first().copied().unwrap_or_default();
    let (first_word, first_count) = (first.split_whitespace().next(), words(first).count());
    let (first_is_sentence, first_is_equation) = (is_sentence(first), first.contains('='));
    let starts_prose = |at: &usize| {
        let (line, is_apart) = (lines[*at], is_blank(&lines[*at - 1]));
        let is_wordy = words(line).count() > 3
            || !line.is_ascii()
            || (line.contains('=') && !first_is_equation);
        // Lines of one answer start alike, as with "Case 1:".
        let is_alike = line.split_whitespace().next() == first_word && first_count > 0;
        !is_alike
            && if is_apart {
                is_sentence(line) || is_wordy
            } else {
                is_sentence(line) && !first_is_sentence
            }
    };
    let end = (1..lines.len()).find(starts_prose).unwrap_or(lines.len());

    let text = joined(&lines[..end]);
    let is_unlike = |line: &&str| {
        words(line).count() > first_count + 1
            || is_sentence(line)
            || (first_count == 0 && words(line).count() > 0)
            || (line.contains('=') && !first_is_equation)
    };
    let is_even =
        !text.is_empty() && !text.contains("\n\n") && !lines.iter().skip(1).any(is_unlike);
    SampleAnswer {
        text,
        prose: lines.get(end).map(|line| (*line).into()),
        is_certain: end == lines.len() && is_even,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::pasted::headings;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn data_survives_padding_fences_and_prose(
            data in "[-0-9#.o]{1,5}(\n{1,2} ?[-0-9#.o]{1,5}){0,4}",
            around in prop::sample::select(vec![
                ("", ""), ("\nCopy\n\n", "\n\n"), ("\n```text\n", "\n```\nWhy"), ("", "\n\nThe answer is one here\n"),
                ("Copy\n", "\nWe can take both.\n1 2"), ("", "\n\n1 + 2 = 3"), ("", "\n1+1=2 です。"), ("", "\nCopy"),
            ]),
        ) {
            let text = format!("Sample Output\n{}{data}{}", around.0, around.1);
            prop_assert!(data.lines().all(|line| headings::classify(line, true).is_none()));
            prop_assert_eq!(answer(&text.lines().collect::<Vec<_>>()).text, data + "\n");
        }
    }
}
