//! Recognises hidden files, backups and compiled files, which are not graded, and finds any that
//! may be the student's work after all.

use std::path::Path;

use tribunal_base::files;

const CLUTTER_EXTENSIONS: [&str; 11] =
    ["bak", "swp", "orig", "tmp", "o", "obj", "pyc", "pdb", "ilk", "dll", "dsym"];
const CLUTTER_NAMES: [&str; 5] =
    ["thumbs.db", "desktop.ini", "__pycache__", "node_modules", "site-packages"];
const USUAL_SOURCES: [&str; 7] = ["py", "pyc", "c", "cpp", "java", "js", "rs"];

pub(crate) fn is_clutter(name: &str) -> bool {
    name.ends_with('~')
        || (name.starts_with('#') && name.ends_with('#'))
        || CLUTTER_EXTENSIONS.contains(&files::extension(name.as_ref()).as_str())
        || CLUTTER_NAMES.contains(&name.to_lowercase().as_str())
}

/// Finds sources among the clutter: those directly in a `.venv`, and hidden, backed-up or compiled
/// copies.
pub fn passed_over(folder: &Path) -> Vec<files::Entry> {
    let may_hold_work = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_in_venv = entry.path().parent().is_some_and(|parent| parent.ends_with(".venv"));
        let is_open = [".venv", "__pycache__"].contains(&&*name)
            || !(files::is_hidden(&name) || is_clutter(&name) || is_in_venv);
        entry.depth() == 0 || !entry.file_type().is_dir() || is_open
    };
    let is_source = |path: &Path| {
        let name = files::name(path);
        let is_copy = is_clutter(&name) || (name.starts_with('.') && !name.starts_with("._"));
        (is_copy || files::parent(path).ends_with(".venv"))
            && name.split(['.', '~']).skip(1).any(|part| USUAL_SOURCES.contains(&part))
    };

    let found = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(may_hold_work)
        .flatten();
    let found = found.filter(|entry| entry.file_type().is_file() && is_source(entry.path()));
    found
        .filter_map(|entry| {
            Some(files::Entry {
                relative: entry.path().strip_prefix(folder).ok()?.into(),
                is_regular: true,
            })
        })
        .collect()
}
