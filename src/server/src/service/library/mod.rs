//! The problems and assignments that are served. They are files, which people may edit at any time.
//!
//! A [`LibrarySnapshot`] holds all of them at one moment, and never changes. The [`Loader`] builds
//! the next one, and keeps the last good version of whatever no longer loads.

mod loader;
mod stamp;
mod version;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub(crate) use loader::Loader;
pub use version::ProblemVersion;

use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_course::assignment::Assignment;
use tribunal_course::batch::Handouts;
use tribunal_engine::program::Language;

pub(crate) struct Library {
    current: Mutex<Arc<LibrarySnapshot>>,
    loader: Mutex<Loader>,
}

#[derive(Default)]
pub(crate) struct LibrarySnapshot {
    pub problems: Vec<Arc<ProblemVersion>>,
    pub assignments: Vec<ServedAssignment>,
    /// A message for each problem or assignment that does not load.
    pub faults: Vec<String>,
    /// For each problem's id, its folder's stamp when it was last loaded, successfully or not.
    stamps: HashMap<String, Digest>,
}

/// An assignment's file together with everything that it refers to, loaded and ready to use.
#[derive(Clone)]
pub(crate) struct ServedAssignment {
    pub definition: Arc<Assignment>,
    /// The languages that are allowed. Empty means that all are.
    pub languages: Vec<Language>,
    /// The problems, in the assignment's order.
    pub problems: Vec<Arc<ProblemVersion>>,
    pub handouts: Arc<Handouts>,
}

impl Library {
    pub fn open(mut loader: Loader) -> Result<Self> {
        let snapshot = loader.initial_snapshot()?;
        Ok(Self { current: Mutex::new(Arc::new(snapshot)), loader: Mutex::new(loader) })
    }

    pub(crate) fn snapshot(&self) -> Arc<LibrarySnapshot> {
        lock(&self.current).clone()
    }

    /// Reloads whatever has changed, and returns the new snapshot.
    pub fn refresh(&self) -> Arc<LibrarySnapshot> {
        let mut loader = lock(&self.loader);
        let snapshot = Arc::new(loader.next_snapshot(&self.snapshot()));
        *lock(&self.current) = snapshot.clone();

        loader.delete_unused_copies();
        snapshot
    }

    /// Compiles the checkers of the assignments' problems. This runs after startup, so as not to
    /// delay it.
    pub(crate) fn check_checkers(&self) {
        let mut refreshed_at = Instant::now();
        for version in
            self.snapshot().assignments.iter().flat_map(|assignment| &assignment.problems)
        {
            lock(&self.loader).check_checker(version);

            // Keep picking up edits meanwhile, since compiling them all may take long.
            if refreshed_at.elapsed() > Duration::from_secs(1) {
                self.refresh();
                refreshed_at = Instant::now();
            }
        }
    }

    /// Returns a snapshot in which this problem is up to date, refreshing first if its folder has
    /// changed.
    pub(crate) fn fresh_snapshot(&self, id: &str) -> Arc<LibrarySnapshot> {
        let snapshot = self.snapshot();
        let is_current = snapshot.problem(id).is_some_and(|version| {
            snapshot
                .stamps
                .get(id)
                .is_none_or(|read| *read == stamp::scan_problem(&version.problem.folder).digest)
        });
        if is_current { snapshot } else { self.refresh() }
    }

    /// Refreshes every second until cancelled, or less often if a refresh takes long.
    pub fn watch(&self, cancel: &Cancel, on_poll: impl Fn(&LibrarySnapshot)) {
        let mut took = [Duration::ZERO; 2];
        while cancel.sleep((took[0].min(took[1]) * 20).max(Duration::from_secs(1))).is_ok() {
            on_poll(&self.snapshot());
            let began = Instant::now();
            self.refresh();
            // The quicker of the last two refreshes sets the pace: one slow refresh was a reload.
            took = [took[1], began.elapsed()];
        }
    }
}

impl LibrarySnapshot {
    pub fn problem(&self, id: &str) -> Option<&Arc<ProblemVersion>> {
        self.problems.iter().find(|version| version.id() == id)
    }

    pub fn assignment(&self, id: &str) -> Option<&ServedAssignment> {
        self.assignments.iter().find(|assignment| assignment.id() == id)
    }

    pub(crate) fn assignments_with(
        &self,
        problem: &str,
    ) -> impl Iterator<Item = &ServedAssignment> {
        self.assignments.iter().filter(move |assignment| {
            assignment.problems.iter().any(|version| version.id() == problem)
        })
    }

    /// Whether a submission to this assignment is scored by the share of cases passed.
    pub(crate) fn is_partial(&self, assignment: Option<&str>) -> bool {
        assignment
            .and_then(|id| self.assignment(id))
            .is_some_and(|assignment| assignment.definition.config.partial)
    }
}

impl ServedAssignment {
    pub fn id(&self) -> &str {
        &self.definition.id
    }

    /// Returns the points that the problem at `index` is worth.
    pub fn points(&self, index: usize) -> f64 {
        self.definition.config.problems[index]
            .points
            .unwrap_or(self.problems[index].empty_grade.max_score)
    }
}
