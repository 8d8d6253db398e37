//! Keeps parallel runs from costing a program its verdict: a doubtful TLE is run again alone.

use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::{CaseResult, Examiner, Expected};
use crate::base::verdict::Verdict;
use crate::sandbox::{Blob, Exit, Limit};

/// The share of the time limit that a run in company may go over, to be seen as a near miss.
const GRACE: f64 = 0.1;

/// Held for reading by each run, and for writing by one that must have the machine to itself.
static MACHINE: RwLock<()> = RwLock::new(());

pub fn in_company<T>(run: impl FnOnce() -> T) -> T {
    let _share = MACHINE.read();
    run()
}

pub fn alone<T>(run: impl FnOnce() -> T) -> T {
    let _whole = MACHINE.write();
    run()
}

/// What is known of one submission's slowness.
pub struct Retrials {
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
        examiner: &mut Examiner,
        index: usize,
        name: &str,
        input: &Blob,
        expected: Expected,
    ) -> Result<CaseResult> {
        examiner.grace = if self.in_parallel { GRACE } else { 0.0 };
        let first = in_company(|| examiner.judge(name, input, expected))?;
        examiner.grace = 0.0;
        let (true, Verdict::TimeLimit, Some(outcome)) =
            (self.in_parallel, first.verdict, first.outcome)
        else {
            return Ok(first);
        };
        let limit = examiner.limits().cpu;
        let is_doubtful = match outcome.broken {
            Some(Limit::Wall) => outcome.cpu > limit / 4,
            _ => outcome.exit == Exit::Code(0),
        };
        // Once an earlier case has failed alone, a sleeper or an endless loop needs no second try.
        let is_settled = || !is_doubtful && self.first_confirmed.load(Ordering::Relaxed) < index;
        if is_settled() {
            return Ok(first);
        }
        alone(|| {
            let result =
                if is_settled() { first } else { examiner.judge(name, input, expected)? };
            if result.verdict == Verdict::TimeLimit {
                self.first_confirmed.fetch_min(index, Ordering::Relaxed);
            }
            Ok(result)
        })
    }
}
