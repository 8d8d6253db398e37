//! Chooses which candidates become cases, and writes a note on what each is for.
//!
//! This is a greedy set cover. It goes through the goals in order of importance (catching given
//! programs, catching mutants, reaching bounds, records, large inputs, kinds of answer), and for
//! each repeatedly takes the candidate that gains the most. A goal that the stored cases already
//! meet is skipped, so a second run adds only what a longer search has found.

use std::cmp::Reverse;
use std::collections::HashSet;

use tribunal_engine::inputs::Reached;

use super::features::{
    EXAMPLES_OF_A_RARE_KIND, FEW_KINDS, Features, LARGE_CASES, RARE, Record, is_special,
};
use super::search::{Candidate, Search};
use super::target::Role;

/// The size up to which a case counts as readable. Beyond it, the smaller input always wins a tie.
const READABLE_BYTES: u64 = 16 << 10;
const MAX_MUTANTS_NAMED: usize = 5;

#[derive(Default)]
pub(crate) struct Selection {
    /// Each chosen candidate's index in the pool, and the lines of its note.
    pub cases: Vec<(usize, Vec<String>)>,
    max_cases: usize,
    /// How ties are broken. The first case for a goal is small, so that people can read it. Further
    /// ones are large, so that they exercise more.
    prefers_large: bool,
}

/// Chooses at most `max_cases` candidates from the search's pool.
pub fn choose(search: &Search, max_cases: usize) -> Selection {
    let mut chosen = Selection { max_cases, ..Selection::default() };
    chosen.catch(search, true, 1);
    chosen.catch(search, false, 1);
    chosen.reach_bounds(search);
    chosen.set_records(search);
    chosen.add_large(search);
    chosen.cover_answers(search, 1);

    chosen.prefers_large = true;
    for times in 2..=EXAMPLES_OF_A_RARE_KIND {
        chosen.catch(search, false, times);
        chosen.cover_answers(search, times);
    }
    chosen.vary_answers(search);
    chosen
}

impl Selection {
    pub fn numbers(&self) -> Vec<usize> {
        self.cases.iter().map(|(number, _)| *number).collect()
    }

    /// The features of the stored cases and of those chosen so far.
    fn features<'a>(&self, search: &'a Search) -> impl Iterator<Item = &'a Features> + use<'a> {
        search
            .baseline
            .features
            .iter()
            .chain(self.numbers().into_iter().map(|number| &search.pool[number].features))
    }

    /// Chooses the candidate with the highest `gain` and returns its entry. Returns `None` if none
    /// gains anything, or if enough cases have been chosen.
    fn take_best(
        &mut self,
        search: &Search,
        gain: impl Fn(usize, &Candidate) -> usize,
    ) -> Option<&mut (usize, Vec<String>)> {
        let taken = self.numbers();
        let open = search
            .pool
            .iter()
            .enumerate()
            .filter(|(index, _)| !taken.contains(index) && taken.len() < self.max_cases);
        let size = |bytes| {
            if self.prefers_large && bytes <= READABLE_BYTES {
                READABLE_BYTES + bytes
            } else {
                READABLE_BYTES.saturating_sub(bytes)
            }
        };
        let (gain, _, Reverse(best)) = open
            .map(|(index, candidate)| {
                (
                    gain(index, candidate),
                    (size(candidate.features.bytes), Reverse(candidate.features.bytes)),
                    Reverse(index),
                )
            })
            .max()?;

        self.cases.extend((gain > 0).then(|| (best, Vec::new())));
        self.cases.last_mut().filter(|_| gain > 0)
    }

    /// Adds cases until each given program, or each mutant, fails on `times` of them.
    fn catch(&mut self, search: &Search, are_given: bool, times: usize) {
        loop {
            let taken = self.numbers();
            let uncaught: Vec<_> = search
                .targets
                .iter()
                .filter(|target| {
                    let caught =
                        taken.iter().filter(|number| target.failures.contains_key(number)).count();
                    target.is_given() == are_given && caught < times.min(target.cases_wanted())
                })
                .collect();

            if self
                .take_best(search, |index, _| {
                    uncaught.iter().filter(|target| target.failures.contains_key(&index)).count()
                })
                .is_none()
            {
                return;
            }
        }
    }

    /// Adds cases until no candidate reaches a bound that the cases lack.
    fn reach_bounds(&mut self, search: &Search) {
        let problem = search.open.problem;
        loop {
            let mut reached = Reached::default();
            self.features(search).for_each(|features| reached.merge(&features.reached));
            let lacking = reached.lacking(problem).len();

            let gain = |_, candidate: &Candidate| {
                let mut more = reached.clone();
                more.merge(&candidate.features.reached);
                lacking - more.lacking(problem).len()
            };
            if self.take_best(search, gain).is_none() {
                return;
            }
        }
    }

    /// Adds a case for each record in which a candidate beats every case.
    fn set_records(&mut self, search: &Search) {
        for record in Record::ALL {
            let best = |all: &mut dyn Iterator<Item = &Features>| {
                all.map(|features| record.score(features)).fold(f64::MIN, f64::max)
            };
            let known = best(&mut self.features(search).chain([&Features::default()]));
            let found = best(&mut search.pool.iter().map(|candidate| &candidate.features));

            if let Some((_, note)) = self.take_best(search, |_, candidate| {
                usize::from(found > known && record.score(&candidate.features) == found)
            }) {
                note.push(format!("It has {}.", record.description()));
            }
        }
    }

    /// Adds cases until `LARGE_CASES` of them are at least a third of the largest size seen. It
    /// does nothing if all inputs are tiny.
    fn add_large(&mut self, search: &Search) {
        let all = search
            .pool
            .iter()
            .map(|candidate| &candidate.features)
            .chain(&search.baseline.features);
        let min_bytes = all.map(|features| features.bytes / 3).max().unwrap_or(0).max(64);

        while self.features(search).filter(|features| features.bytes >= min_bytes).count()
            < LARGE_CASES
        {
            let gain = |_, candidate: &Candidate| {
                if candidate.features.bytes >= min_bytes {
                    candidate.features.bytes as usize
                } else {
                    0
                }
            };
            let Some((_, note)) = self.take_best(search, gain) else { return };
            note.push("It is among the largest inputs.".into());
        }
    }

    /// Adds cases until each wanted kind of answer has `times` of them, starting with the rarest.
    fn cover_answers(&mut self, search: &Search, times: usize) {
        let mut kinds: Vec<_> = search.kinds.iter().map(|(kind, count)| (*count, kind)).collect();
        let are_few = kinds.len() <= FEW_KINDS;
        kinds.retain(|(count, kind)| {
            if times > 1 {
                are_few && count * RARE < search.tried
            } else {
                are_few || is_special(kind)
            }
        });
        kinds.sort();

        for (_, kind) in kinds {
            let is_wanted =
                self.features(search).filter(|features| features.kinds.contains(kind)).count()
                    < times;
            if let Some((_, note)) = self.take_best(search, |_, candidate| {
                usize::from(is_wanted && candidate.features.kinds.contains(kind))
            }) {
                let which = if kind.contains(' ') { String::new() } else { format!(", `{kind}`,") };
                note.push(format!("Its answer{which} is of a kind that too few cases had."));
            }
        }
    }

    /// If there are many kinds of answer and the problem has few cases, adds the rarest kinds that
    /// it lacks.
    fn vary_answers(&mut self, search: &Search) {
        while search.kinds.len() > FEW_KINDS && self.features(search).count() < self.max_cases {
            let known: HashSet<_> =
                self.features(search).flat_map(|features| &features.kinds).collect();
            let gain = |_, candidate: &Candidate| {
                let new = candidate.features.kinds.iter().filter(|kind| !known.contains(kind));
                new.map(|kind| search.tried / search.kinds[kind]).max().unwrap_or(0)
            };
            let Some((_, note)) = self.take_best(search, gain) else { return };
            note.push("Its answer is of a rare kind.".into());
        }
    }

    /// Adds to each case's note the programs that it catches, and the bounds that it is the first
    /// to reach.
    pub fn describe(&mut self, search: &Search) {
        let problem = search.open.problem;
        let mut reached = Reached::default();
        search.baseline.features.iter().for_each(|features| reached.merge(&features.reached));

        for (number, note) in &mut self.cases {
            // The targets that the fewest inputs catch say the most about this case, so they come
            // first.
            let mut caught: Vec<_> = search
                .targets
                .iter()
                .filter(|target| target.failures.contains_key(number))
                .collect();
            caught.sort_by_key(|target| (!target.is_given(), target.failures.len()));
            let named =
                MAX_MUTANTS_NAMED + caught.iter().filter(|target| target.is_given()).count();

            let mut lines: Vec<_> = caught
                .iter()
                .take(named)
                .map(|target| match &target.role {
                    Role::Given(name) => {
                        format!("It catches {name}, with {}.", target.failures[number].verdict)
                    }
                    Role::Mutant(file, mutant) => format!(
                        "It catches {} at {file}:{}: {}",
                        mutant.kind,
                        mutant.line,
                        mutant.change.marked(|_, part| part)
                    ),
                })
                .collect();
            lines.extend(
                (caught.len() > named)
                    .then(|| format!("It catches {} more.", caught.len() - named)),
            );

            let mut first = reached.lacking(problem);
            reached.merge(&search.pool[*number].features.reached);
            let still = reached.lacking(problem);
            first.retain(|bound| !still.contains(bound));
            lines.extend((!first.is_empty()).then(|| format!("It reaches {}.", first.join("; "))));

            note.splice(0..0, lines);
            note.extend(note.is_empty().then(|| "It reaches a bound.".into()));
        }
    }
}
