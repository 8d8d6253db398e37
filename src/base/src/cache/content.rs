//! File contents that are identified by their digest, whether they are in memory or on disk.
//!
//! Reading a [`Content`] gives exactly the original bytes or fails, so a file that was edited in
//! the meantime is never mistaken for them. Only the digest and the length are serialised.

use std::borrow::Cow;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::{Cache, Entry};
use crate::digest::{Digest, Stamp};
use crate::error::{Error, Fault, OrFault, Result, bail, fault};
use crate::staging::Staged;
use crate::{files, lock};

/// Bytes that are identified by their digest.
#[derive(Clone, Serialize, Deserialize)]
pub struct Content {
    pub digest: Digest,
    pub len: u64,
    #[serde(skip)]
    origin: Origin,
}

#[derive(Clone, Default)]
enum Origin {
    /// The content was deserialised, and its bytes have not been received yet.
    #[default]
    NotReceived,
    Memory(Arc<Vec<u8>>),
    Disk(Arc<OnDisk>),
}

struct OnDisk {
    path: PathBuf,
    /// The file's stamp when it was last found to have the right bytes.
    trusted: Mutex<Option<Stamp>>,
    /// Keeps the cache entry that holds the file from being evicted.
    _entry: Option<Arc<Entry>>,
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        let (digest, len) = (Digest::of(&bytes), bytes.len() as u64);
        Self { digest, len, origin: Origin::Memory(Arc::new(bytes)) }
    }
}

impl Content {
    /// Refers to a file's present content, without loading it into memory.
    pub fn of_file(path: &Path, limit: u64, cache: &Cache) -> Result<Self> {
        let file = files::open(path, limit)?;
        let metadata = file.metadata()?;
        let trusted = Some(Stamp::of(&metadata)).filter(Stamp::is_settled);
        let digest = cache.digest_of(&file).map_err(files::cannot_read(path))?;

        let on_disk = OnDisk { path: path.into(), trusted: Mutex::new(trusted), _entry: None };
        Ok(Self { digest, len: metadata.len(), origin: Origin::Disk(Arc::new(on_disk)) })
    }

    /// Points deserialised content at its bytes, which `entry` holds in a file named by the digest.
    pub fn find_in(&mut self, entry: &Arc<Entry>) {
        let path = entry.path().join(self.digest.to_string());
        let on_disk = OnDisk { path, trusted: Mutex::new(None), _entry: Some(entry.clone()) };
        self.origin = Origin::Disk(Arc::new(on_disk));
    }

    pub fn is_in_memory(&self) -> bool {
        matches!(self.origin, Origin::Memory(_))
    }

    /// Copies the bytes to a file in `folder` that is named by the digest, and reads them from
    /// there in future.
    pub fn copy_into(&mut self, folder: &Path, cache: &Cache) -> Result<()> {
        let (path, digest) = (folder.join(self.digest.to_string()), self.digest);
        let copy =
            || Self::of_file(&path, u64::MAX, cache).ok().filter(|copy| copy.digest == digest);

        if copy().is_none() {
            self.read(|bytes| Staged::new(&path, bytes))?.replace()?;
        }
        *self = copy().or_fault(Fault::Machine, format!("cannot read {}", path.display()))?;
        Ok(())
    }

    /// Passes the bytes to `consume`. Fails, whatever that returns, if the file changed before or
    /// during the read.
    pub fn read<T>(&self, consume: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        let on_disk = match &self.origin {
            Origin::Memory(bytes) => return consume(&mut &bytes[..]),
            Origin::Disk(on_disk) => on_disk,
            Origin::NotReceived => {
                bail!(Machine, "the file {} is not on this machine", self.digest)
            }
        };

        let (mut file, stamp) = on_disk.open(self.digest)?;
        let consumed = consume(&mut file);
        if Stamp::of(&file.metadata()?) != stamp {
            return Err(on_disk.changed());
        }
        consumed
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        if let Origin::Memory(bytes) = &self.origin {
            return Ok(Cow::Borrowed(bytes));
        }

        let mut bytes = Vec::new();
        self.read(|content| Ok(io::copy(content, &mut bytes)?))?;
        Ok(Cow::Owned(bytes))
    }
}

impl OnDisk {
    fn open(&self, digest: Digest) -> Result<(std::fs::File, Stamp)> {
        let opened = files::open(&self.path, u64::MAX);
        let mut file = opened.map_err(|error| error.blame(Fault::Machine))?;
        let stamp = Stamp::of(&file.metadata()?);

        let mut trusted = lock(&self.trusted);
        if *trusted != Some(stamp) {
            let is_settled = stamp.is_settled();
            if Digest::of_stream(&file)? != digest {
                return Err(self.changed());
            }
            *trusted = is_settled.then_some(stamp);
            file.rewind()?;
        }
        Ok((file, stamp))
    }

    fn changed(&self) -> Error {
        fault!(Machine, "{} was changed during grading; grade again", self.path.display())
    }
}
