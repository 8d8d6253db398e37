//! A setter's workflows: starting a problem, adding cases, regenerating answers, and verifying.

pub mod add;
pub mod new;
pub mod random;
pub mod regen;
pub mod verify;

use anyhow::Result;

use crate::base::verdict::Verdict;
use crate::judge::{CaseResult, Examiner, Expected};
use crate::problem::Problem;
use crate::sandbox::Blob;

/// The reference failed on an input, or disagrees with an official answer. Nothing was written.
#[derive(Debug, thiserror::Error)]
#[error("{summary}")]
pub struct ReferenceFault {
    pub summary: String,
    pub case: CaseResult,
}

/// The reference's answer to `input`. An interactor may need the `stored` one.
pub fn reference_answer(
    reference: &mut Examiner,
    name: &str,
    input: &Blob,
    stored: Option<Expected>,
) -> Result<Blob> {
    let (case, answer) = reference.answer(name, input, stored)?;
    if case.verdict != Verdict::Accepted {
        let summary = format!(
            "the reference got {} on {name}; correct the reference, the input or the limits",
            case.verdict
        );
        return Err(ReferenceFault { summary, case }.into());
    }
    Ok(answer)
}

/// A checker that rejects the reference's own answer, or cannot read it, would fail everyone.
pub fn confirm_own(
    reference: &mut Examiner,
    name: &str,
    input: &Blob,
    answer: &Blob,
) -> Result<()> {
    let checked =
        reference.has_checker().then(|| reference.judge(name, input, Expected::Given(answer)));
    match checked.transpose()? {
        Some(case) if case.verdict != Verdict::Accepted && !case.has_points => {
            let summary = format!(
                "the checker does not accept the reference's answer to {name}; correct one of them"
            );
            Err(ReferenceFault { summary, case }.into())
        }
        _ => Ok(()),
    }
}

/// Judges the reference against an answer that came from elsewhere.
fn confirm_official(
    reference: &mut Examiner,
    name: &str,
    input: &Blob,
    official: Expected,
    remedy: &str,
) -> Result<()> {
    let case = reference.judge(name, input, official)?;
    if case.verdict != Verdict::Accepted {
        let summary =
            format!("the reference disagrees with the official answer of {name}; {remedy}");
        return Err(ReferenceFault { summary, case }.into());
    }
    Ok(())
}

/// Tells inputs apart as the problem does, so layout at line ends and at the end does not count.
pub fn input_digest(problem: &Problem, input: &Blob) -> Result<String> {
    use std::io::BufRead;
    let mut digest = crate::base::files::Digest::default();
    if problem.is_exact() {
        return Ok(digest.add_stream(input.reader())?.hex());
    }
    for (number, line) in std::io::BufReader::new(input.reader()).split(b'\n').enumerate() {
        let line = line?;
        if !line.trim_ascii_end().is_empty() {
            digest.add(number.to_le_bytes()).add(line.trim_ascii_end());
        }
    }
    Ok(digest.hex())
}
