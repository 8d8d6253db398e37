//! A problem's folder together with its judge, for commands that also run its other programs: the
//! reference, validators and generators.

use std::sync::Arc;

use super::{CaseRunner, Engine, Judge};
use crate::base::cancel::Cancel;
use crate::base::error::Result;
use crate::problem::{Overrides, Problem, ProgramEntry, own_fault};
use crate::program::{Program, Runner, Source};
use crate::scheduler::Client;

pub struct OpenProblem<'a> {
    pub problem: &'a Problem,
    /// Its snapshot has no cases, since these commands bring their own.
    pub judge: Judge,
}

impl Engine {
    pub fn open<'a>(
        self: &Arc<Self>,
        problem: &'a Problem,
        cancel: &Cancel,
    ) -> Result<OpenProblem<'a>> {
        let snapshot = self.snapshot(problem, &[], cancel)?;
        Ok(OpenProblem { problem, judge: Judge::new(self, self.client(cancel), snapshot)? })
    }
}

impl OpenProblem<'_> {
    pub fn engine(&self) -> &Arc<Engine> {
        &self.judge.engine
    }

    pub fn client(&self) -> &Client {
        &self.judge.client
    }

    pub fn cancel(&self) -> &Cancel {
        &self.judge.client.cancel
    }

    pub fn build(&self, role: &str, entry: &ProgramEntry) -> Result<Program> {
        self.build_source(role, self.problem.source(entry, self.engine().languages()))
    }

    pub fn build_reference(&self) -> Result<Program> {
        self.problem.ensure_reference()?;
        self.build_source("reference", self.problem.reference(self.engine().languages()))
    }

    fn build_source(&self, role: &str, source: Result<Source>) -> Result<Program> {
        self.judge.build_own(role, &source.map_err(|error| own_fault(role, error))?)
    }

    pub fn reference_runner(&self, reference: &Program) -> CaseRunner<'_> {
        self.judge.case_runner(reference, &Overrides::default())
    }

    /// For a validator or a generator.
    pub fn tool_runner(&self, program: &Program) -> Runner {
        Runner::new(program, self.problem.config.limits.of_tool())
    }
}
