//! Lets the compiler drop the parts of a large header that a program never calls.
//!
//! `testlib.h` defines every one of its functions in each program, and optimising the unused ones is
//! half of that compile.

use std::path::Path;

use tribunal_base::files;

use super::Language;
use super::unit::CompileUnit;

const FLAG: &str = "-fwhole-program";
/// Signs that a program replaces the allocator. The flag would hide that from the libraries, which
/// must share it.
const ALLOCATOR_SIGNS: [&str; 4] = ["operator new", "operator delete", "malloc", "extern \"C\""];

/// Returns the unit's language with the flag added, if the flag cannot change what the program
/// does.
pub fn language_for(unit: &CompileUnit) -> Option<Language> {
    let is_large = |path: &Path| unit.language.prune.contains(&files::name(path));
    let (large, own): (Vec<_>, Vec<_>) = unit.files.iter().partition(|(path, _)| is_large(path));

    let may_replace = || {
        own.iter().any(|(_, bytes)| {
            let code = unit.language.syntax().without_comments(&String::from_utf8_lossy(bytes));
            let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
            ALLOCATOR_SIGNS.iter().any(|sign| code.contains(sign))
        })
    };
    if large.is_empty() || unit.compiled.len() > 1 || may_replace() {
        return None;
    }

    let mut language = unit.language.clone();
    language.flags.push(FLAG.into());
    Some(language)
}
