//! A job: everything that is needed to grade one submission, as an owned value.
//!
//! It borrows nothing and knows nothing about terminals. So the same value can be sent to a thread
//! or, once packed, to another machine.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tribunal_base::scheduler::Owner;

use crate::judge::{Grade, public_names};
use crate::problem::{Overrides, Snapshot};
use crate::program::Source;

#[derive(Clone)]
pub struct Job {
    pub problem: Arc<Snapshot>,
    pub submission: Source,
    pub options: Options,
    pub owner: Owner,
}

impl Job {
    /// Creates a job that belongs to the default owner, which is the running command.
    pub fn new(problem: Arc<Snapshot>, submission: Source, options: Options) -> Self {
        Self { problem, submission, options, owner: Owner::default() }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Options {
    /// Whether grading stops at the first failing case.
    pub fail_fast: bool,
    /// Whether the grade leaves out everything that could reveal a secret case.
    pub hide_secret: bool,
    /// Whether a problem without groups is scored by the share of cases passed.
    pub partial: bool,
    pub limits: Overrides,
}

impl Options {
    /// Returns the cases' names as they appear in a grade made with these options.
    pub fn case_names(&self, problem: &Snapshot) -> Vec<String> {
        if self.hide_secret {
            return public_names(problem);
        }
        problem.cases.iter().map(|case| case.name.clone()).collect()
    }

    /// Removes from a complete grade whatever these options hide.
    pub fn shown(&self, problem: &Snapshot, mut grade: Grade) -> Grade {
        if self.hide_secret {
            grade.hide_secrets(problem);
        }
        grade
    }
}
