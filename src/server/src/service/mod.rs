//! Every operation that the site and the API offer.
//!
//! An operation takes the [`User`] who asks, and decides what they may see and do. It returns only
//! that, or a [`ServiceError`]. The [`Store`] is the source of truth and the queue only delivers
//! work: at startup, every submission without a grade is queued again.

mod accounts;
mod administration;
mod catalog;
mod counterexample;
mod error;
mod gradebook;
mod grading;
mod intake;
mod library;
mod marks;
mod progress;
mod regrading;
mod retries;
mod scoreboard;
mod secrets;
mod submissions;
mod throttle;
mod trial;

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{Builder, Scope};

use jiff::{SignedDuration, Timestamp};

pub use accounts::{Accounts, Credentials};
pub(crate) use administration::Health;
pub(crate) use catalog::{AssignmentView, LanguageView, Phase, ProblemView};
pub(crate) use counterexample::SearchResult;
pub(crate) use error::ServiceResult;
pub use error::{ErrorKind, ServiceError};
pub(crate) use gradebook::{Gradebook, MarkRow, MarkWarning};
pub use intake::Upload;
pub(crate) use library::ProblemVersion;
pub(crate) use progress::ProgressWatcher;
pub use progress::Status;
pub(crate) use regrading::{Outcome, RegradeReport, RegradeScope};
pub(crate) use scoreboard::ScoreboardView;
pub(crate) use secrets::{csrf_token, new_token};
pub(crate) use submissions::SubmissionQuery;
pub use submissions::SubmissionView;

use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Context, Error, Fault, Result, bail};
use tribunal_base::files;
use tribunal_base::remedy::Wording;
use tribunal_base::scheduler::Turns;
use tribunal_engine::Engine;
use tribunal_engine::problem::Catalog;

use crate::store::{Store, User};
use grading::Task;
use library::{Library, Loader};

/// What the operator chooses when starting the server.
pub struct Settings {
    /// The data folder, which holds the database.
    pub data: PathBuf,
    pub catalog: Catalog,
    pub assignments: Vec<PathBuf>,
    /// Whether the built-in problems are served too.
    pub has_built_in: bool,
    /// How many of one solver's submissions may wait at once.
    pub queue_limit: usize,
    /// How many bytes of files one solver may submit in a day.
    pub storage_limit: u64,
    /// How errors are worded for the site's users, who have no command line.
    pub wording: Wording,
    /// Tells the operator about a fault.
    pub warn: fn(&str),
}

/// The running judge. Its operations are spread over this module's files, by subject.
pub struct Service {
    store: Store,
    engine: Arc<Engine>,
    library: Library,
    cancel: Cancel,
    queue_limit: usize,
    storage_limit: u64,
    wording: Wording,
    warn: fn(&str),

    queue: Turns<Task>,
    /// Counterexample searches take long, so they have their own queue and never hold up grading.
    searches: Turns<Task>,
    pending: progress::ProgressTracker,
    retries: retries::Retries,
    /// Held while a grade is checked and stored, and while a regrade picks its submissions.
    grade_lock: Mutex<()>,
    /// Held while a freeze is read and then stored, so that a thaw cannot come in between.
    freeze_lock: Mutex<()>,
    /// For each user, an `Arc` that each of their trial runs clones, so its count is the number
    /// running.
    trials: Mutex<HashMap<i64, Arc<()>>>,

    throttle: throttle::Throttle,
    attempt_caches: Mutex<HashMap<String, marks::AttemptCache>>,
    /// The version of each language's toolchain, looked up on first use.
    toolchain_versions: OnceLock<Vec<Option<String>>>,
    last_fault: Mutex<Option<(Timestamp, String)>>,
    _folder_lock: File,
}

impl Service {
    /// Opens the database, loads the problems, and queues the submissions that have no grade yet.
    pub fn open(settings: Settings, engine: Arc<Engine>, cancel: &Cancel) -> Result<Self> {
        let store = Store::open(&settings.data)?;
        let folder_lock = lock_folder(&settings)?;

        engine.hide(&settings.data);
        let Settings { queue_limit, storage_limit, wording, warn, .. } = settings;
        let library = Library::open(Loader::new(settings, engine.clone(), cancel))?;

        let service = Self {
            store,
            engine,
            library,
            cancel: cancel.clone(),
            queue_limit,
            storage_limit,
            wording,
            warn,
            queue: Turns::default(),
            searches: Turns::default(),
            pending: Default::default(),
            retries: Default::default(),
            grade_lock: Mutex::default(),
            freeze_lock: Mutex::default(),
            trials: Mutex::default(),
            throttle: Default::default(),
            attempt_caches: Mutex::default(),
            toolchain_versions: OnceLock::new(),
            last_fault: Mutex::default(),
            _folder_lock: folder_lock,
        };
        for (id, person) in service.store.ungraded()? {
            service.enqueue(id, person);
        }
        service.retry_stored_failures()?;

        let (library, yesterday) =
            (service.library.snapshot(), Timestamp::now() - SignedDuration::from_hours(24));
        for id in service
            .store
            .recent_assignments(yesterday)?
            .iter()
            .filter(|id| library.assignment(id).is_none())
        {
            warn(&format!(
                "the assignment {id} was in use in the last day, and is not served now; nothing will count for it"
            ));
        }
        Ok(service)
    }

    /// Starts the threads that grade and that watch the files. They end when the service is
    /// cancelled.
    pub fn start<'s>(&'s self, scope: &'s Scope<'s, '_>) -> Result<()> {
        let grade = move || self.dispatch(&self.queue, || self.engine.room(), scope);
        Builder::new().spawn_scoped(scope, grade).context("cannot start a thread")?;
        let search = move || self.dispatch(&self.searches, || 1, scope);
        Builder::new().spawn_scoped(scope, search).context("cannot start a thread")?;

        Builder::new()
            .spawn_scoped(scope, || self.queue_retries())
            .context("cannot start a thread")?;

        let watch = || {
            self.prepare_marks();
            self.library.check_checkers();
            self.library.watch(&self.cancel, |library| {
                library
                    .assignments
                    .iter()
                    .for_each(|assignment| _ = self.current_freeze(assignment))
            })
        };
        Builder::new().spawn_scoped(scope, watch).map(drop).context("cannot start a thread")
    }

    pub fn accounts(&self) -> Accounts<'_> {
        Accounts(&self.store)
    }

    /// Records a fault for the admin's page, and warns the operator unless it repeats the last one.
    pub(crate) fn report_fault(&self, error: &Error) {
        if error.fault == Fault::Cancelled {
            return;
        }
        let text = error.worded(self.engine.wording());
        let last = tribunal_base::lock(&self.last_fault).replace((Timestamp::now(), text.clone()));
        if last.is_none_or(|(_, last)| last != text) {
            (self.warn)(&text);
        }
    }
}

/// Locks the data folder, so that only one server uses it at a time.
fn lock_folder(Settings { data, .. }: &Settings) -> Result<File> {
    let folder = File::open(data).map_err(files::cannot_read(data))?;
    match folder.try_lock() {
        Ok(()) => Ok(folder),
        Err(TryLockError::WouldBlock) => {
            bail!(
                Call,
                "another server is using {}; stop it, or choose another folder",
                data.display()
            )
        }
        Err(TryLockError::Error(error)) => Err(files::cannot_write(data)(error)),
    }
}

fn require_admin(user: &User) -> ServiceResult<()> {
    error::require!(user.is_admin, Forbidden, "only an admin may do this");
    Ok(())
}
