//! Hashes that identify content, and stamps that identify the state of a file.
//!
//! A [`Digest`] is the same on every machine. A [`Stamp`] is only meaningful on the machine that
//! took it.

use std::fmt;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// A BLAKE3 hash, which is serialised as hexadecimal text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest(blake3::Hash);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes))
    }

    pub fn of_stream(content: impl Read) -> io::Result<Self> {
        Ok(Self(blake3::Hasher::new().update_reader(content)?.finalize()))
    }

    /// Returns the first half of the digest in hexadecimal, for use as a file name.
    pub fn short(&self) -> String {
        self.0.to_hex()[..32].to_owned()
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = blake3::HexError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        hex.parse().map(Self)
    }
}

/// Hashes a sequence of parts. The boundaries count, so `ab`, `c` differs from `a`, `bc`.
#[derive(Clone, Default)]
pub struct Hasher(blake3::Hasher);

impl Hasher {
    pub fn add(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        let part = part.as_ref();
        self.0.update(&(part.len() as u64).to_le_bytes()).update(part);
        self
    }

    /// Adds a value by its JSON, which does not change with the compiler as `Debug` text may.
    pub fn add_value(&mut self, value: &impl Serialize) -> &mut Self {
        self.add(serde_json::to_vec(value).expect("the value has no map with odd keys"))
    }

    pub fn add_path(&mut self, path: &Path) -> &mut Self {
        self.add(path.as_os_str().as_encoded_bytes())
    }

    /// Adds a file's path and stamp without reading it. This suits installed tools, which are
    /// large.
    pub fn add_stamp(&mut self, path: &Path) -> &mut Self {
        self.add_path(path).add_value(&Stamp::at(path))
    }

    pub fn finish(&self) -> Digest {
        Digest(self.0.finalize())
    }
}

/// The parts of a file's metadata that change whenever it is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Stamp {
    inode: u64,
    mode: u32,
    len: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            mode: metadata.mode(),
            len: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }

    /// Whether this is the same file as `earlier`, has not been written since, and has lost no
    /// permission.
    pub(crate) fn is_as_usable_as(&self, earlier: &Self) -> bool {
        let permitted_still = self.mode & earlier.mode;
        Self { mode: permitted_still, changed: earlier.changed, ..*self } == *earlier
    }

    /// Whether the next write is sure to change the stamp. Two writes within one tick of the file
    /// system's clock leave the same times, and the coarsest clocks tick every two seconds.
    pub fn is_settled(&self) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let is_coarse = nanoseconds % 10_000_000 == 0;
        let tick = Duration::from_millis(if is_coarse { 2100 } else { 30 });

        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + tick)
    }
}
