//! Entries that only save time, and take long to make.
//!
//! One is made when it is asked for the third time, so that a single job never pays for it. Nobody
//! waits for one that somebody else is making.

use std::fs::File;
use std::io::{Seek, Write};

use super::{Bucket, Cache, Entry, location, making};
use crate::cancel::Cancel;
use crate::digest::Digest;
use crate::error::Result;
use crate::staging::StagedFolder;
use crate::units::GIB;

const MISSES: u64 = 3;
/// A smaller cache would evict such an entry before it had paid for itself.
const LEAST_LIMIT: u64 = GIB;

impl Cache {
    /// Only cancelling is an error, since the caller can do without the entry.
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

        // An attempt that came to nothing is repeated after as many misses again.
        let is_due = self.limit >= LEAST_LIMIT
            && self.count_miss(key).is_ok_and(|misses| misses.is_multiple_of(MISSES));
        if !is_due || making::is_under_way(&self.root, key) {
            return Ok(None);
        }

        let made = self.get_or_make(bucket, key, cancel, fill);
        cancel.check()?;
        Ok(made.inspect_err(|error| tracing::warn!(%error, "going on without a speed-up")).ok())
    }

    /// Each miss appends a byte, so that every thread and process gets a number of its own.
    fn count_miss(&self, key: Digest) -> Result<u64> {
        location::create(&self.folder(Bucket::Misses))?;
        let place = self.place(Bucket::Misses, key);
        let mut tally = File::options().append(true).create(true).open(place)?;
        tally.write_all(b".")?;
        Ok(tally.stream_position()?)
    }
}
