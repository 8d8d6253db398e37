//! Tells without reading them whether files have changed, and whether they still are changing.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use tribunal_base::cancel::Cancel;
use tribunal_base::digest::{Digest, Hasher, Stamp};
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_engine::problem::reference_folder_of;

/// An edit of several files is taken to be over after so long.
const QUIET: Duration = Duration::from_millis(300);
const MAX_WAITS: usize = 10;

pub struct State {
    pub digest: Digest,
    /// In milliseconds.
    last_change: i64,
}

pub fn of(paths: &[&Path]) -> State {
    let (mut hasher, mut last_change) = (Hasher::default(), 0);
    for path in paths {
        let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|it| {
            it.depth() == 0 || !files::is_hidden(&it.file_name().to_string_lossy())
        });

        for entry in entries.flatten() {
            let Ok(found) = entry.path().metadata() else { continue };
            hasher.add_path(entry.path()).add_value(&Stamp::of(&found));
            last_change = last_change.max(found.ctime() * 1000 + found.ctime_nsec() / 1_000_000);
        }
    }
    State { digest: hasher.finish(), last_change }
}

pub(crate) fn of_problem(folder: &Path) -> State {
    of(&[folder, &reference_folder_of(folder)])
}

/// Waits for an edit to end. `None` if it goes on.
pub(crate) fn when_quiet(look: impl Fn() -> State, cancel: &Cancel) -> Result<Option<Digest>> {
    for _ in 0..MAX_WAITS {
        let State { digest, last_change } = look();
        if Timestamp::now().as_millisecond().abs_diff(last_change) >= QUIET.as_millis() as u64 {
            return Ok(Some(digest));
        }
        cancel.sleep(QUIET)?;
    }
    Ok(None)
}
