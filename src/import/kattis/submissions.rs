//! The example submissions, with the verdicts that their folders and `submissions.yaml` demand.
//!
//! A later entry in that file overrides an earlier one, and any entry the folder. A submission
//! with no stated verdict is left out.

use std::path::Path;
use std::slice;

use serde_json::Value;

use super::words;
use crate::base::error::Result;
use crate::base::files;
use crate::base::verdict::Verdict::{self, *};
use crate::import::draft::Draft;
use crate::problem::{Solution, glob_set};

const ANY_VERDICT: &str = "AC WA TLE RTE";

/// In Kattis's codes: the verdicts of which one must occur, and all that may.
struct Expectation {
    required: Vec<String>,
    permitted: Vec<String>,
}

impl Expectation {
    fn new(required: &str, permitted: &str) -> Self {
        Self { required: words(&required.into()), permitted: words(&permitted.into()) }
    }

    fn any() -> Self {
        Self::new(ANY_VERDICT, ANY_VERDICT)
    }

    fn of_folder(folder: &str, is_legacy: bool) -> Option<Self> {
        Some(match folder {
            "accepted" => Self::new("AC", "AC"),
            "wrong_answer" => Self::new("WA", "WA"),
            "time_limit_exceeded" if is_legacy => Self::new("TLE", "TLE WA"),
            "time_limit_exceeded" => Self::new("TLE", "TLE"),
            "run_time_error" => Self::new("RTE", "RTE"),
            "brute_force" => Self::new("RTE TLE", "RTE TLE"),
            "rejected" | "partially_accepted" => Self::new("WA TLE RTE", "WA TLE RTE"),
            _ => return None,
        })
    }

    /// A solution's `expect` and `allow`.
    fn verdicts(&self) -> (Vec<Verdict>, Vec<Verdict>) {
        let mut expect = verdicts(&self.required);
        let mut allow = verdicts(&self.permitted);

        expect.retain(|verdict| *verdict == Accepted || allow.contains(verdict));
        allow.retain(|verdict| verdict.is_failure() && !expect.contains(verdict));
        (expect, allow)
    }
}

/// Kattis has four verdicts, each of which covers some of ours.
fn verdicts(codes: &[String]) -> Vec<Verdict> {
    let ours = |code: &String| match code.as_str() {
        "AC" => &[Accepted][..],
        "WA" => &[WrongAnswer, Presentation, OutputLimit],
        "TLE" => &[TimeLimit],
        _ => &[RuntimeError, MemoryLimit],
    };
    codes.iter().flat_map(ours).copied().collect()
}

pub fn take(draft: &mut Draft, package: &Path, is_legacy: bool) -> Result<()> {
    let root = package.join("submissions");
    let listed = draft.yaml(&root.join("submissions.yaml"))?;

    // Kattis runs Python with PyPy, and its labels assume that speed.
    let engine = draft.engine;
    let pypy =
        engine.languages().by_id("pypy")?.filter(|pypy| engine.builder.version(pypy).is_ok());

    for folder in files::children(&root) {
        for path in files::children(&folder) {
            let name = format!("{}/{}", files::name(&folder), files::name(&path));
            let usual = Expectation::of_folder(&files::name(&folder), is_legacy);
            let (expectation, language) = look_up(&listed, &name, usual)?;
            let Some(expectation) = expectation else {
                draft.leave(&path, "its folder names no verdict");
                continue;
            };

            if language == "python2" {
                draft.leave(&path, "it is in Python 2");
            } else if let Some(program) = draft.optional_program(&path)? {
                let (expect, allow) = expectation.verdicts();
                let lang = pypy
                    .filter(|pypy| pypy.has_extension(&files::extension(&path)))
                    .map(|pypy| pypy.id.clone());
                draft.config.solutions.push(Solution { expect, allow, lang, ..program.into() });
            }
        }
    }
    Ok(())
}

/// Applies the entries of `submissions.yaml` that match `name`. Also returns the stated language.
fn look_up<'a>(
    listed: &'a Value,
    name: &str,
    mut expectation: Option<Expectation>,
) -> Result<(Option<Expectation>, &'a Value)> {
    let mut language = &Value::Null;
    for (pattern, entry) in listed.as_object().into_iter().flatten() {
        if !glob_set(slice::from_ref(pattern))?.is_match(name) {
            continue;
        }

        language = entry.get("language").unwrap_or(language);
        if let Some(codes) = entry.get("required") {
            expectation.get_or_insert_with(Expectation::any).required = words(codes);
        }
        if let Some(codes) = entry.get("permitted") {
            expectation.get_or_insert_with(Expectation::any).permitted = words(codes);
        }
    }
    Ok((expectation, language))
}
