//! Checks that the checker and the interactor accept what is right and reject what is wrong.
//!
//! An empty or garbage output may be right for some cases, so it is a fault only if it passes them
//! all.

use std::sync::Arc;

use tribunal_base::error::{Fault, Result};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::CaseResult;
use tribunal_engine::problem::{Problem, Snapshot, TestCase};
use tribunal_engine::program::{Drivers, Source};
use tribunal_engine::{CaseData, CaseRunner, Job, OpenProblem, Options};
use tribunal_sandbox::Blob;

use super::Verification;
use crate::author::reference::answer_rejection;

/// Outputs that should be wrong: a description of each, and its text.
const WRONG_OUTPUTS: [(&str, &str); 2] =
    [("an empty output", ""), ("a garbage output", "?!garbage, and no answer to anything!?\n")];

/// The checker's results on one case.
struct CheckerResults {
    on_answer: Option<CaseResult>,
    /// One result for each of `WRONG_OUTPUTS`, or none if the answer is blank.
    on_wrong: Vec<CaseResult>,
}

pub(crate) fn check_judges(
    open: &OpenProblem,
    snapshot: &Arc<Snapshot>,
    report: &mut Verification,
) -> Result<()> {
    let config = &open.problem.config;
    if config.interactor.is_some() {
        return check_interactor(open, snapshot, report);
    }
    if config.checker.is_none() {
        return Ok(());
    }

    let workers = open.client().workers(|| open.checker_runner().expect("there is a checker"));
    let cases = &snapshot.cases;
    let checked = workers
        .map(cases.len(), |runner, index| run_checker(open.problem, runner, &cases[index]))?;

    if open.problem.answers_are_outputs() {
        check_answers(&checked, report);
    }
    check_wrong_outputs(&checked, report);
    Ok(())
}

fn run_checker(
    problem: &Problem,
    runner: &mut CaseRunner,
    case: &TestCase,
) -> Result<CheckerResults> {
    let mut checked = CheckerResults { on_answer: None, on_wrong: Vec::new() };
    let Some(answer) = &case.answer else { return Ok(checked) };
    let answer = answer.read(|answer| Ok(problem.cleaned(answer)?))?;
    let input = case.input.read(|input| Ok(problem.cleaned(input)?))?;
    let case = CaseData::stored(case, &input);

    if problem.answers_are_outputs() {
        checked.on_answer = Some(runner.check_output(case, &answer)?);
    }
    if !answer.head(4096)?.trim_ascii().is_empty() {
        for (_, output) in WRONG_OUTPUTS {
            checked.on_wrong.push(runner.check_output(case, &Blob::copy_of(output.as_bytes())?)?);
        }
    }
    Ok(checked)
}

fn check_answers(checked: &[CheckerResults], report: &mut Verification) {
    let results = || checked.iter().flat_map(|case| &case.on_answer);
    let fault =
        |result: &CaseResult| Some(format!("{}: {}", result.name, answer_rejection(result)?));

    report.check("the checker accepts the answers", results().filter_map(fault).collect());
    report.judge_failed |= results().any(|result| result.verdict == Verdict::JudgeError);
}

fn check_wrong_outputs(checked: &[CheckerResults], report: &mut Verification) {
    let mut faults = Vec::new();
    for (index, (output, _)) in WRONG_OUTPUTS.iter().enumerate() {
        let results: Vec<_> = checked.iter().filter_map(|case| case.on_wrong.get(index)).collect();
        let with = |verdict| -> Vec<_> {
            results.iter().copied().filter(|result| result.verdict == verdict).collect()
        };

        match &with(Verdict::Accepted)[..] {
            [] => {}
            all if all.len() == results.len() => {
                faults.push(format!("{output} gets full marks on every case; correct the checker"))
            }
            some => report.warn(&format!(
                "{output} gets full marks on {}; check that this is intended",
                first_of(some)
            )),
        }

        if let failed @ [first, ..] = &with(Verdict::JudgeError)[..] {
            report.warn(&format!(
                "{output} gets JE on {} ({}); make the checker reject it",
                first_of(failed),
                first.words()
            ));
        }
    }
    report.check("the checker rejects wrong outputs", faults);
}

fn check_interactor(
    open: &OpenProblem,
    snapshot: &Arc<Snapshot>,
    report: &mut Verification,
) -> Result<()> {
    const SILENT: &str = "a program that says nothing";
    let submission = Source::command(vec!["true".into()]);
    let options = Options { fail_fast: true, ..Options::default() };
    let problem = Arc::new(Snapshot { drivers: Drivers::default(), ..(**snapshot).clone() });
    let job = Job::new(problem, submission, options);

    let grade = match open.engine().submit(job, open.cancel()).and_then(|job| job.wait()) {
        Err(error) if error.fault == Fault::MissingTool => {
            report.warn(&format!("{SILENT} was not run: {error}"));
            return Ok(());
        }
        grade => grade?,
    };

    if let Some(failed) = grade.cases.iter().find(|case| case.verdict == Verdict::JudgeError) {
        report.warn(&format!(
            "{SILENT} gets JE on {} ({}); make the interactor reject it",
            failed.name,
            failed.words()
        ));
    }
    let fault = (grade.verdict == Verdict::Accepted)
        .then(|| format!("{SILENT} passes every case; correct the interactor"));
    report.check("the interactor rejects silence", fault.into_iter().collect());
    Ok(())
}

/// Names the first case and counts the rest.
fn first_of(results: &[&CaseResult]) -> String {
    match results.len() - 1 {
        0 => results[0].name.clone(),
        more => format!("{} and {}", results[0].name, text::count(more, "other case")),
    }
}
