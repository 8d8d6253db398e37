//! Finds tools that Homebrew has installed outside `PATH` or under an unusual name.
//!
//! Homebrew's GCC has only a numbered name such as `g++-15`, and its JDK, Ruby and LLVM are not
//! linked into `bin`.

use std::path::{Path, PathBuf};

use tribunal_base::files;

/// Homebrew's prefixes on Apple silicon, on Intel Macs and on Linux.
const PREFIXES: [&str; 3] = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"];
/// The folders through which one formula uses another.
const SHARED_PARTS: [&str; 5] = ["Cellar", "opt", "lib", "include", "bin"];

pub fn find(tool: &str) -> Option<PathBuf> {
    let named = std::env::var_os("HOMEBREW_PREFIX").map(PathBuf::from);
    let prefixes = named.into_iter().chain(PREFIXES.map(Into::into));
    prefixes
        .filter(|prefix| prefix.join("Cellar").is_dir())
        .find_map(|prefix| find_in(&prefix, tool))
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

/// Returns the folders of a Homebrew prefix that the tool needs. `real` is its path with links
/// resolved.
pub(crate) fn needed_by(real: &Path) -> Vec<PathBuf> {
    let prefix = real.ancestors().find(|folder| folder.ends_with("Cellar")).and_then(Path::parent);
    prefix.iter().flat_map(|prefix| SHARED_PARTS.map(|part| prefix.join(part))).collect()
}
