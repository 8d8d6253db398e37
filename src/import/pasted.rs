//! A statement that was copied from a judge's page, with its samples under headings.
//!
//! Nothing marks where a sample ends, so each doubtful cut is reported for the user to check.

use std::path::Path;

use super::draft::{self, Draft};
use super::plain;
use crate::base::error::{Result, bail, ensure};

/// Headings are compared in lower case, with only their letters.
const INPUT_HEADINGS: [&str; 6] =
    ["예제입력", "입력예시", "sampleinput", "exampleinput", "inputexample", "入力例"];
const OUTPUT_HEADINGS: [&str; 6] =
    ["예제출력", "출력예시", "sampleoutput", "exampleoutput", "outputexample", "出力例"];
const OTHER_HEADINGS: [&str; 15] = [
    "힌트",
    "노트",
    "출처",
    "풀이",
    "코드",
    "알고리즘분류",
    "예제설명",
    "hint",
    "note",
    "notes",
    "source",
    "explanation",
    "sampleexplanation",
    "solution",
    "scoring",
];
const COPY_BUTTONS: [&str; 2] = ["복사", "copy"];

const TIME_LABELS: [&str; 3] = ["time limit", "시간 제한", "実行時間制限"];
const MEMORY_LABELS: [&str; 3] = ["memory limit", "메모리 제한", "メモリ制限"];
/// In seconds.
const TIME_UNITS: [(&str, f64); 7] = [
    ("s", 1.0),
    ("sec", 1.0),
    ("second", 1.0),
    ("seconds", 1.0),
    ("초", 1.0),
    ("秒", 1.0),
    ("ms", 0.001),
];
/// In MiB.
const MEMORY_UNITS: [(&str, f64); 7] = [
    ("mb", 1.0),
    ("mib", 1.0),
    ("megabytes", 1.0),
    ("kb", 1.0 / 1024.0),
    ("kib", 1.0 / 1024.0),
    ("gb", 1024.0),
    ("gib", 1024.0),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Heading {
    Input,
    Output,
    /// Under it, a bare "Input" or "Output" starts a sample.
    Examples,
    Other,
}

struct Sample {
    text: String,
    /// Whether prose after it was cut off.
    is_cut: bool,
}

fn letters(line: &str) -> String {
    line.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

fn heading(line: &str, under_examples: bool) -> Option<Heading> {
    let letters = letters(line);
    let word =
        COPY_BUTTONS.iter().find_map(|button| letters.strip_suffix(button)).unwrap_or(&letters);

    // "Solution #1:" is a line of output, and "Explanation 1" is not.
    let is_data = line.contains(|c: char| c.is_ascii_digit())
        && !word.contains("explanation")
        && !word.contains("설명");

    match word {
        "input" if under_examples => Some(Heading::Input),
        "output" if under_examples => Some(Heading::Output),
        "example" | "examples" => Some(Heading::Examples),
        _ if INPUT_HEADINGS.contains(&word) => Some(Heading::Input),
        _ if OUTPUT_HEADINGS.contains(&word) => Some(Heading::Output),
        _ if OTHER_HEADINGS.contains(&word) && !is_data => Some(Heading::Other),
        _ => None,
    }
}

/// Each heading, with the index of its line.
fn headings(lines: &[&str]) -> Vec<(usize, Heading)> {
    let first_text_after =
        |at: usize| (at + 1..lines.len()).find(|&next| !lines[next].trim().is_empty());

    let mut headings = Vec::new();
    let mut under_examples = false;
    for (at, line) in lines.iter().enumerate() {
        let Some(kind) = heading(line, under_examples) else { continue };

        // Inside an input and at the start of an output, a word such as "note" is data.
        let is_data = match headings.last() {
            Some((_, Heading::Input)) => true,
            Some(&(above, Heading::Output)) => first_text_after(above) == Some(at),
            Some((_, Heading::Examples | Heading::Other)) | None => false,
        };
        if !is_data || matches!(kind, Heading::Input | Heading::Output) {
            under_examples |= kind == Heading::Examples;
            headings.push((at, kind));
        }
    }
    headings
}

/// Reads the lines under a sample's heading.
fn sample(lines: &[&str]) -> Sample {
    let is_padding =
        |line: &&&str| line.trim().is_empty() || ["Copy", "복사"].contains(&line.trim());
    let mut lines = &lines[lines.iter().take_while(is_padding).count()..];

    let is_fence = |line: &&str| line.starts_with("```");
    let is_prose = |line: &str| {
        let words = line.split(' ').filter(|word| word.contains(char::is_alphabetic)).count();
        words > 3 || line.contains(|c: char| c.is_alphabetic() && !c.is_ascii())
    };

    let mut is_cut = false;
    if lines.first().is_some_and(is_fence) {
        lines = lines[1..].split(is_fence).next().unwrap_or_default();
    } else if let Some(end) =
        lines.windows(2).position(|pair| pair[0].trim().is_empty() && is_prose(pair[1]))
        && !is_prose(lines[0])
    {
        lines = &lines[..end];
        is_cut = true;
    }

    let mut text = lines.join("\n").replace('\u{A0}', " ").trim_end().to_owned();
    if !text.is_empty() {
        text.push('\n');
    }
    Sample { text, is_cut }
}

/// The first number after one of `labels` that one of `units` follows, times that unit's scale.
fn limit(text: &str, labels: &[&str], units: &[(&str, f64)]) -> Option<f64> {
    let text = text.to_lowercase();
    let start = labels.iter().find_map(|label| text.find(label))?;
    let near: String = text[start..].chars().filter(|c| *c != ',').take(200).collect();

    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    near.match_indices(is_digit).find_map(|(at, _)| {
        let (number, rest) = near[at..].split_at(near[at..].find(|c| !is_digit(c))?);
        let unit = rest.trim_start().split(|c: char| !c.is_alphabetic()).next()?;
        Some(number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1)
    })
}

pub fn read(draft: &mut Draft, path: &Path) -> Result<()> {
    let text = draft.text(path)?.replace('\r', "\n");
    let lines: Vec<_> = text.lines().collect();
    let headings = headings(&lines);
    let Some(&(first, _)) = headings.iter().find(|(_, kind)| *kind == Heading::Input) else {
        bail!(
            Problem,
            "it has no heading such as `Sample Input 1` or `예제 입력 1`; put one above each sample"
        );
    };

    take_samples(draft, &lines, headings)?;
    take_statement(draft, &lines[..first].join("\n"))
}

fn take_samples(
    draft: &mut Draft,
    lines: &[&str],
    mut headings: Vec<(usize, Heading)>,
) -> Result<()> {
    // The end of the text closes the last sample.
    headings.push((lines.len(), Heading::Other));

    let inputs = (0..headings.len()).filter(|&index| headings[index].1 == Heading::Input);
    for (number, index) in (1..).zip(inputs) {
        let (start, _) = headings[index];
        let (middle, next) = headings[index + 1];
        ensure!(
            next == Heading::Output,
            Problem,
            "the sample input at line {} has no output; add it under `Sample Output`",
            start + 1
        );
        let (end, _) = headings[index + 2];

        let input = sample(&lines[start + 1..middle]);
        let output = sample(&lines[middle + 1..end]);
        let name = format!("sample/{number}");
        draft.store_case(&name, Some(input.text.as_bytes()), Some(output.text.as_bytes()))?;

        if let Some(doubt) = doubt(&input, &output) {
            draft.left.push(format!("for sample {number}, {doubt}; check it with `tribunal show`"));
        }
    }
    Ok(())
}

fn doubt(input: &Sample, output: &Sample) -> Option<&'static str> {
    if input.is_cut || output.is_cut {
        Some("the prose after it")
    } else if output.text.is_empty() {
        Some("its output empty")
    } else if output.text.contains("\n\n") {
        Some("in its output all that follows a blank line")
    } else {
        None
    }
}

fn take_statement(draft: &mut Draft, statement: &str) -> Result<()> {
    let config = &mut draft.config;
    config.limits.time = draft::seconds(limit(statement, &TIME_LABELS, &TIME_UNITS))?;
    config.limits.memory = draft::mebibytes(limit(statement, &MEMORY_LABELS, &MEMORY_UNITS))?;
    config.title =
        statement.trim().lines().next().unwrap_or_default().trim_start_matches("# ").into();

    draft.left.push(plain::NO_CHECKER.into());
    draft.statements(vec![("en".into(), statement.trim().to_owned() + "\n")])
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn data_survives_padding_fences_and_prose(
            data in "[-0-9#.o]{1,5}(\n{1,2} ?[-0-9#.o]{1,5}){0,4}",
            around in prop::sample::select(vec![
                ("", ""), ("\nCopy\n\n", "\n\n"), ("\n```text\n", "\n```\nWhy"), ("", "\n\nThe answer is one here\n"),
            ]),
        ) {
            let text = format!("{}{data}{}", around.0, around.1);
            prop_assert!(data.lines().all(|line| heading(line, true).is_none()));
            prop_assert_eq!(sample(&text.lines().collect::<Vec<_>>()).text, data + "\n");
        }
    }
}
