//! Chooses the candidates that become cases, and says what each is for.
//!
//! Needs are met in order of weight, each by the fewest inputs. One that the stored cases meet already
//! is no need, so a second run adds only what a longer search has found.

use std::cmp::Reverse;
use std::collections::HashSet;

use tribunal_engine::inputs::Reached;

use super::search::{Candidate, Search};
use super::target::Role;
use super::traits::{
    EXAMPLES_OF_A_RARE_KIND, FEW_KINDS, LARGE_CASES, RARE, Record, Traits, is_special,
};

/// Past this many bytes, size alone is no merit.
const READABLE: u64 = 16 << 10;
const MUTANTS_NAMED: usize = 5;

#[derive(Default)]
pub(crate) struct Selection {
    /// The number of each candidate, and the lines of its note.
    pub cases: Vec<(usize, Vec<String>)>,
    most: usize,
    /// The first case for a need is small, to be read. Further ones are large, to hold more.
    prefers_large: bool,
}

pub fn choose(search: &Search, most: usize) -> Selection {
    let mut chosen = Selection { most, ..Selection::default() };
    chosen.catch(search, true, 1);
    chosen.catch(search, false, 1);
    chosen.reach_bounds(search);
    chosen.set_records(search);
    chosen.add_large(search);
    chosen.give_answers(search, 1);

    chosen.prefers_large = true;
    for times in 2..=EXAMPLES_OF_A_RARE_KIND {
        chosen.catch(search, false, times);
        chosen.give_answers(search, times);
    }
    chosen.vary_answers(search);
    chosen
}

impl Selection {
    pub fn numbers(&self) -> Vec<usize> {
        self.cases.iter().map(|it| it.0).collect()
    }

    /// Those of the stored cases, and of the chosen.
    fn traits<'a>(&self, search: &'a Search) -> impl Iterator<Item = &'a Traits> + use<'a> {
        search
            .baseline
            .traits
            .iter()
            .chain(self.numbers().into_iter().map(|it| &search.pool[it].traits))
    }

    /// Takes the candidate that is worth the most, and returns its note.
    fn take(
        &mut self,
        search: &Search,
        worth: impl Fn(usize, &Candidate) -> usize,
    ) -> Option<&mut (usize, Vec<String>)> {
        let taken = self.numbers();
        let open = search
            .pool
            .iter()
            .enumerate()
            .filter(|(at, _)| !taken.contains(at) && taken.len() < self.most);
        let size = |bytes| {
            if self.prefers_large && bytes <= READABLE {
                READABLE + bytes
            } else {
                READABLE.saturating_sub(bytes)
            }
        };
        let (worth, _, Reverse(best)) = open
            .map(|(at, it)| {
                (worth(at, it), (size(it.traits.bytes), Reverse(it.traits.bytes)), Reverse(at))
            })
            .max()?;

        self.cases.extend((worth > 0).then(|| (best, Vec::new())));
        self.cases.last_mut().filter(|_| worth > 0)
    }

    /// Until each given program, or each mutant, fails on so many cases.
    fn catch(&mut self, search: &Search, are_given: bool, times: usize) {
        loop {
            let taken = self.numbers();
            let wanting: Vec<_> = search
                .targets
                .iter()
                .filter(|target| {
                    let caught = taken.iter().filter(|it| target.failures.contains_key(it)).count();
                    target.is_given() == are_given && caught < times.min(target.cases_wanted())
                })
                .collect();

            if self
                .take(search, |at, _| {
                    wanting.iter().filter(|it| it.failures.contains_key(&at)).count()
                })
                .is_none()
            {
                return;
            }
        }
    }

    fn reach_bounds(&mut self, search: &Search) {
        let problem = search.open.problem;
        loop {
            let mut reached = Reached::default();
            self.traits(search).for_each(|it| reached.merge(&it.reached));
            let lacking = reached.lacking(problem).len();

            let gain = |_, candidate: &Candidate| {
                let mut more = reached.clone();
                more.merge(&candidate.traits.reached);
                lacking - more.lacking(problem).len()
            };
            if self.take(search, gain).is_none() {
                return;
            }
        }
    }

    fn set_records(&mut self, search: &Search) {
        for record in Record::ALL {
            let best = |all: &mut dyn Iterator<Item = &Traits>| {
                all.map(|it| record.of(it)).fold(f64::MIN, f64::max)
            };
            let known = best(&mut self.traits(search).chain([&Traits::default()]));
            let found = best(&mut search.pool.iter().map(|it| &it.traits));

            if let Some((_, note)) = self
                .take(search, |_, it| usize::from(found > known && record.of(&it.traits) == found))
            {
                note.push(format!("It is for {}.", record.in_words()));
            }
        }
    }

    /// Where inputs can be large at all.
    fn add_large(&mut self, search: &Search) {
        let all = search.pool.iter().map(|it| &it.traits).chain(&search.baseline.traits);
        let least = all.map(|it| it.bytes / 3).max().unwrap_or(0).max(64);

        while self.traits(search).filter(|it| it.bytes >= least).count() < LARGE_CASES {
            let worth = |_, it: &Candidate| {
                if it.traits.bytes >= least { it.traits.bytes as usize } else { 0 }
            };
            let Some((_, note)) = self.take(search, worth) else { return };
            note.push("It is among the largest inputs.".into());
        }
    }

    /// Until each kind of answer that is wanted has so many cases, the rarest first.
    fn give_answers(&mut self, search: &Search, times: usize) {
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
                self.traits(search).filter(|it| it.kinds.contains(kind)).count() < times;
            if let Some((_, note)) =
                self.take(search, |_, it| usize::from(is_wanted && it.traits.kinds.contains(kind)))
            {
                let which = if kind.contains(' ') { String::new() } else { format!(", `{kind}`,") };
                note.push(format!("Its answer{which} is of a kind that the cases were short of."));
            }
        }
    }

    /// Where answers are of many kinds, and while the problem has few cases: the rarest that it lacks.
    fn vary_answers(&mut self, search: &Search) {
        while search.kinds.len() > FEW_KINDS && self.traits(search).count() < self.most {
            let known: HashSet<_> = self.traits(search).flat_map(|it| &it.kinds).collect();
            let worth = |_, it: &Candidate| {
                let new = it.traits.kinds.iter().filter(|kind| !known.contains(kind));
                new.map(|kind| search.tried / search.kinds[kind]).max().unwrap_or(0)
            };
            let Some((_, note)) = self.take(search, worth) else { return };
            note.push("Its answer is of a rare kind.".into());
        }
    }

    /// Adds to each note the programs that fail on it, and the bounds that it is the first to reach.
    pub fn describe(&mut self, search: &Search) {
        let problem = search.open.problem;
        let mut reached = Reached::default();
        search.baseline.traits.iter().for_each(|it| reached.merge(&it.reached));

        for (number, note) in &mut self.cases {
            // Those that the fewest inputs catch say the most about it.
            let mut caught: Vec<_> =
                search.targets.iter().filter(|it| it.failures.contains_key(number)).collect();
            caught.sort_by_key(|it| (!it.is_given(), it.failures.len()));
            let named = MUTANTS_NAMED + caught.iter().filter(|it| it.is_given()).count();

            let mut lines: Vec<_> = caught
                .iter()
                .take(named)
                .map(|target| match &target.role {
                    Role::Given(name) => {
                        format!("It catches {name}, with {}.", target.failures[number].verdict)
                    }
                    Role::Mutant(file, it) => format!(
                        "It catches {} at {file}:{}: {}",
                        it.kind,
                        it.line,
                        it.change.marked(|_, part| part)
                    ),
                })
                .collect();
            lines.extend(
                (caught.len() > named)
                    .then(|| format!("It catches {} more.", caught.len() - named)),
            );

            let mut first = reached.lacking(problem);
            reached.merge(&search.pool[*number].traits.reached);
            let still = reached.lacking(problem);
            first.retain(|bound| !still.contains(bound));
            lines.extend((!first.is_empty()).then(|| format!("It reaches {}.", first.join("; "))));

            note.splice(0..0, lines);
            note.extend(note.is_empty().then(|| "It reaches a bound.".into()));
        }
    }
}
