//! A statement that was copied from a judge's page, with its samples under headings.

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

#[derive(Clone, Copy, Debug, PartialEq)]
enum Heading {
    Input,
    Output,
    /// Under it, a bare "Input" or "Output" starts a sample.
    Examples,
    Other,
}

fn letters(line: &str) -> String {
    line.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

fn heading(line: &str, under_examples: bool) -> Option<Heading> {
    let letters = letters(line);
    let word =
        COPY_BUTTONS.iter().find_map(|button| letters.strip_suffix(button)).unwrap_or(&letters);
    match word {
        "input" if under_examples => Some(Heading::Input),
        "output" if under_examples => Some(Heading::Output),
        "example" | "examples" => Some(Heading::Examples),
        _ if INPUT_HEADINGS.contains(&word) => Some(Heading::Input),
        _ if OUTPUT_HEADINGS.contains(&word) => Some(Heading::Output),
        // "Solution #1:" is a line of output, and "Explanation 1" is not.
        _ if line.contains(|c: char| c.is_ascii_digit())
            && !word.contains("explanation")
            && !word.contains("설명") =>
        {
            None
        }
        _ => OTHER_HEADINGS.contains(&word).then_some(Heading::Other),
    }
}

/// A sample's text from the lines under its heading, and whether prose after it was cut off.
fn sample(lines: &[&str]) -> (String, bool) {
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
        (lines, is_cut) = (&lines[..end], true);
    }
    let text = lines.join("\n").replace('\u{A0}', " ");
    (
        Some(text.trim_end())
            .filter(|text| !text.is_empty())
            .map_or(String::new(), |text| format!("{text}\n")),
        is_cut,
    )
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
    let (mut marks, mut under_examples): (Vec<(usize, Heading)>, _) = (Vec::new(), false);
    for (at, line) in lines.iter().enumerate() {
        // Inside an input and at the start of an output, a word such as "note" is data.
        let first_after = |at: usize| {
            lines[at + 1..]
                .iter()
                .position(|line| !line.trim().is_empty())
                .map(|blank| at + 1 + blank)
        };
        let is_data = marks.last().is_some_and(|&(mark, kind)| {
            kind == Heading::Input || (kind == Heading::Output && first_after(mark) == Some(at))
        });
        let found = heading(line, under_examples)
            .filter(|kind| !is_data || matches!(kind, Heading::Input | Heading::Output));
        under_examples |= found == Some(Heading::Examples);
        marks.extend(found.map(|kind| (at, kind)));
    }
    let Some(&(first, _)) = marks.iter().find(|(_, kind)| *kind == Heading::Input) else {
        bail!(
            Problem,
            "it has no heading such as `Sample Input 1` or `예제 입력 1`; put one above each sample"
        );
    };
    marks.push((lines.len(), Heading::Other));
    let mut number = 0;
    for (index, &(at, _)) in
        marks.iter().enumerate().filter(|(_, (_, kind))| *kind == Heading::Input)
    {
        let (middle, next) = marks[index + 1];
        ensure!(
            next == Heading::Output,
            Problem,
            "the sample input at line {} has no output; add it under `Sample Output`",
            at + 1
        );
        let [input, output] =
            [at + 1..middle, middle + 1..marks[index + 2].0].map(|range| sample(&lines[range]));
        number += 1;
        draft.store_case(
            &format!("sample/{number}"),
            Some(input.0.as_bytes()),
            Some(output.0.as_bytes()),
        )?;
        let doubt = match &output.0 {
            _ if input.1 || output.1 => "the prose after it",
            text if text.is_empty() => "its output empty",
            text if text.contains("\n\n") => "in its output all that follows a blank line",
            _ => continue,
        };
        draft.left.push(format!("for sample {number}, {doubt}; check it with `tribunal show`"));
    }
    let statement = lines[..first].join("\n");
    let seconds = ["s", "sec", "second", "seconds", "초", "秒"].map(|unit| (unit, 1.0));
    let time = limit(
        &statement,
        &["time limit", "시간 제한", "実行時間制限"],
        &[&seconds[..], &[("ms", 0.001)]].concat(),
    );
    let sizes = [
        ("mb", 1.0),
        ("mib", 1.0),
        ("megabytes", 1.0),
        ("kb", 1.0 / 1024.0),
        ("kib", 1.0 / 1024.0),
        ("gb", 1024.0),
        ("gib", 1024.0),
    ];
    let memory = limit(&statement, &["memory limit", "메모리 제한", "メモリ制限"], &sizes);
    let config = &mut draft.config;
    config.limits.time = draft::seconds(time)?;
    config.limits.memory = draft::mebibytes(memory)?;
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
            prop_assert_eq!(sample(&text.lines().collect::<Vec<_>>()).0, data + "\n");
        }
    }
}
