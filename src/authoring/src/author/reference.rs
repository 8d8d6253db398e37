//! Gets answers from the reference, and holds it to the checker and to official answers.
//!
//! Each failure of the reference carries a report of the case, which the command prints.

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

/// The reference's answer. An interactor may need the case's stored one.
pub fn answer(reference: &mut CaseRunner, case: CaseData) -> Result<Answer> {
    accepted(reference.answer(case)?)
}

/// The answer of a run that ended well.
pub fn accepted((result, answer): (CaseResult, Answer)) -> Result<Answer> {
    if result.verdict == Verdict::Accepted {
        return Ok(answer);
    }

    let (verdict, name) = (result.verdict, &result.name);
    let remedy = "correct the reference, the input or the limits";
    Err(failure(format!("the reference got {verdict} on {name}; {remedy}"), result))
}

/// A checker that rejects the reference's own answer, or cannot read it, would fail everyone.
pub(crate) fn confirm_own(reference: &mut CaseRunner, case: CaseData) -> Result<()> {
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

/// Why the checker does not take an answer as an output, given its `result` on it. Some of the
/// points are enough, as the best answer known may not be perfect.
pub(crate) fn objection_to_answer(result: &CaseResult) -> Option<String> {
    if result.score > 0.0 {
        return None;
    }

    let message = result.words();
    Some(format!(
        "as an output its answer gets {} ({message}); correct the answer, or, if answer files are not meant to be outputs, set `answers_are_outputs = false` under [checker]",
        result.verdict
    ))
}

/// A checker that never reads the answer would let the reference agree with anything.
pub(crate) fn confirm_as_output(
    runner: &mut CaseRunner,
    case: CaseData,
    answer: &Blob,
) -> Result<()> {
    let result = runner.check_output(case, answer)?;
    let Some(objection) = objection_to_answer(&result) else { return Ok(()) };

    let has_failed = result.verdict == Verdict::JudgeError;
    let fault = if has_failed { Fault::ProblemProgram } else { Fault::Call };
    Err(Error::new(fault, objection).context(case.name))
}
