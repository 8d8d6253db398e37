//! What a sandboxed program may read.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// Paths that join or leave the system folders. The most specific entry decides, and where a path
/// is in both lists it is hidden.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Access {
    pub(super) readable: Vec<OsString>,
    pub(super) hidden: BTreeSet<OsString>,
    /// Named by the user, and so readable even if it is also hidden.
    pub(super) insisted: Vec<OsString>,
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
}
