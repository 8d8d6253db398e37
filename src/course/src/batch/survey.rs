//! Reads one attempt's files, and finds which problem each program among them is named for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tribunal_base::files;
use tribunal_engine::program::project::{Candidate, Part, Project, Rank, is_in_build_folder};
use tribunal_engine::program::{Drivers, Languages};

use super::download::Kind;
use super::handed::Handed;
use super::handouts::Handouts;
use super::names::Matcher;
use super::others::{self, Other};
use super::recipes;
use super::work::Item;

/// A larger file that a program mentions is no resource of it.
const LARGEST_RESOURCE: u64 = 4 << 20;

pub(crate) struct Survey<'a> {
    matcher: &'a Matcher,
    pub project: Project<'a>,
    /// One for each of the project's parts.
    pub items: Vec<Arc<Item>>,
    /// The files that are no code, each with why it is not graded.
    pub others: Vec<(Arc<Item>, Other, &'static str)>,
    /// Its Makefiles and the like, even those that were handed out.
    pub recipes: Vec<Arc<Item>>,
    /// The problems whose handouts came back unchanged.
    pub returned: BTreeSet<usize>,
    /// For each part, the problems that its own name holds.
    named: Vec<Vec<usize>>,
    /// For each part, the nearest folder above it that is named for a problem.
    homes: Vec<Option<PathBuf>>,
}

impl<'a> Survey<'a> {
    pub fn new(
        given: Vec<Arc<Item>>,
        matcher: &'a Matcher,
        languages: &'a Languages,
        handouts: &Handouts,
    ) -> Self {
        let (mut parts, mut items, mut others) = (Vec::new(), Vec::new(), Vec::new());
        let mut returned = BTreeSet::new();
        let recipes = given.iter().filter(|it| recipes::is_recipe(it)).cloned().collect();
        for item in given {
            let is_readable = item.kind != Kind::Typed && !item.path.is_symlink();
            let bytes =
                if is_readable { files::start_of(&item.path, Part::READ) } else { Vec::new() };
            let given_for = handouts.problems_of(&bytes);
            let is_handed_out = !given_for.is_empty();
            returned.extend(given_for);

            match Part::read(&item.name, &bytes, languages).filter(|_| is_readable) {
                Some(mut part) => {
                    part.is_handed_out = is_handed_out;
                    parts.push(part);
                    items.push(item);
                }
                None if is_handed_out || is_in_build_folder(&item.name) => {}
                None => {
                    let (other, reason) = others::classify(&item, languages);
                    others.push((item, other, reason));
                }
            }
        }

        let named = items.iter().map(|item| in_own_name(item, matcher)).collect();
        let homes = items.iter().map(|item| home(item, matcher)).collect();
        Self {
            matcher,
            project: Project::new(parts, languages),
            items,
            others,
            recipes,
            returned,
            named,
            homes,
        }
    }

    pub(crate) fn candidates(&self, drivers: &Drivers) -> Vec<Candidate> {
        let mut found = self.project.candidates(drivers, &|at, entry| self.belongs(at, entry));

        // What a build tool generated is named for no problem.
        let is_built =
            |it: &Candidate| it.members.iter().all(|&at| is_in_build_folder(&self.items[at].name));
        if found
            .iter()
            .any(|it| (it.rank < Rank::InBuildFolder || it.rank == Rank::Fragment) && !is_built(it))
        {
            found.retain(|it| !is_built(it) || !self.problems_of(it).is_empty());
        }
        found
    }

    /// Every problem that a file is named for.
    pub fn answered(&self) -> BTreeSet<usize> {
        let named =
            self.candidates(&Drivers::default()).into_iter().map(|it| self.problems_of(&it));
        named.filter(|problems| problems.len() == 1).flatten().collect()
    }

    /// By the entry's own name or, failing that, the nearest folder's, or else a helper's.
    pub fn problems_of(&self, candidate: &Candidate) -> Vec<usize> {
        let entry = &self.items[candidate.entry()];
        // A helper in one problem's folder may have any name.
        let home = self.problems_of_folders(entry);
        if candidate.rank == Rank::Fragment && !home.is_empty() {
            return home;
        }

        let own = self.problems_of_item(entry);
        let mut of_helpers = candidate.members[1..].iter().map(|&at| &self.named[at]);
        if own.is_empty() {
            of_helpers.find(|it| !it.is_empty()).cloned().unwrap_or_default()
        } else {
            own
        }
    }

    pub(crate) fn problems_of_item(&self, item: &Item) -> Vec<usize> {
        let own = in_own_name(item, self.matcher);
        if own.is_empty() { self.problems_of_folders(item) } else { own }
    }

    fn problems_of_folders(&self, item: &Item) -> Vec<usize> {
        let mut named =
            item.name.ancestors().skip(1).map(|folder| self.matcher.problems_of_folder(folder));
        named.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Whether the part `at` may belong to the program that `entry` begins.
    fn belongs(&self, at: usize, entry: usize) -> bool {
        let (own, theirs) = (&self.items[at].name, &self.items[entry].name);
        own != theirs && self.homes[at].as_ref().is_none_or(|home| theirs.starts_with(home))
    }

    /// The program that a part starts, or that a driver makes of it.
    pub(crate) fn starting_at(&self, entry: usize, drivers: &Drivers) -> Vec<usize> {
        self.project.starting_at(entry, drivers, &|at, entry| self.belongs(at, entry))
    }

    /// The program with these `members`, and all else that it may use.
    pub(crate) fn handed(&self, members: &[usize]) -> Handed {
        // The answer to another problem is left out, or changing it would regrade this one.
        let is_another = |at: usize, entry: usize| {
            self.project.can_start(at)
                && !self.named[at].is_empty()
                && self.named[at] != self.named[entry]
        };
        let spare = self
            .project
            .spare(members, &|at, entry| !is_another(at, entry) && self.belongs(at, entry));
        let items =
            |parts: &[usize]| parts.iter().map(|&at| self.items[at].clone()).collect::<Vec<_>>();

        let mut handed =
            Handed { items: items(members), spare: items(&spare), ..Handed::default() };
        handed.spare.extend(self.resources(&handed.items));
        handed
    }

    /// The other files that these mention by name.
    fn resources(&self, sources: &[Arc<Item>]) -> Vec<Arc<Item>> {
        if self.others.is_empty() {
            return Vec::new();
        }

        let text: Vec<_> =
            sources.iter().flat_map(|it| files::start_of(&it.path, Part::READ)).collect();
        let is_resource = |item: &&Arc<Item>| {
            item.kind == Kind::Upload
                && item
                    .path
                    .symlink_metadata()
                    .is_ok_and(|it| it.is_file() && it.len() <= LARGEST_RESOURCE)
                && memchr::memmem::find(&text, files::name(&item.name).as_bytes()).is_some()
        };
        self.others.iter().map(|(item, ..)| item).filter(is_resource).cloned().collect()
    }
}

fn in_own_name(item: &Item, matcher: &Matcher) -> Vec<usize> {
    if item.kind == Kind::Upload { matcher.problems_of_file(&item.name) } else { Vec::new() }
}

fn home(item: &Item, matcher: &Matcher) -> Option<PathBuf> {
    let is_home = |folder: &&Path| !matcher.problems_of_folder(folder).is_empty();
    item.name.ancestors().skip(1).find(is_home).map(Into::into)
}
