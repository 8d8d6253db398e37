//! The example submissions, with the verdicts that their folders and `submissions.yaml` demand.

use std::path::Path;

use serde_json::Value;

use super::words;
use crate::base::error::Result;
use crate::base::files;
use crate::base::verdict::Verdict::{self, *};
use crate::import::draft::Draft;
use crate::problem::{Solution, glob_set};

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

/// The verdicts of which one must occur, and all that may.
fn usual_rule(folder: &str, is_legacy: bool) -> Option<[&'static str; 2]> {
    Some(match folder {
        "accepted" => ["AC", "AC"],
        "wrong_answer" => ["WA", "WA"],
        "time_limit_exceeded" if is_legacy => ["TLE", "TLE WA"],
        "time_limit_exceeded" => ["TLE", "TLE"],
        "run_time_error" => ["RTE", "RTE"],
        "brute_force" => ["RTE TLE"; 2],
        "rejected" | "partially_accepted" => ["WA TLE RTE"; 2],
        _ => return None,
    })
}

pub fn take(draft: &mut Draft, package: &Path, is_legacy: bool) -> Result<()> {
    let root = package.join("submissions");
    let listed = draft.yaml(&root.join("submissions.yaml"))?;
    // Kattis runs Python with PyPy, and its labels assume that speed.
    let pypy = draft
        .engine
        .languages()
        .by_id("pypy")?
        .filter(|pypy| draft.engine.builder.version(pypy).is_ok());
    for folder in files::children(&root) {
        for path in files::children(&folder) {
            let name = format!("{}/{}", files::name(&folder), files::name(&path));
            let mut rule = usual_rule(&files::name(&folder), is_legacy)
                .map(|rule| rule.map(|codes| words(&codes.into())));
            let mut language = &Value::Null;
            for (pattern, entry) in listed.as_object().into_iter().flatten() {
                if glob_set(std::slice::from_ref(pattern))?.is_match(&name) {
                    language = entry.get("language").unwrap_or(language);
                    for (index, key) in ["required", "permitted"].into_iter().enumerate() {
                        if let Some(codes) = entry.get(key) {
                            rule.get_or_insert_with(|| {
                                [(); 2].map(|()| words(&"AC WA TLE RTE".into()))
                            })[index] = words(codes);
                        }
                    }
                }
            }
            let Some([required, permitted]) = rule else {
                draft.leave(&path, "its folder names no verdict");
                continue;
            };
            if language == "python2" {
                draft.leave(&path, "it is in Python 2");
            } else if let Some(program) = draft.optional(&path)? {
                let (mut expect, mut allow) = (verdicts(&required), verdicts(&permitted));
                expect.retain(|verdict| *verdict == Accepted || allow.contains(verdict));
                allow.retain(|verdict| verdict.is_failure() && !expect.contains(verdict));
                let lang = pypy
                    .filter(|pypy| pypy.has_extension(&files::extension(&path)))
                    .map(|pypy| pypy.id.clone());
                draft.config.solutions.push(Solution { expect, allow, lang, ..program.into() });
            }
        }
    }
    Ok(())
}
