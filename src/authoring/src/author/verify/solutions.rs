//! Grades a declared solution, and compares the result with what was declared for it.

use std::sync::Arc;

use serde::Serialize;
use tribunal_base::error::{Fault, Result};
use tribunal_base::remedy::Remedy;
use tribunal_base::text;
use tribunal_base::units::decimal;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::Grade;
use tribunal_engine::problem::{Snapshot, Solution};
use tribunal_engine::{Event, Job, OpenProblem, Options};

/// How one declared solution did.
#[derive(Serialize)]
pub struct SolutionResult {
    pub name: String,
    pub expect: Vec<Verdict>,
    pub allow: Vec<Verdict>,
    /// `None` if it was not run, as when its language is not installed.
    pub verdict: Option<Verdict>,
    pub score: Option<f64>,
    /// The minimum and maximum score that it was declared to earn.
    pub expect_score: Option<[f64; 2]>,
    /// Its verdict on each of the problem's cases.
    pub cases: Vec<Verdict>,
    /// How the result differs from what was declared, if it does.
    pub fault: Option<String>,
    #[serde(skip)]
    pub grade: Option<Grade>,
}

pub(crate) fn run_solution(
    open: &OpenProblem,
    solution: &Solution,
    snapshot: &Arc<Snapshot>,
    progress: &dyn Fn(),
    warnings: &mut Vec<String>,
) -> Result<SolutionResult> {
    let words = [&solution.path].into_iter().chain(&solution.args);
    let mut result = SolutionResult {
        name: words.cloned().collect::<Vec<_>>().join(" "),
        expect: solution.expect.clone(),
        allow: solution.allow.clone(),
        verdict: None,
        cases: Vec::new(),
        fault: None,
        score: None,
        expect_score: solution.score,
        grade: None,
    };

    match grade(open, solution, snapshot, progress) {
        Ok(grade) => {
            result.verdict = Some(grade.verdict);
            result.cases = grade.cases.iter().map(|case| case.verdict).collect();
            result.fault = verdict_mismatch(open, solution, &grade)
                .or_else(|| score_mismatch(solution, &grade));
            result.score = Some(grade.score);
            result.grade = Some(grade);
        }
        Err(error) if error.fault == Fault::MissingTool => {
            warnings.push(format!("{} was not run: {error}", result.name));
        }
        Err(error) if error.fault == Fault::NotAProgram => result.fault = Some(error.to_string()),
        Err(error) => return Err(error),
    }
    Ok(result)
}

fn grade(
    open: &OpenProblem,
    solution: &Solution,
    snapshot: &Arc<Snapshot>,
    progress: &dyn Fn(),
) -> Result<Grade> {
    let submission = open.problem.source(&solution.into(), open.engine().languages())?;
    let job = Job::new(snapshot.clone(), submission, Options::default());

    let job = open.engine().submit(job, open.cancel())?;
    job.events().filter(|event| matches!(event, Event::Judged(_))).for_each(|_| progress());
    job.wait()
}

/// Describes how the verdicts differ from those declared, or returns `None` if they agree.
fn verdict_mismatch(open: &OpenProblem, solution: &Solution, grade: &Grade) -> Option<String> {
    let Solution { expect, allow, .. } = solution;
    if expect.is_empty() && ![Verdict::CompileError, Verdict::JudgeError].contains(&grade.verdict) {
        return None;
    }

    let is_declared = |verdict| expect.contains(&verdict) || allow.contains(&verdict);
    let mut failures = grade.cases.iter().filter(|case| case.verdict.is_failure());
    if let Some(case) = failures.clone().find(|case| !is_declared(case.verdict)) {
        let message = case.words();
        return Some(format!("{} on {} ({message})", case.verdict, case.name));
    }

    let only_accepted = *expect == [Verdict::Accepted] && grade.verdict != Verdict::CompileError;
    if only_accepted
        || expect.contains(&grade.verdict)
        || failures.any(|case| expect.contains(&case.verdict))
    {
        return None;
    }

    Some(match &grade.compile_message {
        Some(message) => {
            let first_error = message.lines().find(|line| line.contains("rror")).unwrap_or(message);
            format!("does not compile: {}", text::fit(first_error, 200))
        }
        None => {
            let remedy = open.engine().wording()(&Remedy::SaveCounterexample);
            format!("no case gives it {}; {remedy}", format_verdicts(expect))
        }
    })
}

fn score_mismatch(solution: &Solution, grade: &Grade) -> Option<String> {
    // Scores are shown and declared with two decimals, so allow for rounding.
    let [min, max] = solution.score?;
    let is_met = (min - 0.005..=max + 0.005).contains(&grade.score);
    (!is_met).then(|| {
        format!(
            "it scores {}, but was declared to score {}",
            decimal(grade.score, 2),
            format_scores([min, max])
        )
    })
}

/// Formats a range of scores, as in `40` or `40 to 60`.
pub(crate) fn format_scores(ends: [f64; 2]) -> String {
    let mut ends = ends.map(|end| decimal(end, 2)).to_vec();
    ends.dedup();
    ends.join(" to ")
}

/// Formats expected verdicts, as in `WA/TLE`.
pub(crate) fn format_verdicts(verdicts: &[Verdict]) -> String {
    let codes: Vec<_> = verdicts.iter().map(|verdict| verdict.code()).collect();
    if Verdict::REJECTIONS.iter().all(|one| verdicts.contains(one)) {
        "a failure".into()
    } else {
        codes.join("/")
    }
}
