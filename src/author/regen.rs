//! Rewrites a problem's generated inputs and expected outputs, all or nothing.

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::{confirm_official, confirm_own, reference_answer};
use crate::base::files::Staged;
use crate::base::{files, interrupt, parallel};
use crate::compare::{self, DiffLine};
use crate::inputs::{Generators, Inspector, Validators};
use crate::judge::{Examiner, Expected, Judge};
use crate::problem::{Case, Overrides, Store};
use crate::sandbox::Blob;

#[derive(Clone, Copy)]
pub struct Options {
    /// Writes nothing.
    pub check: bool,
    /// Rewrites official answers too.
    pub force: bool,
    pub jobs: usize,
}

#[derive(Serialize)]
pub struct Change {
    pub case: String,
    /// `input` or `answer`.
    pub file: &'static str,
    /// `missing` or `stale`.
    pub was: &'static str,
    /// From the old content to the new.
    pub diff: Vec<DiffLine>,
}

#[derive(Serialize)]
pub struct Regenerated {
    pub problem: String,
    pub cases: usize,
    pub written: bool,
    pub changes: Vec<Change>,
}

/// New content waits on disk, so that any number of cases can wait at once.
type Planned = (Change, Option<Staged>);

struct Worker<'a> {
    judge: &'a Judge<'a>,
    options: Options,
    store: Option<&'a Store<'a>>,
    generators: &'a Generators,
    reference: Examiner<'a>,
    inspector: Inspector<'a>,
}

pub fn regenerate(
    judge: &Judge,
    options: Options,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Regenerated> {
    let problem = judge.problem;
    let store = if options.check { None } else { Some(problem.store()?) };
    let cases = problem.cases()?;
    let generators = Generators::of_stored_cases(judge)?;
    ensure!(
        !cases.is_empty(),
        "{} has no cases; add one with `tribunal add {}`",
        problem.id,
        problem.id
    );
    let (reference, validators) = (judge.build_reference()?, Validators::new(judge)?);
    let new_worker = || Worker {
        judge,
        options,
        store: store.as_ref(),
        generators: &generators,
        reference: judge.examiner(&reference, &Overrides::default()),
        inspector: validators.inspector(judge),
    };
    let plan = |worker: &mut Worker, index: usize| {
        worker.plan(&cases[index]).inspect(|_| progress(cases.len()))
    };
    let planned = parallel::map(cases.len(), options.jobs, new_worker, plan)?;
    interrupt::check()?;
    let mut changes = Vec::new();
    for (change, staged) in planned.into_iter().flatten() {
        staged.map(Staged::replace).transpose()?;
        changes.push(change);
    }
    Ok(Regenerated {
        problem: problem.id.clone(),
        cases: cases.len(),
        written: !options.check,
        changes,
    })
}

impl Worker<'_> {
    fn plan(&mut self, case: &Case) -> Result<Vec<Planned>> {
        let problem = self.judge.problem;
        let mut planned = Vec::new();
        let input = match self.generators.make_stored(self.judge, &case.name)? {
            Some(input) => {
                planned.extend(self.change(case, true, &input)?);
                input
            }
            None if case.has_input => problem.read_case_file(&case.input)?,
            None => bail!(
                "{} has no input; add {}, or remove it",
                case.answer.display(),
                case.input.display()
            ),
        };
        self.inspector.require_valid(&input, &case.input.to_string_lossy())?;
        let stored = Expected::Stored(case);
        let answer = reference_answer(&mut self.reference, &case.name, &input, Some(stored))?;
        if !problem.needs_answers() {
            return Ok(planned);
        }
        let change = self.change(case, false, &answer)?;
        if change.is_some()
            && case.has_answer
            && problem.is_pinned(&case.name)
            && !self.options.force
        {
            let remedy = "correct the reference, or replace the answer with `regen --force`";
            confirm_official(&mut self.reference, &case.name, &input, stored, remedy)?;
            return Ok(planned);
        }
        confirm_own(&mut self.reference, &case.name, &input, &answer)?;
        planned.extend(change);
        Ok(planned)
    }

    /// What it takes for one of the case's files to hold `content`; `None` if it already does.
    fn change(&self, case: &Case, is_input: bool, content: &Blob) -> Result<Option<Planned>> {
        let (file, path, exists) = match is_input {
            true => ("input", &case.input, case.has_input),
            false => ("answer", &case.answer, case.has_answer),
        };
        let mut change = Change { case: case.name.clone(), file, was: "missing", diff: Vec::new() };
        if exists {
            let old = files::open(path, crate::problem::MAX_CASE_SIZE)?;
            let mut rules = self.judge.problem.rules.literal();
            if is_input && rules.mode == compare::Mode::Tokens {
                rules.mode = compare::Mode::Lines;
            }
            let Some(mismatch) = compare::compare(&rules, old, content.reader())? else {
                return Ok(None);
            };
            (change.was, change.diff) = ("stale", mismatch.diff);
        }
        Ok(Some((change, self.store.map(|store| store.stage(path, content)).transpose()?)))
    }
}
