//! Finds the folders that hold students, inside any folders that wrap the class or divide it into
//! sections.
//!
//! A student's own folders can look much the same, so each rule asks for evidence.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tribunal_base::error::Result;
use tribunal_base::{archive, files};

use super::{entries, gradescope, is_canvas, is_document, platform};
use crate::batch::names::{Matcher, is_number, words};

const MAX_DEPTH: usize = 6;
const SECTION_WORDS: [&str; 7] =
    ["section", "sections", "sec", "class", "period", "cohort", "분반"];
const WRAPPER_WORDS: [&str; 5] = ["submissions", "download", "downloads", "export", "students"];
/// Words that students use for the parts and the versions of their own work, perhaps with a number.
const WORK_WORDS: &str = "main src source sources include lib test tests makefile bin build docs code \
    old new final draft backup copy v version q question p problem task part ex exercise hw homework \
    lab week assignment project solution";

pub(crate) struct Section {
    pub title: String,
    pub folder: PathBuf,
    /// The folder's entries that belong to students.
    pub entries: Vec<PathBuf>,
}

pub(crate) struct Sections<'a> {
    pub matcher: &'a Matcher,
    /// Whether the download is a zip. A zip usually has a wrapper folder inside, and a folder
    /// usually has none.
    pub is_zip: bool,
    /// Unpacks a section's zip, and returns the folder that holds its files.
    pub unpack: &'a mut dyn FnMut(&Path) -> Result<PathBuf>,
}

fn work_in(folder: &Path) -> Vec<PathBuf> {
    entries(folder).into_iter().filter(|path| !is_document(path)).collect()
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() && !path.is_symlink()
}

fn is_packed(path: &Path) -> bool {
    is_folder(path) || archive::is_zip(path)
}

fn own_name(path: &Path) -> String {
    if path.is_dir() { files::name(path) } else { files::stem(path) }
}

fn is_platform_name(name: &str) -> bool {
    platform::moodle(name).is_some()
        || platform::brightspace(name).is_some()
        || platform::attempt(name).is_some()
}

fn holds_a_platforms_names(folder: &Path, title: &str) -> bool {
    let names: Vec<_> = entries(folder).iter().map(|path| files::name(path)).collect();
    names.iter().any(|name| name == gradescope::METADATA || is_platform_name(name))
        || is_canvas(title, &names)
}

/// Whether a folder's name says that it holds students. If it is the only folder, a weaker hint is
/// enough.
fn is_named_for_a_class(title: &str, is_only: bool) -> bool {
    let words = words(title);
    let is_wrapper = |word: &String| WRAPPER_WORDS.contains(&word.as_str());
    let is_plain_wrapper = is_only || words.iter().all(|word| is_wrapper(word) || is_number(word));
    words.iter().any(|word| {
        SECTION_WORDS.contains(&word.as_str()) || (is_plain_wrapper && is_wrapper(word))
    })
}

impl Sections<'_> {
    pub fn find(&mut self, root: &Path, title: &str) -> Result<Vec<Section>> {
        self.below(root, title, 0)
    }

    fn below(&mut self, folder: &Path, title: &str, depth: usize) -> Result<Vec<Section>> {
        let mut own =
            Section { title: title.into(), folder: folder.into(), entries: entries(folder) };
        if depth > MAX_DEPTH || holds_a_platforms_names(folder, title) {
            return Ok(vec![own]);
        }

        let work = work_in(folder);
        let is_only = work.len() == 1;
        let are_sections = self.are_sections(&work);

        let mut sections = Vec::new();
        for path in work.iter().filter(|path| is_packed(path)) {
            let name = own_name(path);
            let is_named = is_named_for_a_class(&name, is_only);
            let inside = match is_folder(path) {
                true => path.clone(),
                // A zip that does not open is left to be reported as a student's unreadable work.
                false => match is_named.then(|| (self.unpack)(path)) {
                    Some(Ok(unpacked)) => unpacked,
                    Some(Err(_)) | None => continue,
                },
            };

            let holds_students =
                are_sections || self.holds_students(&inside, &name, is_named, is_only);
            let found = if holds_students || is_only {
                self.below(&inside, &name, depth + 1)?
            } else {
                continue;
            };
            if holds_students || found.iter().any(|section| section.folder != inside) {
                own.entries.retain(|other| other != path);
                sections.extend(found);
            }
        }

        sections.extend(Some(own).filter(|section| depth == 0 || !section.entries.is_empty()));
        Ok(sections)
    }

    fn holds_students(&self, folder: &Path, title: &str, is_named: bool, is_only: bool) -> bool {
        let work = work_in(folder);
        let is_many =
            is_only && work.len() > 1 && (self.is_zip || work.iter().all(|path| is_packed(path)));
        let are_people =
            !work.is_empty() && !work.iter().any(|path| self.is_part_of_one_work(path));
        holds_a_platforms_names(folder, title) || (are_people && (is_named || is_many))
    }

    fn is_part_of_one_work(&self, path: &Path) -> bool {
        let name = own_name(path);
        let words = words(&name);
        let is_usual = |word: &String| WORK_WORDS.split_whitespace().any(|known| known == word);
        let is_small_number = |word: &String| is_number(word) && word.len() < 3;

        self.matcher.is_just_a_problem(&name)
            || (words.iter().any(is_usual)
                && words
                    .iter()
                    .all(|word| is_usual(word) || is_small_number(word) || word.len() == 1))
    }

    /// Whether these folders are sections with names such as `Monday`. Each must hold mostly
    /// folders, with names that the others do not have. Also, either all hold several, or one holds
    /// two answers to the same problem.
    fn are_sections(&self, work: &[PathBuf]) -> bool {
        if work.len() < 2 || !work.iter().all(|path| is_folder(path)) {
            return false;
        }

        let is_person = |path: &PathBuf| {
            !self.is_part_of_one_work(path) && self.matcher.problems_in(&own_name(path)).is_empty()
        };
        let mut seen = HashSet::new();
        let mut sections = Vec::new();
        for people in work.iter().map(|folder| work_in(folder)) {
            let new =
                people.iter().filter(|path| seen.insert(own_name(path).to_lowercase())).count();
            let packed = people.iter().filter(|path| is_packed(path)).count();
            if !people.iter().all(is_person)
                || 2 * packed <= people.len()
                || 2 * new < people.len().max(1)
            {
                return false;
            }
            sections.push(people);
        }
        sections.iter().all(|people| people.len() > 1)
            || sections.iter().any(|people| self.answer_the_same(people))
    }

    fn answer_the_same(&self, folders: &[PathBuf]) -> bool {
        let answered = |folder: &PathBuf| -> HashSet<_> {
            let found = files::walk(folder, |_| false).unwrap_or_default();
            found.iter().flat_map(|entry| self.matcher.problems_of_file(&entry.relative)).collect()
        };
        let mut seen = HashSet::new();
        folders.iter().flat_map(answered).any(|problem| !seen.insert(problem))
    }
}
