//! The folder of things that can be made again: builds, and the unpacked built-in problems.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;

use crate::base::files;

const DAY: Duration = Duration::from_secs(86_400);
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 86_400);

fn create(folder: PathBuf) -> Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    rustix::fs::access(&folder, rustix::fs::Access::WRITE_OK)?;
    Ok(folder.canonicalize()?)
}

/// For an account with no home of its own. Another user could have taken the name first.
fn in_temp_dir() -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("tribunal-cache-{user}"));
    let real = create(folder.clone())?;
    let found = folder.symlink_metadata()?;
    ensure!(
        found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0,
        "{} is not private",
        folder.display()
    );
    Ok(real)
}

pub fn root() -> Result<PathBuf> {
    let in_home = || create(etcetera::choose_base_strategy()?.cache_dir().join("tribunal"));
    match std::env::var_os("TRIBUNAL_CACHE").filter(|named| !named.is_empty()) {
        Some(named) => create(named.into()),
        None => in_home().or_else(|_| in_temp_dir()),
    }
    .context("cannot use the cache folder (set TRIBUNAL_CACHE to a writable one)")
}

pub fn folder(name: &str) -> Result<PathBuf> {
    let folder = root()?.join(name);
    create(folder.clone()).with_context(|| files::cannot_write(&folder))
}

pub fn age(entry: &Path) -> Option<Duration> {
    Some(entry.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// Returns whether the entry exists, and keeps it from being pruned.
pub fn use_entry(entry: &Path) -> bool {
    let age = age(entry);
    if age.is_some_and(|age| age > DAY) {
        let _ = File::open(entry).and_then(|folder| folder.set_modified(SystemTime::now()));
    }
    age.is_some()
}

/// At most once a day, removes the entries that have gone unused for a month.
pub fn prune(shelf: &Path) {
    let mark = shelf.join(".pruned");
    if age(&mark).is_some_and(|age| age < DAY) || File::create(mark).is_err() {
        return;
    }
    let is_ours = |entry: &PathBuf| {
        files::name(entry).len() == 32 && files::name(entry).bytes().all(|b| b.is_ascii_hexdigit())
    };
    for entry in files::children(shelf).into_iter().filter(is_ours) {
        // Moved away first, so that no half-removed entry is ever found.
        if age(&entry).is_some_and(|age| age > KEPT_UNUSED)
            && let Ok(bin) = files::StagedFolder::inside(shelf)
        {
            let _ = fs::rename(&entry, bin.path().join("unused"));
        }
    }
}
