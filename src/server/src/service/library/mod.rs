//! The problems and assignments that are served. They stay files, which people edit while it runs.
//!
//! A [`Shelf`] is all of them at one moment, and never changes. The [`Loader`] makes the next one,
//! and keeps the last good version of whatever no longer loads.

mod loader;
mod stamp;
mod version;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub(crate) use loader::Loader;
pub use version::Version;

use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_course::assignment::Assignment;
use tribunal_course::batch::Handouts;
use tribunal_engine::program::Language;

pub(crate) struct Library {
    shelf: Mutex<Arc<Shelf>>,
    loader: Mutex<Loader>,
}

#[derive(Default)]
pub(crate) struct Shelf {
    pub problems: Vec<Arc<Version>>,
    pub courses: Vec<Course>,
    /// What does not load, and why.
    pub faults: Vec<String>,
    /// By a problem's id, the state of its folder when it was last read, well or not.
    stamps: HashMap<String, Digest>,
}

/// An assignment, with its problems in its own order.
#[derive(Clone)]
pub(crate) struct Course {
    pub assignment: Arc<Assignment>,
    /// Those that are allowed; none if all are.
    pub languages: Vec<Language>,
    pub problems: Vec<Arc<Version>>,
    pub handouts: Arc<Handouts>,
}

impl Library {
    pub fn open(mut loader: Loader) -> Result<Self> {
        let shelf = loader.first()?;
        Ok(Self { shelf: Mutex::new(Arc::new(shelf)), loader: Mutex::new(loader) })
    }

    pub(crate) fn shelf(&self) -> Arc<Shelf> {
        lock(&self.shelf).clone()
    }

    /// Reads whatever has changed.
    pub fn refresh(&self) -> Arc<Shelf> {
        let mut loader = lock(&self.loader);
        let shelf = Arc::new(loader.next(&self.shelf()));
        *lock(&self.shelf) = shelf.clone();

        loader.forget_unused();
        shelf
    }

    /// Builds the checkers of the assignments' problems, which the start does not wait for.
    pub(crate) fn try_checkers(&self) {
        let mut looked = Instant::now();
        for version in self.shelf().courses.iter().flat_map(|it| &it.problems) {
            lock(&self.loader).try_checker(version);

            // An edit must not wait for them all.
            if looked.elapsed() > Duration::from_secs(1) {
                self.refresh();
                looked = Instant::now();
            }
        }
    }

    /// A shelf on which this problem is as its folder is now, or as it last was good.
    pub(crate) fn shelf_for(&self, id: &str) -> Arc<Shelf> {
        let shelf = self.shelf();
        let is_current = shelf.problem(id).is_some_and(|it| {
            shelf
                .stamps
                .get(id)
                .is_none_or(|read| *read == stamp::of_problem(&it.problem.folder).digest)
        });
        if is_current { shelf } else { self.refresh() }
    }

    /// Looks every second, or less often where looking is much work.
    pub fn watch(&self, cancel: &Cancel, see: impl Fn(&Shelf)) {
        let mut took = [Duration::ZERO; 2];
        while cancel.sleep((took[0].min(took[1]) * 20).max(Duration::from_secs(1))).is_ok() {
            see(&self.shelf());
            let began = Instant::now();
            self.refresh();
            // A slow look among quick ones was a change being read.
            took = [took[1], began.elapsed()];
        }
    }
}

impl Shelf {
    pub fn problem(&self, id: &str) -> Option<&Arc<Version>> {
        self.problems.iter().find(|it| it.id() == id)
    }

    pub fn course(&self, id: &str) -> Option<&Course> {
        self.courses.iter().find(|it| it.id() == id)
    }

    pub(crate) fn courses_with(&self, problem: &str) -> impl Iterator<Item = &Course> {
        self.courses.iter().filter(move |it| it.problems.iter().any(|it| it.id() == problem))
    }

    /// Whether a submission to this assignment is scored by the share of cases passed.
    pub(crate) fn is_partial(&self, assignment: Option<&str>) -> bool {
        assignment.and_then(|id| self.course(id)).is_some_and(|it| it.assignment.config.partial)
    }
}

impl Course {
    pub fn id(&self) -> &str {
        &self.assignment.id
    }

    /// Of problem number `at`.
    pub fn points(&self, at: usize) -> f64 {
        self.assignment.config.problems[at].points.unwrap_or(self.problems[at].blank.max_score)
    }
}
