//! The folder that the results go into. Nothing in it is lost by writing there again.
//!
//! It keeps a journal of what it wrote. A file that somebody has changed since, and all the results
//! of students or problems that are now left out, are first copied to `earlier/N`.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::staging::{self, Staged, Staging};
use tribunal_base::{archive, files, text};
use tribunal_report::html::PAGE_START;
use tribunal_report::junit;

use crate::batch::Class;

const JOURNAL: &str = ".written";
/// The name under which the journal records the path of the download.
const DOWNLOAD: &str = "";
const EARLIER: &str = "earlier";
pub(crate) const GRADEBOOK: &str = "gradebook.csv";
pub(crate) const RESULTS: &str = "results.json";
pub(crate) const REPORT: &str = "report.html";
pub(crate) const JUNIT: &str = "junit.xml";
pub(crate) const UPLOAD: &str = "upload.csv";
pub(crate) const FEEDBACK: &str = "feedback";

/// A file's name within the folder, and the digest of its content.
type Line = (String, String);

pub(crate) struct OutFolder {
    root: PathBuf,
    journal: File,
    /// The files that earlier runs wrote. `written` has those of this run.
    known: HashSet<Line>,
    written: BTreeSet<Line>,
    /// Whether the folder is from a release that kept no journal.
    has_no_journal: bool,

    copies: Option<PathBuf>,
    edited: Vec<String>,
    warnings: Vec<String>,
}

fn digest_of(path: &Path) -> Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    let digest =
        Digest::of_stream(files::open(path, u64::MAX)?).map_err(files::cannot_read(path))?;
    Ok(Some(digest.short()))
}

/// Returns the students and the problems that the last run had, and that `class` does not.
fn dropped_since_last_run(results: &Path, class: &Class) -> Vec<String> {
    #[derive(Deserialize)]
    struct Results {
        results: Vec<Cell>,
    }
    #[derive(Deserialize)]
    struct Cell {
        student: String,
        problem: String,
    }

    let last = File::open(results)
        .ok()
        .and_then(|file| serde_json::from_reader::<_, Results>(BufReader::new(file)).ok());
    let students: HashSet<_> = class.students.iter().map(|student| &student.name).collect();

    let problems: HashSet<_> = class.problems.iter().map(|problem| &problem.id).collect();

    let mut gone = BTreeSet::new();
    for Cell { student, problem } in last.into_iter().flat_map(|last| last.results) {
        gone.extend((!problems.contains(&problem)).then_some(problem));
        gone.extend((!students.contains(&student)).then_some(student));
    }
    gone.into_iter().collect()
}

impl OutFolder {
    pub fn open(root: &Path, class: &Class) -> Result<Self> {
        let path = root.join(JOURNAL);
        let lines = fs::read_to_string(&path).unwrap_or_default();
        let journal = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .map_err(files::cannot_write(&path))?;

        let mut folder = Self {
            root: root.into(),
            journal,
            known: lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect(),
            written: BTreeSet::new(),
            has_no_journal: lines.is_empty(),
            copies: None,
            edited: Vec::new(),
            warnings: Vec::new(),
        };
        if folder.has_no_journal {
            folder.adopt()?;
        }

        let source = (
            DOWNLOAD.to_owned(),
            Digest::of(class.download.as_os_str().as_encoded_bytes()).short(),
        );
        let is_another = folder.known.iter().any(|line| line.0 == DOWNLOAD && *line != source);
        folder.known.retain(|(name, _)| name != DOWNLOAD);
        folder.written.insert(source);

        let difference = match &dropped_since_last_run(&root.join(RESULTS), class)[..] {
            [] => is_another.then(|| "was of another download".into()),
            [only] => Some(format!("had marks for {only}, and this one has not")),
            [first, more @ ..] => {
                Some(format!("had marks for {first} and {} more, and this one has not", more.len()))
            }
        };
        if let Some(difference) = difference {
            let copies = folder.copy_all_aside()?;
            folder.warnings.push(format!(
                "the last run {difference}, so its files were copied to {}; give each section its own --out",
                copies.display()
            ));
        }
        Ok(folder)
    }

    /// Enters into the journal the files that an earlier release wrote and that nobody edits. The
    /// gradebook is left out, since it may have been edited.
    fn adopt(&mut self) -> Result<()> {
        let pages = files::children(&self.root.join(FEEDBACK)).into_iter();
        let pages = pages.map(|page| (format!("{FEEDBACK}/{}", files::name(&page)), PAGE_START));
        let others = [(RESULTS, r#"{"schema":"#), (REPORT, PAGE_START), (JUNIT, junit::START)];

        for (name, start) in pages.chain(others.map(|(name, start)| (name.into(), start))) {
            if files::start_of(&self.root.join(&name), start.len() as u64) != start.as_bytes() {
                continue;
            }
            if let Some(digest) = digest_of(&self.root.join(&name))? {
                self.note(&(name.clone(), digest.clone()))?;
                self.known.insert((name, digest));
            }
        }
        Ok(())
    }

    fn note(&mut self, line: &Line) -> Result<()> {
        let text = serde_json::to_string(line)? + "\n";
        self.journal
            .write_all(text.as_bytes())
            .map_err(files::cannot_write(&self.root.join(JOURNAL)))
    }

    fn known_names(&self) -> BTreeSet<String> {
        let names = self.known.iter().map(|(name, _)| name.clone());
        names.filter(|name| archive::inside(name.as_ref()).is_some()).collect()
    }

    fn copy_all_aside(&mut self) -> Result<PathBuf> {
        for name in self.known_names().into_iter().chain([GRADEBOOK.into()]) {
            if self.root.join(&name).is_file() {
                self.keep(&name)?;
            }
        }
        Ok(self.copies())
    }

    fn copies(&mut self) -> PathBuf {
        let mut numbered = (1..).map(|number| self.root.join(format!("{EARLIER}/{number}")));
        self.copies
            .get_or_insert_with(|| numbered.find(|path| !path.exists()).expect("endless"))
            .clone()
    }

    fn keep(&mut self, name: &str) -> Result<()> {
        let copy = self.copies().join(name);
        Staged::new(&copy, files::open(&self.root.join(name), u64::MAX)?)?.replace()
    }

    /// Prepares to replace a file with one whose digest is `new`, or to remove it, by copying it
    /// aside if it was edited. Returns whether the content changes.
    fn prepare_to_replace(&mut self, name: &str, new: Option<&str>) -> Result<bool> {
        let old = digest_of(&self.root.join(name))?;
        if let Some(old) = old.clone().filter(|old| Some(old.as_str()) != new)
            && !self.known.contains(&(name.into(), old))
        {
            self.keep(name)?;
            self.edited.push(name.into());
        }

        if let Some(new) = new {
            let line = (name.to_owned(), new.to_owned());
            if !self.known.contains(&line) {
                self.note(&line)?;
            }
            self.written.insert(line);
        }
        Ok(old.as_deref() != new)
    }

    /// Starts a file that is written piece by piece. [`Self::put`] finishes it.
    pub fn begin(&self, name: &str) -> Result<Staging> {
        Staging::new(&self.root.join(name))
    }

    pub fn put(&mut self, name: &str, file: Staging) -> Result<()> {
        let staged = file.finish()?;
        self.prepare_to_replace(name, Some(&staged.digest()?.short()))?;
        staged.replace()
    }

    pub fn write(&mut self, name: &str, content: &[u8]) -> Result<()> {
        if self.prepare_to_replace(name, Some(&Digest::of(content).short()))? {
            staging::write(&self.root.join(name), content)?;
        }
        Ok(())
    }

    /// Removes what earlier runs wrote and this one did not, and returns the warnings.
    pub fn finish(mut self, hides_secrets: bool) -> Result<Vec<String>> {
        let current: HashSet<_> = self.written.iter().map(|(name, _)| name.clone()).collect();
        for name in self.known_names().into_iter().filter(|name| !current.contains(name)) {
            if self.prepare_to_replace(&name, None)? {
                if name == UPLOAD {
                    self.keep(UPLOAD)?;
                    let copies = self.copies();
                    self.warnings.push(format!(
                        "with no --roster, {UPLOAD} would be out of date, so it was moved to {}",
                        copies.display()
                    ));
                }
                let path = self.root.join(&name);
                fs::remove_file(&path).map_err(files::cannot_write(&path))?;
                let _ = path
                    .ancestors()
                    .skip(1)
                    .take_while(|folder| *folder != self.root)
                    .try_for_each(fs::remove_dir);
            }
        }

        let lines: Vec<_> =
            self.written.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
        staging::write(&self.root.join(JOURNAL), (lines.join("\n") + "\n").as_bytes())?;

        if let Some(first) = self.edited.first().cloned() {
            let files = match self.edited.len() - 1 {
                0 => first,
                more => format!("{first} and {}", text::count(more, "other file")),
            };
            let how = if self.has_no_journal { "may have been" } else { "had been" };
            let copies = self.copies();
            self.warnings.push(format!(
                "{files} {how} edited, so a copy is kept in {}; a `score` in the assignment survives every run",
                copies.display()
            ));
        }

        let earlier = self.root.join(EARLIER);
        if hides_secrets
            && files::children(&earlier)
                .iter()
                .any(|copy| copy.join(RESULTS).exists() || copy.join(FEEDBACK).exists())
        {
            self.warnings
                .push(format!("the copies in {} may still show secret cases", earlier.display()));
        }
        Ok(self.warnings)
    }
}
