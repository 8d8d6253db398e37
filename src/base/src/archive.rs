//! Unpacks an untrusted zip, within size limits and without writing outside the target folder.
//!
//! Every name and stated size is checked before anything is written, and nothing is written through
//! a link.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Component, Path, PathBuf};

use encoding_rs::Encoding;
use zip::ZipReadOptions;
use zip::read::Config;

use super::cancel::Cancel;
use super::error::{Context, Error, Fault, OrFault, Result, ensure};
use super::nesting::{DEEPEST_FOLDER, lies_too_deep};
use super::units::{GIB, Size};
use super::{files, text};

/// Unlike `ZipArchive`, this reader lists both entries when a name occurs twice.
type Archive<R> = zip::unstable::read::ZipIterable<R>;

const DAMAGED: &str = "it is damaged or not a zip; download or pack it again";
const ENCRYPTED: &str = "pack it again, without a password";
const MISSTATED: &str = "it misstates the size of a file; pack it again";

/// The limits and options for unpacking zips.
#[derive(Clone, Copy)]
pub struct Unpacking {
    pub most_bytes: u64,
    pub most_files: usize,
    /// Whether links are unpacked rather than left out. A link that leads outside is refused.
    pub keep_links: bool,
    /// The encoding of names that are not UTF-8. Without one, their bytes are written as `%NN`.
    pub encoding: Option<&'static Encoding>,
}

/// What unpacking learned about the names in a zip.
pub struct Unpacked {
    /// Whether every name could be decoded.
    pub is_legible: bool,
    /// The original name of each file or folder that had to be renamed, by its path on disk.
    pub originals: HashMap<PathBuf, String>,
    pub repeated: Vec<Repeated>,
}

/// A name that a zip holds more than once. A file that differs from the first gets a number.
pub struct Repeated {
    pub name: String,
    pub differs: bool,
}

/// What a zip's directory claims that it holds.
struct Listing {
    /// Where each entry is written, or `None` for a folder or an identical duplicate.
    destinations: Vec<Option<PathBuf>>,
    bytes: u64,
    unpacked: Unpacked,
}

/// A zip that is held in memory. Its files are listed first, so that the caller can choose which to
/// read and check their sizes.
pub struct InMemory<'a> {
    bytes: &'a [u8],
    archive: Archive<Cursor<&'a [u8]>>,
    /// The regular files. Links and folders are left out.
    pub files: Vec<ListedFile>,
    pub repeated: Vec<Repeated>,
}

#[derive(Clone)]
pub struct ListedFile {
    pub path: PathBuf,
    /// The size that the zip states. Reading fails if the file has another.
    pub size: u64,
    index: usize,
}

impl<'a> InMemory<'a> {
    pub fn list(bytes: &'a [u8]) -> Result<Self> {
        let mut archive = Archive::try_new(Cursor::new(bytes), Config::default())
            .or_fault(Fault::Call, DAMAGED)?;
        let limit = Unpacking::LARGE.most_files;
        ensure!(archive.len() <= limit, Call, "it holds over {limit} files; pack fewer");
        let Listing { destinations, unpacked, .. } =
            Unpacking::LARGE.list(&mut archive, Path::new(""))?;

        let mut files = Vec::new();
        let entries = archive.files().or_fault(Fault::Call, DAMAGED)?;
        for (index, (entry, path)) in entries.zip(destinations).enumerate() {
            let entry = entry.or_fault(Fault::Call, DAMAGED)?;
            let is_link = entry.unix_mode().is_some_and(|mode| mode & 0o170000 == 0o120000);
            let path = path.filter(|path| !is_link && path.file_name().is_some());
            files.extend(path.map(|path| ListedFile { path, size: entry.size(), index }));
        }
        Ok(Self { bytes, archive, files, repeated: unpacked.repeated })
    }

    /// Reads `wanted`, which must be in the order of [`Self::files`].
    pub fn read(&mut self, wanted: &[ListedFile]) -> Result<Vec<Vec<u8>>> {
        let (mut contents, mut read) = (Cursor::new(self.bytes), Vec::new());
        for (index, entry) in self.archive.files().or_fault(Fault::Call, DAMAGED)?.enumerate() {
            let Some(file) = wanted.get(read.len()).filter(|file| file.index == index) else {
                continue;
            };
            let entry = entry
                .or_fault(Fault::Call, DAMAGED)?
                .with_reader(&mut contents, ZipReadOptions::new());

            let mut bytes = Vec::new();
            let mut entry =
                entry.or_fault(Fault::Call, ENCRYPTED)?.take(file.size.saturating_add(1));
            entry.read_to_end(&mut bytes).or_fault(Fault::Call, DAMAGED)?;
            ensure!(bytes.len() as u64 == file.size, Call, "{MISSTATED}");
            read.push(bytes);
        }
        Ok(read)
    }
}

/// Reads one file of a zip, if the zip has it. A zip that cannot be listed has none; unpacking it says
/// what is wrong.
pub fn read_entry(zip: &Path, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
    let Ok(mut archive) = zip::ZipArchive::new(BufReader::new(files::open(zip, u64::MAX)?)) else {
        return Ok(None);
    };
    let Ok(entry) = archive.by_name(name) else { return Ok(None) };

    let mut bytes = Vec::new();
    entry.take(limit + 1).read_to_end(&mut bytes).or_fault(Fault::Call, DAMAGED)?;
    ensure!(bytes.len() as u64 <= limit, Call, "{name} is over {}", Size(limit));
    Ok(Some(bytes))
}

impl Unpacking {
    pub const LARGE: Self =
        Self { most_bytes: 4 * GIB, most_files: 200_000, keep_links: false, encoding: None };

    /// Unpacks `zip` into `folder`, which must not exist. What is unpacked is subtracted from the
    /// limits, so that several zips can share them.
    pub fn unpack(&mut self, zip: &Path, folder: &Path, cancel: &Cancel) -> Result<Unpacked> {
        let open = || files::open(zip, u64::MAX).map(BufReader::new);
        self.extract(open()?, open()?, folder, cancel)
            .with_context(|| format!("cannot unpack {}", files::name(zip)))
    }

    /// Takes two handles on the same zip: one to read its directory, and one for the contents.
    fn extract(
        &mut self,
        list: BufReader<File>,
        mut contents: BufReader<File>,
        folder: &Path,
        cancel: &Cancel,
    ) -> Result<Unpacked> {
        let mut archive =
            Archive::try_new(list, Config::default()).or_fault(Fault::Call, DAMAGED)?;
        let limit = self.most_files;
        ensure!(archive.len() <= limit, Call, "it holds over {limit} files; unpack it yourself");

        let Listing { destinations, bytes, unpacked } = self.list(&mut archive, folder)?;
        let limit = self.most_bytes;
        ensure!(bytes <= limit, Call, "it unpacks to over {}; unpack it yourself", Size(limit));
        self.most_bytes -= bytes;
        self.most_files -= destinations.len();

        fs::create_dir_all(folder)?;
        let mut links = Vec::new();
        for (entry, destination) in
            archive.files().or_fault(Fault::Call, DAMAGED)?.zip(destinations)
        {
            cancel.check()?;
            let Some(destination) = destination else { continue };
            let entry = entry
                .or_fault(Fault::Call, DAMAGED)?
                .with_reader(&mut contents, ZipReadOptions::new());
            let entry = entry.or_fault(Fault::Call, ENCRYPTED)?;
            fs::create_dir_all(files::parent(&destination)).map_err(files::named_path_error)?;

            if !entry.is_symlink() {
                let size = entry.size();
                let mut file = File::create_new(&destination).map_err(files::named_path_error)?;
                let copied = io::copy(&mut entry.take(size + 1), &mut file).map_err(copy_error)?;
                ensure!(copied == size, Call, "{MISSTATED}");
            } else if self.keep_links {
                links
                    .push((destination, io::read_to_string(entry.take(4096)).map_err(copy_error)?));
            }
        }

        make_links(&links, folder)?;
        Ok(unpacked)
    }

    fn list(&self, archive: &mut Archive<impl Read + Seek>, folder: &Path) -> Result<Listing> {
        let unpacked =
            Unpacked { is_legible: true, originals: HashMap::new(), repeated: Vec::new() };
        let mut listing = Listing { destinations: Vec::new(), bytes: 0, unpacked };
        // For each destination, this holds the sizes and checksums of the files that have its name.
        let mut claims: HashMap<PathBuf, HashSet<(u64, u32)>> = HashMap::new();
        // For each destination, this holds the lowest number that may still be free for a copy.
        let mut free_numbers: HashMap<PathBuf, usize> = HashMap::new();

        for entry in archive.files().or_fault(Fault::Call, DAMAGED)? {
            let entry = entry.or_fault(Fault::Call, DAMAGED)?;
            let (name, was_decoded) = decoded_name(entry.name_raw(), self.encoding);
            let name = name.replace('\\', "/");
            let path = inside(name.as_ref()).or_fault(Fault::Call, leads_outside("path", &name))?;
            ensure!(
                !lies_too_deep(&path),
                Call,
                "{} lies over {DEEPEST_FOLDER} folders deep; ask for a zip without that",
                text::fit(&text::line(&name), 60)
            );
            listing.bytes = listing.bytes.saturating_add(entry.size());
            listing.unpacked.is_legible &= was_decoded;

            let mut destination = Some(listing.unpacked.destination_for(folder, &path))
                .filter(|_| !name.ends_with('/'));
            if let Some(wanted) = destination.clone() {
                let claimed = claims.entry(wanted.clone()).or_default();
                let is_first = claimed.is_empty();
                let content = (entry.size(), entry.crc32());
                let (differs, count) = (claimed.insert(content), claimed.len());
                if !is_first {
                    let free = free_numbers.entry(wanted.clone()).or_default();
                    *free = count.max(*free);
                    while claims.contains_key(&numbered(&wanted, &path, *free)) {
                        *free += 1;
                    }
                    destination = differs.then(|| numbered(&wanted, &path, *free));
                    if let Some(copy) = &destination {
                        claims.insert(copy.clone(), [content].into());
                        listing.unpacked.originals.insert(copy.clone(), files::name(&path));
                    }
                    listing.unpacked.repeated.push(Repeated { name, differs });
                }
            }
            listing.destinations.push(destination);
        }
        Ok(listing)
    }
}

impl Unpacked {
    fn destination_for(&mut self, folder: &Path, path: &Path) -> PathBuf {
        let mut destination = folder.to_owned();
        for part in path.iter().map(|part| part.to_string_lossy()) {
            destination.push(files::shortened(&part));
            if part.len() > files::LONGEST_NAME {
                self.originals.insert(destination.clone(), part.into());
            }
        }
        destination
    }
}

/// Returns a numbered path beside `taken`, for another file that is also called `path`.
fn numbered(taken: &Path, path: &Path, number: usize) -> PathBuf {
    let extension = path.extension().map(|extension| format!(".{}", extension.to_string_lossy()));
    let name = format!("{} (copy {number}){}", files::stem(path), extension.unwrap_or_default());
    taken.with_file_name(files::shortened(&name))
}

/// An error without an OS error code comes from the decompressor, so it means a damaged zip.
fn copy_error(error: io::Error) -> Error {
    match error.raw_os_error() {
        Some(_) => error.into(),
        None => Error::new(Fault::Call, error).context(DAMAGED),
    }
}

/// Returns a name as text, and whether it could be decoded. If it could not, its invalid bytes are
/// escaped, so that different names stay different.
pub fn decoded_name(raw: &[u8], encoding: Option<&'static Encoding>) -> (String, bool) {
    match (str::from_utf8(raw), encoding) {
        (Ok(name), _) => (name.into(), true),
        (Err(_), Some(encoding)) => (encoding.decode(raw).0.into_owned(), true),
        (Err(_), None) => (text::from_bytes(raw).replace("\\x", "%"), false),
    }
}

/// Links are made last, when every folder exists, so that nothing is ever written through one.
fn make_links(links: &[(PathBuf, String)], folder: &Path) -> Result<()> {
    for (destination, target) in links {
        let target_path = files::parent(destination).strip_prefix(folder)?.join(target);
        inside(&target_path)
            .or_fault(Fault::Call, leads_outside("link", &files::name(destination)))?;
        std::os::unix::fs::symlink(target, destination).map_err(files::named_path_error)?;
    }

    let folder = folder.canonicalize()?;
    for (destination, _) in links {
        let stays = destination.canonicalize().ok().is_none_or(|real| real.starts_with(&folder));
        ensure!(stays, Call, "{}", leads_outside("link", &files::name(destination)));
    }
    Ok(())
}

fn leads_outside(kind: &str, name: &str) -> String {
    format!("the {kind} {} leads outside it; ask for a zip without that", text::line(name))
}

/// Resolves `.` and `..` in a relative path. Returns `None` if the path is absolute or climbs above
/// its starting folder.
pub fn inside(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(plain)
}

pub fn is_named_like_a_zip(path: &Path) -> bool {
    ["zip", "kpp"].contains(&files::extension(path).as_str())
}

pub fn is_zip(path: &Path) -> bool {
    is_named_like_a_zip(path) && path.is_file()
}

/// Returns the folder's only child if that is a folder, as is common in zips, and otherwise the
/// folder itself.
pub fn unwrapped(folder: &Path) -> PathBuf {
    match &files::children(folder)[..] {
        [only] if only.is_dir() && !only.is_symlink() => only.clone(),
        _ => folder.to_owned(),
    }
}
