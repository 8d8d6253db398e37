//! Reads a zip that was handed in as the folder that it was made from.
//!
//! Nothing is written to disk. What a folder submission leaves out is never inflated, and the rest
//! is checked against the limits by its stated sizes first.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tribunal_base::archive::{self, InMemory, ListedFile};
use tribunal_base::error::{Fault, Result, bail, ensure};
use tribunal_base::units::{GIB, Size};
use tribunal_base::{files, text};

use super::source::{MAX_FOLDER_FILES, MAX_FOLDER_SIZE};
use super::{Form, Languages, Source, SourceFile, is_build_product};

/// This leaves room for a build's folder within the longest path that the system accepts.
const MAX_PATH_BYTES: usize = 1024;

/// How much a submitted zip may unpack to.
#[derive(Clone, Copy)]
pub struct ZipLimits {
    pub files: usize,
    pub bytes: u64,
}

/// Whether a submitted file is one to unpack. A jar is a zip too, but holds no sources.
pub fn is_zipped(name: &Path) -> bool {
    files::extension(name) == "zip"
}

impl Source {
    /// Like [`Self::read`], but a zip stands for the files in it.
    pub fn read_unzipped(path: &Path, name: &str, languages: &Languages) -> Result<Self> {
        if !is_zipped(path) || !path.is_file() {
            return Self::read(path, name, languages);
        }
        let limits = ZipLimits { files: MAX_FOLDER_FILES, bytes: MAX_FOLDER_SIZE };
        let bytes = files::read(path, GIB).map_err(|error| error.blame(Fault::NotAProgram))?;
        let mut files = unzip(name, &bytes, limits)?;
        Ok(match files.len() {
            1 => Self::file(name, files.remove(0)),
            _ => Self::new(name, Form::Folder(files)),
        })
    }
}

/// Returns the files of the zip `name`, of which there is at least one.
pub fn unzip(name: &str, bytes: &[u8], limits: ZipLimits) -> Result<Vec<SourceFile>> {
    read(bytes, limits).map_err(|error| {
        error.blame(Fault::NotAProgram).context(format!("cannot unpack {}", text::line(name)))
    })
}

fn read(bytes: &[u8], limits: ZipLimits) -> Result<Vec<SourceFile>> {
    let mut zip = InMemory::list(bytes)?;
    let has_part =
        |path: &Path, is: fn(&str) -> bool| path.iter().any(|part| is(&part.to_string_lossy()));

    let plain = |name: &str| archive::inside(name.as_ref()).unwrap_or_default();
    let mut twins = zip.repeated.iter().filter(|repeated| repeated.differs);
    if let Some(twin) = twins.find(|twin| !has_part(&plain(&twin.name), files::is_hidden)) {
        bail!(Call, "it holds two files called {}; keep one", shown(twin.name.as_ref()));
    }

    // The wrapping folder goes first, since it may be called `build` or `out` itself.
    let mut wanted = std::mem::take(&mut zip.files);
    wanted.retain(|file| !has_part(&file.path, files::is_hidden));
    strip_common_folders(&mut wanted);
    wanted.retain(|file| !has_part(&file.path, is_build_product));
    strip_common_folders(&mut wanted);
    check(&wanted, limits)?;

    let contents = zip.read(&wanted)?;
    let named = wanted.into_iter().zip(contents);
    let mut files: Vec<_> = named.map(|(file, bytes)| SourceFile::new(file.path, bytes)).collect();
    files.sort_by(|a, b| alphanumeric_sort::compare_path(a.path(), b.path()));
    Ok(files)
}

fn strip_common_folders(files: &mut [ListedFile]) {
    let Some(first) = files.first() else { return };
    let mut common: Vec<_> = first.path.parent().into_iter().flatten().collect();
    for file in &*files {
        let folders = file.path.parent().into_iter().flatten();
        common.truncate(folders.zip(&common).take_while(|(own, other)| own == *other).count());
    }

    let depth = common.len();
    for file in files {
        file.path = file.path.iter().skip(depth).collect::<PathBuf>();
    }
}

fn check(wanted: &[ListedFile], ZipLimits { files, bytes }: ZipLimits) -> Result<()> {
    let remedy = "pack only the program";
    let size = wanted.iter().map(|file| file.size).fold(0, u64::saturating_add);
    ensure!(
        !wanted.is_empty(),
        Call,
        "it holds no files but links and hidden ones; pack the source"
    );
    ensure!(wanted.len() <= files, Call, "it holds over {files} files; {remedy}");
    ensure!(size <= bytes, Call, "it unpacks to over {}; {remedy}", Size(bytes));

    let paths: HashSet<_> = wanted.iter().map(|file| file.path.as_path()).collect();
    for ListedFile { path, .. } in wanted {
        let name = path.as_os_str().as_encoded_bytes();
        let is_plain = name.len() <= MAX_PATH_BYTES && !name.iter().any(u8::is_ascii_control);
        ensure!(is_plain, Call, "`{}` cannot be a file's name; rename it", shown(path));
        ensure!(
            path.ancestors().skip(1).all(|folder| !paths.contains(folder)),
            Call,
            "the folder of {} has the same name as a file; rename one",
            shown(path)
        );
    }
    Ok(())
}

fn shown(path: &Path) -> String {
    text::fit(&text::line(&path.to_string_lossy()), 80)
}
