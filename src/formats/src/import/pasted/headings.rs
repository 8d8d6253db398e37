//! Finds the headings that start and end samples. Only their letters are compared, in lower case.

const INPUT: &str = "예제입력 입력예시 sampleinput exampleinput inputexample 入力例 样例输入 输入样例 输入数据 樣例輸入";
const OUTPUT: &str = "예제출력 출력예시 sampleoutput exampleoutput outputexample outputforsampleinput 出力例 样例输出 输出样例 输出数据 樣例輸出";
/// These start a sample only if they have a number, or come under one of `EXAMPLES`.
const BARE_INPUT: &str = "input 输入 входныеданные";
const BARE_OUTPUT: &str = "output 输出 выходныеданные";
const EXAMPLES: &str = "example examples sample samples 样例 输入输出样例 пример примеры";
const OTHER: &str = "힌트 노트 출처 풀이 코드 알고리즘분류 hint hints note notes source solution scoring constraints \
    limitation limits metadata editsubmit примечание 说明 提示 说明提示 数据范围 来源 相关";
/// A line that starts with one of these is not part of a sample, whatever follows.
const OTHER_STARTS: [&str; 15] = [
    "explanation",
    "sample explanation",
    "note:",
    "added by",
    "problem credits",
    "input details",
    "output details",
    "scoring:",
    "cpu time limit",
    "codeforces (c)",
    "warning:",
    "예제 설명",
    "样例解释",
    "样例说明",
    "数据规模",
];
pub(crate) const COPY_BUTTONS: [&str; 4] = ["복사", "copy", "复制", "скопировать"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Heading {
    Input,
    Output,
    /// The heading of a table with the input beside the output, as on Kattis.
    Both,
    Examples,
    Other,
}

impl Heading {
    pub(crate) fn starts_a_sample(self) -> bool {
        matches!(self, Self::Input | Self::Both)
    }
}

pub fn classify(line: &str, under_examples: bool) -> Option<Heading> {
    let lower = line.trim_start_matches(['#', '*', ' ']).to_lowercase();
    // USACO names a file after the heading.
    let own = lower.split("(file").next().unwrap_or_default();
    let letters: String = own.chars().filter(|c| c.is_alphabetic()).collect();
    let word = COPY_BUTTONS.iter().fold(letters, |word, button| word.replace(button, ""));

    let is_in = |words: &str| words.split_whitespace().any(|known| known == word);
    let has_number = line.contains(|c: char| c.is_ascii_digit());
    let may_be_bare =
        under_examples || (has_number && (line.contains('#') || line.starts_with("```")));

    Some(match () {
        () if word == "sampleinputsampleoutput" => Heading::Both,
        () if is_in(INPUT) || (may_be_bare && is_in(BARE_INPUT)) => Heading::Input,
        () if is_in(OUTPUT) || (may_be_bare && is_in(BARE_OUTPUT)) => Heading::Output,
        () if is_in(EXAMPLES) => Heading::Examples,
        // "Solution #1:" is a line of output.
        () if (is_in(OTHER) && !has_number)
            || OTHER_STARTS.iter().any(|start| lower.starts_with(start)) =>
        {
            Heading::Other
        }
        () => return None,
    })
}

/// Returns each heading, with the index of its line.
pub fn find(lines: &[&str]) -> Vec<(usize, Heading)> {
    let first_text_after =
        |at: usize| (at + 1..lines.len()).find(|&next| !lines[next].trim().is_empty());

    let mut headings: Vec<(usize, Heading)> = Vec::new();
    let mut under_examples = false;
    for (at, line) in lines.iter().enumerate() {
        let Some(kind) = classify(line, under_examples) else { continue };

        // Inside an input and at the start of an output, a word such as "note" is data.
        let is_data = match headings.last() {
            Some((_, Heading::Input)) => true,
            Some(&(above, Heading::Output | Heading::Both)) => first_text_after(above) == Some(at),
            Some((_, Heading::Examples | Heading::Other)) | None => false,
        };
        if is_data && matches!(kind, Heading::Examples | Heading::Other) {
            continue;
        }

        match (headings.last_mut(), kind) {
            // Hydro has a fence that says `input1` under a heading that says so too.
            (Some(last), _) if last.1 == kind && first_text_after(last.0) == Some(at) => {
                last.0 = at
            }
            // The user has marked where the output starts.
            (Some((_, last @ Heading::Both)), Heading::Output) => {
                *last = Heading::Input;
                headings.push((at, kind));
            }
            _ => headings.push((at, kind)),
        }
        under_examples |= kind == Heading::Examples;
    }
    headings
}
