//! Holds the content of a case's file until the case is stored.
//!
//! Small content stays in memory and larger content goes to a temporary file. Neither keeps a file
//! descriptor open, so any number of cases can wait at once.

use std::fs::File;
use std::io::{self, Read};

use tempfile::{NamedTempFile, TempPath};
use tribunal_base::units::KIB;
use tribunal_sandbox::Blob;

const MAX_BYTES_IN_MEMORY: u64 = 16 * KIB;

/// A file's content, in memory if it is small and otherwise in a temporary file.
pub enum Held {
    InMemory(Vec<u8>),
    OnDisk(TempPath),
}

impl Held {
    pub fn new(content: Blob) -> io::Result<Self> {
        if content.len() <= MAX_BYTES_IN_MEMORY {
            return content.to_vec().map(Self::InMemory);
        }
        let mut file = NamedTempFile::new()?;
        io::copy(&mut content.reader(), &mut file)?;
        Ok(Self::OnDisk(file.into_temp_path()))
    }

    pub(crate) fn into_blob(self) -> io::Result<Blob> {
        Blob::copy_of(self.reader()?)
    }

    pub fn reader(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::InMemory(bytes) => Box::new(&bytes[..]),
            Self::OnDisk(path) => Box::new(File::open(path)?),
        })
    }
}
