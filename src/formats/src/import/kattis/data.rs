//! Reads the tree of cases under `data/`, with the settings that each folder hands down.
//!
//! The nearest setting wins. Only `sample` and `secret` are read, and folders without cases are
//! dropped from the tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tribunal_base::error::{Result, ensure};
use tribunal_base::files;
use tribunal_engine::problem::{CaseEntry, is_within};

use super::config::{ProblemYaml, TestSettings};
use crate::import::account::refuse;
use crate::import::draft::Draft;
use crate::import::fields::{self, Table};

pub(crate) const MAX_DEPTH: usize = 16;
/// The folders under `data/` whose cases are judged.
pub(crate) const ROOTS: [&str; 2] = ["sample", "secret"];
/// The legacy name and the current name of the file with a folder's settings.
pub(crate) const SETTINGS_FILES: [&str; 2] = ["testdata.yaml", "test_group.yaml"];

pub(super) struct Folder {
    /// The path below `data/`, which is empty for `data/` itself.
    pub name: String,
    /// The settings in the folder's own file, if that has any.
    pub own_settings: Option<TestSettings>,
    /// The folder's own settings, merged over those of the folders above it.
    pub settings: TestSettings,
    /// The cases by name, which is also the order of judging.
    pub cases: BTreeMap<String, TestCase>,
    pub folders: Vec<Folder>,
}

pub(super) struct TestCase {
    input: PathBuf,
    pub settings: TestSettings,
}

fn is_answer_without_input(path: &Path) -> bool {
    files::extension(path) == "ans" && !path.with_extension("in").exists()
}

/// Merges the keys of the file at `path` over `table`, and returns the settings that result.
fn merge_file(draft: &Draft, table: &mut Table, path: &Path) -> Result<TestSettings> {
    table.extend(draft.read_table(path)?);
    fields::parse(table, &draft.relative(path))
}

impl Folder {
    pub fn read(draft: &mut Draft, data: &Path, is_scored: bool) -> Result<Self> {
        ensure!(data.is_dir(), Problem, "it has no data folder; generate or add the cases");

        // Listing the files checks that no link leaves the package, loops or multiplies the files.
        draft.files_at(data)?;
        Self::read_at(draft, data, String::new(), Table::new(), is_scored)
    }

    fn read_at(
        draft: &mut Draft,
        path: &Path,
        name: String,
        mut inherited: Table,
        is_scored: bool,
    ) -> Result<Self> {
        let fits = name.split('/').count() <= MAX_DEPTH;
        ensure!(fits, Problem, "its cases lie over {MAX_DEPTH} folders deep; move them up");

        let mut own_keys = Table::new();
        merge_file(draft, &mut own_keys, &path.join(SETTINGS_FILES[0]))?;
        let own_settings = merge_file(draft, &mut own_keys, &path.join(SETTINGS_FILES[1]))?;
        let own_settings = (!own_keys.is_empty()).then_some(own_settings);
        inherited.extend(own_keys);
        let settings = fields::parse(&inherited, &draft.relative(path))?;
        let mut folder =
            Self { name, own_settings, settings, cases: BTreeMap::new(), folders: Vec::new() };

        for child in files::children(path) {
            let below =
                |name: String| Path::new(&folder.name).join(name).to_string_lossy().into_owned();
            if files::extension(&child) == "files" {
                continue;
            } else if child.is_dir() {
                let name = below(files::name(&child));
                if name.contains('/') || ROOTS.contains(&name.as_str()) {
                    let inner = Self::read_at(draft, &child, name, inherited.clone(), is_scored)?;
                    folder.folders.push(inner);
                }
            } else if files::extension(&child) == "in" && !folder.name.is_empty() {
                let settings =
                    merge_file(draft, &mut inherited.clone(), &child.with_extension("yaml"))?;
                let name = below(files::stem(&child));
                folder.cases.insert(name, TestCase { input: child, settings });
            } else if is_within(&folder.name, "secret") && is_answer_without_input(&child) {
                draft.lose_file(&child, "its case has no .in file");
            }
        }

        let is_group = is_scored && folder.own_settings.is_some();
        let is_empty = folder.cases.is_empty() && folder.folders.is_empty();
        if is_group && is_empty && folder.name.starts_with("secret/") {
            draft.lose(format!("the group data/{}: it has settings and no cases", folder.name));
        }

        folder.folders.retain(|inner| !inner.all_cases().is_empty());
        folder.folders.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(folder)
    }

    pub fn all_cases(&self) -> Vec<(&String, &TestCase)> {
        self.cases.iter().chain(self.folders.iter().flat_map(Self::all_cases)).collect()
    }

    /// Returns the value of a setting if it is the same for every case.
    pub fn shared<T: Default + PartialEq>(&self, setting: fn(&TestSettings) -> T) -> Option<T> {
        let mut values = self.all_cases().into_iter().map(|(_, case)| setting(&case.settings));
        let first = values.next().unwrap_or_default();
        values.all(|value| value == first).then_some(first)
    }

    pub fn take_cases(&self, draft: &mut Draft, metadata: &ProblemYaml) -> Result<()> {
        // Two cases with the same content may still differ in points, arguments or files.
        let has_args_or_files = |(_, case): &(&String, &TestCase)| {
            !case.settings.args.is_empty() || case.input.with_extension("files").is_dir()
        };
        draft.keeps_duplicates = metadata.is("scoring")
            || self.shared(TestSettings::output_validator_args).is_none()
            || self.all_cases().iter().any(has_args_or_files);

        for (name, TestCase { input, settings }) in self.all_cases() {
            let place = "the settings under data/";
            draft.lose_unknown_keys(place, &settings.other, TestSettings::HARMLESS_KEYS);
            if settings.grading.is("custom") {
                return refuse("a custom grader");
            }
            let lenient = ["always_accept", "accept_if_any_accepted"];
            let flag = settings.grader_flags().into_iter().find(|flag| lenient.contains(flag));
            if let Some(flag) = flag.filter(|_| !metadata.is("scoring")) {
                draft.lose(format!("the grader flag `{flag}`: every case must pass"));
            }

            let answer = Some(input.with_extension("ans")).filter(|answer| answer.exists());
            let is_complete = answer.is_some() || metadata.is("interactive");
            ensure!(is_complete, Problem, "data/{name}.in has no .ans file; add it");
            draft.copy_case(name, input, answer.as_deref())?;

            let data_files = input.with_extension("files");
            if data_files.is_dir() {
                for file in draft.files_at(&data_files)? {
                    draft.write(&draft.relative(&file), draft.open(&file)?)?;
                }
            }
            let entry = CaseEntry {
                args: (!settings.args.is_empty()).then(|| settings.args.to_vec()),
                files: Some(draft.relative(&data_files))
                    .filter(|folder| data_files.is_dir() && draft.has_written(folder)),
                hint: settings.hint.0.clone(),
                ..CaseEntry::default()
            };
            draft.set_case_settings(name, entry);
        }
        Ok(())
    }
}
