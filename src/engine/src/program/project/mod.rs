//! Finds the programs among a person's files. `grade` uses it for a folder, and `batch` for a
//! student's work.
//!
//! Each file is read as a [`Part`]. A [`Candidate`] is a file that could be the program, with those
//! that it uses, and its [`Rank`] says how likely it is to be the one that was meant.

mod conventions;
mod driven;
mod part;
mod uses;

pub use conventions::{extension, is_in_build_folder};
pub use part::Part;

use tribunal_base::files;

use super::{Drivers, Languages};
use part::Main;
use uses::Uses;

/// How likely a candidate is to be the intended program, from most to least likely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// It has the name that a driver asks for.
    Named,
    Main,
    /// It is a notebook, which beside a program is more often a place to try things out.
    Notebook,
    /// It is an unchanged handout, and uses files that the student wrote.
    Supplied,
    /// It could start a program, but is part of another.
    Helper,
    /// It defines nothing that its driver is seen to use.
    Uncalled,
    /// Its language gives way to the others, as that of a generator or a tool would.
    GivingWay,
    Script,
    InBuildFolder,
    /// What an IDE writes into a new project.
    Template,
    /// A test, a launcher or an editor's scratch file.
    Accessory,
    /// It seems unable to start a program, which grading will then show.
    Fragment,
}

#[derive(Clone)]
pub struct Candidate {
    pub rank: Rank,
    /// The indices of its parts. The first starts the program, or is the one that a driver calls.
    pub members: Vec<usize>,
}

pub struct Project<'a> {
    pub parts: Vec<Part<'a>>,
    languages: &'a Languages,
    uses: Uses,
    is_entry: Vec<bool>,
}

/// Whether the first part may belong to a program that the second starts.
pub(crate) type Belongs<'a> = &'a dyn Fn(usize, usize) -> bool;

impl Candidate {
    pub fn entry(&self) -> usize {
        self.members[0]
    }
}

impl<'a> Project<'a> {
    pub fn new(parts: Vec<Part<'a>>, languages: &'a Languages) -> Self {
        let uses = Uses::new(&parts);
        let is_used = uses.used(|user| parts[user].counts_as_user());
        let is_entry = parts.iter().zip(is_used).map(|(part, used)| part.is_entry(used)).collect();
        Self { parts, languages, uses, is_entry }
    }

    /// Returns every program that contains some of the person's own work, the likeliest first.
    pub fn candidates(&self, drivers: &Drivers, belongs: Belongs) -> Vec<Candidate> {
        let is_driven = |at: usize| self.driver_of(at, drivers).is_some();
        let mut found = self.standalone(belongs);
        found.retain(|candidate| !is_driven(candidate.entry()));
        found.extend(self.driven(drivers, belongs));

        found.retain(|candidate| candidate.members.iter().any(|&at| !self.parts[at].is_handed_out));
        found.sort_by_key(|candidate| (candidate.rank, self.precedence(candidate)));
        found
    }

    /// Returns the leading `candidates` that tie, so that only a person could choose between them.
    /// The list must be sorted.
    pub fn best<'c>(&self, candidates: &'c [Candidate]) -> &'c [Candidate] {
        let Some(first) = candidates.first() else { return candidates };
        let equals =
            &candidates[..candidates.partition_point(|candidate| candidate.rank == first.rank)];

        let language = |candidate: &Candidate| {
            self.parts[candidate.entry()].language.map(|language| &language.id)
        };
        if equals.iter().any(|candidate| language(candidate) != language(first)) {
            return equals;
        }
        &equals[..equals
            .partition_point(|candidate| self.precedence(candidate) == self.precedence(first))]
    }

    /// Breaks ties within a rank. A file with an expected name comes first, and among those the one
    /// nearest the top. `main` comes before `index`.
    fn precedence(&self, candidate: &Candidate) -> (usize, bool) {
        let entry = &self.parts[candidate.entry()];
        let is_asked_for = entry.is_called_main() || candidate.rank == Rank::Named;
        if is_asked_for {
            (entry.name.iter().count(), files::stem(&entry.name) == "index")
        } else {
            (usize::MAX, false)
        }
    }

    pub fn can_start(&self, at: usize) -> bool {
        self.is_entry[at]
    }

    /// The program that a file starts, whatever its rank.
    pub fn starting_at(&self, entry: usize, drivers: &Drivers, belongs: Belongs) -> Vec<usize> {
        match self.driver_of(entry, drivers) {
            Some(driver) => self.driven_from(entry, driver, belongs),
            None => self.reached_from(entry, belongs),
        }
    }

    /// Returns the parts that could be built with `members` although nothing seems to use them. We
    /// do not detect every use, such as that of a variable.
    pub fn spare(&self, members: &[usize], belongs: Belongs) -> Vec<usize> {
        let is_spare =
            |&at: &usize| !members.contains(&at) && self.may_help(at, members[0], belongs);
        (0..self.parts.len()).filter(is_spare).collect()
    }

    fn reached_from(&self, entry: usize, belongs: Belongs) -> Vec<usize> {
        self.uses.reached_from(entry, |at| self.may_help(at, entry, belongs))
    }

    fn may_help(&self, at: usize, entry: usize, belongs: Belongs) -> bool {
        let helper = &self.parts[at];
        let is_another_program =
            helper.main == Main::Exclusive || (helper.is_accessory && helper.has_main());
        !is_another_program && self.parts[entry].builds_with(helper) && belongs(at, entry)
    }

    fn standalone(&self, belongs: Belongs) -> Vec<Candidate> {
        let count = self.parts.len();
        let entries = (0..count).filter(|&at| self.is_entry[at]);
        let programs: Vec<_> = entries.map(|at| self.reached_from(at, belongs)).collect();

        // For each part, the entries that lead to it.
        let mut users = vec![Vec::new(); count];
        let makes_helpers = |user: &Part| user.counts_as_user() && !user.is_notebook();
        for members in programs.iter().filter(|members| makes_helpers(&self.parts[members[0]])) {
            members[1..].iter().for_each(|&at| users[at].push(members[0]));
        }

        let mut found = Vec::new();
        for members in programs {
            let entry = members[0];
            let leads_back = |user: &usize| users[*user].binary_search(&entry).is_ok();
            let is_helper =
                !self.parts[entry].is_called_main() && !users[entry].iter().all(leads_back);
            let usual = match self.parts[entry].language {
                None => Rank::Script,
                Some(language) if language.gives_way && is_helper => Rank::Script,
                Some(language) if language.gives_way => Rank::GivingWay,
                Some(_) if is_helper => Rank::Helper,
                Some(_) => Rank::Main,
            };
            found.push(self.candidate(members, usual));
        }

        let is_left = |&at: &usize| !self.is_entry[at] && !self.parts[at].is_header;
        let left = (0..count).filter(is_left).map(|at| self.reached_from(at, belongs));
        found.extend(left.map(|members| self.candidate(members, Rank::Fragment)));
        found
    }

    fn candidate(&self, members: Vec<usize>, usual: Rank) -> Candidate {
        let entry = &self.parts[members[0]];
        let rank = if usual == Rank::Fragment {
            usual
        } else if entry.is_in_build_folder {
            Rank::InBuildFolder
        } else if entry.is_accessory {
            Rank::Accessory
        } else if entry.is_template && members.len() == 1 {
            Rank::Template
        } else if entry.is_handed_out {
            usual.max(Rank::Supplied)
        } else if entry.is_notebook() {
            usual.max(Rank::Notebook)
        } else {
            usual
        };
        Candidate { rank, members }
    }
}
