//! The tree of cases under `data/`, and the settings that each folder hands down.
//!
//! The nearest setting wins. Only `sample` and `secret` are read, and no folder in the tree is
//! without cases.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::words;
use crate::base::error::{Result, ensure};
use crate::base::files;
use crate::import::draft::{Draft, refuse};

const DEEPEST: usize = 16;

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

fn merged(inherited: &Value, own: &Value) -> Value {
    let entries = [inherited, own].into_iter().filter_map(Value::as_object).flatten();
    Value::Object(entries.map(|(key, value)| (key.clone(), value.clone())).collect())
}

impl Folder {
    pub fn read(draft: &Draft, package: &Path) -> Result<Self> {
        let data = package.join("data");
        ensure!(data.is_dir(), Problem, "it has no data folder; generate or add the cases");

        // Listed first for its checks: no link leaves the package, loops or multiplies the files.
        draft.files_at(&data)?;
        Self::read_at(draft, &data, String::new(), &Value::Null)
    }

    fn read_at(draft: &Draft, path: &Path, name: String, inherited: &Value) -> Result<Self> {
        ensure!(
            name.split('/').count() <= DEEPEST,
            Problem,
            "its cases lie over {DEEPEST} folders deep; move them up"
        );

        let own = merged(
            &draft.yaml(&path.join("testdata.yaml"))?,
            &draft.yaml(&path.join("test_group.yaml"))?,
        );
        let settings = merged(inherited, &own);
        let mut folder = Self { name, own, settings, cases: BTreeMap::new(), folders: Vec::new() };

        for child in files::children(path) {
            let below =
                |own: String| Path::new(&folder.name).join(own).to_string_lossy().into_owned();
            if files::extension(&child) == "files" {
                return refuse("files that belong to one case");
            } else if child.is_dir() {
                let name = below(files::name(&child));
                if name.contains('/') || ["sample", "secret"].contains(&name.as_str()) {
                    folder.folders.push(Self::read_at(draft, &child, name, &folder.settings)?);
                }
            } else if files::extension(&child) == "in" && !folder.name.is_empty() {
                let settings =
                    merged(&folder.settings, &draft.yaml(&child.with_extension("yaml"))?);
                folder.cases.insert(below(files::stem(&child)), (child, settings));
            }
        }

        folder.folders.retain(|inner| !inner.all_cases().is_empty());
        folder.folders.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(folder)
    }

    pub fn all_cases(&self) -> Vec<(&String, &(PathBuf, Value))> {
        self.cases.iter().chain(self.folders.iter().flat_map(Self::all_cases)).collect()
    }

    /// The words of a setting, under either of its names, if every case has the same.
    pub fn shared_words(&self, keys: [&str; 2]) -> Option<Vec<String>> {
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

    pub fn take_cases(&self, draft: &mut Draft, is_interactive: bool) -> Result<()> {
        for (name, (input, settings)) in self.all_cases() {
            if !words(&settings["args"]).is_empty() {
                return refuse("arguments for the submission");
            }

            let answer = Some(input.with_extension("ans")).filter(|answer| answer.exists());
            ensure!(
                answer.is_some() || is_interactive,
                Problem,
                "data/{name}.in has no .ans file; add it"
            );
            draft.case(name, input, answer.as_deref())?;
        }
        Ok(())
    }
}
