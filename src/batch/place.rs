//! Decides which of a student's programs answers which problem.
//!
//! It never guesses between two, and reports each file that it leaves out, build products apart.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::collect::{Collector, Item};
use super::names::Matcher;
use super::programs::{Assembled, Part, assemble};
use super::uses::Uses;
use crate::base::error::{Fault, Result};
use crate::base::files;
use crate::base::remedy::{Remedy, Wording};
use crate::program::Languages;

/// What a student handed in for one problem.
#[derive(Clone, Default)]
pub struct Handed {
    pub items: Vec<Item>,
    /// `None` when the items are not one program, and an error when they are too large for one.
    pub program: Option<Result<Assembled>>,
}

impl Handed {
    /// Where the items are in the download.
    pub fn label(&self) -> String {
        self.items.iter().map(|item| item.label.as_str()).collect::<Vec<_>>().join(", ")
    }
}

pub struct Placer<'a> {
    pub matcher: &'a Matcher,
    pub languages: &'a Languages,
    /// The ids of the problems that the matcher knows.
    pub ids: Vec<&'a str>,
    /// How many of them, from the first, were asked for. With none asked for, all count.
    pub selected: usize,
    pub wording: Wording,
}

/// A program that may be the submission. Those of a later rank count only if no other does.
struct Candidate<'a> {
    rank: Rank,
    /// Its entry first.
    parts: Vec<&'a Part<'a>>,
    /// The problems in the name of the first helper that holds any.
    named_by_helper: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Main,
    /// A test, or a script such as `run.sh` that is not named for the problem.
    Accessory,
    /// A source that seems unable to start a program, which grading will then show.
    Fragment,
    InBuildFolder,
}

impl Placer<'_> {
    fn in_own_name(&self, item: &Item) -> Vec<usize> {
        if item.is_loose { Vec::new() } else { self.matcher.problems_in(&files::stem(&item.name)) }
    }

    /// By the entry's own name or, failing that, the nearest folder's, or else a helper's.
    fn problem_of(&self, candidate: &Candidate) -> Result<usize, String> {
        let entry = &candidate.parts[0].item;
        let folders = files::parent(&entry.name)
            .iter()
            .rev()
            .map(|name| self.matcher.problems_in(&name.to_string_lossy()));
        let helpers = [candidate.named_by_helper.clone()];
        let mut named = [self.in_own_name(entry)].into_iter().chain(folders).chain(helpers);

        let choose_one = (self.wording)(&Remedy::ChooseOneProblem);
        match named.find(|found| !found.is_empty()).unwrap_or_default()[..] {
            [] if self.selected == 1 => Ok(0),
            [] if entry.is_loose => {
                Err(format!("it is in no student's folder; for STUDENT.ext, {choose_one}"))
            }
            [] => {
                Err(format!("its name holds no problem's id or alias; rename it, or {choose_one}"))
            }
            [problem] if problem < self.selected || self.selected == 0 => Ok(problem),
            [problem] => Err(format!("it is for {}, which was not asked for", self.ids[problem])),
            [a, b, ..] => {
                Err(format!("its name holds both {} and {}; rename it", self.ids[a], self.ids[b]))
            }
        }
    }

    pub fn place(
        &self,
        items: Vec<Item>,
        collector: &mut Collector,
    ) -> Result<BTreeMap<usize, Handed>> {
        let mut parts = Vec::new();
        for item in items {
            match Part::read(item, self.languages) {
                Ok(part) => parts.push(part),
                Err(item) if item.is_in_build_folder => {}
                Err(item) => collector.leave(&item.label, "it is in no known language"),
            }
        }

        let mut by_problem: BTreeMap<usize, Vec<Candidate>> = BTreeMap::new();
        let mut reasons = BTreeMap::new();
        for candidate in Survey::new(self, &parts).candidates() {
            let entry = &candidate.parts[0].item;
            let is_generated = candidate.rank == Rank::InBuildFolder
                && self.matcher.problems_in(&entry.name.to_string_lossy()).is_empty();
            if is_generated {
                continue;
            }

            match self.problem_of(&candidate) {
                Ok(problem) => by_problem.entry(problem).or_default().push(candidate),
                Err(reason) => {
                    reasons.insert(&entry.label, reason);
                }
            }
        }

        let handed: BTreeMap<_, _> = by_problem
            .into_iter()
            .map(|(problem, candidates)| Ok((problem, choose(candidates, collector)?)))
            .collect::<Result<_>>()?;

        let placed: HashSet<_> =
            handed.values().flat_map(|it| &it.items).map(|item| &item.label).collect();
        for Part { item, .. } in parts.iter().filter(|part| !placed.contains(&part.item.label)) {
            match reasons.remove(&item.label) {
                Some(reason) => collector.leave(&item.label, reason),
                None if item.is_in_build_folder => {}
                None => collector.leave(&item.label, "no program that was graded uses it"),
            }
        }
        Ok(handed)
    }
}

/// One student's parts, with what is known of each under the same index.
struct Survey<'a> {
    parts: &'a [Part<'a>],
    uses: Uses,
    is_entry: Vec<bool>,
    /// The problems that its own name holds.
    named: Vec<Vec<usize>>,
    /// The nearest folder above it that is named for a problem.
    homes: Vec<Option<&'a Path>>,
}

impl<'a> Survey<'a> {
    fn new(placer: &Placer, parts: &'a [Part<'a>]) -> Self {
        let home = |part: &'a Part| {
            let mut folders = part.item.name.ancestors().skip(1);
            folders.find(|folder| !placer.matcher.problems_in(&files::name(folder)).is_empty())
        };

        let uses = Uses::new(parts);
        let is_used = uses.used(|user| !parts[user].is_test);

        Self {
            parts,
            uses,
            is_entry: parts.iter().zip(is_used).map(|(part, used)| part.is_entry(used)).collect(),
            named: parts.iter().map(|part| placer.in_own_name(&part.item)).collect(),
            homes: parts.iter().map(home).collect(),
        }
    }

    fn candidates(&self) -> Vec<Candidate<'a>> {
        let Self { parts, uses, is_entry, named, homes } = self;
        let program = |start| uses.reached_from(start, |at| self.may_help(at, start));

        let mut found = Vec::new();
        let mut is_taken = vec![false; parts.len()];
        for members in (0..parts.len()).filter(|&at| is_entry[at]).map(program) {
            members.iter().for_each(|&at| is_taken[at] = true);
            found.push(self.candidate(&members, Rank::Main));
        }

        // A file that is named for a problem may answer it, whoever else seems to use it.
        let stands_alone =
            |at: usize| !is_taken[at] || (!named[at].is_empty() && homes[at].is_none());
        let fragments: Vec<_> = (0..parts.len())
            .filter(|&at| !is_entry[at] && !parts[at].is_header && stands_alone(at))
            .map(|at| self.candidate(&program(at), Rank::Fragment))
            .collect();

        found.extend(fragments);
        found
    }

    fn candidate(&self, members: &[usize], usual: Rank) -> Candidate<'a> {
        let start = members[0];
        let entry = &self.parts[start];
        let is_launcher =
            entry.language.is_none() && !entry.item.is_loose && self.named[start].is_empty();

        let rank = if entry.item.is_in_build_folder {
            Rank::InBuildFolder
        } else if usual == Rank::Main && (entry.is_test || is_launcher) {
            Rank::Accessory
        } else {
            usual
        };

        let mut named = members[1..].iter().map(|&at| &self.named[at]);
        Candidate {
            rank,
            parts: members.iter().map(|&at| &self.parts[at]).collect(),
            named_by_helper: named.find(|found| !found.is_empty()).cloned().unwrap_or_default(),
        }
    }

    /// Whether the part `at` may belong to the program that `start` begins.
    fn may_help(&self, at: usize, start: usize) -> bool {
        let Self { parts, is_entry, named, homes, .. } = self;
        let helper = &parts[at];
        let entry = &parts[start].item;

        let is_for_another = homes[at].is_none()
            && !named[at].is_empty()
            && !named[start].is_empty()
            && named[at] != named[start];
        // A script may be both run and imported, but two linked programs never share a build.
        let is_another_program = helper.is_linked() && (is_entry[at] || is_for_another);

        !helper.is_test
            && parts[start].builds_with(helper)
            && !is_another_program
            && helper.item.is_in_build_folder == entry.is_in_build_folder
            && homes[at].is_none_or(|home| entry.name.starts_with(home))
    }
}

fn choose(mut candidates: Vec<Candidate>, collector: &mut Collector) -> Result<Handed> {
    let best = candidates.iter().map(|candidate| candidate.rank).min();
    candidates.retain(|candidate| Some(candidate.rank) == best);

    let [Candidate { parts, .. }] = &candidates[..] else {
        let items = candidates.iter().map(|it| it.parts[0].item.clone()).collect();
        return Ok(Handed { items, program: None });
    };

    let items = parts.iter().map(|part| part.item.clone()).collect();
    let mut handed = Handed { items, program: None };
    let assembled = match &parts[..] {
        [only] => Ok(Assembled { path: only.item.path.clone(), entry: None }),
        _ => assemble(parts, &handed.label(), collector.new_folder()),
    };

    match assembled {
        Err(error) if error.fault == Fault::Machine => {
            return Err(error.context("cannot copy a submission"));
        }
        Err(error) if error.fault == Fault::Call => {}
        assembled => handed.program = Some(assembled),
    }
    Ok(handed)
}
