//! Unpacks a stranger's zip, within limits and without leaving its folder.
//!
//! Every name and stated size is checked before anything is written, and nothing is written through
//! a link.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use encoding_rs::Encoding;
use zip::ZipReadOptions;
use zip::read::Config;

use super::cancel::Cancel;
use super::error::{Context, Error, Fault, OrFault, Result, ensure};
use super::nesting::{DEEPEST_FOLDER, lies_too_deep};
use super::units::{GIB, Size};
use super::{files, text};

/// Unlike `ZipArchive`, it shows an entry whose name is there twice.
type Archive = zip::unstable::read::ZipIterable<BufReader<File>>;

const DAMAGED: &str = "it is damaged or not a zip; download or pack it again";

#[derive(Clone, Copy)]
pub struct Unpacking {
    pub most_bytes: u64,
    pub most_files: usize,
    /// Otherwise links are left out. One that leads outside is refused.
    pub keep_links: bool,
    /// For names that are not UTF-8. Without it their bytes are spelled out.
    pub encoding: Option<&'static Encoding>,
}

/// What was found in a zip, besides its files.
pub struct Unpacked {
    /// Whether every name could be decoded.
    pub is_legible: bool,
    /// The name in the zip of each file or folder that had to be given another.
    pub originals: HashMap<PathBuf, String>,
    pub repeated: Vec<Repeated>,
}

/// A name that a zip holds more than once. A file that differs from the first gets a number.
pub struct Repeated {
    pub name: String,
    pub differs: bool,
}

/// What a zip says that it holds.
struct Listing {
    /// Where each entry goes, or `None` for a folder or a mere repeat.
    places: Vec<Option<PathBuf>>,
    bytes: u64,
    unpacked: Unpacked,
}

impl Unpacking {
    pub const LARGE: Self =
        Self { most_bytes: 4 * GIB, most_files: 200_000, keep_links: false, encoding: None };

    /// `folder` must not exist. What is unpacked comes off the limits, for the next zip to share.
    pub fn unpack(&mut self, zip: &Path, folder: &Path, cancel: &Cancel) -> Result<Unpacked> {
        let open = || files::open(zip, u64::MAX).map(BufReader::new);
        self.extract(open()?, open()?, folder, cancel)
            .with_context(|| format!("cannot unpack {}", files::name(zip)))
    }

    /// The zip is open twice: for its list, and for the contents.
    fn extract(
        &mut self,
        list: BufReader<File>,
        mut contents: BufReader<File>,
        folder: &Path,
        cancel: &Cancel,
    ) -> Result<Unpacked> {
        let mut archive =
            Archive::try_new(list, Config::default()).or_fault(Fault::Call, DAMAGED)?;
        let most = self.most_files;
        ensure!(archive.len() <= most, Call, "it holds over {most} files; unpack it yourself");

        let Listing { places, bytes, unpacked } = self.list(&mut archive, folder)?;
        let most = self.most_bytes;
        ensure!(bytes <= most, Call, "it unpacks to over {}; unpack it yourself", Size(most));
        self.most_bytes -= bytes;
        self.most_files -= places.len();

        fs::create_dir_all(folder)?;
        let mut links = Vec::new();
        for (entry, place) in archive.files().or_fault(Fault::Call, DAMAGED)?.zip(places) {
            cancel.check()?;
            let Some(place) = place else { continue };
            let entry = entry
                .or_fault(Fault::Call, DAMAGED)?
                .with_reader(&mut contents, ZipReadOptions::new());
            let entry = entry.or_fault(Fault::Call, "pack it again, without a password")?;
            fs::create_dir_all(files::parent(&place)).map_err(files::named_path_error)?;

            if !entry.is_symlink() {
                let size = entry.size();
                let mut file = File::create_new(&place).map_err(files::named_path_error)?;
                let copied = io::copy(&mut entry.take(size + 1), &mut file).map_err(copy_error)?;
                ensure!(copied == size, Call, "it misstates the size of a file; pack it again");
            } else if self.keep_links {
                links.push((place, io::read_to_string(entry.take(4096)).map_err(copy_error)?));
            }
        }

        make_links(&links, folder)?;
        Ok(unpacked)
    }

    fn list(&self, archive: &mut Archive, folder: &Path) -> Result<Listing> {
        let unpacked =
            Unpacked { is_legible: true, originals: HashMap::new(), repeated: Vec::new() };
        let mut listing = Listing { places: Vec::new(), bytes: 0, unpacked };
        // For each place, the sizes and checksums of the files that claim it.
        let mut claims: HashMap<PathBuf, HashSet<(u64, u32)>> = HashMap::new();
        // For each place, the lowest number that may still be free for a copy.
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

            let mut place =
                Some(listing.unpacked.place_for(folder, &path)).filter(|_| !name.ends_with('/'));
            if let Some(wanted) = place.clone() {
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
                    place = differs.then(|| numbered(&wanted, &path, *free));
                    if let Some(copy) = &place {
                        claims.insert(copy.clone(), [content].into());
                        listing.unpacked.originals.insert(copy.clone(), files::name(&path));
                    }
                    listing.unpacked.repeated.push(Repeated { name, differs });
                }
            }
            listing.places.push(place);
        }
        Ok(listing)
    }
}

impl Unpacked {
    fn place_for(&mut self, folder: &Path, path: &Path) -> PathBuf {
        let mut place = folder.to_owned();
        for part in path.iter().map(|part| part.to_string_lossy()) {
            place.push(files::shortened(&part));
            if part.len() > files::LONGEST_NAME {
                self.originals.insert(place.clone(), part.into());
            }
        }
        place
    }
}

/// A place beside `taken` for another file called `path`.
fn numbered(taken: &Path, path: &Path, number: usize) -> PathBuf {
    let extension = path.extension().map(|it| format!(".{}", it.to_string_lossy()));
    let name = format!("{} (copy {number}){}", files::stem(path), extension.unwrap_or_default());
    taken.with_file_name(files::shortened(&name))
}

/// An error with no number is the decompressor's, and not the disk's.
fn copy_error(error: io::Error) -> Error {
    match error.raw_os_error() {
        Some(_) => error.into(),
        None => Error::new(Fault::Call, error).context(DAMAGED),
    }
}

/// A name as text, and whether it could be decoded. If not, its bytes still tell it from others.
pub fn decoded_name(raw: &[u8], encoding: Option<&'static Encoding>) -> (String, bool) {
    match (str::from_utf8(raw), encoding) {
        (Ok(name), _) => (name.into(), true),
        (Err(_), Some(encoding)) => (encoding.decode(raw).0.into_owned(), true),
        (Err(_), None) => (text::from_bytes(raw).replace("\\x", "%"), false),
    }
}

/// Links come last, when every folder exists, so that nothing is ever written through one.
fn make_links(links: &[(PathBuf, String)], folder: &Path) -> Result<()> {
    for (place, target) in links {
        let aim = files::parent(place).strip_prefix(folder)?.join(target);
        inside(&aim).or_fault(Fault::Call, leads_outside("link", &files::name(place)))?;
        std::os::unix::fs::symlink(target, place).map_err(files::named_path_error)?;
    }

    let folder = folder.canonicalize()?;
    for (place, _) in links {
        let stays = place.canonicalize().ok().is_none_or(|real| real.starts_with(&folder));
        ensure!(stays, Call, "{}", leads_outside("link", &files::name(place)));
    }
    Ok(())
}

fn leads_outside(kind: &str, name: &str) -> String {
    format!("the {kind} {} leads outside it; ask for a zip without that", text::line(name))
}

/// The path without its dots, unless it is absolute or climbs above where it starts.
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

/// The folder itself or, where all that it holds is one folder, as zips often do, that one.
pub fn unwrapped(folder: &Path) -> PathBuf {
    match &files::children(folder)[..] {
        [only] if only.is_dir() && !only.is_symlink() => only.clone(),
        _ => folder.to_owned(),
    }
}
