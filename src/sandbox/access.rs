//! What a sandboxed program may read.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

const SYSTEM: [&str; 11] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/crypto-policies",
    "/sys/devices/system/cpu",
];
/// Distributions move parts of these runtimes into `/etc`, under versioned names.
const RUNTIME_SETTINGS: [&str; 6] = ["java", "python", "pypy", "perl", "mono", "ld-musl"];
const NEVER_NEEDED: [&str; 3] = ["/usr/src", "/usr/local/src", "/usr/local/etc"];

/// Paths that join or leave the system folders. The most specific entry decides, and where a path
/// is in both lists it is hidden.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Access {
    readable: Vec<OsString>,
    hidden: Vec<OsString>,
    /// Named by the user, and so readable even if it is also hidden.
    insisted: Vec<OsString>,
}

/// Whether hiding this folder would break ordinary programs.
fn is_system_folder(path: &Path) -> bool {
    let rest = ["/usr/local", "/usr", "/"].iter().find_map(|root| path.strip_prefix(root).ok());
    let needed = ["", "bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "etc"];
    rest.is_some_and(|rest| needed.iter().any(|name| rest == Path::new(name)))
}

impl Access {
    pub fn allow(&mut self, path: &Path) {
        self.readable.extend(std::path::absolute(path).map(Into::into));
    }

    pub fn allow_despite_hiding(&mut self, path: &Path) {
        self.allow(path);
        self.insisted.extend(path.canonicalize().map(Into::into));
    }

    pub fn hide(&mut self, path: &Path) {
        let real = path.canonicalize().ok().filter(|real| !is_system_folder(real));
        self.hidden.extend(real.map(Into::into));
    }

    /// Every readable path as it was named, which may lead through links.
    #[cfg(target_os = "linux")]
    pub(super) fn named(&self) -> Vec<PathBuf> {
        let settings = std::fs::read_dir("/etc").into_iter().flatten().flatten().filter(|entry| {
            let name = entry.file_name();
            RUNTIME_SETTINGS
                .iter()
                .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        });
        let system = SYSTEM.iter().map(PathBuf::from).chain(settings.map(|entry| entry.path()));
        system.chain(self.readable.iter().map(PathBuf::from)).collect()
    }

    /// The real paths at which visibility changes, outermost first; true where it turns on.
    #[cfg(target_os = "linux")]
    pub(super) fn boundaries(&self, named: &[PathBuf]) -> BTreeMap<PathBuf, bool> {
        let real = |path: &Path| path.canonicalize().ok();
        let mut all = BTreeMap::new();
        all.extend(NEVER_NEEDED.iter().filter_map(|path| Some((real(path.as_ref())?, false))));
        all.extend(named.iter().filter_map(|path| Some((real(path)?, true))));
        all.extend(self.hidden.iter().map(|path| (PathBuf::from(path), false)));
        all.extend(self.insisted.iter().map(|path| (PathBuf::from(path), true)));
        let mut changes = BTreeMap::new();
        for (path, visible) in all {
            let around = path.ancestors().find_map(|outer| changes.get(outer).copied());
            if visible != around.unwrap_or(false) {
                changes.insert(path, visible);
            }
        }
        changes
    }
}
