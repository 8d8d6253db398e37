//! Gathers each student's files out of a download's folders and zips.
//!
//! One student's files never stop the others: what cannot be read is noted. No link is followed, and
//! each student's zips share one bound on what they may unpack.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use tribunal_base::archive::{self, Unpacking};
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Fault, Result, ensure};
use tribunal_base::files;
use tribunal_base::units::MIB;
use tribunal_engine::program::project::is_in_build_folder;

use super::class::Unplaced;
use super::clutter::{is_clutter, passed_over};
use super::download::{self, Delivery, Kind, Layout, Person, Section, Sections};
use super::names::{self, Matcher};
use super::work::{Item, Unread, Work};

const STUDENT_ZIP: Unpacking =
    Unpacking { most_bytes: 256 * MIB, most_files: 20_000, ..Unpacking::LARGE };
const MAX_FILES_EACH: usize = 2000;
const ZIPS_IN_ZIPS: usize = 2;
const OTHER_ARCHIVES: [&str; 7] = ["zip", "7z", "rar", "tar", "gz", "tgz", "egg"];

/// What tells students apart: their name, and their platform's id or else their section.
type Key = (String, String);

pub(crate) struct Collector<'a> {
    scratch: &'a Path,
    cancel: &'a Cancel,
    encoding: Option<&'static Encoding>,
    /// The names as they were packed, of what had to be unpacked under another.
    originals: HashMap<PathBuf, String>,
    /// What is left for each student's zips, nested ones included.
    room: HashMap<Key, Unpacking>,
    folders_made: usize,

    /// Whether the roster is from Canvas, so that even one file with such a name is too.
    pub expects_canvas: bool,
    /// Files that are nobody's.
    pub unplaced: Vec<Unplaced>,
    pub warnings: Vec<String>,
    pub has_illegible_names: bool,
}

/// One student's work while it is gathered.
struct Gathering<'w> {
    work: &'w mut Work,
    room: Unpacking,
}

/// In natural order. Students of one name are told apart.
fn by_unique_name(owned: BTreeMap<Key, Work>) -> Vec<Work> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    owned.keys().for_each(|(name, _)| *counts.entry(name.clone()).or_default() += 1);

    let named = owned.into_iter().map(|((name, id), work)| {
        let is_shared = counts[&name] > 1 && !id.is_empty();
        Work { name: if is_shared { format!("{name} ({id})") } else { name }, ..work }
    });
    let mut students: Vec<_> = named.collect();
    students.sort_by(|a, b| names::natural_order(&a.name, &b.name));
    students
}

impl<'a> Collector<'a> {
    pub fn new(scratch: &'a Path, encoding: Option<&'static Encoding>, cancel: &'a Cancel) -> Self {
        Self {
            scratch,
            cancel,
            encoding,
            originals: HashMap::new(),
            room: HashMap::new(),
            folders_made: 0,
            expects_canvas: false,
            unplaced: Vec::new(),
            warnings: Vec::new(),
            has_illegible_names: false,
        }
    }

    fn unpack(&mut self, zip: &Path, limits: &mut Unpacking) -> Result<PathBuf> {
        self.folders_made += 1;
        let folder = self.scratch.join(self.folders_made.to_string());
        limits.encoding = self.encoding;

        let unpacked = limits.unpack(zip, &folder, self.cancel)?;
        let zip = self.name_of(zip);
        self.has_illegible_names |= !unpacked.is_legible;
        self.originals.extend(unpacked.originals);
        self.warnings.extend(unpacked.repeated.iter().map(|it| {
            let outcome = if it.differs {
                "with different contents; both were taken"
            } else {
                "with the same content"
            };
            format!("{zip} holds {} twice, {outcome}", it.name)
        }));
        Ok(folder)
    }

    fn readable(&mut self, name: &OsStr) -> String {
        let (name, is_legible) = archive::decoded_name(name.as_encoded_bytes(), self.encoding);
        self.has_illegible_names |= !is_legible;
        names::composed(&name)
    }

    /// The last part of a path, as its owner wrote it.
    fn name_of(&mut self, path: &Path) -> String {
        match self.originals.get(path) {
            Some(original) => names::composed(original),
            None => self.readable(path.file_name().unwrap_or_default()),
        }
    }

    /// Each student's work, by name. `out` may lie inside the download.
    pub fn students(
        &mut self,
        download: &Path,
        out: &Path,
        matcher: &Matcher,
    ) -> Result<Vec<Work>> {
        let real = files::resolve(download)?;
        let is_zip = archive::is_zip(&real);
        ensure!(
            is_zip || real.is_dir(),
            Call,
            "{} is neither a folder nor a zip; for one submission use `tribunal grade`",
            download.display()
        );
        ensure!(
            real != out && !(out.is_dir() && real.starts_with(out.join("sources"))),
            Call,
            "the results cannot go into the folder of submissions itself; give them their own"
        );

        let mut room = Unpacking::LARGE;
        let root = if is_zip { self.unpack(&real, &mut room)? } else { real.clone() };
        let title = if is_zip { files::stem(&real) } else { files::name(&real) };
        let unpack = &mut |zip: &Path| self.unpack(zip, &mut room);
        let sections = Sections { matcher, is_zip, unpack }.find(&root, &title)?;

        let has_work =
            |section: &&Section| section.entries.iter().any(|it| !download::is_document(it));
        let titles: Vec<_> = sections.iter().filter(has_work).map(|it| it.title.as_str()).collect();
        if titles.len() > 1 {
            self.warnings.push(format!(
                "these were taken for sections, and graded as one class: {}",
                titles.join(", ")
            ));
        }

        let mut owned = BTreeMap::new();
        for section in &sections {
            self.gather_section(section, titles.len() > 1, out, matcher, &mut owned)?;
        }
        Ok(by_unique_name(owned))
    }

    fn gather_section(
        &mut self,
        section: &Section,
        is_one_of_several: bool,
        out: &Path,
        matcher: &Matcher,
        owned: &mut BTreeMap<Key, Work>,
    ) -> Result<()> {
        let paths = section
            .entries
            .iter()
            .filter(|it| *it != out && (it.is_dir() || !is_clutter(&files::name(it))));
        let entries: Vec<_> = paths.map(|path| (self.name_of(path), path.clone())).collect();
        let layout = Layout::of(&section.title, &section.folder, &entries, self.expects_canvas)?;
        let title = if is_one_of_several { names::composed(&section.title) } else { String::new() };

        for (name, path) in entries {
            let Some(delivery) = layout.delivery(&path, &name, matcher) else { continue };
            let label =
                Path::new(&title).join(self.label_of(&path, &name)).to_string_lossy().into_owned();
            if delivery.kind == Kind::Loose && download::is_document(&path) {
                let reason = "it is in no known language".into();
                self.unplaced.push(Unplaced { file: label, reason, student: None });
                continue;
            }

            for person in &delivery.from {
                let key =
                    (person.name.clone(), person.id.as_ref().map_or(&title, |(_, id)| id).clone());
                let work =
                    owned.entry(key.clone()).or_insert_with(|| Work::new(Person::clone(person)));

                let mut gathering =
                    Gathering { work, room: *self.room.get(&key).unwrap_or(&STUDENT_ZIP) };
                self.gather_delivery(&delivery, label.clone(), &path, &mut gathering)?;
                self.room.insert(key, gathering.room);
            }
            self.cancel.check()?;
        }
        Ok(())
    }

    /// The second of two entries of one name keeps its number, by which it can be chosen.
    fn label_of(&mut self, path: &Path, name: &str) -> String {
        if name.len() > files::LONGEST_NAME {
            name.into()
        } else {
            self.readable(path.file_name().unwrap_or_default())
        }
    }

    fn gather_delivery(
        &mut self,
        delivery: &Delivery,
        label: String,
        path: &Path,
        to: &mut Gathering,
    ) -> Result<()> {
        let Delivery { original, at, kind, .. } = delivery;
        to.work.is_late |= delivery.is_late;

        let item = Item { name: original.into(), label, path: path.into(), at: *at, kind: *kind };
        match kind {
            Kind::Receipt => {}
            Kind::Typed => to.work.items.push(Arc::new(item)),
            Kind::Upload | Kind::Loose => self.gather(item, 0, to)?,
        }
        Ok(())
    }

    /// Whatever is wrong with one student's files is noted, and stops nobody else. A full disk is
    /// not theirs, and must not look like work that they failed to hand in.
    fn gather(&mut self, item: Item, depth: usize, to: &mut Gathering) -> Result<()> {
        match self.open(&item, depth, to) {
            Err(error) if matches!(error.fault, Fault::Machine | Fault::Cancelled) => {
                return Err(error);
            }
            Err(error) => to.work.unread.push(Unread { item, reason: error.to_string() }),
            Ok(()) => {}
        }
        Ok(())
    }

    fn open(&mut self, item: &Item, depth: usize, to: &mut Gathering) -> Result<()> {
        if !item.path.is_symlink() {
            if archive::is_zip(&item.path) && depth < ZIPS_IN_ZIPS {
                let folder = self.unpack(&item.path, &mut to.room)?;
                return self.gather_folder(item, &folder, depth + 1, to);
            }
            if item.path.is_dir() {
                return self.gather_folder(item, &item.path, depth, to);
            }

            let is_packed = OTHER_ARCHIVES.contains(&files::extension(&item.path).as_str());
            ensure!(
                !archive::is_zip(&item.path),
                Call,
                "it is a zip within two others; unpack it in its place"
            );
            ensure!(
                !is_packed || is_in_build_folder(&item.name),
                Call,
                "it is not a plain zip; unpack it in its place"
            );
            files::open(&item.path, u64::MAX)?;
        }
        to.work.items.push(Arc::new(item.clone()));
        Ok(())
    }

    fn gather_folder(
        &mut self,
        item: &Item,
        folder: &Path,
        depth: usize,
        to: &mut Gathering,
    ) -> Result<()> {
        let mut found = files::walk(folder, is_clutter)?;
        let has_only_documents = found.iter().all(|it| download::is_document(&it.relative));
        let (in_venv, others): (Vec<_>, Vec<_>) = passed_over(folder)
            .into_iter()
            .partition(|it| files::parent(&it.relative).ends_with(".venv"));
        let hidden = others.into_iter().next().filter(|_| has_only_documents && in_venv.is_empty());
        found.extend(in_venv);

        if let Some(entry) = hidden {
            let item = self.inner(item, folder, &entry.relative);
            to.work.unread.push(Unread {
                item,
                reason: "it is hidden, a backup or compiled, and there is no other source".into(),
            });
        }

        let (mut built, own): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|it| is_in_build_folder(&it.relative));
        let held = to.work.items.iter().filter(|it| it.at == item.at).count();
        ensure!(
            own.len() + held <= MAX_FILES_EACH,
            Call,
            "it holds over {MAX_FILES_EACH} files; ask for the sources alone"
        );

        // A student's own source may lie in a folder that only sounds like a build's, near its top.
        built.retain(|entry| entry.is_regular && !archive::is_zip(&folder.join(&entry.relative)));
        built.sort_by_key(|entry| entry.relative.iter().count());

        for entry in own.iter().chain(built.iter().take(MAX_FILES_EACH / 10)) {
            let inner = self.inner(item, folder, &entry.relative);
            self.gather(inner, depth, to)?;
        }
        Ok(())
    }

    /// A file in `folder`, which is `item` or its content.
    fn inner(&mut self, item: &Item, folder: &Path, relative: &Path) -> Item {
        let mut inner = Item { path: folder.into(), kind: Kind::Upload, ..item.clone() };
        for part in relative {
            inner.path.push(part);
            let name = self.name_of(&inner.path);
            inner.label = format!("{}/{}", inner.label, self.label_of(&inner.path, &name));
            inner.name.push(name);
        }
        inner
    }
}
