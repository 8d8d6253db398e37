//! A task's solutions, with what task-maker's `@check-` comments expect of them on each subtask.

use std::path::Path;

use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::verdict::Verdict::{self, *};
use tribunal_engine::problem::{Solution, glob_set};

use super::named;
use super::plan::Subtask;
use crate::import::draft::Draft;
use crate::import::programs::is_header;

pub fn take(draft: &mut Draft, folder: &Path, subtasks: &[Subtask]) -> Result<()> {
    let official = named(folder, &["sol"], &["solution", "soluzione"]);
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
        draft.left.push(draft.listed(&unlabelled, "with no `@check` to say what to expect"));
    }
    Ok(())
}

/// For each subtask, the name of the check that covers it.
fn checks(source: &str, subtasks: &[Subtask]) -> Result<Vec<Option<String>>> {
    let mut checks = vec![None; subtasks.len()];
    for (check, patterns) in
        source.lines().filter_map(|line| line.split_once("@check-")?.1.split_once(':'))
    {
        let patterns: Vec<_> =
            patterns.split_whitespace().filter(|it| *it != "*/").map(String::from).collect();
        let patterns = glob_set(&patterns)?;

        let covered = subtasks
            .iter()
            .zip(&mut checks)
            .filter(|it| patterns.is_match(it.0.name.as_deref().unwrap_or_default()));
        covered.for_each(|it| *it.1 = Some(check.to_owned()));
    }
    Ok(checks)
}

/// Of the subtasks that pass, those that depend on none that fails.
fn earning(mut passes: Vec<bool>, subtasks: &[Subtask]) -> Vec<bool> {
    let mut failed: Vec<_> = (0..passes.len()).filter(|&at| !passes[at]).collect();
    while let Some(other) = failed.pop() {
        for (at, passes) in passes
            .iter_mut()
            .enumerate()
            .filter(|(at, it)| **it && super::plan::needs(subtasks, *at, other))
        {
            *passes = false;
            failed.push(at);
        }
    }
    passes
}

fn expecting(solution: Solution, checks: &[Option<String>], subtasks: &[Subtask]) -> Solution {
    let points = |counts: &dyn Fn(Option<&str>) -> bool| {
        let earns = earning(checks.iter().map(|it| counts(it.as_deref())).collect(), subtasks);
        subtasks.iter().zip(earns).filter(|it| it.1).fold(0.0, |sum, it| sum + it.0.points)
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
    expect.retain(|verdict| checks.iter().flatten().any(|it| verdicts(it).contains(verdict)));
    let allow = Verdict::REJECTIONS
        .into_iter()
        .filter(|it| !expect.is_empty() && !expect.contains(it))
        .collect();

    if checks.iter().all(|it| it.as_deref() == Some("accepted")) {
        expect = vec![Accepted];
    }
    // In a sum, one failure costs only its own case.
    let score = subtasks
        .iter()
        .all(|it| !it.is_implied)
        .then_some([least, most])
        .or(Some([least, points(&|_| true)]));
    Solution { expect, allow, score, ..solution }
}
