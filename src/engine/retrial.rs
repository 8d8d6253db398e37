//! Keeps other runs from costing a program its verdict: a doubtful TLE is run again alone.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{CaseData, CaseRunner};
use crate::base::error::Result;
use crate::base::verdict::Verdict;
use crate::judge::CaseResult;
use crate::sandbox::{Exit, Limit};

/// What is known of one submission's slowness.
pub struct Retrials {
    /// Whether its own cases run side by side.
    in_parallel: bool,
    /// The first case that was too slow even alone.
    first_confirmed: AtomicUsize,
}

impl Retrials {
    pub fn new(in_parallel: bool) -> Self {
        Self { in_parallel, first_confirmed: AtomicUsize::new(usize::MAX) }
    }

    /// Judges case number `index`.
    pub fn judge(
        &self,
        runner: &mut CaseRunner,
        index: usize,
        case: CaseData,
    ) -> Result<CaseResult> {
        let client = runner.client();
        let slot = client.slot()?;
        let with_grace = self.in_parallel || slot.had_company();
        let first = runner.judge(&slot, case, with_grace)?;
        let had_company = with_grace || slot.had_company();
        drop(slot);

        let (true, Verdict::TimeLimit, Some(outcome)) = (had_company, first.verdict, first.outcome)
        else {
            return Ok(first);
        };
        let is_doubtful = if outcome.broken == Some(Limit::Wall) {
            outcome.cpu > runner.limits().cpu / 4
        } else {
            outcome.exit == Exit::Code(case.setup.exit_code.into()) || !with_grace
        };

        // Once an earlier case has failed alone, a sleeper or an endless loop needs no second try.
        let is_settled = || !is_doubtful && self.first_confirmed.load(Ordering::Relaxed) < index;
        if is_settled() {
            return Ok(first);
        }
        let alone = client.alone()?;
        if is_settled() {
            return Ok(first);
        }

        let second = runner.judge(&alone, case, false)?;
        if second.verdict == Verdict::TimeLimit {
            self.first_confirmed.fetch_min(index, Ordering::Relaxed);
        }
        Ok(second)
    }
}

impl CaseRunner<'_> {
    /// For where a TLE is no verdict, and so is not worth a second try.
    pub fn judge_once(&mut self, case: CaseData) -> Result<CaseResult> {
        self.judge(&self.client().slot()?, case, false)
    }

    /// Judges a case that is no part of a series.
    pub fn judge_one(&mut self, case: CaseData) -> Result<CaseResult> {
        Retrials::new(false).judge(self, 0, case)
    }
}
