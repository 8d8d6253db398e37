//! Works out which real paths a program sees, from the system's folders and an `Access`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::sandbox::Access;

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

impl Access {
    /// Every readable path as it was named, which may lead through links.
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
    pub(super) fn boundaries(&self, named: &[PathBuf]) -> BTreeMap<PathBuf, bool> {
        let real = |path: &Path| path.canonicalize().ok();
        let mut all = BTreeMap::new();
        all.extend(NEVER_NEEDED.iter().filter_map(|path| Some((real(path.as_ref())?, false))));
        all.extend(named.iter().filter_map(|path| Some((real(path)?, true))));
        all.extend(self.hidden.iter().filter_map(|path| Some((real(path.as_ref())?, false))));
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
