//! Says what one attempt offers for each problem: the likeliest program, and all that could put its
//! mark in doubt. It never guesses between two. Nothing is run here.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use tribunal_base::files;
use tribunal_base::remedy::{Remedy, Wording};
use tribunal_engine::program::Drivers;
use tribunal_engine::program::project::{Candidate, Rank, is_in_build_folder};

use super::download::Kind;
use super::handed::Handed;
use super::handouts::Handouts;
use super::names::{Matcher, files_called};
use super::offer::{Choice, Left, Offer, Placed, Rival, Suspicion};
use super::others::{self, Other};
use super::survey::Survey;
use super::work::{Item, Work};
use crate::assignment::Allowed;
use crate::assignment::{Decision, When};

/// Of each kind. A stray that is not tried still leaves an empty cell unplaced.
const MAX_TRIED: usize = 4;

pub(crate) struct Placer<'a> {
    pub matcher: &'a Matcher,
    pub allowed: Allowed<'a>,
    /// The ids of the problems that the matcher knows.
    pub ids: Vec<&'a str>,
    /// For each column, its problem's number among those, which rises, and its drivers.
    pub columns: Vec<(usize, &'a Drivers)>,
    /// Whether one problem was asked for, so that a file which names none is for that.
    pub is_single: bool,
    pub handouts: &'a Handouts,
    pub wording: Wording,
}

/// The state of placing one attempt.
struct Placing<'a> {
    placer: &'a Placer<'a>,
    survey: Survey<'a>,
    decisions: &'a [Decision],
    at: Option<When>,
    /// One for each of the survey's parts.
    left: Vec<Left>,
}

/// An attempt's programs, so that each column need look only at those that may concern it.
#[derive(Default)]
struct Sorted {
    /// The likeliest first, each with the problems that it is named for.
    all: Vec<(Candidate, Vec<usize>)>,
    by_column: HashMap<usize, Vec<usize>>,
    /// Those that are no column's, or that the teacher has passed over.
    unbound: Vec<usize>,
}

impl Sorted {
    fn concerning(&self, column: usize) -> impl Iterator<Item = &(Candidate, Vec<usize>)> {
        let own = self.by_column.get(&column).into_iter().flatten();
        let numbers: BTreeSet<_> = own.chain(&self.unbound).collect();
        numbers.into_iter().map(|&at| &self.all[at])
    }
}

impl Placer<'_> {
    /// `decisions` has one for each column.
    pub fn place(&self, work: &Work, decisions: &[Decision]) -> Vec<Placed> {
        let attempt = |at| {
            let survey =
                Survey::new(work.items_at(at), self.matcher, self.allowed.languages, self.handouts);
            let unused = |item: &Arc<Item>| Left {
                item: item.clone(),
                reason: "no program that was graded uses it".into(),
                may_answer: Vec::new(),
                suspicion: Suspicion::None,
            };
            Placing {
                placer: self,
                left: survey.items.iter().map(unused).collect(),
                survey,
                decisions,
                at,
            }
            .place()
        };
        let mut attempts: Vec<_> = work.attempts().into_iter().map(attempt).collect();

        // Only an attempt that has the teacher's file counts.
        for (column, decision) in decisions.iter().enumerate() {
            let Some(file) = &decision.file else { continue };
            if attempts.iter().all(|it| matches!(it.offers[column].choice, Choice::None)) {
                let reason =
                    format!("{file} was chosen, but no file that was handed in has that name");
                attempts.last_mut().expect("never empty").offers[column].choice =
                    Choice::Open(Handed::default(), reason);
            }
        }
        attempts
    }

    fn all_columns(&self) -> Vec<usize> {
        (0..self.columns.len()).collect()
    }

    fn columns_of(&self, problems: &[usize]) -> Vec<usize> {
        let column = |problem| self.columns.binary_search_by_key(problem, |(at, _)| *at).ok();
        problems.iter().filter_map(column).collect()
    }

    /// Why a program that is named for these problems is no column's own.
    fn why_unplaced(&self, item: &Item, problems: &[usize]) -> String {
        let choose_one = (self.wording)(&Remedy::ChooseOneProblem);
        match *problems {
            [] if item.kind == Kind::Loose => {
                format!("it is in no student's folder; for STUDENT.ext, {choose_one}")
            }
            [] => "its name does not say which problem it is for".into(),
            [problem] => format!("it is for {}, which was not asked for", self.ids[problem]),
            [a, b, ..] => format!("its name holds both {} and {}", self.ids[a], self.ids[b]),
        }
    }
}

impl Placing<'_> {
    fn place(mut self) -> Placed {
        let decisions = self.decisions;
        let plain = self.sorted(&Drivers::default());

        let mut offers = Vec::new();
        for (column, (_, drivers)) in self.placer.columns.iter().enumerate() {
            offers.push(match &decisions[column].file {
                Some(file) => Offer {
                    choice: self.decided(file, &decisions[column], drivers),
                    ..Offer::default()
                },
                None if drivers.is_empty() => self.offer(column, &plain),
                None => self.offer(column, &self.sorted(drivers)),
            });
        }

        let mut files = self.other_files();
        let parts = self.survey.project.parts.iter().zip(self.left);
        let is_of_note =
            |left: &Left| !is_in_build_folder(&left.item.name) || !left.may_answer.is_empty();
        files.extend(
            parts
                .filter(|(part, left)| !part.is_handed_out && is_of_note(left))
                .map(|(_, left)| left),
        );
        files.retain(|left| left.item.at == self.at);
        let programs = offers.iter().filter_map(|offer| offer.choice.program());
        let taken = programs.flat_map(|it| &it.items).map(|it| it.path.clone()).collect();
        Placed { at: self.at, offers, files, taken, recipes: self.survey.recipes }
    }

    fn sorted(&self, drivers: &Drivers) -> Sorted {
        let mut sorted = Sorted::default();
        let is_new =
            |it: &Candidate| it.members.iter().any(|&at| self.survey.items[at].at == self.at);
        for candidate in self.survey.candidates(drivers).into_iter().filter(is_new) {
            let (at, named) = (sorted.all.len(), self.survey.problems_of(&candidate));
            let columns = self.placer.columns_of(&named);
            if columns.is_empty() || columns.iter().any(|&at| self.decisions[at].file.is_some()) {
                sorted.unbound.push(at);
            } else {
                columns.into_iter().for_each(|it| sorted.by_column.entry(it).or_default().push(at));
            }
            sorted.all.push((candidate, named));
        }
        sorted
    }

    fn other_files(&self) -> Vec<Left> {
        let has_source = self.survey.project.parts.iter().any(|it| !it.is_handed_out);
        let left = |(item, other, reason): &(Arc<Item>, Other, &str)| {
            let may_answer = match (other, &self.survey.problems_of_item(item)[..]) {
                (Other::Compiled, _) if has_source => return None,
                (Other::Unknown, []) if !has_source || self.placer.is_single => {
                    self.placer.all_columns()
                }
                (Other::Document | Other::Unknown, _) => {
                    self.placer.columns_of(&self.placer.matcher.problems_of_file(&item.name))
                }
                (Other::Source | Other::Compiled, []) => self.placer.all_columns(),
                (Other::Source | Other::Compiled, named) => self.placer.columns_of(named),
            };
            let suspicion = match other {
                Other::Source if item.kind != Kind::Typed => Suspicion::IsCode,
                Other::Unknown | Other::Document if !others::is_data(item) => Suspicion::MayBeCode,
                Other::Source | Other::Compiled | Other::Unknown | Other::Document => {
                    Suspicion::None
                }
            };
            Some(Left { item: item.clone(), reason: (*reason).into(), may_answer, suspicion })
        };
        self.survey.others.iter().filter_map(left).collect()
    }

    fn handed(&self, members: &[usize], drivers: &Drivers) -> Result<Handed, String> {
        let extension = &self.survey.project.parts[members[0]].extension;
        self.survey.handed(members).allowed_by(&self.placer.allowed, extension, drivers)
    }

    fn offer(&mut self, column: usize, candidates: &Sorted) -> Offer {
        let (problem, drivers) = self.placer.columns[column];
        let (own, strays) = self.sort_out(column, candidates);

        let project = &self.survey.project;
        let handed = |it: &Candidate| self.handed(&it.members, drivers).unwrap_or_default();
        let choice = match project.best(&own) {
            [] => Choice::None,
            [only, ..] if only.rank == Rank::Template => Choice::Template(handed(only)),
            [only] => self.unless_repeated(handed(only)),
            several => {
                self.open(several.iter().map(|it| self.survey.items[it.entry()].clone()).collect())
            }
        };

        // A build's copy is no rival. Nor is a file that cannot start a program, unless all that runs
        // it is the teacher's own.
        let is_rival = |it: &&Candidate| {
            it.rank != Rank::InBuildFolder
                && (it.rank != Rank::Fragment || own[0].rank == Rank::Supplied)
        };
        let rival = |it: &Candidate| Rival {
            handed: handed(it),
            is_equal: it.rank == own[0].rank && it.rank != Rank::Template,
        };
        let others = own.iter().skip(1).filter(|_| choice.program().is_some());

        let is_in_driver = |it: &Candidate| {
            let name = files::name(&project.parts[it.entry()].name);
            drivers.0.values().any(|driver| driver.has_file(&name))
        };
        Offer {
            rivals: others.filter(is_rival).take(MAX_TRIED).map(rival).collect(),
            strays: strays.iter().take(MAX_TRIED).map(handed).collect(),
            is_named: own.first().is_some_and(|first| {
                let name = &self.survey.items[first.entry()].name;
                files::stem(name).eq_ignore_ascii_case("main")
                    || self.placer.matcher.problems_of_file(name).contains(&problem)
            }),
            has_starter: self.survey.returned.contains(&problem),
            is_in_driver: own.first().is_some_and(is_in_driver),
            choice,
        }
    }

    /// The candidates that are for this column, and those that may be. Of the latter, and of those
    /// that cannot be graded, it notes why they would be left.
    fn sort_out(&mut self, column: usize, candidates: &Sorted) -> (Vec<Candidate>, Vec<Candidate>) {
        let placer = self.placer;
        let (problem, drivers) = placer.columns[column];
        let (mut own, mut strays) = (Vec::<Candidate>::new(), Vec::<Candidate>::new());

        for (candidate, named) in candidates.concerning(column).cloned() {
            let entry = candidate.entry();
            let is_own = named == [problem]
                || (named.is_empty() && (placer.is_single || self.is_called(&candidate, drivers)));
            let is_possible = is_own || named.is_empty() || named.contains(&problem);

            let extension = &self.survey.project.parts[entry].extension;
            let refusal = placer.allowed.language_for(extension, drivers).err();
            let part = &self.survey.project.parts[entry];
            let is_accessory = candidate.rank == Rank::Accessory
                || (candidate.rank == Rank::Fragment && part.is_accessory);
            let is_meant = candidate.rank != Rank::Template && !is_accessory;
            // Beginners call their own programs `test`.
            let tests_nothing = candidate.rank == Rank::Accessory
                && candidate.members.len() == 1
                && part.language.is_some();
            let left = &mut self.left[entry];

            if !is_possible {
                // What the teacher passed over for one problem may answer another.
                let is_passed_over =
                    placer.columns_of(&named).iter().any(|&at| self.decisions[at].file.is_some());
                strays.extend((is_passed_over && refusal.is_none()).then_some(candidate));
                if placer.columns_of(&named).is_empty() {
                    left.reason = placer.why_unplaced(&left.item, &named);
                }
            } else if is_own && refusal.is_none() && !is_accessory {
                own.push(candidate);
            } else if is_own || is_meant || tests_nothing {
                left.may_answer.push(column);
                if refusal.is_some() && candidate.rank <= Rank::GivingWay {
                    left.suspicion = Suspicion::IsCode;
                }
                left.reason = match &refusal {
                    Some(refusal) if is_own => refusal.clone(),
                    None if is_own => "it seems to be a test, a launcher or a copy of the driver, and not the work".into(),
                    Some(_) | None => placer.why_unplaced(&left.item, &named),
                };
                strays.extend(refusal.is_none().then_some(candidate));
            }
        }

        // What only a test can start is part of that.
        own.retain(|it| {
            it.rank != Rank::Fragment
                || !strays.iter().any(|stray| stray.members.contains(&it.entry()))
        });
        (own, strays)
    }

    /// Whether it has the name that just this driver asks for, and defines what the driver uses.
    fn is_called(&self, candidate: &Candidate, drivers: &Drivers) -> bool {
        let name = files::name(&self.survey.items[candidate.entry()].name);
        let asks =
            |(_, drivers): &&(usize, &Drivers)| drivers.0.values().any(|it| it.asks_for(&name));
        candidate.rank == Rank::Named
            && self.survey.project.is_called(candidate.entry(), drivers)
            && self.placer.columns.iter().filter(asks).count() == 1
    }

    fn open(&self, items: Vec<Arc<Item>>) -> Choice {
        let handed = Handed { items, ..Handed::default() };
        let reason = format!("each of these could be the submission: {}", handed.label());
        Choice::Open(handed, reason)
    }

    /// A zip may hold two files of one name.
    fn unless_repeated(&self, handed: Handed) -> Choice {
        let twins = |own: &Arc<Item>| -> Vec<_> {
            self.survey.items.iter().filter(|it| it.name == own.name).cloned().collect()
        };
        match handed.items.iter().map(twins).find(|twins| twins.len() > 1) {
            Some(twins) => self.open(twins),
            None => Choice::One(handed),
        }
    }

    fn decided(&self, file: &str, decision: &Decision, drivers: &Drivers) -> Choice {
        let all = self.survey.items.iter().chain(self.survey.others.iter().map(|(item, ..)| item));
        let found = files_called(file, all);

        let item = match &found[..] {
            [] => return Choice::None,
            [only] => only,
            _ => return self.open(found),
        };
        let part = self.survey.items.iter().position(|it| Arc::ptr_eq(it, item));
        let mut handed = match part {
            Some(part) => self.survey.handed(&self.survey.starting_at(part, drivers)),
            None => Handed { items: found.clone(), ..Handed::default() },
        };
        if handed.items.iter().all(|it| it.at != self.at) {
            return Choice::None;
        }

        // The teacher's word outranks the list of languages.
        let extension = part.map(|at| self.survey.project.parts[at].extension.as_str());
        let is_file = item.path.symlink_metadata().is_ok_and(|it| it.is_file());
        match (&decision.lang, extension) {
            (Some(id), _) if is_file => {
                (handed.language, handed.is_chosen) = (Some(id.clone()), true)
            }
            (None, Some(extension)) => {
                handed = handed
                    .clone()
                    .allowed_by(&self.placer.allowed, extension, drivers)
                    .unwrap_or(handed)
            }
            _ => {
                return Choice::Open(
                    handed,
                    format!(
                        "{file} was chosen, but it is no source file in a known language; give its `lang` too"
                    ),
                );
            }
        }
        Choice::Decided(handed)
    }
}
