//! `config.yaml` and `problem.yaml`, in Hydro's own field names.

use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::import::fields::{AnyOf, Entries, List, Number, OtherKeys, Text, lenient};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ProblemYaml {
    #[serde(deserialize_with = "lenient")]
    pub title: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ConfigYaml {
    pub r#type: Text,
    #[serde(deserialize_with = "lenient")]
    pub multi_pass: Number,
    /// The stem of the files that replace standard input and output.
    pub filename: Text,
    pub langs: Option<IgnoredAny>,

    pub checker_type: Text,
    pub checker: ProgramName,
    pub interactor: ProgramName,
    pub validator: ProgramName,
    pub judge_extra_files: List<Text>,
    pub user_extra_files: List<Text>,

    pub time: Setting,
    pub memory: Setting,
    /// The factor for each language's limit, by Hydro's name for the language.
    pub time_limit_rate: Entries<Text>,
    pub memory_limit_rate: Entries<Text>,

    #[serde(deserialize_with = "lenient")]
    pub score: Number,
    pub cases: List<TestCase>,
    pub subtasks: List<Subtask>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Subtask {
    pub id: Text,
    pub r#type: Text,
    #[serde(deserialize_with = "lenient")]
    pub score: Number,
    pub time: Setting,
    pub memory: Setting,
    /// The ids of the subtasks that must pass for this one to count.
    pub r#if: List<Text>,
    pub cases: List<TestCase>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct TestCase {
    pub id: Text,
    pub input: Setting,
    pub output: Setting,
    #[serde(deserialize_with = "lenient")]
    pub score: Number,
    pub time: Setting,
    pub memory: Setting,
    #[serde(flatten)]
    pub other: OtherKeys,
}

/// A program is written as a file name, or as a table that has one.
#[derive(Default, Deserialize)]
pub(super) struct ProgramName(AnyOf<Text, Text, ProgramTable>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProgramTable {
    file: Text,
}

impl ProgramName {
    pub fn get(&self) -> Option<&str> {
        let (AnyOf::Scalar(file) | AnyOf::List(file) | AnyOf::Table(ProgramTable { file })) =
            &self.0;
        file.file_name()
    }
}

/// A value for which it matters to Hydro whether it is a number or text.
#[derive(Clone, Default, Deserialize)]
#[serde(untagged, expecting = "it must be a number or text")]
pub(super) enum Setting {
    #[default]
    Missing,
    Number(f64),
    Text(String),
}

impl Setting {
    /// Hydro takes a zero or an empty text for a setting that is left out.
    pub fn is_set(&self) -> bool {
        match self {
            Self::Missing => false,
            Self::Number(number) => *number != 0.0,
            Self::Text(text) => !text.is_empty(),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing => Ok(()),
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}
