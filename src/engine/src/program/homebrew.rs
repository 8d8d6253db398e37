//! Finds what Homebrew has installed, though it is not on `PATH` or not under its usual name.
//!
//! Homebrew's GCC is only ever `g++-15`, and its JDK, Ruby and LLVM are linked into no `bin`.

use std::path::{Path, PathBuf};

use tribunal_base::files;

/// On Apple silicon, on Intel Macs, and on Linux.
const PREFIXES: [&str; 3] = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"];
/// A formula uses the others through these.
const SHARED_PARTS: [&str; 5] = ["Cellar", "opt", "lib", "include", "bin"];

pub fn find(tool: &str) -> Option<PathBuf> {
    let named = std::env::var_os("HOMEBREW_PREFIX").map(PathBuf::from);
    let prefixes = named.into_iter().chain(PREFIXES.map(Into::into));
    prefixes.filter(|prefix| prefix.join("Cellar").is_dir()).find_map(|it| find_in(&it, tool))
}

fn find_in(prefix: &Path, tool: &str) -> Option<PathBuf> {
    let is_numbered = |path: &PathBuf| {
        let name = files::name(path);
        name.strip_prefix(&format!("{tool}-")).is_some_and(|version| version.parse::<u32>().is_ok())
    };
    let newest_first = files::children(&prefix.join("bin")).into_iter().rev().filter(is_numbered);
    let unlinked = files::children(&prefix.join("opt")).into_iter();

    let places = [prefix.join("bin").join(tool)].into_iter().chain(newest_first);
    places.chain(unlinked.map(|keg| keg.join("bin").join(tool))).find(|path| path.is_file())
}

/// What a tool needs of the prefix that it lies in. `real` has its links resolved.
pub(crate) fn needed_by(real: &Path) -> Vec<PathBuf> {
    let prefix = real.ancestors().find(|it| it.ends_with("Cellar")).and_then(Path::parent);
    prefix.iter().flat_map(|prefix| SHARED_PARTS.map(|part| prefix.join(part))).collect()
}
