//! A program that passes every stored case, and what has since been found against it.

use std::collections::BTreeMap;
use std::time::Duration;

use tribunal_base::error::Result;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::CaseResult;
use tribunal_engine::program::{Program, Source};
use tribunal_engine::{CaseData, CaseRunner};

use crate::mutation::Mutant;

/// A mutant is wanted to fail several cases, since real mistakes near it show on only some of them.
const CASES_FOR_A_MUTANT: usize = 3;
/// A mutant that takes so much longer than the reference is taken never to end.
const SLOWER_BY: (Duration, u32) = (Duration::from_millis(200), 25);

/// A program that somebody handed in.
pub struct Given {
    pub source: Source,
    /// On the stored cases, if that is known.
    pub verdict: Option<Verdict>,
}

pub enum Role {
    /// With the name of its file.
    Mutant(String, Mutant),
    Given(String),
}

pub(crate) struct Failure {
    pub verdict: Verdict,
    pub message: Option<String>,
}

pub struct Target {
    pub role: Role,
    pub program: Program,
    /// By the number of the candidate.
    pub failures: BTreeMap<usize, Failure>,
    pub tried: usize,
}

impl Failure {
    /// A checker that fails has caught nothing.
    fn of(CaseResult { verdict, message, .. }: CaseResult) -> Option<Self> {
        (verdict.is_failure() && verdict != Verdict::JudgeError)
            .then_some(Self { verdict, message })
    }

    /// Whether it would cost a whole limit to see again.
    pub(crate) fn is_costly(&self) -> bool {
        [Verdict::TimeLimit, Verdict::MemoryLimit, Verdict::OutputLimit].contains(&self.verdict)
    }
}

/// `reference` is the CPU time that the reference took, and `limit` what it may.
pub(crate) fn try_mutant(
    runner: &mut CaseRunner,
    case: CaseData,
    reference: Duration,
    limit: Duration,
) -> Result<Option<Failure>> {
    runner.time_factor = (SLOWER_BY.0 + reference * SLOWER_BY.1).div_duration_f64(limit).min(1.0);
    runner.judge_once(case).map(Failure::of)
}

impl Target {
    pub fn new(role: Role, program: Program) -> Self {
        Self { role, program, failures: BTreeMap::new(), tried: 0 }
    }

    pub fn is_given(&self) -> bool {
        matches!(self.role, Role::Given(_))
    }

    pub(crate) fn cases_wanted(&self) -> usize {
        if self.is_given() || self.failures.values().any(Failure::is_costly) {
            1
        } else {
            CASES_FOR_A_MUTANT
        }
    }

    pub(crate) fn is_sought(&self) -> bool {
        self.failures.len() < self.cases_wanted()
    }

    /// About how many runs of a native program one of its own costs.
    pub fn weight(&self) -> usize {
        weight_of(&self.program)
    }

    /// A given program is judged just as `grade` would judge it.
    pub(crate) fn try_on(
        &self,
        runner: &mut CaseRunner,
        case: CaseData,
        reference: Duration,
        limit: Duration,
    ) -> Result<Option<Failure>> {
        if self.is_given() {
            return runner.judge_one(case).map(Failure::of);
        }
        try_mutant(runner, case, reference, limit)
    }
}

pub(crate) fn weight_of(program: &Program) -> usize {
    let is_native = program.language.run.first().is_none_or(|it| it.starts_with("{folder}"));
    if is_native { 1 } else { 12 }
}
