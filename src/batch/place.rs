//! Decides which of a student's programs answers which problem. It never guesses between two.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::collect::{Collector, Item};
use super::names::Matcher;
use super::programs::{Part, assemble};
use crate::base::files;
use crate::base::remedy::{Remedy, Wording};
use crate::program::Languages;

/// What a student handed in for one problem.
#[derive(Clone, Default)]
pub struct Handed {
    pub items: Vec<Item>,
    /// The file or folder to build. `None` when the items are not one program.
    pub program: Option<PathBuf>,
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

/// A program that may be the submission. Those of a later kind count only if no other does.
struct Candidate<'a> {
    kind: Kind,
    parts: Vec<&'a Part<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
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
    fn problem_of(&self, parts: &[&Part]) -> Result<usize, String> {
        let entry = &parts[0].item;
        let folders = files::parent(&entry.name)
            .iter()
            .rev()
            .map(|name| self.matcher.problems_in(&name.to_string_lossy()));
        let helpers = parts[1..].iter().map(|part| self.in_own_name(&part.item));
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

    fn candidates<'p>(&self, parts: &'p [Part<'p>]) -> Vec<Candidate<'p>> {
        let is_entry: Vec<_> = parts.iter().map(|part| part.is_entry(parts)).collect();
        let named: Vec<_> = parts.iter().map(|part| self.in_own_name(&part.item)).collect();
        // The nearest folder that is named for a problem.
        let home = |part: &'p Part| {
            let mut folders = part.item.name.ancestors().skip(1);
            folders.find(|folder| !self.matcher.problems_in(&files::name(folder)).is_empty())
        };
        let homes: Vec<_> = parts.iter().map(home).collect();
        let candidate = |start: usize, usual: Kind| {
            let entry = &parts[start];
            let may_help = |at: usize| {
                let is_for_another = homes[at].is_none()
                    && !named[at].is_empty()
                    && !named[start].is_empty()
                    && named[at] != named[start];
                // A script may be both run and imported, but two linked programs never share a build.
                !(parts[at].is_test || (parts[at].is_linked() && (is_entry[at] || is_for_another)))
                    && parts[at].item.is_in_build_folder == entry.item.is_in_build_folder
                    && homes[at].is_none_or(|home| entry.item.name.starts_with(home))
            };
            let is_launcher =
                entry.language.is_none() && !entry.item.is_loose && named[start].is_empty();
            let kind = if entry.item.is_in_build_folder {
                Kind::InBuildFolder
            } else if usual == Kind::Main && (entry.is_test || is_launcher) {
                Kind::Accessory
            } else {
                usual
            };
            Candidate { kind, parts: entry.with_used(parts, may_help) }
        };
        let entries = (0..parts.len()).filter(|at| is_entry[*at]);
        let mut found: Vec<_> = entries.map(|at| candidate(at, Kind::Main)).collect();
        let used: HashSet<_> =
            found.iter().flat_map(|it| &it.parts).map(|part| &part.item.path).collect();
        // A file that is named for a problem may answer it, whoever else seems to use it.
        let stands_alone = |at: usize| {
            !used.contains(&parts[at].item.path) || (!named[at].is_empty() && homes[at].is_none())
        };
        let fragments = (0..parts.len())
            .filter(|&at| !is_entry[at] && !parts[at].is_header && stands_alone(at));
        found.extend(fragments.map(|at| candidate(at, Kind::Fragment)).collect::<Vec<_>>());
        found
    }

    pub fn place(&self, items: Vec<Item>, collector: &mut Collector) -> BTreeMap<usize, Handed> {
        let (mut parts, mut reasons) = (Vec::new(), BTreeMap::new());
        for item in items {
            match Part::read(item, self.languages) {
                Ok(part) => parts.push(part),
                Err(item) if item.is_in_build_folder => {}
                Err(item) => collector.leave(&item.label, "it is in no known language"),
            }
        }
        let mut by_problem: BTreeMap<usize, Vec<Candidate>> = BTreeMap::new();
        for candidate in self.candidates(&parts) {
            let is_generated = candidate.kind == Kind::InBuildFolder
                && self
                    .matcher
                    .problems_in(&candidate.parts[0].item.name.to_string_lossy())
                    .is_empty();
            match self.problem_of(&candidate.parts) {
                _ if is_generated => {}
                Ok(problem) => by_problem.entry(problem).or_default().push(candidate),
                Err(reason) => drop(reasons.insert(&candidate.parts[0].item.label, reason)),
            }
        }
        let handed: BTreeMap<_, _> = by_problem
            .into_iter()
            .map(|(problem, candidates)| (problem, choose(candidates, collector)))
            .collect();
        let placed: HashSet<_> =
            handed.values().flat_map(|it| &it.items).map(|item| &item.label).collect();
        for Part { item, .. } in parts.iter().filter(|part| !placed.contains(&part.item.label)) {
            match reasons.remove(&item.label) {
                Some(reason) => collector.leave(&item.label, reason),
                None if item.is_in_build_folder => {}
                None => collector.leave(&item.label, "no program that was graded uses it"),
            }
        }
        handed
    }
}

fn choose(mut candidates: Vec<Candidate>, collector: &mut Collector) -> Handed {
    let best = candidates.iter().map(|candidate| candidate.kind).min();
    candidates.retain(|candidate| Some(candidate.kind) == best);
    let [Candidate { parts, .. }] = &candidates[..] else {
        return Handed {
            items: candidates.iter().map(|it| it.parts[0].item.clone()).collect(),
            program: None,
        };
    };
    let program = match &parts[..] {
        [only] => Some(only.item.path.clone()),
        _ => Some(collector.new_folder()).filter(|folder| assemble(parts, folder).is_ok()),
    };
    Handed { items: parts.iter().map(|part| part.item.clone()).collect(), program }
}
