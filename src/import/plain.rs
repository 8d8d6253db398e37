//! Folders of pairs, and the JSON of the Competitive Companion browser extension.
//!
//! Neither format says how answers are judged, so a checker is taken only if it uses testlib.
//! Every file that is not taken is reported.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::draft::{Draft, mebibytes, refuse, seconds};
use crate::base::error::{Fault, OrFault, Result, ensure};
use crate::base::units::MIB;
use crate::base::{files, text};
use crate::problem::{CONFIG, Protocol, is_sample, is_within, pairs};

pub const NO_CHECKER: &str = "any rule for other right answers, which this format does not carry";

/// A case's name under `sample/` or `secret/`.
pub fn grouped(name: &str) -> String {
    let name =
        ["tests/", "test/", "data/"].iter().find_map(|top| name.strip_prefix(top)).unwrap_or(name);
    if ["sample", "secret"].iter().any(|group| is_within(name, group) && name != *group) {
        return name.into();
    }

    let is_example =
        ["sample", "example", "예제"].iter().any(|word| name.to_lowercase().starts_with(word));
    format!("{}/{name}", if is_example { "sample" } else { "secret" })
}

pub fn read_pairs(draft: &mut Draft, folder: &Path) -> Result<()> {
    ensure!(
        !folder.join(CONFIG).exists(),
        Problem,
        "it is a Tribunal problem already; copy it, or use it by its path"
    );

    let mut cases = pairs::find(folder)?;
    // Of two cases with the same content, the sample stays.
    cases.sort_by_key(|case| !is_sample(&grouped(&case.name)));
    let mut taken: HashSet<_> =
        cases.iter().flat_map(|case| [case.input.clone(), case.answer.clone()]).collect();
    for case in cases {
        match (case.has_input, case.has_answer) {
            (true, true) => draft.case(&grouped(&case.name), &case.input, Some(&case.answer))?,
            (true, false) => draft.leave(&case.input, "it has no answer"),
            (false, _) => draft.leave(&case.answer, "it has no input"),
        }
    }

    let statement = folder.join("statement.md");
    if statement.exists() {
        draft.statements(vec![("en".into(), draft.text(&statement)?)])?;
    }
    taken.insert(statement);

    if let Some(checker) = pairs::checker_in(folder) {
        if !draft.text(&checker)?.contains("testlib") {
            return refuse("a checker whose protocol is not known");
        }
        draft.config.checker = Some(draft.checker(&checker, Protocol::Testlib)?);
        taken.extend([checker, folder.join("testlib.h")]);
    }

    leave_the_rest(draft, folder, &taken)
}

fn leave_the_rest(draft: &mut Draft, folder: &Path, taken: &HashSet<PathBuf>) -> Result<()> {
    let mut others = files::walk(folder, |_| false)?;
    others.retain(|entry| !taken.contains(&folder.join(&entry.relative)));

    if !others.is_empty() {
        let names: Vec<_> = others.iter().map(|entry| entry.relative.to_string_lossy()).collect();
        let count = text::count(names.len(), "file");
        draft.left.push(format!("{count} in no pair: {}", text::fit(&names.join(", "), 200)));
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Companion {
    name: String,
    url: Option<String>,
    time_limit: Option<f64>,
    memory_limit: Option<f64>,
    #[serde(default)]
    interactive: bool,
    input: Option<Stream>,
    output: Option<Stream>,
    tests: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stream {
    file_name: Option<String>,
    pattern: Option<String>,
}

#[derive(Deserialize)]
struct Test {
    input: String,
    output: String,
}

pub fn is_companion(path: &Path) -> bool {
    let has_keys = |text: String| ["\"tests\"", "\"name\""].iter().all(|key| text.contains(key));
    ["json", "prob"].contains(&files::extension(path).as_str())
        && files::read_text(path, 16 * MIB).is_ok_and(has_keys)
}

pub fn read_companion(draft: &mut Draft, path: &Path) -> Result<()> {
    let problem: Companion =
        serde_json::from_str(&draft.text(path)?).or_fault(Fault::Problem, "correct its JSON")?;
    if problem.interactive {
        return refuse("interaction with no interactor");
    }
    if problem.input.as_ref().is_some_and(|stream| stream.pattern.is_some()) {
        return refuse("an input file that is named by a pattern");
    }

    let config = &mut draft.config;
    config.title = problem.name;
    config.source = problem.url;
    config.limits.time = seconds(problem.time_limit.map(|time| time / 1000.0))?;
    config.limits.memory = mebibytes(problem.memory_limit)?;
    config.files.input = problem.input.and_then(|stream| stream.file_name);
    config.files.output = problem.output.and_then(|stream| stream.file_name);

    for (number, Test { input, output }) in (1..).zip(&problem.tests) {
        let name = format!("sample/{number}");
        draft.store_case(&name, Some(input.as_bytes()), Some(output.as_bytes()))?;
    }
    draft.left.push(NO_CHECKER.into());
    Ok(())
}
