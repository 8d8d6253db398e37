//! A problem's checker or interactor, built and ready to run.

use tribunal_base::error::Result;
use tribunal_sandbox::Finished;

use crate::judge::{Feedback, Reply, ReplyRules};
use crate::problem::{CaseSetup, Protocol};
use crate::program::{Program, Runner};

pub(super) struct Checker {
    pub program: Program,
    pub args: Vec<String>,
    pub rules: ReplyRules,
}

impl Checker {
    pub fn runner(&self) -> Runner {
        Runner::new(&self.program, self.rules.limits)
    }

    pub(crate) fn reply(&self, finished: &Finished, setup: &CaseSetup) -> Result<Reply> {
        let feedback = match self.rules.protocol {
            Protocol::Testlib => Feedback::default(),
            Protocol::Kattis => {
                Feedback::gather(|name, most| finished.folder.start_of(name, most))?
            }
        };
        let rules = ReplyRules {
            max_points: setup.max_points.or(self.rules.max_points),
            ..self.rules.clone()
        };
        Ok(rules.parse(&finished.outcome, &finished.stderr, &feedback))
    }
}
