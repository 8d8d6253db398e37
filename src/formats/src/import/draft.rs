//! A problem folder that is being filled from a package, out of sight.
//!
//! Reading stays inside what the user named, links included, apart from source code in the same
//! repository. What is written is bounded in bytes and in files.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;
use tribunal_base::archive::{self, Unpacking};
use tribunal_base::cancel::Cancel;
use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::error::{Fault, OrFault, Result, ensure, fault};
use tribunal_base::staging::StagedFolder;
use tribunal_base::units::{MIB, Size, Time};
use tribunal_base::{clean, files, text};
use tribunal_engine::Engine;
use tribunal_engine::problem::{
    CaseEntry, Config, Group, GroupScore, MAX_CASE_SIZE, check_case_name, ensure_inside, is_sample,
};
use walkdir::{DirEntry, WalkDir};

use super::Settings;
use super::constants::Constants;

/// How a file starts that Git LFS has not fetched.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub(crate) struct Draft<'a> {
    /// With links resolved.
    pub package: PathBuf,
    /// What the user named: the package, or a folder or a zip that holds it.
    pub named: PathBuf,
    pub settings: Settings,
    pub engine: &'a Arc<Engine>,
    pub cancel: &'a Cancel,
    pub staged: StagedFolder,
    pub config: Config,

    pub left: Vec<String>,
    pub lost: Vec<String>,
    pub doubts: Vec<String>,
    pub(super) settled: RefCell<HashSet<PathBuf>>,

    /// Texts to replace in programs, statements and settings.
    pub constants: Constants,
    /// Folders of headers that its own judge puts on the include path.
    pub libraries: Vec<PathBuf>,
    /// If set, the time limit is measured.
    pub timing: Option<Timing>,
    /// Whether a case may repeat another, as it may then earn other points.
    pub keeps_repeats: bool,
    /// Whether its inputs with no answer are mere suggestions, and not the cases of any judge.
    pub has_spare_inputs: bool,
    /// The names of the cases that were left out, as they repeat another.
    pub repeats: HashSet<String>,

    archives: Vec<TempDir>,
    digests: HashSet<Digest>,
    bytes: u64,
    files: usize,
}

/// A time limit of the slowest accepted run times `factor`, rounded up to `step` seconds.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub factor: f64,
    pub step: f64,
}

/// A time that a package may state, in seconds.
pub(crate) fn seconds(stated: Option<f64>) -> Result<Option<Time>> {
    stated.map(|count| setting(&format!("{count}s"))).transpose()
}

/// A size that a package may state, in MiB.
pub(crate) fn mebibytes(stated: Option<f64>) -> Result<Option<Size>> {
    stated.map(|count| setting(&format!("{count}MiB"))).transpose()
}

fn setting<T: FromStr<Err = String>>(text: &str) -> Result<T> {
    text.parse().map_err(|reason| fault!(Problem, "correct one of its settings: {reason}"))
}

impl Settings {
    /// The text, and whether any of it could not be decoded.
    pub(super) fn decoded<'a>(&self, bytes: &'a [u8]) -> (Cow<'a, str>, bool) {
        let other = self.encoding.filter(|_| str::from_utf8(bytes).is_err());
        let (text, _, is_malformed) = other.unwrap_or(encoding_rs::UTF_8).decode(bytes);
        (text, is_malformed)
    }
}

impl<'a> Draft<'a> {
    pub fn new(
        package: &Path,
        named: &Path,
        settings: Settings,
        engine: &'a Arc<Engine>,
        cancel: &'a Cancel,
        staged: StagedFolder,
    ) -> Result<Self> {
        Ok(Self {
            package: package.canonicalize()?,
            named: named.canonicalize()?,
            settings,
            engine,
            cancel,
            staged,
            config: Config::titled(""),
            left: Vec::new(),
            lost: Vec::new(),
            doubts: Vec::new(),
            settled: RefCell::default(),
            constants: Constants::default(),
            libraries: Vec::new(),
            timing: None,
            keeps_repeats: false,
            has_spare_inputs: false,
            repeats: HashSet::new(),
            archives: Vec::new(),
            digests: HashSet::new(),
            bytes: 0,
            files: 0,
        })
    }

    /// The path of a file that the package names.
    pub fn named(&self, name: &str) -> Result<PathBuf> {
        self.named_in(&self.package, name)
    }

    pub(crate) fn named_in(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let inside = archive::inside(name.replace('\\', "/").as_ref());
        let leaves = || format!("`{}` leads outside the package; correct it", text::line(name));
        Ok(folder.join(inside.or_fault(Fault::Problem, leaves())?))
    }

    pub fn relative(&self, path: &Path) -> String {
        let mut homes = self.archives.iter().map(TempDir::path).chain([&*self.package]);
        homes
            .find_map(|home| path.strip_prefix(home).ok())
            .unwrap_or(path)
            .to_string_lossy()
            .into_owned()
    }

    fn ensure_readable(&self, path: &Path) -> Result<()> {
        let real = path.canonicalize().unwrap_or_default();
        let is_shown_in = |folder: &Path| {
            real.strip_prefix(folder)
                .is_ok_and(|it| !it.iter().any(|part| files::is_hidden(&part.to_string_lossy())))
        };

        // Problems share headers and checkers. Anything else in a repository may be private.
        let repository = self.package.ancestors().find(|it| it.join(".git").exists());
        let is_code = real.is_dir() || self.engine.languages().is_code(&files::extension(&real));
        let is_unpacked = self
            .archives
            .iter()
            .any(|it| it.path().canonicalize().is_ok_and(|it| real.starts_with(it)));
        if is_shown_in(&self.named)
            || is_unpacked
            || (is_code && repository.is_some_and(is_shown_in))
        {
            return Ok(());
        }
        ensure_inside(path, &self.package)
    }

    pub fn open(&self, path: &Path) -> Result<File> {
        ensure!(
            path.symlink_metadata().is_ok(),
            Problem,
            "it needs {}, which is missing; add it",
            self.relative(path)
        );
        self.ensure_readable(path)?;
        self.settle(path);
        files::open(path, MAX_CASE_SIZE)
    }

    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>> {
        self.open(path)?;
        files::read(path, 64 * MIB)
    }

    pub fn text(&self, path: &Path) -> Result<String> {
        Ok(self.settings.decoded(&self.bytes(path)?).0.replace("\r\n", "\n"))
    }

    /// Null for a file that is missing or empty.
    pub(crate) fn yaml(&self, path: &Path) -> Result<Value> {
        if !path.exists() {
            return Ok(Value::Null);
        }
        serde_saphyr::from_str(&self.with_constants(self.text(path)?))
            .or_fault(Fault::Problem, format!("correct the YAML in {}", self.relative(path)))
    }

    /// Unpacks a zip of the package's, and returns the folder, which may then be read.
    pub(crate) fn unpack(&mut self, zip: &Path) -> Result<PathBuf> {
        self.open(zip)?;
        let folder = self.scratch()?.join(files::name(zip));

        Unpacking { encoding: self.settings.encoding, ..Unpacking::LARGE }.unpack(
            zip,
            &folder,
            self.cancel,
        )?;
        Ok(folder)
    }

    /// An empty folder that lasts as long as the draft, and may be read like the package.
    pub fn scratch(&mut self) -> Result<PathBuf> {
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path().to_owned();
        self.archives.push(scratch);
        Ok(folder)
    }

    /// The files in or at `path`. Links are followed, as far as they may be.
    pub(crate) fn files_at(&self, path: &Path) -> Result<Vec<PathBuf>> {
        ensure!(
            path.symlink_metadata().is_ok(),
            Problem,
            "it needs {}, which is missing; add it",
            self.relative(path)
        );
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        let is_shown = |entry: &DirEntry| !files::is_hidden(&files::name(entry.path()));
        let most = Unpacking::LARGE.most_files;

        let mut found = Vec::new();
        for (count, entry) in walk.into_iter().filter_entry(is_shown).enumerate() {
            let entry =
                entry.or_fault(Fault::Problem, "a link or a folder is broken; repair it")?;
            ensure!(count < most, Problem, "it holds over {most} files; remove some");
            if entry.path_is_symlink() {
                self.ensure_readable(entry.path())?;
                self.settle(entry.path());
            }

            if entry.file_type().is_file() {
                found.push(entry.into_path());
            }
        }
        Ok(found)
    }

    pub(crate) fn has_written(&self, name: &str) -> bool {
        self.staged.path().join(name).exists()
    }

    pub fn write(&mut self, name: &str, content: impl Read) -> Result<()> {
        self.cancel.check()?;
        if !self.has_written(name) {
            self.bytes += self.staged.add(name, content)?.metadata()?.len();
            self.files += 1;
        }

        let Unpacking { most_bytes, most_files, .. } = Unpacking::LARGE;
        ensure!(
            self.bytes <= most_bytes && self.files <= most_files,
            Problem,
            "it holds over {} or {most_files} files; remove some cases",
            Size(most_bytes)
        );
        Ok(())
    }

    pub(crate) fn with_constants(&self, text: String) -> String {
        self.constants.fill(text)
    }

    pub(crate) fn bytes_with_constants(&self, path: &Path) -> Result<Vec<u8>> {
        Ok(match String::from_utf8(self.bytes(path)?) {
            Ok(text) => self.with_constants(text).into_bytes(),
            Err(binary) => binary.into_bytes(),
        })
    }

    /// Copies a file or a folder to the same place in the problem.
    pub fn copy(&mut self, path: &Path) -> Result<()> {
        for file in self.files_at(path)? {
            let bytes = self.bytes_with_constants(&file)?;
            self.write(&self.relative(&file), &bytes[..])?;
        }
        Ok(())
    }

    /// Stores a case from files. An answer that came with the package is pinned.
    pub fn case(&mut self, name: &str, input: &Path, answer: Option<&Path>) -> Result<()> {
        let mut hasher = Hasher::default();
        for file in [input].into_iter().chain(answer) {
            hasher.add(Digest::of_stream(clean::case_file(self.open(file)?))?);
        }
        if !self.digests.insert(hasher.finish()) && !self.keeps_repeats {
            self.repeats.insert(name.into());
            return Ok(());
        }

        let answer = answer.map(|answer| self.open(answer)).transpose()?;
        self.store_case(name, Some(self.open(input)?), answer)
    }

    pub(crate) fn store_case<R: Read>(
        &mut self,
        name: &str,
        input: Option<R>,
        answer: Option<R>,
    ) -> Result<()> {
        check_case_name(name)?;
        if answer.is_some() && !is_sample(name) {
            self.config.pinned.push(globset::escape(name));
        }

        for (extension, content) in [("in", input), ("out", answer)] {
            let Some(mut content) = content else { continue };
            let file = format!("tests/{name}.{extension}");
            ensure!(!self.has_written(&file), Problem, "two cases are named {name}; rename one");

            let mut start = Vec::new();
            content.by_ref().take(LFS_POINTER.len() as u64).read_to_end(&mut start)?;
            if start == LFS_POINTER {
                self.lose(
                    "cases that are only pointers to Git LFS; fetch them with `git lfs pull`",
                );
            }
            self.write(&file, start.as_slice().chain(content))?;
        }
        Ok(())
    }

    /// Gives a case, or a folder of them, settings of its own. Those with the same share an entry.
    pub(crate) fn set_up(&mut self, name: &str, entry: CaseEntry) {
        if entry == CaseEntry::default() || self.repeats.contains(name) {
            return;
        }

        let entries = &mut self.config.cases;
        let same = entries
            .iter_mut()
            .find(|it| CaseEntry { patterns: Vec::new(), ..(*it).clone() } == entry);
        match same {
            Some(same) => same.patterns.push(globset::escape(name)),
            None => entries.push(CaseEntry { patterns: vec![globset::escape(name)], ..entry }),
        }
    }

    pub fn group(&mut self, name: &str, points: f64, score: GroupScore, requires: &[String]) {
        self.config.groups.push(Group {
            name: name.into(),
            points,
            score,
            requires: requires.into(),
            condition: None,
        });
    }

    /// Scores each of the cases in `folder` by itself, as one group if their points allow it.
    pub(crate) fn group_each(
        &mut self,
        folder: &str,
        cases: &[(String, f64)],
        requires: &[String],
    ) {
        if cases.iter().all(|it| it.1 == cases[0].1) {
            return self.group(
                folder,
                cases.iter().map(|it| it.1).sum(),
                GroupScore::Proportional,
                requires,
            );
        }
        for (case, points) in cases {
            self.group(case, *points, GroupScore::Proportional, requires);
        }
    }
}
