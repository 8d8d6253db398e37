//! The tree of cases under `data/`, and the settings that each folder hands down.
//!
//! The nearest setting wins. Only `sample` and `secret` are read, and no folder in the tree is
//! without cases.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tribunal_base::error::{Result, ensure};
use tribunal_base::files;
use tribunal_engine::problem::{CaseEntry, is_within};

use super::Metadata;
use super::judging::FLAG_KEYS;
use crate::import::account::refuse;
use crate::import::draft::Draft;
use crate::import::yaml::{merged, words};

pub(crate) const DEEPEST: usize = 16;
/// The folders under `data/` whose cases are judged.
pub(crate) const ROOTS: [&str; 2] = ["sample", "secret"];
/// A folder's settings, under their legacy name and their current one.
pub(crate) const SETTINGS_FILES: [&str; 2] = ["testdata.yaml", "test_group.yaml"];
const KEYS: &str = "on_reject grading grader_flags input_validator_flags output_validator_flags accept_score reject_score \
    range args input_validator_args output_validator_args input_visualizer_args output_visualizer_args max_score \
    score_aggregation require_pass scoring full_feedback hint description";

pub struct Folder {
    /// Under `data/`, which is itself the empty name.
    pub name: String,
    pub own: Value,
    /// Its own settings over those of the folders above.
    pub settings: Value,
    /// By name, which is the order of judging.
    pub cases: BTreeMap<String, (PathBuf, Value)>,
    pub folders: Vec<Folder>,
}

/// Whether this is an answer without its input.
fn lacks_input(path: &Path) -> bool {
    files::extension(path) == "ans" && !path.with_extension("in").exists()
}

impl Folder {
    pub fn read(draft: &mut Draft, data: &Path, is_scored: bool) -> Result<Self> {
        ensure!(data.is_dir(), Problem, "it has no data folder; generate or add the cases");

        // Listed first for its checks: no link leaves the package, loops or multiplies the files.
        draft.files_at(data)?;
        Self::read_at(draft, data, String::new(), &Value::Null, is_scored)
    }

    fn read_at(
        draft: &mut Draft,
        path: &Path,
        name: String,
        inherited: &Value,
        is_scored: bool,
    ) -> Result<Self> {
        ensure!(
            name.split('/').count() <= DEEPEST,
            Problem,
            "its cases lie over {DEEPEST} folders deep; move them up"
        );

        let own = merged(
            &draft.yaml(&path.join(SETTINGS_FILES[0]))?,
            &draft.yaml(&path.join(SETTINGS_FILES[1]))?,
        );
        let settings = merged(inherited, &own);
        let mut folder = Self { name, own, settings, cases: BTreeMap::new(), folders: Vec::new() };

        for child in files::children(path) {
            let below =
                |own: String| Path::new(&folder.name).join(own).to_string_lossy().into_owned();
            if files::extension(&child) == "files" {
                continue;
            } else if child.is_dir() {
                let name = below(files::name(&child));
                if name.contains('/') || ROOTS.contains(&name.as_str()) {
                    folder.folders.push(Self::read_at(
                        draft,
                        &child,
                        name,
                        &folder.settings,
                        is_scored,
                    )?);
                }
            } else if files::extension(&child) == "in" && !folder.name.is_empty() {
                let settings =
                    merged(&folder.settings, &draft.yaml(&child.with_extension("yaml"))?);
                folder.cases.insert(below(files::stem(&child)), (child, settings));
            } else if is_within(&folder.name, "secret") && lacks_input(&child) {
                draft.lose_file(&child, "its case has no .in file");
            }
        }

        let has_settings = folder.own.as_object().is_some_and(|own| !own.is_empty());
        let is_empty = folder.cases.is_empty() && folder.folders.is_empty();
        if is_scored && has_settings && is_empty && folder.name.starts_with("secret/") {
            draft.lose(format!("the group data/{}: it has settings and no cases", folder.name));
        }

        folder.folders.retain(|inner| !inner.all_cases().is_empty());
        folder.folders.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(folder)
    }

    pub(crate) fn all_cases(&self) -> Vec<(&String, &(PathBuf, Value))> {
        self.cases.iter().chain(self.folders.iter().flat_map(Self::all_cases)).collect()
    }

    /// The words of a setting, under either of its names, if every case has the same.
    pub(crate) fn shared_words(&self, keys: [&str; 2]) -> Option<Vec<String>> {
        let mut values: Vec<_> = self
            .all_cases()
            .iter()
            .map(|(_, (_, settings))| keys.map(|key| &settings[key]))
            .collect();
        values.dedup();

        match values[..] {
            [] => Some(Vec::new()),
            [only] if !only.iter().any(|value| value.is_object()) => Some(only.map(words).concat()),
            _ => None,
        }
    }

    pub(crate) fn take_cases(&self, draft: &mut Draft, metadata: &Metadata) -> Result<()> {
        // Two cases with one input may differ in these.
        let has_own = |(_, (input, settings)): &(&String, &(PathBuf, Value))| {
            !words(&settings["args"]).is_empty() || input.with_extension("files").is_dir()
        };
        draft.keeps_repeats = metadata.is("scoring")
            || self.shared_words(FLAG_KEYS).is_none()
            || self.all_cases().iter().any(has_own);

        for (name, (input, settings)) in self.all_cases() {
            draft.lose_unknown_keys("the settings under data/", settings, KEYS);
            if settings["grading"] == "custom" {
                return refuse("a custom grader");
            }
            let lenient = ["always_accept", "accept_if_any_accepted"];
            let flag = words(&settings["grader_flags"])
                .into_iter()
                .find(|it| lenient.contains(&it.as_str()));
            if let Some(flag) = flag.filter(|_| !metadata.is("scoring")) {
                draft.lose(format!("the grader flag `{flag}`: every case must pass"));
            }

            let answer = Some(input.with_extension("ans")).filter(|answer| answer.exists());
            ensure!(
                answer.is_some() || metadata.is("interactive"),
                Problem,
                "data/{name}.in has no .ans file; add it"
            );
            draft.case(name, input, answer.as_deref())?;

            let files = Some(input.with_extension("files")).filter(|it| it.is_dir());
            for file in
                files.iter().map(|it| draft.files_at(it)).collect::<Result<Vec<_>>>()?.concat()
            {
                draft.write(&draft.relative(&file), draft.open(&file)?)?;
            }
            draft.set_up(
                name,
                CaseEntry {
                    args: Some(words(&settings["args"])).filter(|it| !it.is_empty()),
                    files: files.map(|it| draft.relative(&it)).filter(|it| draft.has_written(it)),
                    hint: settings["hint"].as_str().map(Into::into),
                    ..CaseEntry::default()
                },
            );
        }
        Ok(())
    }
}
