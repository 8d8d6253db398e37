//! The `[[cases]]` of `problem.toml`: how the cases that match a pattern are run.

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};
use tribunal_base::toml_file::words;
use tribunal_base::units::Time;

/// One `[[cases]]` table. A key that is left out keeps the value from an earlier table that matches
/// the same case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseEntry {
    #[serde(rename = "match", deserialize_with = "super::globs")]
    pub patterns: Vec<String>,
    #[serde(default, deserialize_with = "optional_words")]
    pub args: Option<Vec<String>>,
    /// The folder of data files, relative to the problem's folder.
    pub files: Option<String>,
    #[serde(default, deserialize_with = "optional_words")]
    pub outputs: Option<Vec<String>>,
    #[serde(default, deserialize_with = "exit_code")]
    pub exit_code: Option<u8>,
    pub time: Option<Time>,
    #[serde(default, deserialize_with = "optional_words")]
    pub checker_args: Option<Vec<String>>,
    /// Overrides the checker's `max_points` for these cases.
    pub max_points: Option<f64>,
    pub hint: Option<String>,
    /// Whether a native program runs these cases under Valgrind.
    pub memory_check: Option<bool>,
}

impl CaseEntry {
    pub(crate) fn overlaid_by(self, later: &Self) -> Self {
        let later = later.clone();
        Self {
            patterns: later.patterns,
            args: later.args.or(self.args),
            files: later.files.or(self.files),
            outputs: later.outputs.or(self.outputs),
            exit_code: later.exit_code.or(self.exit_code),
            time: later.time.or(self.time),
            checker_args: later.checker_args.or(self.checker_args),
            max_points: later.max_points.or(self.max_points),
            hint: later.hint.or(self.hint),
            memory_check: later.memory_check.or(self.memory_check),
        }
    }
}

fn optional_words<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<String>>, D::Error> {
    let words: Vec<String> = words(input)?;
    if words.iter().any(|word| word.contains('\0')) {
        return Err(de::Error::custom("this cannot hold a NUL character; remove it"));
    }
    Ok(Some(words))
}

fn exit_code<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u8>, D::Error> {
    let code = u8::try_from(i64::deserialize(input)?);
    code.map(Some).map_err(|_| de::Error::custom("give a code from 0 to 255; `exit(-1)` gives 255"))
}
