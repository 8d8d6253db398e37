//! Gets answers from the reference, and checks them against the checker and official answers.
//!
//! When the reference fails, the error carries a report of the case for the command to print.

use tribunal_base::error::{Detail, Error, Fault, Result};
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::CaseResult;
use tribunal_engine::{Answer, CaseData, CaseRunner};
use tribunal_sandbox::Blob;

fn failure(summary: String, result: CaseResult) -> Error {
    let title = format!("The reference on {}:", result.name);
    let report = tribunal_report::case::details(&title, &result) + "\n";
    Error::new(Fault::ProblemProgram, summary)
        .with_detail(Detail::ReferenceFailed { verdict: result.verdict, report })
}

/// Runs the reference for its answer. The case may include a stored answer, which an interactor may
/// need.
pub fn answer(reference: &mut CaseRunner, case: CaseData) -> Result<Answer> {
    accepted(reference.answer(case)?)
}

/// Returns the answer of a run of the reference, or an error if the run failed.
pub fn accepted((result, answer): (CaseResult, Answer)) -> Result<Answer> {
    if result.verdict == Verdict::Accepted {
        return Ok(answer);
    }

    let (verdict, name) = (result.verdict, &result.name);
    let remedy = "correct the reference, the input or the limits";
    Err(failure(format!("the reference got {verdict} on {name}; {remedy}"), result))
}

/// Fails unless the reference passed a suite's test. `advice` replaces the usual remedy.
pub(crate) fn confirm_passed(result: CaseResult, advice: Option<String>) -> Result<()> {
    if result.verdict == Verdict::Accepted {
        return Ok(());
    }
    let remedy = advice.unwrap_or("correct the reference, the test or the limits".into());
    Err(failure(
        format!("the reference got {} on {}; {remedy}", result.verdict, result.name),
        result,
    ))
}

/// Checks that the checker accepts the reference's own answer. If it did not, every submission
/// would fail.
pub(crate) fn confirm_checker_accepts(reference: &mut CaseRunner, case: CaseData) -> Result<()> {
    if !reference.has_checker() {
        return Ok(());
    }
    let result = reference.judge_one(case)?;
    if result.verdict == Verdict::Accepted || result.has_points {
        return Ok(());
    }

    let name = case.name;
    let summary = format!(
        "the checker does not accept the reference's answer to {name}; correct one of them"
    );
    Err(failure(summary, result))
}

/// Judges the reference against an answer that came from elsewhere.
pub(crate) fn confirm_official(reference: &mut CaseRunner, case: CaseData) -> Result<CaseResult> {
    let result = reference.judge_one(case)?;
    if result.verdict == Verdict::Accepted {
        return Ok(result);
    }

    let name = case.name;
    let summary =
        format!("the reference disagrees with the official answer of {name}; correct one of them");
    Err(failure(summary, result))
}

/// Explains why the checker rejected an answer that was given to it as an output, or returns `None`
/// if it did not. Partial points are enough, since the best known answer may not be perfect.
pub(crate) fn answer_rejection(result: &CaseResult) -> Option<String> {
    if result.score > 0.0 {
        return None;
    }

    let message = result.words();
    Some(format!(
        "as an output its answer gets {} ({message}); correct the answer, or, if answer files are not meant to be outputs, set `answers_are_outputs = false` under [checker]",
        result.verdict
    ))
}

/// Checks an official answer by giving it to the checker as an output. Judging the reference
/// against it is not enough, because a checker that ignores the answer file would agree with
/// anything.
pub(crate) fn confirm_as_output(
    runner: &mut CaseRunner,
    case: CaseData,
    answer: &Blob,
) -> Result<()> {
    let result = runner.check_output(case, answer)?;
    let Some(objection) = answer_rejection(&result) else { return Ok(()) };

    let has_failed = result.verdict == Verdict::JudgeError;
    let fault = if has_failed { Fault::ProblemProgram } else { Fault::Call };
    Err(Error::new(fault, objection).context(case.name))
}
