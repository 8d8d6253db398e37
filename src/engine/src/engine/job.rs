//! A job: all that it takes to grade one submission, as an owned value.
//!
//! It holds no borrow and nothing of a terminal. So the same value can go to a thread or, packed, to
//! another machine.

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
    /// A job of the command that was started.
    pub fn new(problem: Arc<Snapshot>, submission: Source, options: Options) -> Self {
        Self { problem, submission, options, owner: Owner::default() }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Options {
    pub fail_fast: bool,
    pub hide_secret: bool,
    /// Scores a problem without groups by the share of cases passed.
    pub partial: bool,
    pub limits: Overrides,
}

impl Options {
    /// As a grade made with these options has them.
    pub fn case_names(&self, problem: &Snapshot) -> Vec<String> {
        if self.hide_secret {
            return public_names(problem);
        }
        problem.cases.iter().map(|case| case.name.clone()).collect()
    }

    /// What these options let be seen of a whole grade.
    pub fn shown(&self, problem: &Snapshot, mut grade: Grade) -> Grade {
        if self.hide_secret {
            grade.hide_secrets(problem);
        }
        grade
    }
}
