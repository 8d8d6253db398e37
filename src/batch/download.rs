//! Finds where in a download the students are, and whose each entry there is.
//!
//! A platform's naming is assumed only on good evidence. Otherwise each entry is one student.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::names::{self, Matcher, Owner};
use super::saved;
use crate::base::{archive, files};

/// Files that lie beside the students' work, such as a README or a roster.
const DOCUMENTS: [&str; 15] = [
    "md", "txt", "pdf", "csv", "xlsx", "xls", "doc", "docx", "hwp", "html", "json", "ini", "png",
    "jpg", "jpeg",
];

pub fn is_document(path: &Path) -> bool {
    !path.is_dir() && DOCUMENTS.contains(&files::extension(path).as_str())
}

/// What may be somebody's work. The results of an earlier run are not.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries = files::children(folder);
    entries.retain(|path| !path.join(saved::FOLDER).is_dir());
    entries
}

/// The folder whose entries are the students: `root`, or one that folders of one entry wrap.
/// A folder that the user named is taken at their word, unless a platform's names show otherwise.
pub fn class_folder(root: &Path, is_zip: bool, matcher: &Matcher) -> PathBuf {
    let work_in = |folder: &Path| {
        entries(folder).into_iter().filter(|path| !is_document(path)).collect::<Vec<_>>()
    };

    let mut folder = root.to_owned();
    while let [only] = &work_in(&folder)[..]
        && only.is_dir()
        && !only.is_symlink()
        && names::moodle(&files::name(only)).is_none()
    {
        folder = only.clone();
        let inside = work_in(&folder);

        let names: Vec<_> = inside.iter().map(|path| files::name(path)).collect();
        let is_platform = files::name(&folder).ends_with("submissions")
            || names.iter().any(|name| names::moodle(name).is_some());
        let is_part_of_one_work = |path: &PathBuf| {
            let stem = files::stem(path);
            matcher.is_just_a_problem(&stem)
                || ["main", "src", "makefile"].contains(&stem.to_lowercase().as_str())
        };
        if is_platform || (is_zip && inside.len() > 1 && !inside.iter().any(is_part_of_one_work)) {
            return folder;
        }
    }
    root.to_owned()
}

/// How the entries of the students' folder are named.
pub struct Layout {
    /// The folder's own name.
    title: String,
    is_canvas: bool,
}

impl Layout {
    pub fn of(title: String, entries: &[PathBuf]) -> Self {
        let owners: Vec<_> = entries
            .iter()
            .filter(|path| !path.is_dir())
            .filter_map(|path| names::canvas(&files::name(path)))
            .collect();
        let students: HashSet<_> = owners.iter().map(|owner| &owner.student).collect();

        // One name in Canvas's style could be anybody's habit.
        let is_canvas = 2 * owners.len() > entries.len()
            && (students.len() > 1 || title.contains("submissions"));
        Self { title, is_canvas }
    }

    /// Whose the entry called `name` is, and whether it is a lone file named for its student.
    pub fn owner(&self, path: &Path, name: &str, matcher: &Matcher) -> (Owner, bool) {
        if let Some(owner) = names::moodle(name) {
            return (owner, false);
        }

        if let Some(mut owner) = names::canvas(name).filter(|_| self.is_canvas && !path.is_dir()) {
            // A file that is handed in again gains `-1`, which includes and imports do not have.
            let problems = |name: &str| matcher.problems_in(&files::stem(name.as_ref()));
            if let Some(first) = names::unnumbered(&owner.original)
                && problems(&first) == problems(&owner.original)
            {
                owner.original = first;
            }
            return (owner, false);
        }

        let is_loose = !path.is_dir() && !archive::is_zip(path);
        let stem = if path.is_dir() { name.into() } else { files::stem(name.as_ref()) };
        let student = names::classroom(&self.title, &stem).unwrap_or(stem.trim_end_matches(".tar"));
        let original = if is_loose { name.into() } else { String::new() };
        (Owner { student: student.into(), id: String::new(), original }, is_loose)
    }
}
