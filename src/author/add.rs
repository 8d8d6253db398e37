//! Adds cases: checks the input, gets the answer from the reference, and stores the pair.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{confirm_official, confirm_own, input_digest, reference_answer};
use crate::inputs::{Inspector, Validators};
use crate::judge::{Examiner, Expected, Judge, excerpt};
use crate::problem::{Overrides, Problem, Store, check_case_name};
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
    reference: Examiner<'a>,
    pub inspector: Inspector<'a>,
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
    pub fn new(judge: &'a Judge, reference: &'a Program, validators: &'a Validators) -> Self {
        let reference = judge.examiner(reference, &Overrides::default());
        Self { reference, inspector: validators.inspector(judge) }
    }

    pub fn prepare(&mut self, case: NewCase) -> Result<Prepared> {
        let NewCase { origin, input, expected } = case;
        ensure!(input.len() > 0, "{origin} is empty; give the input of one case");
        let input = self.inspector.tidied(input)?;
        self.inspector.require_valid(&input, &origin)?;
        let own = reference_answer(
            &mut self.reference,
            &origin,
            &input,
            expected.as_ref().map(Expected::Given),
        )?;
        if let Some(official) = &expected {
            confirm_official(
                &mut self.reference,
                &origin,
                &input,
                Expected::Given(official),
                "correct one of them",
            )?;
        } else {
            confirm_own(&mut self.reference, &origin, &input, &own)?;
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
pub fn stored_inputs(problem: &Problem) -> Result<HashMap<String, String>> {
    let mut known = HashMap::new();
    for case in problem.cases()?.into_iter().filter(|case| case.has_input) {
        known
            .entry(input_digest(problem, &problem.read_case_file(&case.input)?)?)
            .or_insert(case.name);
    }
    Ok(known)
}

fn pin_stored(problem: &Problem, store: &Store, name: &str, official: &Blob) -> Result<()> {
    let stored = problem.cases()?.into_iter().find(|case| case.name == name && case.has_answer);
    let stored = stored.map(|case| problem.read_case_file(&case.answer)).transpose()?;
    let stored = stored.map(|answer| input_digest(problem, &answer)).transpose()?;
    ensure!(
        stored == Some(input_digest(problem, official)?),
        "this input is already there as {name}, without this answer; remove that case and add it again"
    );
    store.pin(name)
}

pub fn store(problem: &Problem, cases: Vec<Prepared>, naming: &Naming) -> Result<Vec<Added>> {
    let store = problem.store()?;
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
            let name = naming
                .name
                .as_ref()
                .map_or_else(|| free.next().expect("endless"), |name| naming.full_name(name));
            ensure!(
                !taken.contains(&name.to_lowercase()),
                "the case {name} already exists; choose another --name, or leave it out"
            );
            store.add(
                &name,
                &input,
                Some(&answer).filter(|_| problem.needs_answers() || is_official),
                is_official,
            )?;
            known.insert(digest.clone(), name);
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
