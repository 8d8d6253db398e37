//! Checks whether a problem is fit to judge with.
//!
//! It changes no file. A failed check or solution makes the problem unfit, but a warning does not.

mod cases;
mod findings;
mod invalid;
mod judges;
mod setups;
mod solutions;
mod suite;
mod timing;
mod tolerance;

use serde::Serialize;

pub use solutions::SolutionResult;
pub(crate) use solutions::{format_scores, format_verdicts};
pub use timing::Timing;

use tribunal_base::error::Result;
use tribunal_base::verdict::Verdict;
use tribunal_engine::OpenProblem;

use cases::check_cases;
use judges::check_judges;
use setups::check_setups;
use solutions::run_solution;
use tolerance::check_tolerance;

/// The result of [`verify`].
#[derive(Serialize)]
pub struct Verification {
    pub problem: String,
    pub fit: bool,
    pub cases: Vec<String>,
    pub checks: Vec<Check>,
    pub warnings: Vec<String>,
    pub solutions: Vec<SolutionResult>,
    pub timing: Option<Timing>,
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

impl Verification {
    fn check(&mut self, name: &'static str, faults: Vec<String>) {
        self.checks.push(Check { name, faults });
    }

    fn warn(&mut self, warning: &str) {
        self.warnings.push(warning.into());
    }
}

/// Runs every check. `progress` is called after each step, with the total number of steps.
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
        timing: None,
        judge_failed: false,
    };

    let cases = match problem.cases_to_grade(&[]) {
        Ok(cases) => cases,
        Err(error) => {
            report.check("every case is complete", vec![error.to_string()]);
            return Ok(report);
        }
    };

    let steps = cases.len() * (1 + config.solutions.len());
    let snapshot = open.engine().snapshot(problem, &cases, open.cancel())?;
    open.build_ahead(config.solutions.iter().map(Into::into))?;
    let orphans = problem.record(&cases)?.orphans;
    suite::check_suite(open, &mut report)?;
    let reference = check_cases(open, &snapshot.cases, &orphans, &|| progress(steps), &mut report)?;
    check_setups(problem, &snapshot, &mut report)?;
    check_judges(open, &snapshot, &mut report)?;
    invalid::check_invalid(open, &mut report)?;
    if config.checker.is_none() && config.interactor.is_none() && config.suite.is_none() {
        check_tolerance(&snapshot, &mut report)?;
    }

    for solution in &config.solutions {
        let result =
            run_solution(open, solution, &snapshot, &|| progress(steps), &mut report.warnings)?;
        report.judge_failed |= result.verdict == Some(Verdict::JudgeError);
        report.solutions.push(result);
    }

    timing::suggest(open, &snapshot, &reference, &mut report)?;
    report.fit = report.checks.iter().all(|check| check.faults.is_empty())
        && report.solutions.iter().all(|solution| solution.fault.is_none());
    Ok(report)
}
