//! `init.yml`, in DMOJ's own field names.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::import::fields::{
    AnyOf, Flag, List, Number, OtherKeys, Override, Table, Text, Words, lenient, table, unquoted,
};

pub(super) const CONFIG: &str = "init.yml";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct InitYml {
    pub archive: Text,
    pub test_cases: AnyOf<IgnoredAny, Vec<TestCase>, CasePatterns>,
    pub pretest_test_cases: List<TestCase>,
    pub checker: AnyOf<Text, Text, Checker>,
    pub interactive: Option<NativeProgram>,
    pub signature_grader: Option<SignatureGrader>,
    pub custom_judge: Option<IgnoredAny>,
    pub unbuffered: Flag,
    pub binary_data: Flag,
    pub output_limit_length: Number,
    pub wall_time_factor: Number,
    #[serde(deserialize_with = "table")]
    pub file_io: Option<FileIo>,
    #[serde(deserialize_with = "table")]
    pub symlinks: Option<Table>,
    pub hints: Words,
    #[serde(flatten)]
    pub other: OtherKeys,
}

impl InitYml {
    /// The first line has the defaults for cases, which are read into a `TestCase`. The keys in the
    /// second change no verdict.
    pub const KNOWN_KEYS: &str = "points in out generator generator_args generator_in \
        output_prefix_length short_circuit meta validator";
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct FileIo {
    pub input: Text,
    pub output: Text,
}

/// A name or a list of names is short for a table with just `source`.
type GeneratorEntry = AnyOf<List<Text>, List<Text>, Generator>;

/// A case, a batch of cases, or the defaults for all cases.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct TestCase {
    pub points: Override<Number>,
    pub r#in: Override<Text>,
    pub out: Override<Text>,
    pub generator: Override<Option<GeneratorEntry>>,
    pub generator_args: Override<List<GeneratorArg>>,
    pub generator_in: Override<Text>,
    pub batched: Option<Vec<TestCase>>,
    /// The numbers, counted from 1, of the batches that this batch depends on.
    pub dependencies: Option<List<usize>>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

impl TestCase {
    pub const HARMLESS_KEYS: &str = "output_prefix_length";

    /// Fills in the settings that this case leaves out from those of its batch or its problem.
    pub fn inheriting(&self, parent: &Self) -> Self {
        Self {
            points: self.points.over(&parent.points),
            r#in: self.r#in.over(&parent.r#in),
            out: self.out.over(&parent.out),
            generator: self.generator.over(&parent.generator),
            generator_args: self.generator_args.over(&parent.generator_args),
            generator_in: self.generator_in.over(&parent.generator_in),
            ..self.clone()
        }
    }

    /// The keys that are set here and that have a meaning only in a batch.
    pub fn batch_keys(&self) -> impl Iterator<Item = &'static str> {
        let batched = self.batched.as_ref().map(|_| "batched");
        batched.into_iter().chain(self.dependencies.as_ref().map(|_| "dependencies"))
    }

    pub fn generator(&self) -> Option<Generator> {
        Some(match Option::clone(&self.generator)? {
            AnyOf::Scalar(source) | AnyOf::List(source) => {
                Generator { source, ..Generator::default() }
            }
            AnyOf::Table(generator) => generator,
        })
    }
}

/// Says how to find the cases in the archive, where `test_cases` does not list them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CasePatterns {
    pub input_format: Text,
    pub output_format: Text,
    pub case_points: Option<Vec<Number>>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Generator {
    pub source: List<Text>,
    pub language: Text,
    pub flags: List<Text>,
    pub args: List<GeneratorArg>,
}

/// An argument as Python would spell it, which matters for `True` and `False`.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub(super) struct GeneratorArg(pub String);

impl From<Value> for GeneratorArg {
    fn from(value: Value) -> Self {
        Self(match value.as_bool() {
            Some(true) => "True".into(),
            Some(false) => "False".into(),
            None => unquoted(&value),
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Checker {
    pub name: Text,
    /// The keys depend on the checker. A Python checker gets them as they are.
    #[serde(deserialize_with = "table")]
    pub args: Option<Table>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

/// The `args` of those among DMOJ's own checkers that we replace with rules for comparing.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct BuiltInArgs {
    #[serde(deserialize_with = "lenient")]
    pub precision: Number,
    pub error_mode: Text,
    pub split_on: Text,
    #[serde(flatten)]
    pub other: OtherKeys,
}

/// An interactor, or the `args` of the checker `bridged`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct NativeProgram {
    pub files: List<Text>,
    pub lang: Text,
    pub r#type: Text,
    pub flags: List<Text>,
    pub args_format_string: Text,
    #[serde(deserialize_with = "lenient")]
    pub time_limit: Number,
    #[serde(flatten)]
    pub other: OtherKeys,
}

impl NativeProgram {
    pub const HARMLESS_KEYS: &str =
        "memory_limit compiler_time_limit preprocessing_time feedback cached";
}

#[derive(Deserialize)]
pub(super) struct SignatureGrader {
    pub entry: String,
    pub header: String,
    #[serde(default)]
    pub allow_main: Flag,
    #[serde(flatten)]
    pub other: OtherKeys,
}
