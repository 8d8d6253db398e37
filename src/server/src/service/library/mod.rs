//! The courses, assignments and problems that are served.
//!
//! The database is their record, and files feed it: people may edit a problem's folder or an
//! assignment's file at any time. A [`LibrarySnapshot`] holds all of them at one moment, and never
//! changes. The [`Loader`] builds the next one, and keeps the last good version of whatever no longer
//! loads.

mod assignment_files;
mod folders;
mod identity;
mod loader;
mod served;
mod stamp;
mod version;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub(crate) use loader::Loader;
pub(crate) use served::{LibrarySnapshot, ServedAssignment, ServedProblem, version_number};
pub use version::ProblemVersion;

use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Error, Result};
use tribunal_base::lock;

pub(crate) struct Library {
    current: Mutex<Arc<LibrarySnapshot>>,
    loader: Mutex<Loader>,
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
        self.reload(&mut lock(&self.loader))
    }

    fn reload(&self, loader: &mut Loader) -> Arc<LibrarySnapshot> {
        if let Some(snapshot) = loader.next_snapshot(&self.snapshot()) {
            *lock(&self.current) = Arc::new(snapshot);
        }
        let snapshot = self.snapshot();
        loader.folders.delete_unused_copies(&snapshot);
        snapshot
    }

    /// Changes a course, an assignment or a problem. Only one change or reload runs at a time, so the
    /// snapshot that `change` is given stays true while it runs. The next snapshot has its effect.
    pub(crate) fn change<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&LibrarySnapshot) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut loader = lock(&self.loader);
        let done = change(&self.snapshot())?;
        self.reload(&mut loader);
        Ok(done)
    }

    /// Compiles the checkers of the assignments' problems. This runs after startup, so as not to
    /// delay it.
    pub(crate) fn check_checkers(&self) {
        let mut refreshed_at = Instant::now();
        let snapshot = self.snapshot();
        let in_use = snapshot
            .problems
            .iter()
            .filter(|problem| problem.uses.iter().any(|used| !used.course.is_archived));
        for version in in_use.flat_map(|problem| &problem.version) {
            lock(&self.loader).folders.check_checker(version);

            // Keep picking up edits meanwhile, since compiling them all may take long.
            if refreshed_at.elapsed() > Duration::from_secs(1) {
                self.refresh();
                refreshed_at = Instant::now();
            }
        }
    }

    /// Returns a snapshot in which this problem is up to date, refreshing first if its folder has
    /// changed.
    pub(crate) fn fresh_snapshot(&self, problem: i64) -> Arc<LibrarySnapshot> {
        let snapshot = self.snapshot();
        let is_current = snapshot.problem(problem).is_some_and(|problem| match &problem.folder {
            Some(folder) => problem.stamp == Some(stamp::scan_problem(folder).digest),
            None => problem.version.is_some(),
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
