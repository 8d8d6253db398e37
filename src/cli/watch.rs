//! Does some work again each time that one of its files is saved.
//!
//! It polls paths and keeps no file open. So it works with editors that save by renaming, and on
//! file systems that send no change notifications, such as a Windows drive under WSL.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Stamp;
use tribunal_base::error::Result;
use tribunal_base::{files, lock};
use tribunal_engine::program::is_build_product;

const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// The stamp of a file, or of every file below a folder.
type State = Vec<(PathBuf, Option<Stamp>)>;

/// The paths that a round depends on, each with its state from before the round read it.
#[derive(Default)]
pub struct Watched(Mutex<BTreeMap<PathBuf, State>>);

fn state(path: &Path) -> State {
    let below = if path.is_dir() { files::walk(path, is_build_product).ok() } else { None };
    let paths = below.map_or(vec![path.to_owned()], |entries| {
        entries.into_iter().map(|entry| path.join(entry.relative)).collect()
    });

    // An editor's backup files appear and vanish without a save, so they are ignored.
    let is_not_backup = |path: &PathBuf| !files::name(path).ends_with(['~', '#']);
    paths.into_iter().filter(is_not_backup).map(|path| (path.clone(), Stamp::at(&path))).collect()
}

impl Watched {
    pub fn add(&self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            lock(&self.0).entry(path).or_insert_with_key(|path| state(path));
        }
    }

    /// Records the current state of each path, and returns whether any had changed.
    fn refresh(&self) -> bool {
        let mut has_changed = false;
        for (path, known) in lock(&self.0).iter_mut() {
            let now = state(path);
            has_changed |= now != *known;
            *known = now;
        }
        has_changed
    }
}

/// Calls `round` now and after each save, until it fails or `cancel` is cancelled. A save cancels
/// the token that the round was given. `idle` is called when a round finishes before the next save.
pub fn repeat(
    cancel: &Cancel,
    mut round: impl FnMut(&Watched, &Cancel) -> Result<()>,
    idle: impl Fn(),
) -> Result<()> {
    let watched = Watched::default();
    loop {
        let until_saved = cancel.child();
        thread::scope(|scope| {
            scope.spawn(|| {
                while !until_saved.is_cancelled() && !watched.refresh() {
                    thread::sleep(POLL_INTERVAL);
                }
                until_saved.cancel();
            });

            match round(&watched, &until_saved) {
                _ if until_saved.is_cancelled() => {}
                Ok(()) => idle(),
                Err(error) => return Err(error).inspect_err(|_| until_saved.cancel()),
            }
            Ok(())
        })?;

        // A save may take several steps, with the file empty or missing in between, so we wait
        // until nothing changes.
        loop {
            cancel.check()?;
            thread::sleep(POLL_INTERVAL);
            if !watched.refresh() {
                break;
            }
        }
    }
}
