//! Adds cases: checks the input, gets the answer from the reference, and stores the pair.
//!
//! Nothing is stored until every case is valid and answered. No case is overwritten, and an input
//! that is there already is not stored twice.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{input_digest, reference};
use crate::base::cancel::Cancel;
use crate::base::digest::Digest;
use crate::base::error::{Result, ensure, fault};
use crate::base::remedy::Remedy;
use crate::engine::{CaseData, CaseRunner, OpenProblem};
use crate::inputs::{Validator, Validators};
use crate::judge::excerpt;
use crate::problem::{Problem, Store, check_case_name};
use crate::program::Program;
use crate::sandbox::Blob;

pub const DEFAULT_GROUP: &str = "secret";

pub struct NewCase {
    /// Where it came from, for messages.
    pub origin: String,
    pub input: Blob,
    /// An official answer, which is then pinned.
    pub expected: Option<Blob>,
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
    reference: CaseRunner<'a>,
    pub validator: Validator<'a>,
}

/// A case that is valid and answered, and not yet stored.
pub struct Prepared {
    origin: String,
    input: Blob,
    pub(super) answer: Blob,
    is_official: bool,
}

impl Naming {
    pub fn check(&self) -> Result<()> {
        check_case_name(&self.full_name(self.name.as_deref().unwrap_or("1")))
    }

    fn full_name(&self, own: &str) -> String {
        format!("{}/{}", self.group.trim_end_matches('/'), own.strip_suffix(".in").unwrap_or(own))
    }
}

impl<'a> Adder<'a> {
    pub fn new(open: &'a OpenProblem, reference: &Program, validators: &Validators) -> Self {
        Self { reference: open.reference_runner(reference), validator: validators.validator(open) }
    }

    pub fn prepare(&mut self, case: NewCase) -> Result<Prepared> {
        let NewCase { origin, input, expected } = case;
        ensure!(input.len() > 0, Call, "{origin} is empty; give the input of one case");
        let input = self.validator.tidied(input)?;
        self.validator.require_valid(&input, &origin)?;

        let case = CaseData::new(&origin, &input, expected.as_ref());
        let own = reference::answer(&mut self.reference, case)?;
        if expected.is_some() {
            reference::confirm_official(&mut self.reference, case)?;
        } else {
            let answered = CaseData::new(&origin, &input, Some(&own));
            reference::confirm_own(&mut self.reference, answered)?;
        }

        Ok(Prepared {
            origin,
            input,
            is_official: expected.is_some(),
            answer: expected.unwrap_or(own),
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

fn pin_stored(problem: &Problem, store: &Store, name: &str, official: &Blob) -> Result<()> {
    let stored = problem.cases()?.into_iter().find(|case| case.name == name && case.has_answer);
    let stored = stored.map(|case| problem.read_case_file(&case.answer)).transpose()?;
    let stored = stored.map(|answer| input_digest(problem, &answer)).transpose()?;
    ensure!(
        stored == Some(input_digest(problem, official)?),
        Call,
        "this input is already there as {name}, without this answer; remove that case and add it again"
    );
    store.pin(name)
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

    let mut report = Vec::new();
    for Prepared { origin, input, answer, is_official } in cases {
        let digest = input_digest(problem, &input)?;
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
            store.add(&name, &input, keeps_answer.then_some(&answer), is_official)?;
            known.insert(digest, name);
        }

        let case = known[&digest].clone();
        if is_official && !added {
            pin_stored(problem, &store, &case, &answer)?;
        }

        let pinned = is_official || problem.is_pinned(&case);
        report.push(Added { case, added, pinned, origin, answer: excerpt(&answer.head(4096)?).0 });
    }
    Ok(report)
}
