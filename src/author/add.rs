//! Adds cases: checks the input, gets the answer from the reference, and stores the pair.
//!
//! Nothing is stored until every case is valid and answered, and then all are or none is. No case is
//! overwritten, and an input that is there already is not stored twice.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{Held, input_digest, reference};
use crate::base::cancel::Cancel;
use crate::base::digest::Digest;
use crate::base::error::{Result, ensure, fault};
use crate::base::remedy::Remedy;
use crate::engine::{CaseData, CaseRunner, OpenProblem};
use crate::inputs::{Validator, Validators};
use crate::judge::excerpt;
use crate::problem::{Problem, check_case_name};
use crate::program::Program;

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
    problem: &'a Problem,
    reference: CaseRunner<'a>,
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

    /// A name like those that the cases will get.
    fn example(&self) -> String {
        self.full_name(self.name.as_deref().unwrap_or("N"))
    }

    fn full_name(&self, own: &str) -> String {
        format!("{}/{}", self.group.trim_end_matches('/'), own.strip_suffix(".in").unwrap_or(own))
    }
}

impl<'a> Adder<'a> {
    pub fn new(open: &'a OpenProblem, reference: &Program, validators: &Validators) -> Self {
        let (reference, validator) = (open.reference_runner(reference), validators.validator(open));
        Self { problem: open.problem, reference, validator }
    }

    pub fn prepare(&mut self, case: NewCase) -> Result<Prepared> {
        let NewCase { origin, input, expected } = case;
        let (input, expected) = (input.into_blob()?, expected.map(Held::into_blob).transpose()?);
        ensure!(input.len() > 0, Call, "{origin} is empty; give the input of one case");
        let input = self.validator.tidied(input)?;
        self.validator.require_valid(&input, &origin)?;

        let case = CaseData::new(&origin, &input, expected.as_ref());
        let own = reference::answer(&mut self.reference, case)?;
        if let Some(official) = &expected {
            reference::confirm_official(&mut self.reference, case)?;
            if self.problem.answers_are_outputs() {
                reference::confirm_as_output(&mut self.reference, case, official)?;
            }
        } else {
            let answered = CaseData::new(&origin, &input, Some(&own));
            reference::confirm_own(&mut self.reference, answered)?;
        }

        let is_official = expected.is_some();
        let answer = expected.unwrap_or(own);
        Ok(Prepared {
            origin,
            input_digest: input_digest(self.problem, &input)?,
            input: Held::new(input)?,
            answer_digest: input_digest(self.problem, &answer)?,
            answer_excerpt: excerpt(&answer.head(4096)?).0,
            answer: Held::new(answer)?,
            is_official,
        })
    }
}

/// The stored cases by the digest of their input.
pub fn stored_inputs(problem: &Problem) -> Result<HashMap<Digest, String>> {
    let mut known = HashMap::new();
    for case in problem.cases()?.into_iter().filter(|case| case.has_input) {
        let digest = input_digest(problem, &problem.read_case_file(&case.input)?)?;
        known.entry(digest).or_insert(case.name);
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

pub fn store(
    problem: &Problem,
    cases: Vec<Prepared>,
    naming: &Naming,
    cancel: &Cancel,
) -> Result<Vec<Added>> {
    let store = problem.store(cancel)?;
    let mut known = stored_inputs(problem)?;

    // Names that differ only in letter case would collide on macOS and Windows.
    let taken: HashSet<_> = problem.cases()?.iter().map(|case| case.name.to_lowercase()).collect();
    let mut free = (1..)
        .map(|number| naming.full_name(&format!("{}{number}", naming.prefix)))
        .filter(|name| !taken.contains(&name.to_lowercase()));

    let mut addition = store.addition();
    let mut report = Vec::new();
    for prepared in cases {
        cancel.check()?;
        let Prepared { origin, input, input_digest: digest, answer, is_official, .. } = prepared;
        let added = !known.contains_key(&digest);
        if added {
            let name = match &naming.name {
                Some(name) => naming.full_name(name),
                None => free.next().expect("endless"),
            };
            if taken.contains(&name.to_lowercase()) {
                let error = fault!(Call, "the case {name} already exists");
                return Err(error.with_remedy(Remedy::ChooseCaseName));
            }

            let keeps_answer = problem.needs_answers() || is_official;
            addition.add(&name, input.reader(), keeps_answer.then(|| answer.reader()))?;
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
