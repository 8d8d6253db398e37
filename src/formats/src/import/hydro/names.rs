//! Finds cases by their files' names, as Hydro does when `config.yaml` lists none.

use std::collections::HashSet;
use std::path::Path;

use tribunal_base::files;

const INPUT_ENDINGS: [&str; 6] = [".in.txt", ".IN.TXT", ".in", ".IN", ".txt", ".TXT"];
const ANSWER_ENDINGS: [&str; 8] =
    [".out", ".OUT", ".out.txt", ".OUT.TXT", ".ans", ".ANS", ".ans.txt", ".ANS.TXT"];

pub(crate) struct NamedCase {
    pub input: String,
    pub answer: Option<String>,
    /// For `a2-1.in` this is 2.
    pub subtask: Option<u64>,
    /// For `a2-1.in` this is 1.
    pub number: Option<u64>,
}

/// Returns the cases in the order of their names. An input without an answer is listed too, unless
/// it ends in `.txt` and so could be any text file.
pub fn find(data: &Path) -> Vec<NamedCase> {
    let names: Vec<String> = ["", "input", "output"]
        .iter()
        .flat_map(|folder| files::children(&data.join(folder)))
        .filter(|path| path.is_file())
        .filter_map(|path| Some(path.strip_prefix(data).ok()?.to_str()?.into()))
        .collect();
    let known: HashSet<_> = names.iter().collect();

    let case = |input: &String| {
        let (answers, subtask, number) = read_name(input)?;
        let mut answers = answers.into_iter().flat_map(|name| {
            let renamed = name.replace("input", "output").replace("INPUT", "OUTPUT");
            [name, renamed]
        });
        let answer = answers.find(|name| name != input && known.contains(name));
        let is_case = answer.is_some() || files::extension(input.as_ref()) != "txt";
        is_case.then(|| NamedCase { input: input.clone(), answer, subtask, number })
    };
    names.iter().filter_map(case).collect()
}

/// If `name` is an input's, returns the names that its answer may have, its subtask and its number.
fn read_name(name: &str) -> Option<(Vec<String>, Option<u64>, Option<u64>)> {
    // The number may follow the extension, as in `a.in7`.
    let (front, digits) = split_number(name);
    if let Some(stem) = front.strip_suffix(".in").or(front.strip_suffix(".IN")) {
        let answers = ["ou", "out", "OU", "OUT"].map(|word| format!("{stem}.{word}{digits}"));
        if !digits.is_empty() {
            return (!stem.contains(is_digit)).then(|| (answers.into(), None, None));
        }
    }

    let (stem, ending) =
        INPUT_ENDINGS.iter().find_map(|ending| Some((name.strip_suffix(ending)?, *ending)))?;
    let mut answers: Vec<_> =
        ANSWER_ENDINGS.iter().map(|ending| format!("{stem}{ending}")).collect();
    answers.extend(stem.contains("input").then(|| format!("{stem}.txt")));

    let (front, number) = split_number(stem);
    let (prefix, subtask) = front.strip_suffix(['-', '_']).map_or((front, ""), split_number);
    let is_plain = stem.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let is_in = ending.eq_ignore_ascii_case(".in");
    if !number.is_empty()
        && (is_plain || (is_in && !subtask.is_empty() && !prefix.contains(is_digit)))
    {
        return Some((answers, subtask.parse().ok(), number.parse().ok()));
    }

    // The number may come first, as in `7-large.in`.
    let number = stem.split_once(['-', '_'])?.0.parse().ok().filter(|_| is_in)?;
    Some((answers, None, Some(number)))
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

/// Splits the digits at the end of `text` from what comes before them.
fn split_number(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(is_digit).len())
}
