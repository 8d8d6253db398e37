//! The saved results of a class, each under a digest of all that it depends on.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::files::{self, Digest};
use crate::judge::Grade;

pub const FOLDER: &str = ".results";

/// Starts with a mark of the problem, by which its results can be told from others.
pub fn key(problem: &str, digest: &Digest) -> String {
    prefix(problem) + &digest.hex()
}

fn prefix(problem: &str) -> String {
    Digest::default().add(problem).hex()[..8].into()
}

pub struct Ledger {
    folder: PathBuf,
    _lock: File,
}

impl Ledger {
    /// Fails if another run is writing to `out`.
    pub fn open(out: &Path) -> Result<Self> {
        let folder = out.join(FOLDER);
        let lock = fs::create_dir_all(&folder).and_then(|()| File::open(&folder));
        let lock = lock.with_context(|| files::cannot_write(out))?;
        let is_busy = matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
        anyhow::ensure!(
            !is_busy,
            "another run is writing to {}; wait for it, or choose another --out",
            out.display()
        );
        Ok(Self { folder, _lock: lock })
    }

    /// `None` also for a file that is damaged, whose submission is then graded again.
    pub fn load(&self, key: &str) -> Option<Grade> {
        serde_json::from_slice(&fs::read(self.folder.join(key)).ok()?).ok()
    }

    pub fn save(&self, key: &str, grade: &Grade) -> Result<()> {
        files::write(&self.folder.join(key), &serde_json::to_vec(grade)?)
    }

    /// Removes all but the `current` results: of these problems, or else of any.
    pub fn prune(&self, current: &HashSet<&str>, problems: Option<&[&str]>) {
        let prefixes: Option<Vec<_>> =
            problems.map(|ids| ids.iter().map(|id| prefix(id)).collect());
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = files::name(&entry.path());
            let is_covered =
                prefixes.as_ref().is_none_or(|all| all.iter().any(|it| name.starts_with(it)));
            if is_covered && !current.contains(name.as_str()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
