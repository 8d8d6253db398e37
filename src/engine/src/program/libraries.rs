//! A digest of the libraries that are installed, by which a saved result is known to be out of date.
//!
//! Only the folders' entries are looked at. Installing, upgrading or removing a package changes those.

use std::path::{Path, PathBuf};

use globset::Glob;
use tribunal_base::digest::{Digest, Hasher, Stamp};
use tribunal_base::files;

const SYSTEM_PREFIXES: [&str; 2] = ["/usr", "/usr/local"];
/// Any program may load what is in these.
const SHARED: [&str; 3] = ["lib", "lib64", "lib/*-linux-*"];

/// `folders` are patterns below each of the installations at `prefixes`, and below the system's.
pub fn digest(prefixes: &[PathBuf], folders: &[String], others: &[PathBuf]) -> Digest {
    let prefixes = prefixes.iter().map(PathBuf::as_path).chain(SYSTEM_PREFIXES.map(Path::new));
    let patterns = || folders.iter().map(String::as_str).chain(SHARED);
    let found = prefixes.flat_map(|prefix| patterns().flat_map(move |it| matching(prefix, it)));

    let mut hasher = Hasher::default();
    for folder in found.chain(others.iter().cloned()) {
        // A folder's own state changes when Python only caches a module in it.
        for entry in files::children(&folder).iter().filter(|it| !it.ends_with("__pycache__")) {
            hasher.add_path(entry).add_value(&Stamp::at(entry).filter(|_| !entry.is_dir()));
        }
    }
    hasher.finish()
}

fn matching(prefix: &Path, pattern: &str) -> Vec<PathBuf> {
    Path::new(pattern).iter().fold(vec![prefix.into()], |folders, part| {
        match part.to_str().filter(|it| it.contains('*')).and_then(|it| Glob::new(it).ok()) {
            None => folders.into_iter().map(|it| it.join(part)).collect(),
            Some(glob) => {
                let (glob, children) =
                    (glob.compile_matcher(), folders.iter().flat_map(|it| files::children(it)));
                children.filter(|it| glob.is_match(files::name(it))).collect()
            }
        }
    })
}
