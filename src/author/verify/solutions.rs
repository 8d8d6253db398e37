//! Grades a declared solution, and holds the result against what was declared.

use anyhow::Result;
use serde::Serialize;

use crate::base::error::{MissingTool, NotAProgram};
use crate::base::text;
use crate::base::verdict::Verdict;
use crate::judge::{Event, Judge, Options};
use crate::problem::{Case, Solution};

#[derive(Serialize)]
pub struct SolutionResult {
    pub name: String,
    pub expect: Vec<Verdict>,
    pub allow: Vec<Verdict>,
    /// `None` when it was not run, as its language is not installed.
    pub verdict: Option<Verdict>,
    /// One for each of the problem's cases.
    pub cases: Vec<Verdict>,
    /// How it departs from what was declared.
    pub fault: Option<String>,
}

pub fn run_solution(
    judge: &Judge,
    solution: &Solution,
    cases: &[Case],
    jobs: usize,
    progress: &(dyn Fn() + Sync),
    warnings: &mut Vec<String>,
) -> Result<SolutionResult> {
    let own = judge.problem.program(&solution.into())?;
    let name = [solution.path.get_ref().clone()]
        .into_iter()
        .chain(own.args.clone())
        .collect::<Vec<_>>()
        .join(" ");
    let (expect, allow) = (solution.expect.clone(), solution.allow.clone());
    let mut result =
        SolutionResult { name, expect, allow, verdict: None, cases: Vec::new(), fault: None };
    let mut build = match judge.workshop.build_own(&own.path, own.lang.as_deref()) {
        Err(error) if error.is::<MissingTool>() => {
            warnings.push(format!("{} was not run: {error:#}", result.name));
            return Ok(result);
        }
        Err(error) if error.is::<NotAProgram>() => {
            return Ok(SolutionResult { fault: Some(error.to_string()), ..result });
        }
        build => build?,
    };
    build.program = build.program.map(|program| program.with_args(&own.args));
    let mut step = |event: Event| {
        if matches!(event, Event::Judged(_)) {
            progress();
        }
    };
    let grade = judge.grade(
        &result.name,
        &build,
        cases,
        &Options { jobs, ..Options::default() },
        &mut step,
    )?;
    result.cases = grade.cases.iter().map(|case| case.verdict).collect();
    result.verdict = Some(grade.verdict);
    let is_declared = |verdict: &Verdict| {
        !verdict.is_failure() || result.expect.contains(verdict) || result.allow.contains(verdict)
    };
    let occurred = |verdict: &Verdict| {
        *verdict == grade.verdict || (verdict.is_failure() && result.cases.contains(verdict))
    };
    let only_accepted =
        result.expect == [Verdict::Accepted] && grade.verdict != Verdict::CompileError;
    result.fault = if let Some(case) = grade.cases.iter().find(|case| !is_declared(&case.verdict)) {
        Some(format!(
            "{} on {} ({})",
            case.verdict,
            case.name,
            case.message.as_deref().unwrap_or("no message")
        ))
    } else if only_accepted || result.expect.iter().any(occurred) {
        None
    } else if let Some(message) = &grade.compile_message {
        Some(format!(
            "does not compile: {}",
            text::fit(message.lines().find(|line| line.contains("rror")).unwrap_or(message), 200)
        ))
    } else {
        Some(format!(
            "no case gives it {}; add one, with `tribunal stress --save` for example",
            codes(&result.expect)
        ))
    };
    Ok(result)
}

pub fn codes(verdicts: &[Verdict]) -> String {
    let codes: Vec<_> = verdicts.iter().map(|verdict| verdict.code()).collect();
    if Verdict::REJECTIONS.iter().all(|one| verdicts.contains(one)) {
        "a failure".into()
    } else {
        codes.join("/")
    }
}
