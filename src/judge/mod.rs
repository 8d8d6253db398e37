//! The one place where facts become verdicts and scores.

mod checker;
mod examiner;
mod facts;
mod fairness;
mod fingerprint;
mod grade;
mod interaction;
mod result;
mod score;

use std::time::Duration;

use anyhow::Result;

pub use examiner::{Examiner, Expected};
pub use facts::failure_in_words;
pub use fairness::Retrials;
pub use grade::{Event, Options};
pub use result::{CaseResult, Counterexample, Grade, GroupResult, LimitsShown, SCHEMA, excerpt};

use crate::base::error::{NotAProgram, judge_failure};
use crate::base::units::{GIB, MIB};
use crate::problem::{JudgeProgram, Overrides, OwnProgram, Problem, Protocol};
use crate::program::{Program, Runner, Workshop};
use crate::sandbox::Limits;

/// A problem that is ready to judge with: its checker and interactor are built.
pub struct Judge<'a> {
    pub problem: &'a Problem,
    /// Hides the problem from every program.
    pub workshop: Workshop,
    checker: Option<Assessor>,
    interactor: Option<Assessor>,
}

/// A checker or an interactor.
struct Assessor {
    role: &'static str,
    program: Program,
    protocol: Protocol,
    args: Vec<String>,
    limits: Limits,
    max_points: Option<f64>,
}

impl<'a> Judge<'a> {
    pub fn new(problem: &'a Problem, workshop: &Workshop) -> Result<Self> {
        problem.check_languages(&workshop.languages.ids())?;
        let workshop = workshop.hiding(problem.secret_folders());
        let mut judge = Self { problem, workshop, checker: None, interactor: None };
        let config = &problem.config;
        judge.checker =
            config.checker.as_ref().map(|table| judge.assessor("checker", table)).transpose()?;
        judge.interactor = config
            .interactor
            .as_ref()
            .map(|table| judge.assessor("interactor", table))
            .transpose()?;
        Ok(judge)
    }

    fn assessor(&self, role: &'static str, table: &JudgeProgram) -> Result<Assessor> {
        let mut own = self.problem.program(&table.into())?;
        let args = std::mem::take(&mut own.args);
        let cpu = table.time.map_or(self.problem.config.limits.base().cpu * 2, |time| time.0);
        let cpu = if table.time.is_some() { cpu } else { cpu.max(Duration::from_secs(10)) };
        Ok(Assessor {
            role,
            program: self.build_own(role, &own)?,
            protocol: table.protocol,
            args,
            limits: self.helper_limits(cpu),
            max_points: table.max_points.as_ref().map(|points| *points.get_ref()),
        })
    }

    fn helper_limits(&self, cpu: Duration) -> Limits {
        let base = self.problem.config.limits.base();
        let wall = cpu + Duration::from_secs(2);
        Limits { cpu, wall, memory: base.memory.max(2 * GIB), output: base.output.max(512 * MIB) }
    }

    /// Builds one of the problem's own programs. If that fails, it is the judge's failure.
    pub fn build_own(&self, role: &str, own: &OwnProgram) -> Result<Program> {
        let build = self.workshop.build_own(&own.path, own.lang.as_deref()).map_err(|error| {
            match error.downcast::<NotAProgram>() {
                Ok(reason) => judge_failure(format!("the {role} is not a program: {reason}")),
                Err(error) => error.context(format!("building the {role}")),
            }
        })?;
        let program = build.program.map_err(|message| {
            judge_failure(format!(
                "the {role} {} does not compile; correct it:\n{message}",
                own.path.display()
            ))
        })?;
        Ok(program.with_args(&own.args))
    }

    pub fn build_reference(&self) -> Result<Program> {
        self.build_own("reference", &self.problem.reference()?)
    }

    /// Whether the problem says that its cases are scored, so that every submission's are.
    fn declares_points(&self) -> bool {
        self.checker.iter().chain(&self.interactor).any(|it| it.max_points.is_some())
    }

    /// Whether a case may earn part of its score.
    pub fn may_give_points(&self) -> bool {
        self.checker.is_some() || self.interactor.is_some()
    }

    /// A runner for a validator or a generator.
    pub fn helper<'b>(&'b self, program: &'b Program) -> Runner<'b> {
        Runner::new(&self.workshop, program, self.helper_limits(Duration::from_secs(60)))
    }

    pub fn limits_for(
        &self,
        language: &crate::program::Language,
        command_line: &Overrides,
    ) -> Limits {
        self.problem.config.limits.in_force(&language.id, &language.bonus, command_line)
    }

    /// One worker's means of judging `program`.
    pub fn examiner<'b>(&'b self, program: &'b Program, command_line: &Overrides) -> Examiner<'b> {
        Examiner::new(self, program, self.limits_for(&program.language, command_line))
    }
}
