//! What the stored cases already show, and which programs they already catch.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tribunal_base::digest::Digest;
use tribunal_base::error::{Fault, Result};
use tribunal_base::verdict::Verdict;
use tribunal_engine::inputs::{Validator, Validators};
use tribunal_engine::problem::{Overrides, Snapshot};
use tribunal_engine::program::Program;
use tribunal_engine::{CaseData, CaseRunner, Job, OpenProblem, Options};

use super::target::{self, Given, Role, Target};
use super::traits::{ANSWER_READ, Traits};
use super::{Hardened, ProgramResult, Progress};
use crate::author::{input_digest, reference};

const FEW_LETTERS: usize = 6;

pub(crate) struct Baseline {
    /// With the smallest case first, since a mutant's first failure settles it.
    snapshot: Arc<Snapshot>,
    /// For each of those cases.
    pub traits: Vec<Traits>,
    pub digests: HashSet<Digest>,
    /// The reference's limit on CPU time.
    pub limit: Duration,
}

impl Baseline {
    /// Fails unless the reference passes every case.
    pub fn take(open: &OpenProblem, reference: &Program) -> Result<Self> {
        let problem = open.problem;
        // A group may still be empty.
        let cases = problem.cases()?;
        cases.iter().try_for_each(|case| problem.check_complete(case))?;
        let mut snapshot = open.engine().snapshot(problem, &cases, open.cancel())?;
        Arc::make_mut(&mut snapshot).cases.sort_by_key(|case| case.input.len);

        let validators = Validators::new(open)?;
        let examine = |(runner, validator): &mut (CaseRunner, Validator), at: usize| {
            let case = &snapshot.cases[at];
            let input = case.input.read(|input| Ok(problem.cleaned(input)?))?;
            let result = reference::confirm_official(runner, CaseData::stored(case, &input))?;

            let answer = case
                .answer
                .as_ref()
                .map(|it| it.read(|it| Ok(problem.cleaned(it)?.head(ANSWER_READ)?)));
            let reached = validator.inspect(&input, Some(&case.name))?.unwrap_or_default();
            let cpu = result.outcome.map(|it| it.cpu).unwrap_or_default();
            let traits =
                Traits::new(reached, input.len(), cpu, &answer.transpose()?.unwrap_or_default());
            Ok((traits, input_digest(problem, &input)?))
        };

        let workers = open
            .client()
            .workers(|| (open.reference_runner(reference), validators.validator(open)));
        let (traits, digests) = workers.map(snapshot.cases.len(), examine)?.into_iter().unzip();
        drop(workers);
        let limit = open.judge.limits_for(reference, &Overrides::default(), None).cpu;
        Ok(Self { snapshot, traits, digests, limit })
    }

    /// The letters that the smallest inputs are written in, where those are few, as in a grid.
    pub fn letters(&self) -> Result<Vec<u8>> {
        let mut letters = BTreeSet::new();
        for case in
            self.snapshot.cases.iter().take(20).filter(|it| it.input.len < ANSWER_READ as u64)
        {
            let bytes = case.input.bytes()?;
            letters.extend(
                bytes
                    .iter()
                    .filter(|it| it.is_ascii_graphic() && !b"0123456789-'\"\\".contains(it)),
            );
        }
        Ok(if letters.len() <= FEW_LETTERS { Vec::from_iter(letters) } else { Vec::new() })
    }

    pub(crate) fn catches(&self, open: &OpenProblem, mutant: &Program) -> Result<bool> {
        let mut runner = open.reference_runner(mutant);
        for (case, traits) in self.snapshot.cases.iter().zip(&self.traits) {
            let input = case.input.read(|input| Ok(open.problem.cleaned(input)?))?;
            if target::try_mutant(
                &mut runner,
                CaseData::stored(case, &input),
                traits.cpu,
                self.limit,
            )?
            .is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Those of the programs that pass. The others go into the result as they are.
    pub fn accepted(
        &self,
        open: &OpenProblem,
        given: Vec<Given>,
        found: &mut Hardened,
        progress: Progress,
    ) -> Result<Vec<Target>> {
        let done = AtomicUsize::new(0);
        let grade = |(): &mut (), at: usize| {
            let Given { source, verdict } = &given[at];
            progress(&format!(
                "grading program {} of {}",
                done.fetch_add(1, Ordering::Relaxed) + 1,
                given.len()
            ));
            if let Some(verdict) = verdict.filter(|it| it.is_failure()) {
                return Ok((verdict, None));
            }

            let program = match open.judge.build(source) {
                Err(error) if error.fault == Fault::NotAProgram => None,
                build => build?.program.ok(),
            };
            let options = Options { fail_fast: true, ..Options::default() };
            let job = Job::new(self.snapshot.clone(), source.clone(), options);
            let verdict = match verdict {
                _ if program.is_none() => Verdict::CompileError,
                None if !job.problem.cases.is_empty() => {
                    open.engine().submit(job, open.cancel())?.wait()?.verdict
                }
                Some(_) | None => Verdict::Accepted,
            };
            Ok((verdict, program.filter(|_| verdict == Verdict::Accepted)))
        };

        let mut targets = Vec::new();
        for (it, (verdict, program)) in
            given.iter().zip(open.client().workers(|| ()).map(given.len(), grade)?)
        {
            let name = it.source.name.clone();
            match program {
                Some(program) => targets.push(Target::new(Role::Given(name), program)),
                None => found.programs.push(ProgramResult {
                    name,
                    before: verdict,
                    after: verdict,
                    case: None,
                    message: None,
                    tried: 0,
                    case_number: None,
                }),
            }
        }
        Ok(targets)
    }
}
