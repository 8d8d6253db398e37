//! Keeps other runs from costing a program its verdict: a TLE that load could explain is run
//! again alone.

use std::sync::atomic::{AtomicUsize, Ordering};

use tribunal_base::error::Result;
use tribunal_base::verdict::Verdict;
use tribunal_sandbox::{Exit, Limit};

use super::case_runner::slept;
use super::{CaseData, CaseRunner};
use crate::judge::CaseResult;

/// How often a near miss is run again, if each time somebody had to be let in beside it.
const TRIES_ALONE: usize = 3;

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
        let (mut result, with_grace, had_company) = client.with_slot(|slot| {
            let with_grace = self.in_parallel || slot.had_company();
            let result = runner.judge(slot, case, with_grace)?;
            Ok((result, with_grace, with_grace || slot.had_company()))
        })?;

        let (true, Verdict::TimeLimit, Some(outcome)) =
            (had_company, result.verdict, result.outcome)
        else {
            return Ok(result);
        };
        if slept(&outcome, runner.limits()) {
            return Ok(result);
        }
        let is_near_miss = outcome.broken == Some(Limit::Wall)
            || outcome.exit == Exit::Code(case.setup.exit_code.into())
            || !with_grace;

        // Once an earlier case has failed alone, an endless loop needs no second try.
        let is_settled = || !is_near_miss && self.first_confirmed.load(Ordering::Relaxed) < index;
        for _ in 0..if is_near_miss { TRIES_ALONE } else { 1 } {
            if is_settled() {
                break;
            }
            let is_in_doubt = client.alone(|slot| {
                if is_settled() {
                    return Ok(false);
                }
                result = runner.judge(slot, case, false)?;
                let is_slow = result.verdict == Verdict::TimeLimit;
                if is_slow {
                    self.first_confirmed.fetch_min(index, Ordering::Relaxed);
                }
                Ok(is_slow && slot.had_company())
            })?;
            if !is_in_doubt {
                break;
            }
        }
        Ok(result)
    }
}

impl CaseRunner<'_> {
    /// For where a TLE is no verdict, and so is not worth a second try.
    pub fn judge_once(&mut self, case: CaseData) -> Result<CaseResult> {
        self.client().with_slot(|slot| self.judge(slot, case, false))
    }

    /// Judges a case that is no part of a series.
    pub fn judge_one(&mut self, case: CaseData) -> Result<CaseResult> {
        Retrials::new(false).judge(self, 0, case)
    }
}
