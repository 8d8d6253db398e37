//! Adds cases: checks the input, gets the answer from the reference, and stores the pair.
//!
//! Nothing is stored until every case is valid and answered, and then all are or none is. No case is
//! overwritten, and an input that is there already is not stored twice.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{Held, input_digest, reference};
use crate::base::digest::Digest;
use crate::base::error::{Result, ensure, fault};
use crate::base::remedy::Remedy;
use crate::compare::{self, Mode};
use crate::engine::{Answer, CaseData, CaseRunner, OpenProblem};
use crate::inputs::{Validator, Validators};
use crate::judge::excerpt;
use crate::problem::{CaseSetup, Problem, check_case_name};
use crate::program::Program;
use crate::sandbox::Blob;

pub const DEFAULT_GROUP: &str = "secret";

pub struct NewCase {
    /// Where it came from, for messages.
    pub origin: String,
    pub input: Held,
    /// An official answer, which is then pinned.
    pub expected: Option<Held>,
}

/// Where new cases go.
pub struct Naming {
    pub group: String,
    /// The exact name, for a single case.
    pub name: Option<String>,
    /// Otherwise names are this followed by the next free number.
    pub prefix: &'static str,
}

#[derive(Serialize)]
pub struct Added {
    pub case: String,
    /// False when this input was there already, under the name above.
    pub added: bool,
    pub pinned: bool,
    pub origin: String,
    /// The start of the answer.
    pub answer: String,
}

pub struct Adder<'a> {
    open: &'a OpenProblem<'a>,
    reference: Option<CaseRunner<'a>>,
    pub validator: Validator<'a>,
}

/// A case that is valid and answered, and not yet stored.
pub struct Prepared {
    origin: String,
    input: Held,
    input_digest: Digest,
    answer: Held,
    pub(super) answer_digest: Digest,
    answer_excerpt: String,
    is_official: bool,
    setup: CaseSetup,
    /// The `[[cases]]` that it was run under, which its final name must match too.
    entries: Vec<usize>,
}

impl Naming {
    pub fn check(&self) -> Result<()> {
        check_case_name(&self.example())
    }

    /// For a group that the setter named. If no points are earned there, it must be short for one
    /// of the problem's own.
    pub fn resolve_group(&mut self, problem: &Problem) -> Result<()> {
        let grouping = problem.grouping();
        if grouping.leaves_out(&self.example()) {
            self.group = grouping.ending_in(&self.group)?.into();
        }
        Ok(())
    }

    /// The names that new cases get in turn, as things stand. There is no end to them.
    pub fn free_names(&self, problem: &Problem) -> Result<impl Iterator<Item = String>> {
        let taken = taken_names(problem)?;
        let name = |number: usize| match &self.name {
            Some(name) => self.full_name(name),
            None => self.full_name(&format!("{}{number}", self.prefix)),
        };
        Ok((1..)
            .map(name)
            .filter(move |name| self.name.is_some() || !taken.contains(&name.to_lowercase())))
    }

    /// A name like those that the cases will get.
    fn example(&self) -> String {
        self.full_name(self.name.as_deref().unwrap_or("N"))
    }

    fn full_name(&self, own: &str) -> String {
        format!("{}/{}", self.group.trim_end_matches('/'), own.strip_suffix(".in").unwrap_or(own))
    }
}

impl<'a> Adder<'a> {
    /// Without a reference, each case must come with its answer.
    pub fn new(
        open: &'a OpenProblem,
        reference: Option<&Program>,
        validators: &Validators,
    ) -> Self {
        let reference = reference.map(|program| open.reference_runner(program));
        Self { open, reference, validator: validators.validator(open) }
    }

    /// `name` is the one that the case is likely to get, which decides how it is run.
    pub fn prepare(&mut self, case: NewCase, name: &str) -> Result<Prepared> {
        let problem = self.open.problem;
        let setup = self.open.setups.of(name)?;
        let NewCase { origin, input, expected } = case;
        let (input, expected) = (input.into_blob()?, expected.map(Held::into_blob).transpose()?);

        let has_content = input.len() > 0 || !problem.entries_for(name).is_empty();
        ensure!(has_content, Call, "{origin} is empty; give the input of one case");
        let input = self.validator.tidied(input)?;
        self.validator.require_valid(&input, &origin)?;

        let case = CaseData::new(&origin, &input, expected.as_ref(), &setup);
        if let Some(official) = &expected {
            ensure_patterns(problem, official)?;
        }
        let own = self.answer(case, expected.as_ref())?;

        let is_official = expected.is_some();
        let answer = expected.unwrap_or(own.output);
        Ok(Prepared {
            origin,
            input_digest: setup.with_input(input_digest(problem, &input)?),
            input: Held::new(input)?,
            answer_digest: input_digest(problem, &answer)?,
            answer_excerpt: excerpt(&answer.head(4096)?).0,
            answer: Held::new(answer)?,
            is_official,
            setup: own.setup,
            entries: problem.entries_for(name),
        })
    }

    /// The reference's answer, which must agree with an `official` one; or else that one itself.
    fn answer(&mut self, case: CaseData, official: Option<&Blob>) -> Result<Answer> {
        let problem = self.open.problem;
        let Some(runner) = &mut self.reference else {
            let Some(official) = official.filter(|_| case.setup.outputs.is_empty()) else {
                return Err(problem.lacks_reference());
            };
            if let Some(mut runner) =
                self.open.checker_runner().filter(|_| problem.answers_are_outputs())
            {
                reference::confirm_as_output(&mut runner, case, official)?;
            }
            return Ok(Answer { output: Blob::empty()?, setup: case.setup.clone() });
        };

        let own = reference::answer(runner, case)?;
        let Some(official) = official else {
            return reference::confirm_own(runner, case.with_answer(&own)).map(|()| own);
        };

        let case = CaseData { setup: &own.setup, ..case };
        reference::confirm_official(runner, case)?;
        if problem.answers_are_outputs() {
            reference::confirm_as_output(runner, case, official)?;
        }
        Ok(own)
    }
}

fn ensure_patterns(problem: &Problem, answer: &Blob) -> Result<()> {
    if problem.rules.mode != Mode::Regex {
        return Ok(());
    }
    compare::check_patterns(&problem.rules, &answer.to_vec()?).map_err(|(line, reason)| {
        fault!(Call, "line {line} of the answer is not a pattern ({reason}); correct it")
    })
}

/// In lower case, since names that differ only in that would collide on macOS and Windows.
fn taken_names(problem: &Problem) -> Result<HashSet<String>> {
    Ok(problem.cases()?.iter().map(|case| case.name.to_lowercase()).collect())
}

/// The stored cases by the digest of all that a program is given.
pub fn stored_inputs(
    OpenProblem { problem, setups, .. }: &OpenProblem,
) -> Result<HashMap<Digest, String>> {
    let mut known = HashMap::new();
    for case in problem.cases()?.into_iter().filter(|case| case.has_input) {
        let digest = input_digest(problem, &problem.read_case_file(&case.input)?)?;
        known.entry(setups.of(&case.name)?.with_input(digest)).or_insert(case.name);
    }
    Ok(known)
}

fn ensure_stored_answer(problem: &Problem, name: &str, official: Digest) -> Result<()> {
    let stored = problem.cases()?.into_iter().find(|case| case.name == name && case.has_answer);
    let stored = stored.map(|case| problem.read_case_file(&case.answer)).transpose()?;
    let stored = stored.map(|answer| input_digest(problem, &answer)).transpose()?;
    ensure!(
        stored == Some(official),
        Call,
        "this input is already there as {name}, without this answer; remove that case and add it again"
    );
    Ok(())
}

pub fn store(open: &OpenProblem, cases: Vec<Prepared>, naming: &Naming) -> Result<Vec<Added>> {
    let (problem, cancel) = (open.problem, open.cancel());
    let store = problem.store(cancel)?;
    let mut known = stored_inputs(open)?;
    let taken = taken_names(problem)?;
    let mut free = naming.free_names(problem)?;

    let mut addition = store.addition();
    let mut report = Vec::new();
    for prepared in cases {
        cancel.check()?;
        let Prepared { origin, input, input_digest: digest, answer, is_official, .. } = prepared;
        let added = !known.contains_key(&digest);
        if added {
            let name = free.next().expect("endless");
            if taken.contains(&name.to_lowercase()) {
                let error = fault!(Call, "the case {name} already exists");
                return Err(error.with_remedy(Remedy::ChooseCaseName));
            }
            ensure!(
                problem.entries_for(&name) == prepared.entries,
                Call,
                "{origin} would now be {name}, which other [[cases]] match; add it by itself"
            );

            let keeps_answer = problem.needs_answers() || is_official;
            addition.add(&name, input.reader(), keeps_answer.then(|| answer.reader()))?;
            for file in &prepared.setup.outputs {
                file.read(|content| addition.add_output(&name, &file.name, content))?;
            }
            known.insert(digest, name);
        }

        let case = known[&digest].clone();
        if is_official && !added {
            ensure_stored_answer(problem, &case, prepared.answer_digest)?;
        }
        if is_official {
            addition.pin(&case);
        }

        let pinned = is_official || problem.is_pinned(&case);
        report.push(Added { case, added, pinned, origin, answer: prepared.answer_excerpt });
    }

    addition.commit()?;
    Ok(report)
}
