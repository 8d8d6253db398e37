//! The folder of things that can be made again: builds, built-in problems and answers from tools.
//!
//! An [`Entry`] is made once however many threads and processes ask, is checked against its digest
//! before each use, and is never evicted while somebody holds it. Nothing here is trusted to last:
//! a user may delete the folder at any moment, and whoever holds an entry can tell.

mod content;
mod entry;
mod eviction;
mod location;
mod making;
mod memo;
#[cfg(test)]
mod tests;
mod wanted;

use std::path::{Path, PathBuf};

pub use content::Content;
pub use entry::Entry;

use crate::cancel::Cancel;
use crate::digest::Digest;
use crate::error::{Fault, Result, bail};
use crate::staging::StagedFolder;
use crate::units::GIB;

pub const DEFAULT_LIMIT: u64 = 4 * GIB;

/// How often an entry is made before the cache is given up on.
const ATTEMPTS: usize = 5;

pub struct Cache {
    /// With links resolved.
    root: PathBuf,
    /// In bytes. Entries that are in use may take it past this.
    limit: u64,
}

/// A kind of entry, with a folder of its own.
#[derive(Clone, Copy)]
pub enum Bucket {
    Builds,
    BuiltIn,
    /// Snapshots that came from another machine.
    Files,
    /// What tools said of where they are.
    Tools,
    /// The digests of large files, by their stamps.
    Digests,
    /// How often an entry that is not worth making at once has been asked for.
    Misses,
}

impl Bucket {
    const ALL: [Self; 6] =
        [Self::Builds, Self::BuiltIn, Self::Files, Self::Tools, Self::Digests, Self::Misses];

    fn name(self) -> &'static str {
        match self {
            Self::Builds => "builds",
            Self::BuiltIn => "built-in",
            Self::Files => "files",
            Self::Tools => "tools",
            Self::Digests => "digests",
            Self::Misses => "misses",
        }
    }
}

impl Cache {
    pub fn root(&self) -> &Path {
        &self.root
    }

    fn folder(&self, bucket: Bucket) -> PathBuf {
        self.root.join(bucket.name())
    }

    fn place(&self, bucket: Bucket, key: Digest) -> PathBuf {
        self.folder(bucket).join(key.short())
    }

    /// The entry, if it is there and whole.
    pub fn get(&self, bucket: Bucket, key: Digest) -> Option<Entry> {
        Entry::open(self, self.place(bucket, key))
    }

    /// The entry, which `fill` makes if nobody else has. It may refuse, with a value of its own.
    pub fn get_or_try<R>(
        &self,
        bucket: Bucket,
        key: Digest,
        cancel: &Cancel,
        fill: &mut dyn FnMut(&StagedFolder) -> Result<Result<(), R>>,
    ) -> Result<Result<Entry, R>> {
        for attempt in 1..=ATTEMPTS {
            if let Some(entry) = self.get(bucket, key) {
                return Ok(Ok(entry));
            }

            let made =
                making::exclusively(&self.root, key, cancel, || match self.get(bucket, key) {
                    Some(entry) => Ok(Some(Ok(entry))),
                    None => self.make(bucket, key, fill),
                });
            match made {
                Ok(Some(made)) => return Ok(made),
                Ok(None) => {}
                // A path in the cache has gone, as it does while somebody is deleting it.
                Err(error) if error.fault == Fault::Call && attempt < ATTEMPTS => {}
                Err(error) => return Err(error.blame(Fault::Machine)),
            }
        }
        bail!(Machine, "the cache in {} keeps losing what is put there", self.root.display())
    }

    /// Like [`Self::get_or_try`], for an entry that is never refused.
    pub fn get_or_make(
        &self,
        bucket: Bucket,
        key: Digest,
        cancel: &Cancel,
        mut fill: impl FnMut(&StagedFolder) -> Result<()>,
    ) -> Result<Entry> {
        let Ok(entry) =
            self.get_or_try::<std::convert::Infallible>(bucket, key, cancel, &mut |staged| {
                fill(staged).map(Ok)
            })?;
        Ok(entry)
    }

    /// `None` if the cache was deleted or damaged meanwhile.
    fn make<R>(
        &self,
        bucket: Bucket,
        key: Digest,
        fill: &mut dyn FnMut(&StagedFolder) -> Result<Result<(), R>>,
    ) -> Result<Option<Result<Entry, R>>> {
        let draft = entry::Draft::begin(&self.folder(bucket))?;
        match fill(&draft.staged) {
            _ if draft.was_disturbed() => return Ok(None),
            Err(error) if error.fault == Fault::LostBuild => return Ok(None),
            Err(error) => return Err(error),
            Ok(Err(refusal)) => return Ok(Some(Err(refusal))),
            Ok(Ok(())) => {}
        }

        let Some(size) = draft.publish(self, &self.place(bucket, key))? else { return Ok(None) };
        tracing::debug!(bucket = bucket.name(), key = key.short(), size, "made a cache entry");

        // Held first, so that the newest entry is not the one to go.
        let entry = self.get(bucket, key);
        self.count_and_evict(size);
        Ok(entry.map(Ok))
    }
}
