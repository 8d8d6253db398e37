//! Helpers that both importing and exporting use.

use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_engine::Engine;
use tribunal_engine::program::{Source, SourceFile, wrapping};

/// Returns the files of a scripted program that builds `source` with `flags`, and whose `run` is
/// the shell code in `body`.
pub fn wrap(
    source: &Source,
    flags: &[String],
    body: &str,
    engine: &Engine,
) -> Result<Vec<SourceFile>> {
    let name = &source.name;
    wrapping::wrap(source, flags, body, engine.languages())?.or_fault(
        Fault::Problem,
        format!(
            "{name} needs an adapter, and there is none for its language; port it to C++ or Python"
        ),
    )
}

/// Returns `name` if it is free, or else the first free one of `name-2`, `name-3` and so on, with
/// `separator` in place of the dash.
pub fn free_name(name: &str, separator: char, mut is_free: impl FnMut(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}{separator}{number}"));
    let mut names = [name.to_owned()].into_iter().chain(numbered);
    names.find(|name| is_free(name)).expect("the numbers never end")
}
