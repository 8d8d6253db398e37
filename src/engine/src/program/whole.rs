//! Lets the compiler drop the parts of a large header that a program never calls.
//!
//! `testlib.h` defines every one of its functions in each program, and optimising the unused ones is
//! half of that compile.

use std::path::Path;

use tribunal_base::files;

use super::Language;
use super::unit::CompileUnit;

const FLAG: &str = "-fwhole-program";
/// The flag would hide the program's own allocator from the libraries, which must share it.
const REPLACEMENTS: [&str; 4] = ["operator new", "operator delete", "malloc", "extern \"C\""];

/// The unit's language with that flag, where the flag cannot change what the program does.
pub fn language_for(unit: &CompileUnit) -> Option<Language> {
    let is_large = |path: &Path| unit.language.prune.contains(&files::name(path));
    let (large, own): (Vec<_>, Vec<_>) = unit.files.iter().partition(|(path, _)| is_large(path));

    let may_replace = || {
        own.iter().any(|(_, bytes)| {
            let words =
                String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" ");
            REPLACEMENTS.iter().any(|it| words.contains(it))
        })
    };
    if large.is_empty() || unit.compiled.len() > 1 || may_replace() {
        return None;
    }

    let mut language = unit.language.clone();
    language.flags.push(FLAG.into());
    Some(language)
}
