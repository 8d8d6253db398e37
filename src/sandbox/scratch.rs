//! The working and temporary folders of one run.
//!
//! A run finds them empty, and as no earlier run has touched them. Both count against one capacity.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::MAX_FILES;
use crate::base::digest::Stamp;
use crate::base::error::{Context, Result};

/// Starts the name of a run's folder on disk.
pub const PREFIX: &str = "tribunal-run-";

pub struct Scratch {
    root: PathBuf,
    pub capacity: u64,
    /// `None` for a file system of its own, which the kernel caps and removes.
    on_disk: Option<tempfile::TempDir>,
    /// Of the two folders on disk, when they were made.
    stamps: [Option<Stamp>; 2],
}

impl Scratch {
    pub fn on_disk(temp_dir: &Path, capacity: u64) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(temp_dir)
            .context("making a working folder (set TMPDIR to a writable folder)")?;

        let root = folder.path().to_owned();
        let made =
            Self { root, capacity, on_disk: Some(folder), stamps: [None; 2] }.with_folders()?;
        Ok(Self { stamps: made.stamps_now(), ..made })
    }

    #[cfg(target_os = "linux")]
    pub fn mounted_at(root: &str, capacity: u64) -> Result<Self> {
        Self { root: root.into(), capacity, on_disk: None, stamps: [None; 2] }.with_folders()
    }

    fn with_folders(self) -> Result<Self> {
        fs::create_dir(self.work())?;
        fs::create_dir(self.tmp())?;
        Ok(self)
    }

    fn stamps_now(&self) -> [Option<Stamp>; 2] {
        [self.work(), self.tmp()].map(|folder| Stamp::at(&folder))
    }

    /// The same folders for another run, if the last left no trace. New ones are slow on a disk.
    pub fn reused(self, capacity: u64) -> Option<Self> {
        let is_empty = |folder| fs::read_dir(folder).is_ok_and(|mut it| it.next().is_none());
        let is_untouched = self.on_disk.is_some()
            && self.stamps_now() == self.stamps
            && [self.work(), self.tmp()].into_iter().all(is_empty);
        is_untouched.then_some(Self { capacity, ..self })
    }

    pub fn work(&self) -> PathBuf {
        self.root.join("work")
    }

    pub fn tmp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    pub fn is_private_mount(&self) -> bool {
        self.on_disk.is_none()
    }

    pub fn place(&self, name: &OsStr, mut content: File) -> io::Result<()> {
        let path = self.work().join(name);
        fs::create_dir_all(crate::base::files::parent(&path))?;
        io::copy(&mut content, &mut File::create_new(path)?)?;
        Ok(())
    }

    /// `unlinked` is the size of files that are deleted but still open, which no listing shows.
    pub fn is_full(&self, unlinked: u64) -> bool {
        if self.is_private_mount() {
            return rustix::fs::statvfs(&self.root)
                .is_ok_and(|free| free.f_bfree == 0 || free.f_ffree == 0);
        }

        let mut bytes = unlinked;
        let mut count = 0;
        for entry in walkdir::WalkDir::new(&self.root).into_iter().flatten().take(MAX_FILES) {
            count += 1;
            if entry.file_type().is_file() {
                bytes = bytes.saturating_add(entry.metadata().map_or(0, |file| file.len()));
            }
        }
        bytes >= self.capacity || count >= MAX_FILES
    }
}
