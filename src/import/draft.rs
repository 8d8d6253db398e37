//! A problem folder that is being filled from a package, out of sight.
//!
//! Reading stays inside the package, links included, and what is written is bounded in bytes and
//! in files. Whatever is not taken is noted with the reason.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::base::archive::{self, Unpacking};
use crate::base::cancel::Cancel;
use crate::base::digest::{Digest, Hasher};
use crate::base::error::{Fault, OrFault, Result, bail, ensure, fault};
use crate::base::staging::StagedFolder;
use crate::base::units::{MIB, Size, Time};
use crate::base::{clean, files, text};
use crate::engine::Engine;
use crate::problem::{
    CheckerEntry, Config, MAX_CASE_SIZE, ProgramEntry, Protocol, check_case_name, ensure_inside,
    is_sample,
};

pub struct Draft<'a> {
    /// With links resolved. Nothing outside it is read.
    pub package: PathBuf,
    pub engine: &'a Arc<Engine>,
    pub cancel: &'a Cancel,
    pub staged: StagedFolder,
    pub config: Config,
    /// What was not taken, each with the reason.
    pub left: Vec<String>,
    /// Texts to replace in programs and statements.
    pub constants: Vec<(String, String)>,
    /// If set, the time limit is measured.
    pub timing: Option<Timing>,
    /// Whether a case may repeat another, as it may then earn other points.
    pub keeps_repeats: bool,
    pub repeats: usize,

    digests: HashSet<Digest>,
    bytes: u64,
    files: usize,
}

/// A time limit of the slowest accepted run times `factor`, rounded up to `step` seconds.
#[derive(Clone, Copy)]
pub struct Timing {
    pub factor: f64,
    pub step: f64,
}

/// Stops an import that would be judged wrongly.
pub fn refuse<T>(feature: &str) -> Result<T> {
    bail!(
        Problem,
        "it uses {feature}, which Tribunal cannot judge correctly; remove that from the package"
    )
}

/// A time that a package may state, in seconds.
pub fn seconds(stated: Option<f64>) -> Result<Option<Time>> {
    stated.map(|count| setting(&format!("{count}s"))).transpose()
}

/// A size that a package may state, in MiB.
pub fn mebibytes(stated: Option<f64>) -> Result<Option<Size>> {
    stated.map(|count| setting(&format!("{count}MiB"))).transpose()
}

fn setting<T: FromStr<Err = String>>(text: &str) -> Result<T> {
    text.parse().map_err(|reason| fault!(Problem, "correct one of its settings: {reason}"))
}

impl<'a> Draft<'a> {
    pub fn new(
        package: &Path,
        engine: &'a Arc<Engine>,
        cancel: &'a Cancel,
        staged: StagedFolder,
    ) -> Result<Self> {
        Ok(Self {
            package: package.canonicalize()?,
            engine,
            cancel,
            staged,
            config: Config::titled(""),
            left: Vec::new(),
            constants: Vec::new(),
            timing: None,
            keeps_repeats: false,
            repeats: 0,
            digests: HashSet::new(),
            bytes: 0,
            files: 0,
        })
    }

    /// The path of a file that the package names.
    pub fn named(&self, name: &str) -> Result<PathBuf> {
        let inside = archive::inside(name.replace('\\', "/").as_ref());
        let leaves = || format!("`{}` leads outside the package; correct it", text::line(name));
        Ok(self.package.join(inside.or_fault(Fault::Problem, leaves())?))
    }

    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.package).unwrap_or(path).to_string_lossy().into_owned()
    }

    pub fn open(&self, path: &Path) -> Result<File> {
        let file = files::open(path, MAX_CASE_SIZE)?;
        ensure_inside(path, &self.package).map(|()| file)
    }

    pub fn text(&self, path: &Path) -> Result<String> {
        self.open(path)?;
        Ok(files::read_text(path, 16 * MIB)?.replace("\r\n", "\n"))
    }

    /// Null for a file that is missing or empty.
    pub fn yaml(&self, path: &Path) -> Result<Value> {
        if !path.exists() {
            return Ok(Value::Null);
        }
        serde_saphyr::from_str(&self.text(path)?)
            .or_fault(Fault::Problem, format!("correct the YAML in {}", self.relative(path)))
    }

    /// The files in or at `path`. Links are followed, as long as they stay in the package.
    pub fn files_at(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        let is_shown = |entry: &DirEntry| !files::is_hidden(&files::name(entry.path()));
        let most = Unpacking::LARGE.most_files;

        let mut found = Vec::new();
        for (count, entry) in walk.into_iter().filter_entry(is_shown).enumerate() {
            let entry =
                entry.or_fault(Fault::Problem, "a link or a folder is broken; repair it")?;
            ensure!(count < most, Problem, "it holds over {most} files; remove some");
            if entry.path_is_symlink() {
                ensure_inside(entry.path(), &self.package)?;
            }

            if entry.file_type().is_file() {
                found.push(entry.into_path());
            }
        }
        Ok(found)
    }

    pub fn write(&mut self, name: &str, content: impl Read) -> Result<()> {
        self.cancel.check()?;
        if !self.staged.path().join(name).exists() {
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

    fn with_constants(&self, text: String) -> String {
        self.constants.iter().fold(text, |text, (name, value)| text.replace(name, value))
    }

    /// Copies a file or a folder to the same place in the problem.
    pub fn copy(&mut self, path: &Path) -> Result<()> {
        for file in self.files_at(path)? {
            ensure_inside(&file, &self.package)?;
            let bytes = match String::from_utf8(files::read(&file, 64 * MIB)?) {
                Ok(text) => self.with_constants(text).into_bytes(),
                Err(binary) => binary.into_bytes(),
            };
            self.write(&self.relative(&file), &bytes[..])?;
        }
        Ok(())
    }

    /// Each text follows its language's code, such as `ko`. English, or else the first, is the default.
    pub fn statements(&mut self, mut texts: Vec<(String, String)>) -> Result<()> {
        texts.sort_by_key(|(language, _)| language != "en");
        for (index, (language, text)) in texts.into_iter().enumerate() {
            let code: String = language.chars().filter(char::is_ascii_alphanumeric).collect();
            let name =
                if index == 0 { "statement.md".into() } else { format!("statement.{code}.md") };
            self.write(&name, self.with_constants(text).as_bytes())?;
        }
        Ok(())
    }

    /// Copies a program. The inner error says why it cannot be run here.
    pub fn program(&mut self, path: &Path) -> Result<Result<ProgramEntry, &'static str>> {
        let sources = self.files_at(path)?;
        let languages = self.engine.languages();
        let source =
            sources.iter().find(|file| languages.by_extension(&files::extension(file)).is_some());
        let Some(source) = source else { return Ok(Err("its language is not in languages.toml")) };

        let first_line = self.text(source)?.lines().next().unwrap_or_default().to_owned();
        if first_line.starts_with("#!") && first_line.contains("python2") {
            return Ok(Err("it is in Python 2"));
        }
        if ["build", "run"].iter().any(|script| path.join(script).is_file()) {
            return Ok(Err("it has a build or run script"));
        }

        self.copy(path)?;
        let is_header = |other: &PathBuf| ["h", "hpp"].contains(&files::extension(other).as_str());
        for header in files::children(files::parent(path)).into_iter().filter(is_header) {
            self.copy(&header)?;
        }
        Ok(Ok(ProgramEntry { path: self.relative(path), ..ProgramEntry::default() }))
    }

    /// A program that the problem can do without.
    pub fn optional_program(&mut self, path: &Path) -> Result<Option<ProgramEntry>> {
        let copied = self.program(path)?;
        if let Err(reason) = copied {
            self.leave(path, reason);
        }
        Ok(copied.ok())
    }

    /// A checker or an interactor, without which the import fails.
    pub fn checker(&mut self, path: &Path, protocol: Protocol) -> Result<CheckerEntry> {
        match self.program(path)? {
            Ok(program) => Ok(CheckerEntry { protocol, ..program.into() }),
            Err(reason) => {
                bail!(Problem, "{} judges the answers, but {reason}; port it", self.relative(path))
            }
        }
    }

    pub fn leave(&mut self, path: &Path, reason: &str) {
        self.left.push(format!("{}: {reason}", self.relative(path)));
    }

    /// Stores a case from files. An answer that came with the package is pinned.
    pub fn case(&mut self, name: &str, input: &Path, answer: Option<&Path>) -> Result<()> {
        let mut hasher = Hasher::default();
        for file in [input].into_iter().chain(answer) {
            hasher.add(Digest::of_stream(clean::case_file(self.open(file)?))?);
        }
        if !self.digests.insert(hasher.finish()) && !self.keeps_repeats {
            self.repeats += 1;
            return Ok(());
        }

        let answer = answer.map(|answer| self.open(answer)).transpose()?;
        self.store_case(name, Some(self.open(input)?), answer)
    }

    pub fn store_case<R: Read>(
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
            let Some(content) = content else { continue };
            let file = format!("tests/{name}.{extension}");
            ensure!(
                !self.staged.path().join(&file).exists(),
                Problem,
                "two cases are named {name}; rename one"
            );
            self.write(&file, content)?;
        }
        Ok(())
    }
}
