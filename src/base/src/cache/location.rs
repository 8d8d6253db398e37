//! Chooses the cache's folder, which nobody but this user may write to.

use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use super::{Bucket, Cache};
use crate::error::{Context, Result, ensure};
use crate::remedy::Remedy;

impl Cache {
    /// Opens the cache in the folder `named`, or else in the user's cache folder. `limit` is its
    /// size limit in bytes.
    pub fn open(named: Option<&Path>, limit: u64) -> Result<Self> {
        let folder = match named {
            Some(named) => named.to_owned(),
            None => etcetera::choose_base_strategy()?.cache_dir().join("tribunal"),
        };

        // Nearly every command writes builds, so we find out now whether that folder is writable.
        let root = create(&folder)
            .and_then(|root| create(&root.join(Bucket::Builds.name())).map(|_| root));
        let root = root.with_context(|| format!("cannot write to the cache {}", folder.display()));
        Ok(Self { root: root.map_err(|error| error.with_remedy(Remedy::ChooseCache))?, limit })
    }

    /// Opens a cache in the temporary folder, as a last resort. The folder's owner and mode are
    /// checked, because another user could have created it first.
    pub fn in_temp_dir(limit: u64) -> Result<Self> {
        let user = rustix::process::geteuid().as_raw();
        let folder = std::env::temp_dir().join(format!("tribunal-cache-{user}"));
        let root = create(&folder)?;

        let found = folder.symlink_metadata()?;
        let is_private = found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0;
        ensure!(is_private, Machine, "{} is not private to this user; remove it", folder.display());
        Ok(Self { root, limit })
    }
}

pub(super) fn create(folder: &Path) -> Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?;
    Ok(folder.canonicalize()?)
}
