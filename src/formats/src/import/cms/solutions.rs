//! Takes a task's solutions, with the results that task-maker's `@check-` comments expect of them
//! on each subtask.

use std::path::Path;

use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::verdict::Verdict::{self, *};
use tribunal_engine::problem::{Solution, glob_set};

use super::find_programs;
use super::plan::Subtask;
use crate::import::draft::Draft;
use crate::import::programs::is_header;

pub fn take(draft: &mut Draft, folder: &Path, subtasks: &[Subtask]) -> Result<()> {
    let official = find_programs(folder, &["sol"], &["solution", "soluzione"]);
    let mut unlabelled = Vec::new();

    for path in files::children(&folder.join("sol")) {
        if is_header(&path)
            || ["grader", "stub"].contains(&&*files::stem(&path))
            || draft.language_of(&path).is_none()
        {
            continue;
        }

        let checks = checks(&draft.text(&path)?, subtasks)?;
        let is_official = official.contains(&path);
        if checks.iter().all(Option::is_none) && !is_official {
            unlabelled.push(path);
        } else if let Some(program) = draft.optional_program(&path)? {
            match is_official {
                true => draft.add_accepted(program),
                false => draft.config.solutions.push(expecting(program.into(), &checks, subtasks)),
            }
        }
    }

    if !unlabelled.is_empty() {
        draft
            .left
            .push(draft.describe_files(&unlabelled, "with no `@check` to say what to expect"));
    }
    Ok(())
}

/// Returns, for each subtask, the name of the check that covers it.
fn checks(source: &str, subtasks: &[Subtask]) -> Result<Vec<Option<String>>> {
    let mut checks = vec![None; subtasks.len()];
    for (check, patterns) in
        source.lines().filter_map(|line| line.split_once("@check-")?.1.split_once(':'))
    {
        let patterns: Vec<_> =
            patterns.split_whitespace().filter(|word| *word != "*/").map(String::from).collect();
        let patterns = glob_set(&patterns)?;

        for (subtask, covering) in subtasks.iter().zip(&mut checks) {
            if patterns.is_match(subtask.name.as_deref().unwrap_or_default()) {
                *covering = Some(check.to_owned());
            }
        }
    }
    Ok(checks)
}

/// Says which subtasks earn their points: those that pass and depend on none that fails.
fn earning(mut passes: Vec<bool>, subtasks: &[Subtask]) -> Vec<bool> {
    let mut failed: Vec<_> = (0..passes.len()).filter(|&at| !passes[at]).collect();
    while let Some(other) = failed.pop() {
        for (at, passes) in passes.iter_mut().enumerate() {
            if *passes && super::plan::needs(subtasks, at, other) {
                *passes = false;
                failed.push(at);
            }
        }
    }
    passes
}

/// Adds to `solution` the verdicts and the range of scores that its checks allow.
fn expecting(solution: Solution, checks: &[Option<String>], subtasks: &[Subtask]) -> Solution {
    let points = |counts: &dyn Fn(Option<&str>) -> bool| {
        let earns =
            earning(checks.iter().map(|check| counts(check.as_deref())).collect(), subtasks);
        let earned = subtasks.iter().zip(earns).filter(|(_, earns)| *earns);
        earned.fold(0.0, |sum, (subtask, _)| sum + subtask.points)
    };
    let least = points(&|check| check == Some("accepted"));
    let most = points(&|check| {
        matches!(check, None | Some("accepted" | "partial-score" | "positive-score"))
    });

    let verdicts = |check: &str| match check {
        "wrong-answer" | "partial-score" => &[WrongAnswer][..],
        "time-limit-exceeded" | "wall-time-limit-exceeded" => &[TimeLimit],
        "memory-limit-exceeded" => &[MemoryLimit],
        "runtime-error" => &[RuntimeError],
        _ => &[],
    };
    let mut expect: Vec<_> = Verdict::REJECTIONS.into();
    expect.retain(|verdict| checks.iter().flatten().any(|check| verdicts(check).contains(verdict)));
    let mut allow: Vec<_> = Verdict::REJECTIONS.into();
    allow.retain(|verdict| !expect.is_empty() && !expect.contains(verdict));

    if checks.iter().all(|check| check.as_deref() == Some("accepted")) {
        expect = vec![Accepted];
    }
    // Without subtasks the cases are summed, so a failure may cost as little as one case.
    let is_summed = subtasks.iter().any(|subtask| subtask.is_implied);
    let score = Some([least, if is_summed { points(&|_| true) } else { most }]);
    Solution { expect, allow, score, ..solution }
}
