//! Gets answers from the reference, and holds it to the checker and to official answers.
//!
//! Each failure carries the reference's [`CaseResult`] as its detail, for whoever shows it.

use crate::base::error::{Error, Fault, Result};
use crate::base::verdict::Verdict;
use crate::engine::{CaseData, CaseRunner};
use crate::judge::CaseResult;
use crate::sandbox::Blob;

fn failure(summary: String, result: CaseResult) -> Error {
    Error::new(Fault::ProblemProgram, summary).with_detail(result)
}

/// The reference's answer. An interactor may need the case's stored one.
pub fn answer(reference: &mut CaseRunner, case: CaseData) -> Result<Blob> {
    let (result, answer) = reference.answer(case)?;
    if result.verdict == Verdict::Accepted {
        return Ok(answer);
    }

    let (verdict, name) = (result.verdict, case.name);
    let remedy = "correct the reference, the input or the limits";
    Err(failure(format!("the reference got {verdict} on {name}; {remedy}"), result))
}

/// A checker that rejects the reference's own answer, or cannot read it, would fail everyone.
pub fn confirm_own(reference: &mut CaseRunner, case: CaseData) -> Result<()> {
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
pub fn confirm_official(reference: &mut CaseRunner, case: CaseData) -> Result<()> {
    let result = reference.judge_one(case)?;
    if result.verdict == Verdict::Accepted {
        return Ok(());
    }

    let name = case.name;
    let summary =
        format!("the reference disagrees with the official answer of {name}; correct one of them");
    Err(failure(summary, result))
}
