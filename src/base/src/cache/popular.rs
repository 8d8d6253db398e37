//! Entries that are slow to make and only speed things up, such as precompiled headers.
//!
//! Such an entry is made the third time that it is asked for, so that a single job never pays for
//! it. Nobody waits for one that somebody else is making.

use std::fs::File;
use std::io::{Seek, Write};

use super::{Bucket, Cache, Entry, location, locking};
use crate::cancel::Cancel;
use crate::digest::Digest;
use crate::error::Result;
use crate::staging::StagedFolder;
use crate::units::GIB;

const MISSES_BEFORE_MAKING: u64 = 3;
/// A smaller cache would evict such an entry before it had paid for itself.
const MIN_CACHE_LIMIT: u64 = GIB;

impl Cache {
    /// Returns the entry if it exists, or if it has now been asked for often enough to be made.
    /// Only cancellation is an error, since the caller can do without the entry.
    pub fn get_if_wanted(
        &self,
        bucket: Bucket,
        key: Digest,
        cancel: &Cancel,
        fill: impl FnMut(&StagedFolder) -> Result<()>,
    ) -> Result<Option<Entry>> {
        if let Some(entry) = self.get(bucket, key) {
            return Ok(Some(entry));
        }

        // After a failed attempt, we wait for the same number of misses before trying again.
        let is_due = self.limit >= MIN_CACHE_LIMIT
            && self.count_miss(key).is_ok_and(|misses| misses.is_multiple_of(MISSES_BEFORE_MAKING));
        if !is_due || locking::is_locked(&self.root, key) {
            return Ok(None);
        }

        let made = self.get_or_make(bucket, key, cancel, fill);
        cancel.check()?;
        Ok(made.inspect_err(|error| tracing::warn!(%error, "going on without a speed-up")).ok())
    }

    /// Counts a miss and returns the total. Each miss appends one byte to a file, so that every
    /// thread and process gets a different number.
    fn count_miss(&self, key: Digest) -> Result<u64> {
        location::create(&self.folder(Bucket::Misses))?;
        let entry_path = self.entry_path(Bucket::Misses, key);
        let mut counter = File::options().append(true).create(true).open(entry_path)?;
        counter.write_all(b".")?;
        Ok(counter.stream_position()?)
    }
}
