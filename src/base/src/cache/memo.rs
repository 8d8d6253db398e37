//! Remembers short texts that were slow to compute. Each is stored with its digest, so that a
//! damaged one counts as a miss.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::time::Duration;

use super::{Bucket, Cache, eviction};
use crate::digest::{Digest, Hasher, Stamp};
use crate::files;
use crate::units::MIB;

/// The digest of a smaller file is as quick to compute again as to look up.
const MIN_MEMOISED_SIZE: u64 = MIB;

impl Cache {
    /// Returns the text that was stored under `key`, unless it is damaged or older than `max_age`.
    pub fn recall(&self, bucket: Bucket, key: Digest, max_age: Duration) -> Option<String> {
        let entry_path = self.entry_path(bucket, key);
        eviction::age(&entry_path).filter(|age| *age < max_age)?;

        let stored = String::from_utf8(files::start_of(&entry_path, MIB)).ok()?;
        let (digest, text) = stored.split_once('\n')?;
        (digest == Digest::of(text.as_bytes()).short()).then(|| text.to_owned())
    }

    /// Stores `text` under `key`. Errors are ignored, since the caller can compute the text again.
    pub fn remember(&self, bucket: Bucket, key: Digest, text: &str) {
        let stored = format!("{}\n{text}", Digest::of(text.as_bytes()).short());
        let entry_path = self.entry_path(bucket, key);

        let folder = super::location::create(&self.folder(bucket));
        if folder.is_ok() && fs::write(&entry_path, stored).is_ok() {
            self.count_and_evict(eviction::size(&entry_path));
        }
    }

    /// Returns the digest of a file's content. A large file is read only if its stamp has not been
    /// seen before.
    pub fn digest_of(&self, mut file: &File) -> io::Result<Digest> {
        let metadata = file.metadata()?;
        let stamp = Stamp::of(&metadata);
        file.rewind()?;
        if metadata.len() < MIN_MEMOISED_SIZE || !stamp.is_settled() {
            return Digest::of_stream(file);
        }

        let key = Hasher::default().add_value(&stamp).finish();
        let known = self.recall(Bucket::Digests, key, Duration::MAX);
        if let Some(digest) = known.and_then(|hex| hex.try_into().ok()) {
            return Ok(digest);
        }

        // The file is synced first, so that after a power cut no memo vouches for content that
        // never reached the disk.
        let digest = Digest::of_stream(file)?;
        if file.sync_data().is_ok() && Stamp::of(&file.metadata()?) == stamp {
            self.remember(Bucket::Digests, key, &digest.to_string());
        }
        Ok(digest)
    }
}
