//! Chooses the cache's folder, which nobody but this user may write to.

use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use super::Cache;
use crate::base::error::{Context, Result, ensure};
use crate::base::remedy::Remedy;

impl Cache {
    /// The cache in `named`, or else in the user's usual place.
    pub fn open(named: Option<&Path>, limit: u64) -> Result<Self> {
        let root = match named {
            Some(named) => create(named),
            None => in_home().or_else(|_| in_temp_dir()),
        };
        let root = root.context("cannot use the cache folder");
        Ok(Self { root: root.map_err(|error| error.with_remedy(Remedy::ChooseCache))?, limit })
    }
}

pub(super) fn create(folder: &Path) -> Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?;
    Ok(folder.canonicalize()?)
}

fn in_home() -> Result<PathBuf> {
    create(&etcetera::choose_base_strategy()?.cache_dir().join("tribunal"))
}

/// For an account with no home of its own. Another user could have taken the name first.
fn in_temp_dir() -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("tribunal-cache-{user}"));
    let real = create(&folder)?;

    let found = folder.symlink_metadata()?;
    let is_private = found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0;
    ensure!(is_private, Machine, "{} is not private", folder.display());
    Ok(real)
}
