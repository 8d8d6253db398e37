//! Short answers that were slow to get. Each is stored with its digest, so a damaged one is no answer.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::time::Duration;

use super::{Bucket, Cache, eviction};
use crate::digest::{Digest, Hasher, Stamp};
use crate::files;
use crate::units::MIB;

/// A smaller file is as quick to read again.
const WORTH_REMEMBERING: u64 = MIB;

impl Cache {
    pub fn recall(&self, bucket: Bucket, key: Digest, oldest: Duration) -> Option<String> {
        let place = self.place(bucket, key);
        eviction::age(&place).filter(|age| *age < oldest)?;

        let stored = String::from_utf8(files::start_of(&place, MIB)).ok()?;
        let (digest, text) = stored.split_once('\n')?;
        (digest == Digest::of(text.as_bytes()).short()).then(|| text.to_owned())
    }

    /// A failure costs only time.
    pub fn remember(&self, bucket: Bucket, key: Digest, text: &str) {
        let stored = format!("{}\n{text}", Digest::of(text.as_bytes()).short());
        let place = self.place(bucket, key);

        let folder = super::location::create(&self.folder(bucket));
        if folder.is_ok() && fs::write(&place, stored).is_ok() {
            self.count_and_evict(eviction::size(&place));
        }
    }

    /// The digest of a file's content. A large one is read only if its stamp is new.
    pub fn digest_of(&self, mut file: &File) -> io::Result<Digest> {
        let metadata = file.metadata()?;
        let stamp = Stamp::of(&metadata);
        file.rewind()?;
        if metadata.len() < WORTH_REMEMBERING || !stamp.is_settled() {
            return Digest::of_stream(file);
        }

        let key = Hasher::default().add_value(&stamp).finish();
        let known = self.recall(Bucket::Digests, key, Duration::MAX);
        if let Some(digest) = known.and_then(|hex| hex.try_into().ok()) {
            return Ok(digest);
        }

        // After a power cut the memo must not vouch for content that never reached the disk.
        let digest = Digest::of_stream(file)?;
        if file.sync_data().is_ok() && Stamp::of(&file.metadata()?) == stamp {
            self.remember(Bucket::Digests, key, &digest.to_string());
        }
        Ok(digest)
    }
}
