//! A snapshot of the courses, assignments and problems, each joined to what it refers to.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_course::assignment::{Assignment, Scheme, Zone};
use tribunal_course::batch::Handouts;
use tribunal_engine::problem::Problem;
use tribunal_engine::program::Language;

use super::ProblemVersion;
use crate::store::{AssignmentRecord, Course};

#[derive(Default)]
pub(crate) struct LibrarySnapshot {
    pub courses: Vec<Arc<Course>>,
    /// Every problem that the site has ever had, with those that are there now first.
    pub problems: Vec<Arc<ServedProblem>>,
    pub assignments: Vec<ServedAssignment>,
    /// The assignments that were removed, or that only old submissions name.
    pub dormant: Vec<AssignmentRecord>,
    /// A message for each thing that does not load.
    pub faults: Vec<String>,
    /// The index of each problem, by its key.
    pub(super) problem_indices: HashMap<i64, usize>,
}

pub(crate) struct ServedProblem {
    pub key: i64,
    pub id: String,
    pub first_id: String,
    pub title: String,
    pub max_score: f64,
    /// Whether it is open for practice, while no assignment holds it back.
    pub is_published: bool,
    pub is_built_in: bool,
    /// Where it is edited. This is `None` if it is built in, or its folder is gone.
    pub folder: Option<PathBuf>,

    /// Its last good version, if this server has had one.
    pub version: Option<Arc<ProblemVersion>>,
    /// The digest of that version, or else of the last one that any server had.
    pub digest: Option<String>,
    pub fault: Option<String>,
    /// Its folder's stamp when it was last loaded, successfully or not.
    pub(super) stamp: Option<Digest>,

    /// The courses whose teachers brought it to the site.
    pub owners: Vec<Arc<Course>>,
    pub uses: Vec<Use>,
}

/// An assignment that has a problem.
pub(crate) struct Use {
    pub course: Arc<Course>,
    pub opens: Option<Timestamp>,
}

/// An assignment's terms together with everything that they refer to.
pub(crate) struct ServedAssignment {
    pub key: i64,
    pub revision: i64,
    pub course: Arc<Course>,
    pub definition: Arc<Assignment>,
    /// The problems, in the assignment's order.
    pub problems: Vec<Arc<ServedProblem>>,
    /// The languages that are allowed. Empty means that all are.
    pub languages: Result<Vec<Language>>,
    pub starter: Arc<Starter>,

    /// The file that it is edited in, or `None` if it is edited in the browser.
    pub file: Option<PathBuf>,
    /// Whether the server's command line names that file.
    pub is_named_at_start: bool,
    pub faults: Vec<String>,
}

/// What stays in memory of the starter files.
#[derive(Default)]
pub(crate) struct Starter {
    /// The key of each file's problem, and the file's name.
    pub names: Vec<(i64, String)>,
    pub handouts: Handouts,
}

impl LibrarySnapshot {
    pub fn course(&self, key: i64) -> Option<&Arc<Course>> {
        self.courses.iter().find(|course| course.key == key)
    }

    pub fn problem(&self, key: i64) -> Option<&Arc<ServedProblem>> {
        self.problem_indices.get(&key).map(|&index| &self.problems[index])
    }

    /// Finds a problem by its id, whoever may see it and even if it is gone.
    pub(crate) fn problem_named(&self, id: &str) -> Option<&Arc<ServedProblem>> {
        self.problems.iter().find(|problem| problem.id == id)
    }

    pub fn assignment(&self, key: i64) -> Option<&ServedAssignment> {
        self.assignments.iter().find(|assignment| assignment.key == key)
    }

    /// Lists the key, the id and the course's key of every assignment, even those that are not served.
    pub(crate) fn assignment_keys(&self) -> impl Iterator<Item = (i64, &str, i64)> {
        let served = self.assignments.iter().map(|own| (own.key, own.id(), own.course.key));
        served.chain(self.dormant.iter().map(|own| (own.key, own.id.as_str(), own.course)))
    }

    pub(crate) fn assignments_in(&self, course: i64) -> impl Iterator<Item = &ServedAssignment> {
        self.assignments.iter().filter(move |assignment| assignment.course.key == course)
    }

    pub(crate) fn assignments_with(&self, problem: i64) -> impl Iterator<Item = &ServedAssignment> {
        self.assignments.iter().filter(move |assignment| assignment.column_of(problem).is_some())
    }

    /// Whether a submission to this assignment is scored by the share of cases passed.
    pub(crate) fn is_partial(&self, assignment: Option<i64>) -> bool {
        assignment
            .and_then(|key| self.assignment(key))
            .is_some_and(|assignment| assignment.definition.config.partial)
    }
}

impl Course {
    pub(crate) fn zone(&self) -> TimeZone {
        Zone::named(&self.timezone).map_or(TimeZone::UTC, |zone| zone.0)
    }
}

impl ServedProblem {
    /// The courses that own it or have assigned it. One may come several times.
    pub fn courses(&self) -> impl Iterator<Item = &Arc<Course>> + Clone {
        self.owners.iter().chain(self.uses.iter().map(|used| &used.course))
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.folder.is_none() && !(self.is_built_in && self.version.is_some())
    }

    /// Stands in for the problem where only its names matter.
    pub(crate) fn names(&self) -> Problem {
        let mut names = Problem::loose(&self.id);
        let aliases = self.version.iter().flat_map(|version| &version.problem.config.aliases);
        names.config.aliases = aliases.chain([&self.first_id]).cloned().collect();
        names
    }
}

impl Use {
    pub(crate) fn has_opened(&self, now: Timestamp) -> bool {
        self.opens.is_none_or(|opens| opens <= now)
    }
}

impl ServedAssignment {
    pub fn id(&self) -> &str {
        &self.definition.id
    }

    pub(crate) fn has_opened(&self, now: Timestamp) -> bool {
        self.definition.config.opens.is_none_or(|opens| opens.instant <= now)
    }

    /// Returns the index of a problem in the assignment.
    pub(crate) fn column_of(&self, problem: i64) -> Option<usize> {
        self.problems.iter().position(|own| own.key == problem)
    }

    pub fn scheme(&self, column: usize) -> Scheme<'_> {
        self.definition.scheme(column, self.problems[column].max_score)
    }

    pub(crate) fn max_points(&self) -> f64 {
        (0..self.problems.len()).map(|column| self.scheme(column).max_points()).sum()
    }

    /// Returns what [`version_number`] gives for a grade that is up to date.
    pub(crate) fn current_version(&self, column: usize) -> u64 {
        version_number(self.problems[column].digest.as_deref(), self.definition.config.partial)
    }

    /// Returns the keys of its terms in a form that depends on no file. With `days`, they are for a
    /// term that many days later.
    pub(crate) fn detached_terms(&self, days: Option<i32>) -> Result<toml::Table> {
        let names: Vec<_> = self.problems.iter().map(|problem| problem.names()).collect();
        let names = Vec::from_iter(&names);
        match days {
            Some(days) => self.definition.shifted(&names, days, &self.course.zone()),
            None => self.definition.detached(&names),
        }
    }
}

/// Condenses what a submission was graded with, so that each one in memory can carry it.
pub(crate) fn version_number(digest: Option<&str>, partial: bool) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((digest, partial))
}
