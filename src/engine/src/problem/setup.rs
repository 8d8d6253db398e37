//! Everything that a case has besides its input and its answer: arguments, data files, files to
//! write, an exit code, a time limit and a hint.
//!
//! The setup depends only on the case's name, so a case that is about to be added has one too.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use globset::GlobSet;
use serde::{Deserialize, Serialize};
use tribunal_base::cache::{Cache, Content};
use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::error::{Fault, Result, ensure};
use tribunal_base::files;
use tribunal_base::toml_file::is_default;
use tribunal_base::units::{MIB, Size, Time};
use tribunal_sandbox::Blob;

use super::selection::{glob_set, is_selected};
use super::{CaseEntry, MAX_CASE_SIZE, Problem, ensure_inside};
use crate::compare::{CompareRules, Mode};

/// The suffix of the folder beside a case that holds the expected content of the files which the
/// case must write.
pub const OUTPUTS: &str = ".outputs";
const MAX_DATA_FILES: usize = 200;
const MAX_DATA_SIZE: u64 = 256 * MIB;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CaseSetup {
    pub args: Vec<String>,
    /// The files that the working folder starts with.
    pub files: Vec<DataFile>,
    pub outputs: Vec<OutputFile>,
    pub exit_code: u8,
    pub time: Option<Time>,
    pub checker_args: Vec<String>,
    pub max_points: Option<f64>,
    pub hint: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub memory_check: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DataFile {
    pub name: String,
    pub content: Content,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct OutputFile {
    pub name: String,
    /// The expected content, which is `None` until the reference has written it.
    pub expected: Option<Content>,
}

/// The `[[cases]]` of one problem, with their data folders read once.
pub struct Setups<'a> {
    problem: &'a Problem,
    cache: &'a Cache,
    folders: HashMap<&'a str, Vec<DataFile>>,
}

impl CaseSetup {
    /// Whether the case gives the program arguments or files, besides its input.
    pub fn gives_input(&self) -> bool {
        !self.args.is_empty() || !self.files.is_empty()
    }

    /// Combines the digest of an input with the arguments and files, to tell apart cases that have
    /// the same input.
    pub fn with_input(&self, input: Digest) -> Digest {
        let checked = || Hasher::default().add(input).add("memory_check").finish();
        let input = if self.memory_check { checked() } else { input };
        if !self.gives_input() {
            return input;
        }
        Hasher::default().add(input).add_value(&self.args).add_value(&self.files).finish()
    }

    pub fn contents_mut(&mut self) -> impl Iterator<Item = &mut Content> {
        let expected = self.outputs.iter_mut().flat_map(|file| &mut file.expected);
        self.files.iter_mut().map(|file| &mut file.content).chain(expected)
    }
}

impl DataFile {
    /// Returns the file as programs receive it. Unless the mode is `exact`, text loses its
    /// byte-order mark and CRLF becomes LF. No final newline is added, since a case may be testing
    /// for that.
    pub fn blob(&self, rules: &CompareRules) -> Result<Blob> {
        let bytes = self.content.bytes()?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let is_text = rules.mode != Mode::Exact && !is_malformed && !text.contains('\0');

        let text = is_text.then(|| text.replace("\r\n", "\n"));
        Ok(Blob::copy_of(text.as_ref().map_or(&bytes[..], String::as_bytes))?)
    }
}

impl OutputFile {
    /// Passes the expected content to `consume`. If there is none, `consume` reads an empty stream.
    pub fn read<T>(&self, consume: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        match &self.expected {
            Some(expected) => expected.read(consume),
            None => consume(&mut io::empty()),
        }
    }
}

impl Problem {
    fn case_patterns(&self) -> &[GlobSet] {
        let compile = |entry: &CaseEntry| glob_set(&entry.patterns).unwrap_or_default();
        self.case_patterns.get_or_init(|| self.config.cases.iter().map(compile).collect())
    }

    /// Returns the indices of the `[[cases]]` entries that match this name.
    pub fn entries_for(&self, case: &str) -> Vec<usize> {
        let entries = self.config.cases.iter().zip(self.case_patterns()).enumerate();
        let matching = entries.filter(|(_, (entry, set))| is_selected(case, &entry.patterns, set));
        matching.map(|(at, _)| at).collect()
    }

    /// Merges the `[[cases]]` entries that match this name. Later entries override earlier ones.
    pub fn entry_for(&self, case: &str) -> CaseEntry {
        let entries = self.entries_for(case).into_iter().map(|at| &self.config.cases[at]);
        entries.fold(CaseEntry::default(), CaseEntry::overlaid_by)
    }

    /// Returns the path for the expected content of a file that a case must write.
    pub fn output_path(&self, case: &str, file: &str) -> PathBuf {
        self.folder.join(format!("tests/{case}{OUTPUTS}/{file}"))
    }

    /// Returns the name and the path of each file in the data folder that an entry names.
    pub fn data_files(&self, folder: &str) -> Result<Vec<(String, PathBuf)>> {
        let at = self.config.cases.iter().position(|entry| entry.files.as_deref() == Some(folder));
        let refuse =
            |message: &str| self.error_at(&format!("cases/{}/files", at.unwrap_or(0)), message);

        let path = self.folder.join(folder.replace('\\', "/")).canonicalize().ok();
        let Some(path) = path.filter(|path| path.is_dir() && path.starts_with(&self.folder)) else {
            return Err(refuse(
                "there is no such folder within the problem's; name one that holds the files",
            ));
        };
        let holds_answers = |name: &str| self.folder.join("tests").join(name).starts_with(&path);
        if ["sample", "secret"].into_iter().any(holds_answers) {
            return Err(refuse(
                "this would hand programs the answers; give the files a folder of their own",
            ));
        }

        let mut found = Vec::new();
        let mut size = 0;
        for entry in files::walk(&path, |_| false)? {
            let file = path.join(&entry.relative);
            ensure_inside(&file, &self.folder)?;
            size += file.metadata().map_err(files::cannot_read(&file))?.len();
            found.push((entry.relative.to_string_lossy().into_owned(), file));
        }
        if found.len() > MAX_DATA_FILES || size > MAX_DATA_SIZE {
            let limit = format!("{MAX_DATA_FILES} files and {}", Size(MAX_DATA_SIZE));
            return Err(refuse(&format!(
                "a case's data may be at most {limit}; make this folder smaller"
            )));
        }
        Ok(found)
    }
}

impl<'a> Setups<'a> {
    pub fn read(problem: &'a Problem, cache: &'a Cache) -> Result<Self> {
        let mut setups = Self { problem, cache, folders: HashMap::new() };

        for folder in problem.config.cases.iter().filter_map(|entry| entry.files.as_deref()) {
            if setups.folders.contains_key(folder) {
                continue;
            }

            let read = |(name, path): (String, PathBuf)| {
                Ok(DataFile { name, content: setups.content(&path)? })
            };
            let files = problem.data_files(folder)?.into_iter().map(read).collect::<Result<_>>()?;
            setups.folders.insert(folder, files);
        }
        Ok(setups)
    }

    fn content(&self, path: &Path) -> Result<Content> {
        Content::of_file(path, MAX_CASE_SIZE, self.cache)
            .map_err(|error| error.blame(Fault::Problem))
    }

    /// Returns the setup for a case of this name, whether or not the case exists yet.
    pub fn of(&self, case: &str) -> Result<CaseSetup> {
        let entry = self.problem.entry_for(case);
        let files =
            entry.files.map(|folder| self.folders[folder.as_str()].clone()).unwrap_or_default();

        let input = self.problem.config.files.input.as_ref();
        ensure!(
            files.iter().all(|file| Some(&file.name) != input),
            Problem,
            "{case} has a data file with the name of the input under [files]; rename one"
        );

        let output = |name: String| {
            let path = self.problem.output_path(case, &name);
            if !path.exists() {
                return Ok(OutputFile { name, expected: None });
            }
            ensure_inside(&path, &self.problem.folder)?;
            Ok(OutputFile { name, expected: Some(self.content(&path)?) })
        };

        Ok(CaseSetup {
            args: entry.args.unwrap_or_default(),
            files,
            outputs: entry.outputs.into_iter().flatten().map(output).collect::<Result<_>>()?,
            exit_code: entry.exit_code.unwrap_or(0),
            time: entry.time,
            checker_args: entry.checker_args.unwrap_or_default(),
            max_points: entry.max_points,
            hint: entry.hint.filter(|hint| !hint.trim().is_empty()),
            memory_check: entry.memory_check.unwrap_or_default(),
        })
    }
}
