//! Finds the cases that a problem lacks: those that catch wrong programs, and those that random
//! draws seldom give.
//!
//! `baseline` learns what the stored cases show. A [`Target`] is a mutant of the reference or a given
//! program that passes them all. `search` draws inputs and runs the targets on the most promising, and
//! `selection` takes the few that are worth a case. Nothing here is particular to one problem.

mod baseline;
mod building;
mod search;
mod selection;
mod target;
mod traits;

use std::time::{Duration, Instant};

use serde::Serialize;

pub use target::Given;

use tribunal_base::error::{Fault, Result, ensure};
use tribunal_base::verdict::Verdict;
use tribunal_engine::OpenProblem;
use tribunal_engine::inputs::Generators;

use crate::author::Held;
use crate::author::add::NewCase;
use crate::mutation::Change;
use baseline::Baseline;
use search::Search;
use target::{Role, Target};

pub const PREFIX: &str = "harden-";

/// The shares of the budget by which building the mutants, and then the search, must end.
const BUILDING: f64 = 0.45;
const SEARCHING: f64 = 0.92;

pub struct Settings {
    pub seed: u64,
    pub budget: Duration,
    /// How many rounds to search for, however long they take.
    pub rounds: Option<usize>,
    pub most_cases: usize,
}

pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

#[derive(Default, Serialize)]
pub struct Hardened {
    pub rounds: usize,
    /// Valid inputs that the reference answered.
    pub tried: usize,
    pub mutants: Mutants,
    pub programs: Vec<ProgramResult>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub cases: Vec<NewCase>,
}

#[derive(Default, Serialize)]
pub struct Mutants {
    pub total: usize,
    pub caught_before: usize,
    pub caught_after: usize,
    pub surviving: Vec<Survivor>,
}

#[derive(Serialize)]
pub struct Survivor {
    pub file: String,
    pub line: usize,
    pub kind: &'static str,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Serialize)]
pub struct ProgramResult {
    pub name: String,
    /// On the cases as they were, and with the new ones.
    pub before: Verdict,
    pub after: Verdict,
    /// The new case that it fails, and how.
    pub case: Option<String>,
    pub message: Option<String>,
    /// The inputs that it ran on.
    pub tried: usize,
    /// That case's place among the new ones.
    #[serde(skip)]
    pub case_number: Option<usize>,
}

/// After cancelling it still returns what it has found.
pub fn harden(
    open: &OpenProblem,
    given: Vec<Given>,
    settings: &Settings,
    progress: Progress,
) -> Result<Hardened> {
    let began = Instant::now();
    let by = |share: f64| settings.rounds.is_none().then(|| began + settings.budget.mul_f64(share));
    let problem = open.problem;
    crate::stress::ensure_comparable(problem)?;
    ensure!(
        !problem.shape.as_ref().is_some_and(|shape| shape.is_guess),
        Problem,
        "the shape of {} is still marked as a guess, so its inputs may be invalid; check it, and delete that line",
        problem.id
    );

    progress("building the reference");
    let generators = Generators::new(open)?;
    let reference = open.build_reference()?;
    let baseline = Baseline::take(open, &reference)?;

    let mut found = Hardened { warnings: generators.examine(open)?.0, ..Hardened::default() };
    let mut targets = baseline.accepted(open, given, &mut found, progress)?;
    let (mutants, caught) = building::survivors(
        open,
        &reference,
        &baseline,
        by(BUILDING),
        &mut found.warnings,
        progress,
    )?;
    found.mutants.total = mutants.len() + caught;
    found.mutants.caught_before = caught;
    targets.extend(mutants);

    let mut search = Search::new(open, &reference, &generators, &baseline, targets, settings.seed)?;
    let searched = search.run(settings.rounds, by(SEARCHING), progress);
    keep_going(searched)?;

    progress("choosing the cases");
    let mut chosen = selection::choose(&search, settings.most_cases);
    keep_going(search.try_the_rest(&chosen.numbers(), by(1.0)))?;
    chosen.describe(&search);

    report(&search, &chosen, &mut found);
    for (number, note) in chosen.cases {
        let candidate = &mut search.pool[number];
        let input = Held::InMemory(std::mem::take(&mut candidate.input));
        let (note, group) = (Some(note.join("\n")), Some(candidate.group.clone()));
        found.cases.push(NewCase {
            note,
            group,
            ..NewCase::new(&format!("seed {}", settings.seed), input)
        });
    }
    Ok(found)
}

fn keep_going(done: Result<()>) -> Result<()> {
    done.or_else(|error| if error.fault == Fault::Cancelled { Ok(()) } else { Err(error) })
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|it| Instant::now() >= it)
}

fn report(search: &Search, chosen: &selection::Selection, found: &mut Hardened) {
    (found.rounds, found.tried) = (search.rounds, search.tried);
    found.mutants.caught_after = found.mutants.caught_before;
    found.warnings.extend(search.warnings());

    let numbers = chosen.numbers();
    for Target { role, failures, tried, .. } in &search.targets {
        let failure =
            numbers.iter().enumerate().find_map(|(at, number)| Some((at, failures.get(number)?)));
        match (role, failure) {
            (Role::Mutant(..), Some(_)) => found.mutants.caught_after += 1,
            (Role::Mutant(file, mutant), None) => found.mutants.surviving.push(Survivor {
                file: file.clone(),
                line: mutant.line,
                kind: mutant.kind,
                change: mutant.change.clone(),
            }),
            (Role::Given(name), _) => {
                if failure.is_none() && !failures.is_empty() {
                    found.warnings.push(format!(
                        "{name} fails on an input that there was no room for; run this again"
                    ));
                }
                found.programs.push(ProgramResult {
                    name: name.clone(),
                    before: Verdict::Accepted,
                    after: failure.map_or(Verdict::Accepted, |(_, it)| it.verdict),
                    case: None,
                    message: failure.and_then(|(_, it)| it.message.clone()),
                    tried: *tried,
                    case_number: failure.map(|(at, _)| at),
                });
            }
        }
    }

    let accepted = found.programs.iter().filter(|it| it.before == Verdict::Accepted).count();
    let wrong = found
        .programs
        .iter()
        .filter(|it| it.before != it.after && it.after == Verdict::WrongAnswer)
        .count();
    if wrong >= 3 && 2 * wrong > accepted {
        found.warnings.push(format!(
            "{wrong} of the {accepted} accepted programs now disagree with the reference; check it and the shape before you regrade"
        ));
    }
    found.programs.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
}
