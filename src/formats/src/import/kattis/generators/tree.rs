//! A temporary `data/` folder, which holds the generated files and links to the package's own.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tribunal_base::archive::Unpacking;
use tribunal_base::error::{Result, ensure};
use tribunal_base::files;
use tribunal_base::units::Size;

/// The extensions of the files that decide a case's verdict.
pub(crate) const EXTENSIONS: [&str; 3] = ["in", "ans", "yaml"];

pub(crate) struct Tree {
    pub root: PathBuf,
    bytes: AtomicU64,
}

impl Tree {
    pub fn new(root: PathBuf) -> Result<Self> {
        fs::create_dir(&root)?;
        Ok(Self { root, bytes: AtomicU64::new(0) })
    }

    pub fn file(&self, case: &str, extension: &str) -> PathBuf {
        self.root.join(format!("{case}.{extension}"))
    }

    pub fn link(&self, path: &Path, target: &Path) -> Result<()> {
        clear(path)?;
        Ok(symlink(target, path)?)
    }

    pub fn write(&self, path: &Path, mut content: impl Read) -> Result<()> {
        clear(path)?;
        let length = io::copy(&mut content, &mut File::create_new(path)?)?;

        let most = Unpacking::LARGE.most_bytes;
        let total = self.bytes.fetch_add(length, Relaxed) + length;
        ensure!(
            total <= most,
            Problem,
            "its generators make over {}; remove some cases",
            Size(most)
        );
        Ok(())
    }

    pub fn remove(&self, case: &str) {
        for extension in EXTENSIONS {
            let _ = fs::remove_file(self.file(case, extension));
        }
    }
}

/// Makes room for a new file. Writing through an existing link would change the package.
fn clear(path: &Path) -> Result<()> {
    let _ = fs::remove_file(path);
    Ok(fs::create_dir_all(files::parent(path))?)
}
