//! One folder in the cache, with a seal that holds the digest of all else in it.
//!
//! A folder whose seal does not match is thrown away, so damage costs a rebuild and never a verdict.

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
/// An entry's time of last use is kept to about this.
const USE_NOTED_EVERY: Duration = Duration::from_secs(60);

pub struct Entry {
    path: PathBuf,
    /// Of each file, from when its content was checked.
    stamps: Vec<(PathBuf, Stamp)>,
    /// A shared lock, which eviction respects.
    _in_use: File,
}

/// An entry that is being made.
pub(super) struct Draft {
    pub staged: StagedFolder,
    /// Made first and written last. If it has gone, so may anything that was made after it.
    seal: File,
}

impl Entry {
    pub(super) fn open(cache: &Cache, path: PathBuf) -> Option<Self> {
        let folder = File::open(&path).ok()?;
        if let Err(TryLockError::WouldBlock) = folder.try_lock_shared() {
            return None;
        }

        let seal = files::start_of(&path.join(SEAL), 100);
        let whole = survey(cache, &path).ok().filter(|(found, _)| found.as_ref() == seal);
        let Some((_, stamps)) = whole else {
            tracing::warn!(path = %path.display(), "discarding a damaged cache entry");
            eviction::discard(&path);
            return None;
        };

        if eviction::age(&path).is_some_and(|age| age > USE_NOTED_EVERY) {
            let _ = folder.set_modified(SystemTime::now());
        }
        Some(Self { path, stamps, _in_use: folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if anything in it has been changed or deleted since it was checked.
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
    pub fn begin(shelf: &Path) -> Result<Self> {
        let staged = StagedFolder::inside(shelf)?;
        let seal = File::create_new(staged.path().join(SEAL));
        Ok(Self { seal: seal.map_err(files::cannot_write(shelf))?, staged })
    }

    pub fn was_disturbed(&self) -> bool {
        self.seal.metadata().is_ok_and(|seal| seal.nlink() == 0)
    }

    /// Returns its size, or `None` if it was damaged meanwhile. If another process was first, that
    /// one's entry stays.
    pub fn publish(self, cache: &Cache, place: &Path) -> Result<Option<u64>> {
        // In this order, damage is either seen now or breaks the seal.
        let surveyed = survey(cache, self.staged.path());
        if !self.staged.is_intact() {
            return Ok(None);
        }

        let (digest, _) = surveyed?;
        let written = std::io::Write::write_all(&mut &self.seal, digest.as_ref());
        written.map_err(files::cannot_write(cache.root()))?;

        let size = eviction::size(self.staged.path());
        self.staged.publish_unsynced(place)?;
        Ok(Some(size))
    }
}

/// The digest of a folder's names, modes and contents, and the stamp of each file.
fn survey(cache: &Cache, folder: &Path) -> Result<(Digest, Vec<(PathBuf, Stamp)>)> {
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
