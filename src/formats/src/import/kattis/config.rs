//! The YAML files of a Kattis package, in the format's own field names.
//!
//! One struct covers all versions of a file, since real packages mix the keys of several.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::import::fields::{AnyOf, Entries, List, Number, OtherKeys, Text, Words, lenient, table};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ProblemYaml {
    pub problem_format_version: Text,
    pub r#type: Words,
    pub validation: Words,
    pub validator_flags: Words,
    /// A table has the name in each language.
    #[serde(deserialize_with = "lenient")]
    pub name: AnyOf<Text, IgnoredAny, Entries<Text>>,
    #[serde(deserialize_with = "lenient")]
    pub source: AnyOf<Text, IgnoredAny, ProblemSource>,
    #[serde(deserialize_with = "lenient")]
    pub source_url: Text,
    pub languages: Words,
    #[serde(deserialize_with = "table")]
    pub limits: Option<Limits>,
    #[serde(deserialize_with = "table")]
    pub scoring: Option<Objective>,
    /// This is an older name for `scoring`.
    #[serde(deserialize_with = "table")]
    pub grading: Option<Objective>,
    /// A table has the constant's `value` and its variants.
    pub constants: Entries<AnyOf<Text, Text, Entries<Text>>>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

impl ProblemYaml {
    pub const HARMLESS_KEYS: &str = "uuid version author credits license rights_owner embargo_until keywords allow_file_writing";

    pub fn version(&self) -> &str {
        // Packages from before the versions had names may state a number.
        let is_name = |version: &&str| version.parse::<f64>().is_err();
        self.problem_format_version.get().filter(is_name).unwrap_or("legacy")
    }

    pub fn is_legacy(&self) -> bool {
        self.version().starts_with("legacy")
    }

    /// The words of both `type` and `validation`, since the versions divide them differently.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.r#type.iter().chain(self.validation.iter()).map(String::as_str)
    }

    pub fn is(&self, wanted: &str) -> bool {
        self.kinds().any(|kind| kind == wanted)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ProblemSource {
    pub name: Text,
    pub url: Text,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Limits {
    pub time_limit: Number,
    pub time_multiplier: Number,
    #[serde(deserialize_with = "table")]
    pub time_multipliers: Option<TimeMultipliers>,
    pub time_resolution: Number,
    pub memory: Number,
    pub output: Number,
    pub validation_time: Number,
    #[serde(flatten)]
    pub other: OtherKeys,
}

impl Limits {
    pub const HARMLESS_KEYS: &str = "time_safety_margin code compilation_time compilation_memory \
        validation_memory validation_output validation_passes";
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct TimeMultipliers {
    pub ac_to_time_limit: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Objective {
    pub objective: Text,
    #[serde(flatten)]
    pub other: OtherKeys,
}

/// The settings of a folder or a case under `data/`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TestSettings {
    pub args: Words,
    #[serde(deserialize_with = "lenient")]
    pub hint: Text,
    input_validator_flags: InputValidatorArgs,
    input_validator_args: InputValidatorArgs,
    output_validator_flags: Words,
    output_validator_args: Words,

    // The legacy format scores with these keys.
    pub on_reject: Text,
    pub grading: Text,
    pub grader_flags: Option<Words>,
    pub accept_score: Number,
    pub reject_score: Number,
    pub range: Words,

    // The current format scores with these. `max_score` may be the word `unbounded`.
    max_score: Text,
    score_aggregation: Text,
    require_pass: Option<Words>,
    #[serde(deserialize_with = "table")]
    scoring: Option<DraftScoring>,

    #[serde(flatten)]
    pub other: OtherKeys,
}

/// A table has other arguments for each validator.
type InputValidatorArgs = AnyOf<Words, Words, IgnoredAny>;

/// Drafts of the current format kept the scoring keys in a table, and under other names.
#[derive(Default, Deserialize)]
#[serde(default)]
struct DraftScoring {
    score: Text,
    aggregation: Text,
    require_pass: Words,
}

impl TestSettings {
    pub const HARMLESS_KEYS: &str =
        "input_visualizer_args output_visualizer_args full_feedback description";

    /// Returns `None` if the validators do not all get the same arguments.
    pub fn input_validator_args(&self) -> Option<Vec<String>> {
        let words = |args: &InputValidatorArgs| match args {
            AnyOf::Scalar(words) | AnyOf::List(words) => Some(words.to_vec()),
            AnyOf::Table(_) => None,
        };
        Some([words(&self.input_validator_flags)?, words(&self.input_validator_args)?].concat())
    }

    pub fn output_validator_args(&self) -> Vec<String> {
        [&self.output_validator_flags[..], &self.output_validator_args[..]].concat()
    }

    pub fn grader_flags(&self) -> Vec<&str> {
        self.grader_flags.iter().flat_map(|flags| flags.iter()).map(String::as_str).collect()
    }

    pub fn max_score(&self) -> Option<&str> {
        self.max_score.get().or_else(|| self.scoring.as_ref()?.score.get())
    }

    pub fn score_aggregation(&self) -> Option<&str> {
        self.score_aggregation.get().or_else(|| self.scoring.as_ref()?.aggregation.get())
    }

    pub fn require_pass(&self) -> &[String] {
        let in_draft = self.scoring.as_ref().map(|scoring| &scoring.require_pass);
        self.require_pass.as_ref().or(in_draft).map_or(&[], |groups| groups)
    }
}

/// An entry of `submissions.yaml`. Its key is a pattern for the submissions that it applies to.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SubmissionRules {
    pub language: Text,
    pub entrypoint: Text,
    pub required: Option<Words>,
    pub permitted: Option<Words>,
    /// The exact score, or the least and the most.
    #[serde(deserialize_with = "lenient")]
    pub score: Option<List<Number>>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

impl SubmissionRules {
    pub const HARMLESS_KEYS: &str = "authors model_solution use_for_time_limit";
}
