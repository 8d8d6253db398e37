//! Keeps the cache within its size limit, by removing what has gone unused the longest.
//!
//! A running total spares most writes a scan. Only names that the cache itself gives are ever
//! removed, since the user may have pointed it at a folder with other things in it.

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Bucket, Cache, making};
use crate::files;
use crate::staging::{self, StagedFolder};

/// Holds the total in bytes, and the day of the last scan.
const TALLY: &str = "usage";
const DAY: Duration = Duration::from_secs(86_400);
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 86_400);

impl Cache {
    /// Call after adding an entry. A failure costs only space.
    pub(super) fn count_and_evict(&self, added: u64) {
        let mut options = File::options();
        let tally = options.read(true).write(true).create(true).open(self.root.join(TALLY));
        let Ok(mut tally) = tally else { return };
        if !lock_soon(&tally) {
            return;
        }

        let mut text = String::new();
        let _ = tally.read_to_string(&mut text);
        let numbers: Vec<u64> = text.split_whitespace().filter_map(|it| it.parse().ok()).collect();
        let today = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / DAY.as_secs();

        let total = match numbers[..] {
            [total, day] if day == today && total.saturating_add(added) <= self.limit => {
                total + added
            }
            _ => self.evict(),
        };
        let _ = tally.write_all_at(format!("{total:20} {today:10}\n").as_bytes(), 0);
    }

    /// Returns the size of what is left.
    fn evict(&self) -> u64 {
        let folders = Bucket::ALL.map(|bucket| self.folder(bucket));
        let folders = folders.into_iter().chain([self.root.join(making::LOCKS)]);
        let listed = folders.flat_map(fs::read_dir).flatten().flatten();

        let mut entries: Vec<(Duration, u64, PathBuf)> = Vec::new();
        for path in listed.map(|entry| entry.path()) {
            let (name, age) = (files::name(&path), age(&path).unwrap_or_default());
            if name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                entries.push((age, size(&path), path));
            } else if name.starts_with(staging::PREFIX) && age > DAY {
                // Left by a process that was killed.
                let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
            }
        }

        // Going well below the limit puts off the next scan.
        let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
        let goal = if total > self.limit { self.limit / 5 * 4 } else { self.limit };
        entries.sort();
        for (age, size, path) in entries.into_iter().rev() {
            if (total > goal || age > KEPT_UNUSED) && discard_if_unused(&path) {
                tracing::debug!(path = %path.display(), size, "evicted");
                total -= size;
            }
        }
        total
    }
}

/// Gives up on a holder that has been stopped, which leaves the total short until the next scan.
fn lock_soon(file: &File) -> bool {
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

/// Moves it away first, so that nobody finds it half removed.
pub(super) fn discard(path: &Path) {
    let _ = match StagedFolder::inside(files::parent(path)) {
        Ok(bin) => fs::rename(path, bin.path().join("discarded")),
        // A full disk has no room for the bin.
        Err(_) => fs::remove_dir_all(path),
    };
}

pub(super) fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// The room that it takes on disk.
pub(super) fn size(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries
        .flat_map(|entry| entry.path().symlink_metadata())
        .map(|it| it.len().max(it.blocks() * 512))
        .sum()
}
