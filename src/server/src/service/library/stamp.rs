//! Detects from their metadata whether files have changed, and whether they are still changing.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use tribunal_base::cancel::Cancel;
use tribunal_base::digest::{Digest, Hasher, Stamp};
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_engine::problem::reference_folder_of;

/// An edit of several files counts as finished once nothing has changed for this long.
const QUIET_PERIOD: Duration = Duration::from_millis(300);
const MAX_WAITS: usize = 10;

pub struct Scan {
    pub digest: Digest,
    /// When the latest change was made, in milliseconds since 1970.
    last_change: i64,
}

pub fn scan(paths: &[&Path]) -> Scan {
    let (mut hasher, mut last_change) = (Hasher::default(), 0);
    for path in paths {
        let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|entry| {
            entry.depth() == 0 || !files::is_hidden(&entry.file_name().to_string_lossy())
        });

        for entry in entries.flatten() {
            let Ok(metadata) = entry.path().metadata() else { continue };
            hasher.add_path(entry.path()).add_value(&Stamp::of(&metadata));
            last_change =
                last_change.max(metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000);
        }
    }
    Scan { digest: hasher.finish(), last_change }
}

pub(crate) fn scan_problem(folder: &Path) -> Scan {
    scan(&[folder, &reference_folder_of(folder)])
}

/// Waits for an edit to finish, and returns the files' digest, or `None` if they keep changing.
pub(crate) fn wait_until_stable(
    rescan: impl Fn() -> Scan,
    cancel: &Cancel,
) -> Result<Option<Digest>> {
    for _ in 0..MAX_WAITS {
        let Scan { digest, last_change } = rescan();
        if Timestamp::now().as_millisecond().abs_diff(last_change)
            >= QUIET_PERIOD.as_millis() as u64
        {
            return Ok(Some(digest));
        }
        cancel.sleep(QUIET_PERIOD)?;
    }
    Ok(None)
}
