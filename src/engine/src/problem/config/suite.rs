//! The `[suite]` table, and the keys that cannot go with it.

use std::collections::BTreeMap;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};
use tribunal_base::error::Result;
use tribunal_base::toml_file::{TomlFile, is_default, keyword, words};

use super::{Config, InputConfig, NamedFiles};
use crate::problem::selection::glob;
use crate::program::suite::is_module_file;

pub(crate) const MAX_WEIGHT: f64 = 1e9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteEntry {
    pub framework: Framework,
    /// The tests and what they need, or folders of them.
    #[serde(deserialize_with = "words")]
    pub files: Vec<String>,
    /// The name that the submission's main file is given.
    pub submission: String,
    #[serde(default, deserialize_with = "super::globs", skip_serializing_if = "is_default")]
    pub sample: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub weights: BTreeMap<String, f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub same_process: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    Pytest,
}

impl<'de> Deserialize<'de> for Framework {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let names = [("pytest", Some(Self::Pytest)), ("junit", None), ("command", None)];
        keyword(input, &names)?.ok_or_else(|| {
            de::Error::custom(
                "this Tribunal runs only \"pytest\" suites, which may be unittest files; for another language, write a [driver]",
            )
        })
    }
}

pub(super) fn check(config: &Config, file: &TomlFile) -> Result<()> {
    let Some(suite) = &config.suite else { return Ok(()) };
    file.require(!suite.files.is_empty(), "suite/files", "name the files that hold the tests")?;

    let message = "give the file name of the module that the tests import, such as \"stack.py\", and not one of Tribunal's own";
    file.require(is_module_file(&suite.submission), "suite/submission", message)?;

    for (pattern, weight) in &suite.weights {
        glob(pattern).map_err(|error| file.error_at("suite/weights", &error.to_string()))?;
        let message = format!("give `{pattern}` a weight from 0 to {MAX_WEIGHT}");
        file.require((0.0..=MAX_WEIGHT).contains(weight), "suite/weights", &message)?;
    }

    for (is_used, table) in [
        (config.compare.is_some(), "[compare]"),
        (config.checker.is_some(), "[checker]"),
        (config.interactor.is_some(), "[interactor]"),
        (config.function.is_some(), "[function]"),
        (config.make.is_some(), "[make]"),
        (!config.driver.is_empty(), "[driver]"),
        (!config.generate.is_empty(), "[[generate]]"),
        (config.files != NamedFiles::default(), "[files]"),
        (config.input != InputConfig::default(), "[input]"),
    ] {
        let message =
            format!("a suite's tests decide alone, so it cannot have {table}; remove one");
        file.require(!is_used, "suite/framework", &message)?;
    }

    for (at, entry) in config.cases.iter().enumerate() {
        for (is_used, key) in [
            (entry.args.is_some(), "args"),
            (entry.outputs.is_some(), "outputs"),
            (entry.exit_code.is_some(), "exit_code"),
            (entry.memory_check.is_some(), "memory_check"),
        ] {
            let message = "a suite's test cannot have this key; remove it";
            file.require(!is_used, &format!("cases/{at}/{key}"), message)?;
        }
    }
    Ok(())
}
