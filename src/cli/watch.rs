//! Does some work again each time that one of its files is saved.
//!
//! It polls paths and holds no file open, so an editor that saves by renaming changes nothing, and
//! it works where a file system sends no notices, as a Windows drive under WSL does not.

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

const POLL: Duration = Duration::from_millis(40);

/// For a folder, each file below it.
type State = Vec<(PathBuf, Option<Stamp>)>;

/// The paths that one round depends on, each as it was before it was read.
#[derive(Default)]
pub struct Watched(Mutex<BTreeMap<PathBuf, State>>);

fn state(path: &Path) -> State {
    let below = if path.is_dir() { files::walk(path, is_build_product).ok() } else { None };
    let paths = below.map_or(vec![path.to_owned()], |entries| {
        entries.into_iter().map(|entry| path.join(entry.relative)).collect()
    });

    // An editor's backups come and go without a save.
    let is_own = |path: &PathBuf| !files::name(path).ends_with(['~', '#']);
    paths.into_iter().filter(is_own).map(|path| (path.clone(), Stamp::at(&path))).collect()
}

impl Watched {
    pub fn add(&self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            lock(&self.0).entry(path).or_insert_with_key(|path| state(path));
        }
    }

    /// Takes in what has changed, and returns whether anything had.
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

/// Calls `round` until it fails or `cancel` is cancelled. A save cancels the token that a round is
/// given; `idle` is called when one has ended before that.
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
                    thread::sleep(POLL);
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

        // A save may be several steps, with the file empty or missing between them.
        loop {
            cancel.check()?;
            thread::sleep(POLL);
            if !watched.refresh() {
                break;
            }
        }
    }
}
