//! Keeps the cache within its size limit, by removing the least recently used entries.
//!
//! A running total is kept in a file, so that most writes need no scan. Only files with names that
//! the cache itself would choose are removed, since the user may have pointed it at a folder with
//! other things in it.

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Bucket, Cache, locking};
use crate::files;
use crate::staging::{self, StagedFolder};

/// This file holds the total size in bytes, and the day of the last scan.
const USAGE_FILE: &str = "usage";
const DAY: Duration = Duration::from_secs(86_400);
const MAX_UNUSED_AGE: Duration = Duration::from_secs(30 * 86_400);

impl Cache {
    /// Adds a new entry's size to the total, and evicts if that is over the limit. Errors are
    /// ignored, since they only waste space.
    pub(super) fn count_and_evict(&self, added: u64) {
        let mut options = File::options();
        let usage = options.read(true).write(true).create(true).open(self.root.join(USAGE_FILE));
        let Ok(mut usage) = usage else { return };
        if !lock_with_timeout(&usage) {
            return;
        }

        let mut text = String::new();
        let _ = usage.read_to_string(&mut text);
        let numbers: Vec<u64> =
            text.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        let today = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / DAY.as_secs();

        let total = match numbers[..] {
            [total, day] if day == today && total.saturating_add(added) <= self.limit => {
                total + added
            }
            _ => self.evict(),
        };
        let _ = usage.write_all_at(format!("{total:20} {today:10}\n").as_bytes(), 0);
    }

    /// Removes old entries, and returns the size of those that are left.
    fn evict(&self) -> u64 {
        let folders = Bucket::ALL.map(|bucket| self.folder(bucket));
        let folders = folders.into_iter().chain([self.root.join(locking::LOCKS)]);
        let listed = folders.flat_map(fs::read_dir).flatten().flatten();

        let mut entries: Vec<(Duration, u64, PathBuf)> = Vec::new();
        for path in listed.map(|entry| entry.path()) {
            let (name, age) = (files::name(&path), age(&path).unwrap_or_default());
            if name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                entries.push((age, size(&path), path));
            } else if name.starts_with(staging::PREFIX) && age > DAY {
                // This was left behind by a process that was killed.
                let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
            }
        }

        // Evicting to well below the limit postpones the next scan.
        let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
        let goal = if total > self.limit { self.limit / 5 * 4 } else { self.limit };
        entries.sort();
        for (age, size, path) in entries.into_iter().rev() {
            if (total > goal || age > MAX_UNUSED_AGE) && discard_if_unused(&path) {
                tracing::debug!(path = %path.display(), size, "evicted");
                total -= size;
            }
        }
        total
    }
}

/// Waits about 200 ms for the lock, since its holder may be suspended. Giving up leaves the total
/// too low until the next scan.
fn lock_with_timeout(file: &File) -> bool {
    (0..200).any(|_| {
        let is_busy = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        if is_busy {
            std::thread::sleep(Duration::from_millis(1));
        }
        !is_busy
    })
}

fn discard_if_unused(path: &Path) -> bool {
    let Ok(entry) = File::open(path) else { return false };
    let is_unused = !matches!(entry.try_lock(), Err(TryLockError::WouldBlock));
    if is_unused {
        discard(path);
    }
    is_unused
}

/// Removes an entry. It is renamed first, so that nobody finds it half removed.
pub(super) fn discard(path: &Path) {
    let _ = match StagedFolder::inside(files::parent(path)) {
        Ok(trash) => fs::rename(path, trash.path().join("discarded")),
        // A full disk has no room for the temporary folder.
        Err(_) => fs::remove_dir_all(path),
    };
}

pub(super) fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// Returns the disk space that a file or folder takes.
pub(super) fn size(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries
        .flat_map(|entry| entry.path().symlink_metadata())
        .map(|metadata| metadata.len().max(metadata.blocks() * 512))
        .sum()
}
