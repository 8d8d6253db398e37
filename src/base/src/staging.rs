//! Atomic writes. A file or folder is written under a temporary name, and then appears whole or not
//! at all.
//!
//! Whatever has not been moved into place is removed when its value is dropped.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use tempfile::{NamedTempFile, TempDir, TempPath};

use super::digest::Digest;
use super::error::Result;
use super::files::{self, cannot_write, parent};
use super::lock;

/// The prefix of temporary names. Its leading dot hides half-written files from every listing.
pub const PREFIX: &str = ".tribunal-";

/// Creates or replaces a file atomically.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    Staged::new(path, content)?.replace()
}

/// Creates each file in `new`, and then replaces a file with `last`. If any step fails, the files
/// that were created are removed.
pub fn create_all(new: Vec<Staged>, last: Option<Staged>) -> Result<()> {
    let mut created = Vec::new();
    let done =
        new.into_iter().try_for_each(|staged| staged.create().map(|path| created.push(path)));

    done.and_then(|()| last.map_or(Ok(()), Staged::replace)).inspect_err(|_| {
        for path in created {
            let _ = fs::remove_file(path);
        }
    })
}

fn builder(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).permissions(Permissions::from_mode(mode));
    builder
}

/// New content that is still being written.
pub struct Staging {
    file: BufWriter<NamedTempFile>,
    destination: PathBuf,
}

impl Staging {
    pub fn new(destination: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(parent(destination))?;
            let file = builder(0o666).tempfile_in(parent(destination))?;
            if let Ok(old) = fs::metadata(destination) {
                file.as_file().set_permissions(old.permissions())?;
            }
            Ok(BufWriter::with_capacity(64 << 10, file))
        };

        let file = open().map_err(cannot_write(destination))?;
        Ok(Self { file, destination: destination.to_owned() })
    }

    /// Makes `write!` work, with an error that names the file.
    pub fn write_fmt(&mut self, text: std::fmt::Arguments) -> Result<()> {
        self.file.write_fmt(text).map_err(cannot_write(&self.destination))
    }

    pub fn finish(self) -> Result<Staged> {
        let file = self.file.into_inner().map_err(io::IntoInnerError::into_error);
        let synced = file.and_then(|file| file.as_file().sync_all().map(|()| file));
        let temporary = synced.map_err(cannot_write(&self.destination))?.into_temp_path();
        Ok(Staged { temporary, destination: self.destination })
    }
}

/// New content that is safely on disk beside its destination, and not yet in its place.
pub struct Staged {
    temporary: TempPath,
    destination: PathBuf,
}

impl Staged {
    pub fn new(destination: &Path, mut content: impl Read) -> Result<Self> {
        let mut staging = Staging::new(destination)?;
        io::copy(&mut content, &mut staging.file).map_err(cannot_write(destination))?;
        staging.finish()
    }

    pub fn digest(&self) -> Result<Digest> {
        Ok(Digest::of_stream(File::open(&self.temporary)?)?)
    }

    /// Moves the file into place, replacing any that is there.
    pub fn replace(self) -> Result<()> {
        let moved = self.temporary.persist(&self.destination);
        moved.map_err(|failed| cannot_write(&self.destination)(failed.error))
    }

    /// Moves the file into place and returns its path. Fails if the destination exists.
    fn create(self) -> Result<PathBuf> {
        let moved = self.temporary.persist_noclobber(&self.destination);
        moved.map_err(|failed| cannot_write(&self.destination)(failed.error))?;
        Ok(self.destination)
    }
}

/// A folder that is being filled.
pub struct StagedFolder {
    folder: TempDir,
    added: Mutex<Vec<FileIdentity>>,
}

/// A file's inode, length and modification time, none of which changes when it is renamed.
type FileIdentity = (u64, u64, Option<SystemTime>);

fn identity(file: &fs::Metadata, len: u64) -> FileIdentity {
    (file.ino(), len, file.modified().ok())
}

impl StagedFolder {
    pub fn inside(parent: &Path) -> Result<Self> {
        let made = fs::create_dir_all(parent).and_then(|()| builder(0o777).tempdir_in(parent));
        Ok(Self { folder: made.map_err(cannot_write(parent))?, added: Mutex::default() })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn add(&self, name: impl AsRef<Path>, mut content: impl Read) -> Result<PathBuf> {
        let path = self.path().join(&name);
        let mut write = || {
            fs::create_dir_all(parent(&path))?;
            let mut file = File::create_new(&path)?;
            let len = io::copy(&mut content, &mut file)?;
            io::Result::Ok(identity(&file.metadata()?, len))
        };

        // The error names the parent, since the temporary folder's name would mean nothing to a
        // reader.
        let place = format!("{} in {}", name.as_ref().display(), parent(self.path()).display());
        let file = write().map_err(cannot_write(place.as_ref()))?;
        lock(&self.added).push(file);
        Ok(path)
    }

    /// Whether every file that was added is still as it was written.
    pub(crate) fn is_intact(&self) -> bool {
        let found = walkdir::WalkDir::new(self.path()).into_iter().flatten();
        let found: HashSet<_> = found
            .flat_map(|entry| entry.path().symlink_metadata())
            .map(|metadata| identity(&metadata, metadata.len()))
            .collect();
        lock(&self.added).iter().all(|file| found.contains(file))
    }

    /// Moves the folder into place. Returns false, and changes nothing, if a folder with content is
    /// already there.
    pub fn publish(self, destination: &Path) -> Result<bool> {
        // Without syncing, a power cut could leave the published folder with empty or missing
        // files.
        for entry in walkdir::WalkDir::new(self.path()).into_iter().flatten() {
            if !entry.file_type().is_symlink() {
                files::sync(entry.path()).map_err(cannot_write(destination))?;
            }
        }

        let is_published = self.publish_unsynced(destination)?;
        files::sync_name(destination).map_err(cannot_write(destination))?;
        Ok(is_published)
    }

    /// Like [`Self::publish`] without syncing, for content that is verified before each use.
    pub(crate) fn publish_unsynced(self, destination: &Path) -> Result<bool> {
        const TAKEN: [ErrorKind; 2] = [ErrorKind::AlreadyExists, ErrorKind::DirectoryNotEmpty];

        match fs::rename(self.path(), destination) {
            Ok(()) => {
                let _moved = self.folder.keep();
                Ok(true)
            }
            Err(error) if TAKEN.contains(&error.kind()) => Ok(false),
            Err(error) => Err(cannot_write(destination)(error)),
        }
    }
}
