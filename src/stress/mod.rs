//! Searches for an input on which a submission fails, and reduces it to the smallest.

mod corpus;
mod lines;
mod search;
mod shrink;

use anyhow::Result;

pub use search::search;
pub use shrink::{can_shrink, shrink};

use crate::author::{confirm_own, reference_answer};
use crate::base::error::judge_failure;
use crate::base::verdict::Verdict;
use crate::inputs::{Inspector, Validators};
use crate::judge::{CaseResult, Examiner, Expected, Judge, Retrials};
use crate::problem::Overrides;
use crate::program::Program;
use crate::sandbox::Blob;

/// A submission set against the reference.
pub struct Duel<'a> {
    pub judge: &'a Judge<'a>,
    submission: &'a Program,
    limits: Overrides,
    pub reference: Program,
    pub validators: Validators,
}

/// One worker's seat at a duel.
struct Bench<'a> {
    submission: Examiner<'a>,
    reference: Examiner<'a>,
    inspector: Inspector<'a>,
}

/// A valid input, and how the submission did on it.
pub struct Trial {
    pub input: Blob,
    pub result: CaseResult,
}

impl<'a> Duel<'a> {
    pub fn new(judge: &'a Judge<'a>, submission: &'a Program, limits: Overrides) -> Result<Self> {
        Ok(Self {
            judge,
            submission,
            limits,
            reference: judge.build_reference()?,
            validators: Validators::new(judge)?,
        })
    }

    /// Makes sure that a stored case is one to shrink: valid, and failing against the reference too.
    pub fn confirm(&self, Trial { input, result }: &Trial) -> Result<()> {
        let mut bench = self.bench();
        bench.inspector.require_valid(input, &result.name)?;
        let (again, _) = bench.try_input(Blob::copy_of(input.reader())?, &Retrials::new(false))?;
        anyhow::ensure!(
            again.result.verdict == result.verdict,
            "{} gets {} against the reference's answer, so it was not shrunk; `tribunal verify` checks the stored one",
            result.name,
            again.result.verdict
        );
        Ok(())
    }

    fn bench(&self) -> Bench<'_> {
        Bench {
            submission: self.judge.examiner(self.submission, &self.limits),
            reference: self.judge.examiner(&self.reference, &Overrides::default()),
            inspector: self.validators.inspector(self.judge),
        }
    }
}

impl Bench<'_> {
    /// Also returns the reference's answer. A failure on the problem's side is an error.
    fn try_input(&mut self, input: Blob, retrials: &Retrials) -> Result<(Trial, Blob)> {
        const NAME: &str = "a generated input";
        let answer = reference_answer(&mut self.reference, NAME, &input, None)?;
        let result =
            retrials.judge(&mut self.submission, 0, NAME, &input, Expected::Given(&answer))?;
        if result.verdict.is_failure() {
            confirm_own(&mut self.reference, NAME, &input, &answer)?;
        }
        if result.verdict == Verdict::JudgeError {
            return Err(judge_failure(result.message.unwrap_or_default()));
        }
        Ok((Trial { input, result }, answer))
    }
}
