//! Bounded reads, atomic writes, folder listings and digests.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempDir, TempPath};

use crate::base::units::Size;

/// Opens a regular file. Anything else could block or never end.
pub fn open(path: &Path, limit: u64) -> Result<File> {
    let cannot = || format!("cannot read {}", path.display());
    let metadata = fs::metadata(path).with_context(cannot)?;
    ensure!(metadata.is_file(), "{} is not a regular file; name a file", path.display());
    ensure!(
        metadata.len() <= limit,
        "{} holds {}, and such a file may hold {}; make it smaller",
        path.display(),
        Size(metadata.len()),
        Size(limit)
    );
    File::open(path).with_context(cannot)
}

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path, limit)?
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

/// The first bytes of a regular file; none if it cannot be read.
pub fn start_of(path: &Path, most: u64) -> Vec<u8> {
    let mut start = Vec::new();
    let _ = open(path, u64::MAX).map(|file| file.take(most).read_to_end(&mut start));
    start
}

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path, limit)?).0.into_owned())
}

/// New content that is safely on disk beside its destination, and not yet in its place.
pub struct Staged {
    temporary: TempPath,
    destination: PathBuf,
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
            io::Result::Ok(BufWriter::with_capacity(64 << 10, file))
        };
        let file = open().with_context(|| cannot_write(destination))?;
        Ok(Self { file, destination: destination.to_owned() })
    }

    /// Makes `write!` work, with an error that names the file.
    pub fn write_fmt(&mut self, text: std::fmt::Arguments) -> Result<()> {
        self.file.write_fmt(text).with_context(|| cannot_write(&self.destination))
    }

    pub fn finish(self) -> Result<Staged> {
        let file = self.file.into_inner().map_err(io::IntoInnerError::into_error);
        let synced = file.and_then(|file| file.as_file().sync_all().map(|()| file));
        let temporary = synced.with_context(|| cannot_write(&self.destination))?.into_temp_path();
        Ok(Staged { temporary, destination: self.destination })
    }
}

impl Staged {
    pub fn new(destination: &Path, mut content: impl Read) -> Result<Self> {
        let mut staging = Staging::new(destination)?;
        io::copy(&mut content, &mut staging.file).with_context(|| cannot_write(destination))?;
        staging.finish()
    }

    pub fn replace(self) -> Result<()> {
        let moved = self.temporary.persist(&self.destination).map_err(|failed| failed.error);
        moved.with_context(|| cannot_write(&self.destination))
    }

    /// Fails if the destination exists.
    pub fn create(self) -> Result<()> {
        let moved = self.temporary.persist_noclobber(&self.destination);
        moved.map_err(|failed| failed.error).with_context(|| cannot_write(&self.destination))
    }
}

pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    Staged::new(path, content)?.replace()
}

/// A folder that is filled out of sight and then appears whole, or not at all.
pub struct StagedFolder(TempDir);

impl StagedFolder {
    pub fn inside(parent: &Path) -> Result<Self> {
        let made = fs::create_dir_all(parent).and_then(|()| builder(0o777).tempdir_in(parent));
        Ok(Self(made.with_context(|| cannot_write(parent))?))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn add(&self, name: impl AsRef<Path>, mut content: impl Read) -> Result<PathBuf> {
        let path = self.path().join(&name);
        fs::create_dir_all(parent(&path))
            .and_then(|()| io::copy(&mut content, &mut File::create_new(&path)?))
            .with_context(|| cannot_write(name.as_ref()))?;
        Ok(path)
    }

    /// Returns false, and changes nothing, when a folder with content is already there.
    pub fn publish(self, destination: &Path) -> Result<bool> {
        use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty};
        match fs::rename(self.path(), destination) {
            Ok(()) => drop(self.0.keep()),
            Err(error) if matches!(error.kind(), AlreadyExists | DirectoryNotEmpty) => {
                return Ok(false);
            }
            Err(error) => return Err(error).with_context(|| cannot_write(destination)),
        }
        Ok(true)
    }
}

/// The leading dot keeps half-written things out of every listing.
fn builder(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".tribunal-").permissions(Permissions::from_mode(mode));
    builder
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {} (check the folder's permissions and free space)", path.display())
}

pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// In lower case, and empty when there is none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A path that the user gave, with links resolved.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot open {} (check the path)", path.display()))
}

/// Dotfiles, and the folder of them that macOS adds to a zip.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

/// What a folder holds directly, in natural order and without hidden files. A missing folder is empty.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.map(|entry| entry.path()).filter(|path| !is_hidden(&name(path))).collect();
    alphanumeric_sort::sort_path_slice(&mut paths);
    paths
}

/// A file or link below a folder.
pub struct Entry {
    pub relative: PathBuf,
    pub is_regular: bool,
}

/// Everything but folders below `root`, in natural order. Links are listed and never followed.
/// Hidden files, and names that `skip` picks, are left out with all that is below them.
pub fn walk(root: &Path, skip: impl Fn(&str) -> bool) -> Result<Vec<Entry>> {
    let wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(is_hidden(&name) || skip(&name))
    };
    let mut entries = Vec::new();
    for entry in walkdir::WalkDir::new(root).into_iter().filter_entry(wanted) {
        let entry = entry.with_context(|| format!("cannot list {}", root.display()))?;
        if entry.depth() > 0 && !entry.file_type().is_dir() {
            let relative = entry.path().strip_prefix(root)?.to_owned();
            entries.push(Entry { relative, is_regular: entry.file_type().is_file() });
        }
    }
    entries.sort_by(|a, b| alphanumeric_sort::compare_path(&a.relative, &b.relative));
    Ok(entries)
}

/// A digest of several parts, in which the boundaries between parts count.
#[derive(Clone, Default)]
pub struct Digest(blake3::Hasher);

impl Digest {
    pub fn add(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        self.0.update(&part.as_ref().len().to_le_bytes()).update(part.as_ref());
        self
    }

    pub fn add_stream(&mut self, content: impl Read) -> io::Result<&mut Self> {
        Ok(self.add(blake3::Hasher::new().update_reader(content)?.finalize().as_bytes()))
    }

    /// Adds a file's identity without reading it. For installed tools, which are large.
    pub fn add_stamp(&mut self, path: &Path) -> &mut Self {
        use std::os::unix::fs::MetadataExt;
        let stamp = fs::metadata(path).map(|m| (m.ino(), m.len(), m.ctime(), m.ctime_nsec()));
        self.add(path.as_os_str().as_encoded_bytes()).add(format!("{:?}", stamp.ok()))
    }

    pub fn hex(&self) -> String {
        self.0.finalize().to_hex()[..32].to_owned()
    }
}
