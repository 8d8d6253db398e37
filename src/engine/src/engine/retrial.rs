//! Keeps load on the machine from changing a verdict: a TLE that other runs could explain is run
//! again alone.

use std::sync::atomic::{AtomicUsize, Ordering};

use tribunal_base::error::Result;
use tribunal_base::verdict::Verdict;
use tribunal_sandbox::{Exit, Limit};

use super::case_runner::was_idle;
use super::{CaseData, CaseRunner};
use crate::judge::CaseResult;

/// How many times a near miss is rerun, if each rerun had to share the machine after all.
const MAX_RERUNS: usize = 3;

/// Judges one submission's cases, and remembers which of them was too slow even alone.
pub struct Retrials {
    /// Whether the submission's own cases run in parallel.
    in_parallel: bool,
    /// The index of the first case that was too slow even alone.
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
        let (mut result, with_grace, was_shared) = client.with_slot(|slot| {
            let with_grace = self.in_parallel || slot.was_shared();
            let result = runner.judge(slot, case, with_grace)?;
            Ok((result, with_grace, with_grace || slot.was_shared()))
        })?;

        let (true, Verdict::TimeLimit, Some(outcome)) =
            (was_shared, result.verdict, result.outcome)
        else {
            return Ok(result);
        };
        if was_idle(&outcome, runner.limits()) {
            return Ok(result);
        }
        let is_near_miss = outcome.broken == Some(Limit::Wall)
            || outcome.exit == Exit::Code(case.setup.exit_code.into())
            || !with_grace;

        // Once an earlier case has failed alone, an endless loop needs no second try.
        let is_settled = || !is_near_miss && self.first_confirmed.load(Ordering::Relaxed) < index;
        for _ in 0..if is_near_miss { MAX_RERUNS } else { 1 } {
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
                Ok(is_slow && slot.was_shared())
            })?;
            if !is_in_doubt {
                break;
            }
        }
        Ok(result)
    }
}

impl CaseRunner<'_> {
    /// Judges a case without retrying a TLE. Use this where a TLE does not count as a verdict.
    pub fn judge_once(&mut self, case: CaseData) -> Result<CaseResult> {
        self.client().with_slot(|slot| self.judge(slot, case, false))
    }

    /// Judges a single case, and reruns it alone if load could explain a TLE.
    pub fn judge_one(&mut self, case: CaseData) -> Result<CaseResult> {
        Retrials::new(false).judge(self, 0, case)
    }
}
