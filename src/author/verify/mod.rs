//! Answers the question "is this problem fit to judge with?".
//!
//! It changes no file. A failed check or solution makes the problem unfit, and a warning does not.

mod cases;
mod findings;
mod solutions;

use serde::Serialize;

pub use solutions::{SolutionResult, codes};

use crate::base::error::Result;
use crate::base::verdict::Verdict;
use crate::engine::OpenProblem;
use crate::problem::{Group, is_sample, is_within};
use cases::check_cases;
use solutions::run_solution;

#[derive(Serialize)]
pub struct Verification {
    pub problem: String,
    pub fit: bool,
    pub cases: Vec<String>,
    pub checks: Vec<Check>,
    pub warnings: Vec<String>,
    pub solutions: Vec<SolutionResult>,
    /// Whether a checker, an interactor or the sandbox failed.
    #[serde(skip)]
    pub judge_failed: bool,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    /// What went wrong; empty if the check passed.
    pub faults: Vec<String>,
}

pub fn verify(open: &OpenProblem, progress: &(dyn Fn(usize) + Sync)) -> Result<Verification> {
    let problem = open.problem;
    let config = &problem.config;
    let mut report = Verification {
        problem: problem.id.clone(),
        fit: false,
        cases: problem.cases().unwrap_or_default().into_iter().map(|case| case.name).collect(),
        checks: Vec::new(),
        warnings: Vec::new(),
        solutions: Vec::new(),
        judge_failed: false,
    };

    let cases = match problem.cases_to_grade(&[]) {
        Ok(cases) => cases,
        Err(error) => {
            let faults = vec![error.to_string()];
            report.checks.push(Check { name: "every case is complete", faults });
            return Ok(report);
        }
    };

    let steps = cases.len() * (1 + config.solutions.len());
    let snapshot = open.engine().snapshot(problem, &cases, open.cancel())?;
    check_cases(open, &snapshot.cases, &|| progress(steps), &mut report)?;

    for solution in &config.solutions {
        let result =
            run_solution(open, solution, &snapshot, &|| progress(steps), &mut report.warnings)?;
        report.judge_failed |= result.verdict == Some(Verdict::JudgeError);
        report.solutions.push(result);
    }

    if let Some(name) = first_ungrouped(&report.cases, &config.groups) {
        let warning = format!("{name} is in no group, so it earns no points; move it into one");
        report.warnings.push(warning);
    }

    report.fit = report.checks.iter().all(|check| check.faults.is_empty())
        && report.solutions.iter().all(|solution| solution.fault.is_none());
    Ok(report)
}

/// Samples need no group, and nor does any case of a problem that has none.
fn first_ungrouped<'a>(cases: &'a [String], groups: &[Group]) -> Option<&'a String> {
    if groups.is_empty() {
        return None;
    }

    let is_grouped = |name: &str| groups.iter().any(|group| is_within(name, &group.name));
    cases.iter().find(|name| !is_grouped(name) && !is_sample(name))
}
