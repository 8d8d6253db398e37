//! Gathers each student's files out of a download's folders and zips.
//!
//! One student's files never stop the others: what cannot be read is noted as unplaced. No link is
//! followed, and each student's zips share one bound on what they may unpack.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::Unplaced;
use super::download::{self, Layout};
use super::names::{self, Matcher, Owner};
use crate::base::archive::{self, Unpacking};
use crate::base::cancel::Cancel;
use crate::base::error::{Fault, Result, ensure};
use crate::base::files;
use crate::base::units::MIB;
use crate::program::{is_binary_program, is_build_product};

const STUDENT_ZIP: Unpacking =
    Unpacking { most_bytes: 256 * MIB, most_files: 20_000, ..Unpacking::LARGE };
const MOST_FILES_EACH: usize = 2000;
const ZIPS_IN_ZIPS: usize = 2;
const CLUTTER_EXTENSIONS: [&str; 14] = [
    "bak", "swp", "orig", "tmp", "o", "obj", "class", "pyc", "exe", "pdb", "ilk", "dll", "jar",
    "dsym",
];
const CLUTTER_NAMES: [&str; 5] =
    ["thumbs.db", "desktop.ini", "__pycache__", "node_modules", "site-packages"];
const OTHER_BUILD_FOLDERS: [&str; 6] =
    ["venv", "env", "debug", "release", "x64", "cmake-build-release"];
const OTHER_ARCHIVES: [&str; 7] = ["zip", "7z", "rar", "tar", "gz", "tgz", "egg"];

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
    pub is_in_build_folder: bool,
}

pub struct Work {
    pub items: Vec<Item>,
    /// Something that could not be opened, and so may hold any problem's answer.
    pub unread: Option<String>,
    /// What is left for this student's zips, nested ones included.
    room: Unpacking,
}

impl Default for Work {
    fn default() -> Self {
        Self { items: Vec::new(), unread: None, room: STUDENT_ZIP }
    }
}

/// By the student's name, and the platform's id for them.
type WorkByOwner = BTreeMap<(String, String), Work>;

pub struct Collector<'a> {
    scratch: &'a Path,
    cancel: &'a Cancel,
    encoding: Option<&'static Encoding>,
    pub unplaced: Vec<Unplaced>,
    pub has_illegible_names: bool,
    folders_made: usize,
}

fn is_clutter(name: &str) -> bool {
    name.ends_with('~')
        || (name.starts_with('#') && name.ends_with('#'))
        || CLUTTER_EXTENSIONS.contains(&files::extension(name.as_ref()).as_str())
        || CLUTTER_NAMES.contains(&name.to_lowercase().as_str())
}

fn is_build_folder(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    is_build_product(&name) || OTHER_BUILD_FOLDERS.contains(&name.as_str())
}

/// At the top of a download, a compiled program is all that its student handed in, so it counts.
fn may_be_work(path: &Path) -> bool {
    let is_program = ["exe", "jar", "class"].contains(&files::extension(path).as_str());
    path.is_dir() || is_program || !is_clutter(&files::name(path))
}

/// In natural order. Students of one name are told apart by their ids.
fn by_unique_name(owned: WorkByOwner) -> Vec<(String, Work)> {
    let is_shared = |name: &String| {
        let second = owned.range((name.clone(), String::new())..).nth(1);
        second.is_some_and(|((other, _), _)| other == name)
    };
    let unique = |(name, id): &(String, String)| {
        if is_shared(name) && !id.is_empty() { format!("{name} ({id})") } else { name.clone() }
    };
    let names: Vec<_> = owned.keys().map(unique).collect();

    let mut students: Vec<_> = names.into_iter().zip(owned.into_values()).collect();
    students.sort_by(|a, b| alphanumeric_sort::compare_str(a.0.to_lowercase(), b.0.to_lowercase()));
    students
}

impl<'a> Collector<'a> {
    pub fn new(scratch: &'a Path, encoding: Option<&'static Encoding>, cancel: &'a Cancel) -> Self {
        Self {
            scratch,
            cancel,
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

    fn unpack(&mut self, zip: &Path, limits: &mut Unpacking) -> Result<PathBuf> {
        let folder = self.new_folder();
        limits.encoding = self.encoding;
        self.has_illegible_names |= !limits.unpack(zip, &folder, self.cancel)?;
        Ok(folder)
    }

    fn readable(&mut self, name: &OsStr) -> String {
        let (name, is_legible) = archive::decoded_name(name.as_encoded_bytes(), self.encoding);
        self.has_illegible_names |= !is_legible;
        names::composed(&name)
    }

    /// Each student's work, by name. `out` may lie inside the download.
    pub fn students(
        &mut self,
        download: &Path,
        out: &Path,
        matcher: &Matcher,
    ) -> Result<Vec<(String, Work)>> {
        let real = files::resolve(download)?;
        let is_zip = archive::is_zip(&real);
        ensure!(
            is_zip || real.is_dir(),
            Call,
            "{} is neither a folder nor a zip; for one submission use `tribunal grade`",
            download.display()
        );
        ensure!(
            real != out,
            Call,
            "the results cannot go into the folder of submissions itself; give them their own"
        );

        let root =
            if is_zip { self.unpack(&real, &mut { Unpacking::LARGE })? } else { real.clone() };
        let class = download::class_folder(&root, is_zip, matcher);
        for wrapper in class.ancestors().skip(1).take_while(|above| above.starts_with(&root)) {
            for stray in download::entries(wrapper).iter().filter(|path| !path.is_dir()) {
                self.leave(&files::name(stray), "it lies outside the students' folder");
            }
        }

        let title = if is_zip && class == root { files::stem(&real) } else { files::name(&class) };
        let mut entries = download::entries(&class);
        entries.retain(|path| path != out && may_be_work(path));
        let layout = Layout::of(title, &entries);
        Ok(by_unique_name(self.gather_all(entries, &layout, matcher)?))
    }

    fn gather_all(
        &mut self,
        entries: Vec<PathBuf>,
        layout: &Layout,
        matcher: &Matcher,
    ) -> Result<WorkByOwner> {
        let mut owned = WorkByOwner::new();
        for path in entries {
            let label = self.readable(path.file_name().unwrap_or_default());
            let (Owner { student, id, original }, is_loose) = layout.owner(&path, &label, matcher);
            if is_loose && download::is_document(&path) {
                self.leave(&label, "it is in no known language");
                continue;
            }

            let item =
                Item { name: original.into(), label, path, is_loose, is_in_build_folder: false };
            self.gather(item, 0, owned.entry((student, id)).or_default())?;
            self.cancel.check()?;
        }
        Ok(owned)
    }

    /// Whatever is wrong with one student's files is noted, and stops nobody else. A full disk is
    /// not theirs, and must not look like work that they failed to hand in.
    fn gather(&mut self, item: Item, depth: usize, work: &mut Work) -> Result<()> {
        if item.path.is_symlink() {
            self.leave(&item.label, "it is a link, which is not followed");
        } else if let Err(error) = self.open(&item, depth, work) {
            if matches!(error.fault, Fault::Machine | Fault::Cancelled) {
                return Err(error);
            }
            self.leave(&item.label, error.to_string());
            work.unread.get_or_insert(item.label);
        }
        Ok(())
    }

    fn open(&mut self, item: &Item, depth: usize, work: &mut Work) -> Result<()> {
        if archive::is_zip(&item.path) && depth < ZIPS_IN_ZIPS {
            let folder = self.unpack(&item.path, &mut work.room)?;
            self.gather_folder(item, &folder, depth + 1, work)
        } else if item.path.is_dir() {
            self.gather_folder(item, &item.path, depth, work)
        } else {
            self.gather_file(item, work)
        }
    }

    fn gather_file(&mut self, item: &Item, work: &mut Work) -> Result<()> {
        let is_packed = OTHER_ARCHIVES.contains(&files::extension(&item.path).as_str());
        ensure!(
            !is_packed || item.is_in_build_folder,
            Call,
            "it is not a plain zip; unpack it in its place"
        );

        if !is_binary_program(&files::start_of(&item.path, 256)) {
            work.items.push(item.clone());
        } else if item.is_loose {
            self.leave(&item.label, "it is a compiled program; ask for the source");
        }
        Ok(())
    }

    fn gather_folder(
        &mut self,
        item: &Item,
        folder: &Path,
        depth: usize,
        work: &mut Work,
    ) -> Result<()> {
        let is_built =
            |entry: &files::Entry| files::parent(&entry.relative).iter().any(is_build_folder);
        let (mut built, own): (Vec<_>, Vec<_>) =
            files::walk(folder, is_clutter)?.into_iter().partition(is_built);
        ensure!(
            own.len() + work.items.len() <= MOST_FILES_EACH,
            Call,
            "it holds over {MOST_FILES_EACH} files; ask for the sources alone"
        );

        // A student's own source may lie in a folder that only sounds like a build's, near its top.
        built.retain(|entry| entry.is_regular && !archive::is_zip(&folder.join(&entry.relative)));
        built.sort_by_key(|entry| entry.relative.iter().count());

        for entry in own.iter().chain(built.iter().take(MOST_FILES_EACH / 10)) {
            let name = self.readable(entry.relative.as_os_str());
            let inner = Item {
                label: format!("{}/{name}", item.label),
                name: item.name.join(name),
                path: folder.join(&entry.relative),
                is_loose: false,
                is_in_build_folder: is_built(entry),
            };
            self.gather(inner, depth, work)?;
        }
        Ok(())
    }
}
