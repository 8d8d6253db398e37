//! Unpacks a stranger's zip, within limits and without leaving its folder.
//!
//! Every name and stated size is checked before anything is written, and nothing is written through
//! a link.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use encoding_rs::Encoding;

use super::cancel::Cancel;
use super::error::{Context, Error, Fault, OrFault, Result, ensure};
use super::units::{GIB, Size};
use super::{files, text};

type Archive = zip::ZipArchive<BufReader<File>>;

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

/// What a zip says that it holds.
struct Listing {
    /// Where each entry goes, or `None` for a folder.
    places: Vec<Option<PathBuf>>,
    bytes: u64,
    /// Whether every name could be decoded.
    is_legible: bool,
}

impl Unpacking {
    pub const LARGE: Self =
        Self { most_bytes: 4 * GIB, most_files: 200_000, keep_links: false, encoding: None };

    /// `folder` must not exist. What is unpacked comes off the limits, for the next zip to share.
    /// Returns whether every name could be decoded.
    pub fn unpack(&mut self, zip: &Path, folder: &Path, cancel: &Cancel) -> Result<bool> {
        self.extract(files::open(zip, u64::MAX)?, folder, cancel)
            .with_context(|| format!("cannot unpack {}", files::name(zip)))
    }

    fn extract(&mut self, zip: File, folder: &Path, cancel: &Cancel) -> Result<bool> {
        let mut archive =
            zip::ZipArchive::new(BufReader::new(zip)).or_fault(Fault::Call, DAMAGED)?;
        let most = self.most_files;
        ensure!(archive.len() <= most, Call, "it holds over {most} files; unpack it yourself");

        let Listing { places, bytes, is_legible } = self.list(&mut archive, folder)?;
        let most = self.most_bytes;
        ensure!(bytes <= most, Call, "it unpacks to over {}; unpack it yourself", Size(most));
        self.most_bytes -= bytes;
        self.most_files -= places.len();

        fs::create_dir_all(folder)?;
        let mut links = Vec::new();
        for (index, place) in places.into_iter().enumerate() {
            cancel.check()?;
            let Some(place) = place else { continue };
            let entry = archive
                .by_index(index)
                .or_fault(Fault::Call, "pack it again, without a password")?;
            fs::create_dir_all(files::parent(&place)).map_err(files::named_path_error)?;

            if !entry.is_symlink() {
                let size = entry.size();
                let mut file = File::create(&place).map_err(files::named_path_error)?;
                let copied = io::copy(&mut entry.take(size + 1), &mut file).map_err(copy_error)?;
                ensure!(copied == size, Call, "it misstates the size of a file; pack it again");
            } else if self.keep_links {
                links.push((place, io::read_to_string(entry.take(4096)).map_err(copy_error)?));
            }
        }

        make_links(&links, folder)?;
        Ok(is_legible)
    }

    fn list(&self, archive: &mut Archive, folder: &Path) -> Result<Listing> {
        let mut listing = Listing { places: Vec::new(), bytes: 0, is_legible: true };
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).or_fault(Fault::Call, DAMAGED)?;
            let (name, was_decoded) = decoded_name(entry.name_raw(), self.encoding);
            let name = name.replace('\\', "/");
            let place =
                inside(name.as_ref()).or_fault(Fault::Call, leads_outside("path", &name))?;

            listing.places.push((!name.ends_with('/')).then(|| folder.join(place)));
            listing.bytes = listing.bytes.saturating_add(entry.size());
            listing.is_legible &= was_decoded;
        }
        Ok(listing)
    }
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

pub fn is_zip(path: &Path) -> bool {
    ["zip", "kpp"].contains(&files::extension(path).as_str()) && path.is_file()
}

/// The folder itself or, where all that it holds is one folder, as zips often do, that one.
pub fn unwrapped(folder: &Path) -> PathBuf {
    match &files::children(folder)[..] {
        [only] if only.is_dir() && !only.is_symlink() => only.clone(),
        _ => folder.to_owned(),
    }
}
