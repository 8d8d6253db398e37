//! Opens a download, and gathers each student's files out of its folders and zips.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;

use super::Unplaced;
use super::names::{self, Matcher, Owner};
use crate::archive::{self, Unpacking};
use crate::program::{is_binary_program, is_build_product};
use crate::units::MIB;
use crate::{files, interrupt};

const STUDENT_ZIP: Unpacking =
    Unpacking { most_bytes: 256 * MIB, most_files: 10_000, ..Unpacking::LARGE };
const MOST_FILES_EACH: usize = 2000;
const ZIPS_IN_ZIPS: usize = 2;
const CLUTTER_EXTENSIONS: [&str; 14] = [
    "bak", "swp", "orig", "tmp", "o", "obj", "class", "pyc", "exe", "pdb", "ilk", "dll", "jar",
    "dsym",
];
const CLUTTER_FOLDERS: [&str; 4] = ["venv", "debug", "release", "x64"];

/// One file that a student handed in.
#[derive(Clone)]
pub struct Item {
    /// Within the student's work. A zip counts as a folder.
    pub name: PathBuf,
    /// Within the download.
    pub label: String,
    pub path: PathBuf,
    /// Whether it is named for its student, so that its name says nothing of the problem.
    pub is_loose: bool,
}

pub struct Collector<'a> {
    scratch: &'a Path,
    /// Where the results go, which may lie inside the download.
    out: &'a Path,
    encoding: Option<&'static Encoding>,
    pub unplaced: Vec<Unplaced>,
    pub has_illegible_names: bool,
    folders_made: usize,
}

fn is_clutter_file(name: &str) -> bool {
    name.ends_with('~')
        || (name.starts_with('#') && name.ends_with('#'))
        || CLUTTER_EXTENSIONS.contains(&files::extension(name.as_ref()).as_str())
        || ["thumbs.db", "desktop.ini"].contains(&name.to_lowercase().as_str())
}

fn is_clutter(name: &str) -> bool {
    is_clutter_file(name)
        || is_build_product(name)
        || CLUTTER_FOLDERS.contains(&name.to_lowercase().as_str())
}

pub fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    let _ = files::open(path, u64::MAX).map(|file| file.take(256).read_to_end(&mut start));
    start
}

impl<'a> Collector<'a> {
    pub fn new(scratch: &'a Path, out: &'a Path, encoding: Option<&'static Encoding>) -> Self {
        Self {
            scratch,
            out,
            encoding,
            unplaced: Vec::new(),
            has_illegible_names: false,
            folders_made: 0,
        }
    }

    pub fn new_folder(&mut self) -> PathBuf {
        self.folders_made += 1;
        self.scratch.join(self.folders_made.to_string())
    }

    pub fn leave(&mut self, label: &str, reason: impl Into<String>) {
        self.unplaced.push(Unplaced { file: label.into(), reason: reason.into() });
    }

    fn unpack(&mut self, zip: &Path, limits: Unpacking) -> Result<PathBuf> {
        let folder = self.new_folder();
        self.has_illegible_names |=
            !Unpacking { encoding: self.encoding, ..limits }.unpack(zip, &folder)?;
        Ok(folder)
    }

    /// The folder whose entries are the students.
    fn open(&mut self, download: &Path, matcher: &Matcher) -> Result<PathBuf> {
        let real = download
            .canonicalize()
            .with_context(|| format!("cannot open {}", download.display()))?;
        let is_zip = archive::is_zip(&real);
        ensure!(
            is_zip || real.is_dir(),
            "{} is neither a folder nor a zip; for one submission use `tribunal grade`",
            download.display()
        );
        let root = if is_zip { self.unpack(&real, Unpacking::LARGE)? } else { real };
        ensure!(root != self.out, "--out is the folder of submissions; name a folder of its own");
        let inner = archive::unwrapped(&root);
        let is_one_student = || {
            let is_for_a_problem = |child: &PathBuf| {
                let name = files::name(child);
                let is_owned = names::moodle(&name).or(names::canvas(&name)).is_some();
                !is_owned && !matcher.problems_in(&files::stem(child)).is_empty()
            };
            names::moodle(&files::name(&inner)).is_some()
                || files::children(&inner).iter().all(is_for_a_problem)
        };
        let is_wrapper =
            files::name(&inner).ends_with("submissions") || (is_zip && !is_one_student());
        Ok(if is_wrapper { inner } else { root })
    }

    /// Each student's files, by name.
    pub fn students(
        &mut self,
        download: &Path,
        matcher: &Matcher,
    ) -> Result<Vec<(String, Vec<Item>)>> {
        let root = self.open(download, matcher)?;
        let title = if root.parent() == Some(self.scratch) {
            files::stem(download)
        } else {
            files::name(&root)
        };
        let mut owned: BTreeMap<(String, String), Vec<Item>> = BTreeMap::new();
        for path in files::children(&root) {
            let label = names::composed(&files::name(&path));
            if label == "__MACOSX"
                || (path.is_file() && is_clutter_file(&label))
                || self.out == path
            {
                continue;
            }
            if path.is_symlink() {
                self.leave(&label, "it is a link, which is not followed");
                continue;
            }
            let from_platform =
                names::moodle(&label).or(names::canvas(&label).filter(|_| !path.is_dir()));
            let is_loose = from_platform.is_none() && !path.is_dir() && !archive::is_zip(&path);
            let Owner { student, id, original } = from_platform.unwrap_or_else(|| {
                let name = if path.is_dir() { label.clone() } else { files::stem(label.as_ref()) };
                let original = if is_loose { label.clone() } else { String::new() };
                Owner {
                    student: names::classroom(&title, &name).unwrap_or(&name).into(),
                    id: String::new(),
                    original,
                }
            });
            let items = owned.entry((student, id)).or_default();
            self.gather(Item { name: original.into(), label, path, is_loose }, 0, items)?;
        }
        let is_shared = |name: &String| owned.keys().filter(|(other, _)| other == name).count() > 1;
        let unique = |(name, id): &(String, String)| {
            if is_shared(name) && !id.is_empty() { format!("{name} ({id})") } else { name.clone() }
        };
        let names: Vec<_> = owned.keys().map(unique).collect();
        let mut students: Vec<_> = names.into_iter().zip(owned.into_values()).collect();
        students
            .sort_by(|a, b| alphanumeric_sort::compare_str(a.0.to_lowercase(), b.0.to_lowercase()));
        Ok(students)
    }

    /// Whatever is wrong with one student's files is noted, and stops nobody else.
    fn gather(&mut self, item: Item, depth: usize, items: &mut Vec<Item>) -> Result<()> {
        let is_zip = archive::is_zip(&item.path) && depth < ZIPS_IN_ZIPS;
        if !is_zip && !item.path.is_dir() {
            items.extend((!is_binary_program(&start_of(&item.path))).then_some(item));
            return Ok(());
        }
        let mut list = || {
            let folder =
                if is_zip { self.unpack(&item.path, STUDENT_ZIP)? } else { item.path.clone() };
            let entries = files::walk(&folder, is_clutter)?;
            ensure!(
                entries.len() + items.len() <= MOST_FILES_EACH,
                "it holds over {MOST_FILES_EACH} files; ask for the sources alone"
            );
            Ok((folder, entries))
        };
        match list() {
            Err(error) => self.leave(&item.label, format!("{error:#}")),
            Ok((folder, entries)) => {
                for entry in entries {
                    let own = names::composed(&entry.relative.to_string_lossy());
                    let label = format!("{}/{own}", item.label);
                    if entry.is_regular {
                        let inner = Item {
                            name: item.name.join(own),
                            label,
                            path: folder.join(entry.relative),
                            is_loose: false,
                        };
                        self.gather(inner, depth + usize::from(is_zip), items)?;
                    } else {
                        self.leave(&label, "it is a link or a special file, which is not read");
                    }
                }
            }
        }
        Ok(interrupt::check()?)
    }
}
