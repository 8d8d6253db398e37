//! `task.yaml`, in the field names of CMS. Some keys have an Italian or an older name as well.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::import::fields::{AnyOf, Flag, Number, OtherKeys, Override, Text, lenient};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TaskYaml {
    pub name: Override<Text>,
    pub nome_breve: Override<Text>,
    #[serde(deserialize_with = "lenient")]
    pub title: Override<Text>,
    #[serde(deserialize_with = "lenient")]
    pub nome: Override<Text>,
    pub time_limit: Override<Number>,
    pub timeout: Override<Number>,
    pub memory_limit: Override<Number>,
    pub memlimit: Override<Number>,
    /// An empty name stands for standard input, and likewise in `outfile`.
    pub infile: Override<Text>,
    pub outfile: Override<Text>,
    pub output_only: Flag,
    #[serde(deserialize_with = "lenient")]
    pub n_input: Number,
    #[serde(deserialize_with = "lenient")]
    pub total_value: Number,
    pub score_type: Text,
    /// This is read as `ScoreParameters` only if it counts, since CMS may ignore it.
    pub score_type_parameters: Option<Value>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

impl TaskYaml {
    pub const HARMLESS_KEYS: &str = "score_precision score_mode public_testcases risultati \
        primary_language feedback_level difficulty syllabuslevel version tags \
        max_submission_number max_user_test_number min_submission_interval min_user_test_interval \
        token_mode token_max_number token_min_interval token_gen_initial token_gen_number \
        token_gen_interval token_gen_max token_initial token_max token_total token_gen_time \
        num_processes user_io controller_time_limit controller_wall_time_limit \
        controller_memory_limit controller_process_limit interactive_concurrent";
}

/// Either the points for each case, or a list of groups.
pub(super) type ScoreParameters = AnyOf<Text, Vec<ScoreGroup>, IgnoredAny>;

/// A group is written as a table, or as a list of these values in this order.
#[derive(Deserialize)]
pub(super) struct ScoreGroup {
    pub max_score: Number,
    pub testcases: CaseSelector,
    /// Some score types add a threshold and a title, which we do not use.
    #[serde(default)]
    _threshold: IgnoredAny,
    #[serde(default)]
    _title: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "give a number of cases, a list of their names or a pattern")]
pub(super) enum CaseSelector {
    /// The group has the next so many cases.
    Count(usize),
    Names(Vec<Text>),
    /// A regular expression for the start of the cases' names.
    Pattern(String),
}
