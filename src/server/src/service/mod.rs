//! A judge for many people: every operation that the site and the API offer.
//!
//! An operation takes the [`User`] who asks, and decides what they may see and do. It answers with
//! just that, or with a [`Refusal`]. The [`Store`] is the truth, and the queue only delivers: at the
//! start, all that has no grade is queued again.

mod accounts;
mod administration;
mod catalog;
mod counterexample;
mod gradebook;
mod grading;
mod healing;
mod intake;
mod library;
mod marks;
mod progress;
mod refusal;
mod regrading;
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
pub use administration::Health;
pub use catalog::{AssignmentView, LanguageView, Phase, ProblemView};
pub use counterexample::Searched;
pub(crate) use gradebook::{Doubt, Gradebook, MarkRow};
pub use intake::Upload;
pub use library::Version;
pub use progress::{Progress, Status};
pub(crate) use refusal::Answer;
pub use refusal::{Reason, Refusal};
pub(crate) use regrading::RegradeScope;
pub use regrading::{Outcome, Regraded};
pub(crate) use scoreboard::Board;
pub(crate) use secrets::{form_check, new_token};
pub use submissions::{Query, Seen};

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

pub struct Settings {
    pub data: PathBuf,
    pub catalog: Catalog,
    pub assignments: Vec<PathBuf>,
    pub has_built_in: bool,
    /// How many of one solver's submissions may wait at once.
    pub queue_limit: usize,
    /// How many bytes of files one solver may submit in a day.
    pub storage_limit: u64,
    /// For refusals, whose readers have no command line.
    pub wording: Wording,
    /// Tells the operator of a fault.
    pub complain: fn(&str),
}

pub struct Service {
    store: Store,
    engine: Arc<Engine>,
    library: Library,
    cancel: Cancel,
    queue_limit: usize,
    storage_limit: u64,
    wording: Wording,
    complain: fn(&str),

    queue: Turns<Task>,
    /// A search is long, so it takes no grader from the queue.
    searches: Turns<Task>,
    pending: progress::Pending,
    retries: healing::Retries,
    /// Held while a grade is checked and stored, and while a regrade picks its submissions.
    settling: Mutex<()>,
    freezing: Mutex<()>,
    /// By person. Each of their trial runs holds a copy.
    trials: Mutex<HashMap<i64, Arc<()>>>,

    throttle: throttle::Throttle,
    ledgers: Mutex<HashMap<String, marks::Ledger>>,
    /// Of each language's toolchain.
    versions: OnceLock<Vec<Option<String>>>,
    last_fault: Mutex<Option<(Timestamp, String)>>,
    _only_server: File,
}

impl Service {
    pub fn open(settings: Settings, engine: Arc<Engine>, cancel: &Cancel) -> Result<Self> {
        let store = Store::open(&settings.data)?;
        let only_server = lock_folder(&settings)?;

        engine.hide(&settings.data);
        let Settings { queue_limit, storage_limit, wording, complain, .. } = settings;
        let library = Library::open(Loader::new(settings, engine.clone(), cancel))?;

        let service = Self {
            store,
            engine,
            library,
            cancel: cancel.clone(),
            queue_limit,
            storage_limit,
            wording,
            complain,
            queue: Turns::default(),
            searches: Turns::default(),
            pending: Default::default(),
            retries: Default::default(),
            settling: Mutex::default(),
            freezing: Mutex::default(),
            trials: Mutex::default(),
            throttle: Default::default(),
            ledgers: Mutex::default(),
            versions: OnceLock::new(),
            last_fault: Mutex::default(),
            _only_server: only_server,
        };
        for (id, person) in service.store.ungraded()? {
            service.enqueue(id, person);
        }
        service.retry_stored_failures()?;

        let (shelf, yesterday) =
            (service.library.shelf(), Timestamp::now() - SignedDuration::from_hours(24));
        for id in service
            .store
            .recent_assignments(yesterday)?
            .iter()
            .filter(|it| shelf.course(it).is_none())
        {
            complain(&format!(
                "the assignment {id} was in use in the last day, and is not served now; nothing will count for it"
            ));
        }
        Ok(service)
    }

    /// Starts the threads that grade and that watch the files. They end on cancelling.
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
            self.library.try_checkers();
            self.library.watch(&self.cancel, |shelf| {
                shelf.courses.iter().for_each(|it| _ = self.freeze_of(it))
            })
        };
        Builder::new().spawn_scoped(scope, watch).map(drop).context("cannot start a thread")
    }

    pub fn accounts(&self) -> Accounts<'_> {
        Accounts(&self.store)
    }

    /// Keeps a fault for the admin's page, and tells the operator unless it is the last one again.
    pub(crate) fn note_fault(&self, error: &Error) {
        if error.fault == Fault::Cancelled {
            return;
        }
        let text = error.worded(self.engine.wording());
        let last = tribunal_base::lock(&self.last_fault).replace((Timestamp::now(), text.clone()));
        if last.is_none_or(|(_, last)| last != text) {
            (self.complain)(&text);
        }
    }
}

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

fn admin_only(user: &User) -> Answer<()> {
    refusal::require!(user.is_admin, Forbidden, "only an admin may do this");
    Ok(())
}
