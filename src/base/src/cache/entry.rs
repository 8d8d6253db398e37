//! One folder in the cache. Its seal file holds the digest of everything else in it.
//!
//! A folder that does not match its seal is thrown away, so damage costs a rebuild and never
//! changes a verdict.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Cache, eviction};
use crate::digest::{Digest, Hasher, Stamp};
use crate::error::{Result, ensure};
use crate::files;
use crate::staging::StagedFolder;

const SEAL: &str = ".seal";
/// An entry's time of last use is updated at most this often, to save writes.
const TOUCH_INTERVAL: Duration = Duration::from_secs(60);

/// A verified folder in the cache. It is not evicted while this value exists.
pub struct Entry {
    path: PathBuf,
    /// The stamp that each file had when its content was verified.
    stamps: Vec<(PathBuf, Stamp)>,
    /// A shared lock on the folder, which tells eviction to leave it alone.
    _in_use: File,
}

/// An entry that is being made.
pub(super) struct Draft {
    pub staged: StagedFolder,
    /// The seal is created first and written last. If it has been deleted, files that were added
    /// after it may have been deleted too.
    seal: File,
}

impl Entry {
    pub(super) fn open(cache: &Cache, path: PathBuf) -> Option<Self> {
        let folder = File::open(&path).ok()?;
        if let Err(TryLockError::WouldBlock) = folder.try_lock_shared() {
            return None;
        }

        let seal = files::start_of(&path.join(SEAL), 100);
        let verified = hash_folder(cache, &path).ok().filter(|(found, _)| found.as_ref() == seal);
        let Some((_, stamps)) = verified else {
            tracing::warn!(path = %path.display(), "discarding a damaged cache entry");
            eviction::discard(&path);
            return None;
        };

        if eviction::age(&path).is_some_and(|age| age > TOUCH_INTERVAL) {
            let _ = folder.set_modified(SystemTime::now());
        }
        Some(Self { path, stamps, _in_use: folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if any file in the entry has been changed or deleted since it was verified.
    pub fn check(&self) -> Result<()> {
        let is_intact = self
            .stamps
            .iter()
            .all(|(file, then)| Stamp::at(file).is_some_and(|now| now.is_as_usable_as(then)));
        ensure!(is_intact, LostBuild, "a build in the cache was deleted or changed while in use");
        Ok(())
    }
}

impl Draft {
    pub fn begin(bucket_folder: &Path) -> Result<Self> {
        let staged = StagedFolder::inside(bucket_folder)?;
        let seal = File::create_new(staged.path().join(SEAL));
        Ok(Self { seal: seal.map_err(files::cannot_write(bucket_folder))?, staged })
    }

    pub(crate) fn was_disturbed(&self) -> bool {
        self.seal.metadata().is_ok_and(|seal| seal.nlink() == 0)
    }

    /// Seals the entry and moves it into place. Returns its size, or `None` if it was damaged while
    /// being made. If another process published the same entry first, that one is kept.
    pub fn publish(self, cache: &Cache, entry_path: &Path) -> Result<Option<u64>> {
        // We hash before we check, so that any damage is either noticed here or breaks the seal.
        let hashed = hash_folder(cache, self.staged.path());
        if !self.staged.is_intact() {
            return Ok(None);
        }

        let (digest, _) = hashed?;
        let written = std::io::Write::write_all(&mut &self.seal, digest.as_ref());
        written.map_err(files::cannot_write(cache.root()))?;

        let size = eviction::size(self.staged.path());
        self.staged.publish_unsynced(entry_path)?;
        Ok(Some(size))
    }
}

/// Returns the digest of a folder's names, modes and contents, and the stamp of each file.
fn hash_folder(cache: &Cache, folder: &Path) -> Result<(Digest, Vec<(PathBuf, Stamp)>)> {
    let mut hasher = Hasher::default();
    let mut stamps = Vec::new();

    for found in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = found?.into_path();
        let metadata = fs::symlink_metadata(&path)?;
        let name = path.strip_prefix(folder)?;
        if metadata.is_dir() || name == Path::new(SEAL) {
            continue;
        }

        let content = cache.digest_of(&files::open(&path, u64::MAX)?)?;
        hasher.add_path(name).add(metadata.mode().to_le_bytes()).add(content);
        stamps.push((path, Stamp::of(&metadata)));
    }
    Ok((hasher.finish(), stamps))
}
