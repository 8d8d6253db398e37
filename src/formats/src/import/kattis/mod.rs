//! Kattis and ICPC packages, in the legacy format and in 2025-09 with its drafts.

mod data;
mod generators;
mod included;
mod judging;
mod original;
mod scoring;
mod submissions;

use std::path::{Path, PathBuf};

use serde_json::Value;
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_engine::problem::ProgramEntry;

use super::account::refuse;
use super::draft::{Draft, Timing, mebibytes, seconds};
use super::programs::is_header;
use super::yaml::{amount, scalar, words};
use data::Folder;

const KEYS: &str = "problem_format_version type name uuid version author credits source source_url license rights_owner \
    embargo_until limits validation validator_flags scoring grading keywords languages allow_file_writing constants";
const LIMIT_KEYS: &str = "time_limit time_multiplier time_multipliers time_safety_margin time_resolution memory output code \
    compilation_time compilation_memory validation_time validation_memory validation_output validation_passes";

/// What `problem.yaml` says.
struct Metadata {
    yaml: Value,
    is_legacy: bool,
    /// The words of `type` and of `validation`, which formats divide differently.
    kinds: Vec<String>,
}

impl Metadata {
    fn read(draft: &Draft, package: &Path) -> Result<Self> {
        let yaml = draft.yaml(&package.join("problem.yaml"))?;
        let version = yaml["problem_format_version"].as_str().unwrap_or("legacy");
        let is_legacy = version.starts_with("legacy");
        if !is_legacy && !["2023-07", "2025-09"].iter().any(|known| version.starts_with(known)) {
            return refuse(&format!("the unknown format version {version}"));
        }

        let kinds = [words(&yaml["type"]), words(&yaml["validation"])].concat();
        Ok(Self { yaml, is_legacy, kinds })
    }

    fn is(&self, kind: &str) -> bool {
        self.kinds.iter().any(|word| word == kind)
    }
}

pub(crate) fn recognises(folder: &Path) -> bool {
    folder.join("problem.yaml").is_file()
}

/// What is in whichever of these folders exist; formats name them differently.
fn children_of(package: &Path, folders: &[&str]) -> Vec<PathBuf> {
    folders.iter().flat_map(|name| files::children(&package.join(name))).collect()
}

pub fn read(draft: &mut Draft, package: &Path) -> Result<()> {
    if original::take(draft, package)? {
        return Ok(());
    }

    let metadata = Metadata::read(draft, package)?;
    refuse_unsupported(package, &metadata)?;
    draft.lose_unknown_keys("problem.yaml", &metadata.yaml, KEYS);
    draft.lose_unknown_keys("`limits`", &metadata.yaml["limits"], LIMIT_KEYS);
    for key in ["scoring", "grading"] {
        draft.lose_unknown_keys(
            &format!("`{key}`"),
            &metadata.yaml[key],
            "objective show_test_data_groups",
        );
    }

    take_constants(draft, &metadata.yaml["constants"]);
    take_description(draft, package, &metadata.yaml)?;
    take_limits(draft, package, &metadata.yaml["limits"], metadata.is_legacy)?;

    let completed = generators::complete(draft, package, metadata.is("interactive"))?;
    if !completed.data.is_dir() {
        // Why no case could be made says more than that there is none.
        draft.ensure_nothing_lost()?;
    }
    let data = Folder::read(draft, &completed.data, metadata.is("scoring"))?;
    if !completed.is_accounted_for && data.folders.iter().all(|folder| folder.name != "secret") {
        account_for_samples_alone(draft, package);
    }
    data.take_cases(draft, &metadata)?;
    included::take(draft, package)?;

    judging::take(draft, package, &metadata, &data)?;
    take_input_validators(draft, package, &data)?;
    submissions::take(draft, package, metadata.is_legacy)
}

/// A problem with no input may need no more, but one with the means to make cases has not made them.
fn account_for_samples_alone(draft: &mut Draft, package: &Path) {
    let is_sign = |path: &PathBuf| {
        files::name(path).starts_with("gen")
            || draft.language_of(path).is_some()
            || data::SETTINGS_FILES.iter().any(|name| path.ends_with(format!("secret/{name}")))
    };
    let signs = children_of(package, &["data", "data/secret"]).into_iter().filter(is_sign);

    match signs.chain(children_of(package, &["generators"])).next() {
        Some(path) => draft.lose(format!(
            "the secret cases: it has {}, but data/secret holds none; generate them",
            draft.relative(&path)
        )),
        None => {
            draft.doubts.push("data/secret holds no cases, so only the samples are judged".into())
        }
    }
}

fn refuse_unsupported(package: &Path, metadata: &Metadata) -> Result<()> {
    let minimises =
        ["scoring", "grading"].iter().any(|key| metadata.yaml[key]["objective"] == "min");

    for (is_used, feature) in [
        (metadata.is("multi-pass"), "several passes for each case"),
        (metadata.is("submit-answer"), "answers that are handed in as files"),
        (!children_of(package, &["static_validator"]).is_empty(), "a static validator"),
        (minimises, "a score to minimise"),
    ] {
        if is_used {
            return refuse(feature);
        }
    }

    let known = ["pass-fail", "scoring", "interactive", "default", "custom", "score"];
    match metadata.kinds.iter().find(|it| !known.contains(&it.as_str())) {
        Some(kind) => refuse(&format!("the unknown type `{kind}`")),
        None => Ok(()),
    }
}

/// Each is written `{{name}}`, `{{name.value}}` or `{{name.variant}}`.
fn take_constants(draft: &mut Draft, constants: &Value) {
    for (name, constant) in constants.as_object().into_iter().flatten() {
        let mut define = |suffix: &str, value: &Value| {
            draft.constants.add(format!("{name}{suffix}"), scalar(value));
        };

        let plain = constant.get("value").unwrap_or(constant);
        define("", plain);
        define(".value", plain);
        for (variant, value) in constant.as_object().into_iter().flatten() {
            define(&format!(".{variant}"), value);
        }
    }
}

fn take_description(draft: &mut Draft, package: &Path, metadata: &Value) -> Result<()> {
    let mut texts = Vec::new();
    for path in children_of(package, &["problem_statement", "statement"]) {
        draft.copy(&path)?;
        if let Some(rest) = files::stem(&path).strip_prefix("problem")
            && ["md", "tex"].contains(&&*files::extension(&path))
        {
            texts.push(draft.read_statement(rest.strip_prefix('.').unwrap_or("en"), &path)?);
        }
    }

    let name = &metadata["name"];
    let name =
        name.get("en").or(name.as_object().and_then(|names| names.values().next())).unwrap_or(name);
    let in_statement =
        texts.iter().find_map(|it| it.text.split_once("\\problemname{")?.1.split('}').next());
    draft.config.title = name.as_str().or(in_statement).unwrap_or_default().into();

    let source = &metadata["source"];
    let credits = [&metadata["source_url"], &source["url"], &source["name"], source];
    draft.config.source = credits.iter().find_map(|credit| credit.as_str()).map(Into::into);

    if words(&metadata["languages"]).iter().any(|language| language != "all") {
        draft.left.push("the list of allowed languages: any may be submitted".into());
    }
    draft.statements(texts)
}

fn take_limits(draft: &mut Draft, package: &Path, limits: &Value, is_legacy: bool) -> Result<()> {
    let time = amount(&limits["time_limit"])?.or(domjudge_time_limit(draft, package));
    let factor = if is_legacy {
        amount(&limits["time_multiplier"])?.unwrap_or(5.0)
    } else {
        amount(&limits["time_multipliers"]["ac_to_time_limit"])?.unwrap_or(2.0)
    };
    let step = amount(&limits["time_resolution"])?.unwrap_or(1.0);
    draft.timing = time.is_none().then_some(Timing { factor, step });

    let own = &mut draft.config.limits;
    own.time = seconds(time)?;
    own.memory = mebibytes(amount(&limits["memory"])?.or(Some(2048.0)))?;
    own.output = mebibytes(amount(&limits["output"])?.or(Some(8.0)))?;
    Ok(())
}

/// DOMjudge, which needs a fixed limit, keeps it in one of two files of its own.
fn domjudge_time_limit(draft: &mut Draft, package: &Path) -> Option<f64> {
    let read = |name: &str| draft.text(&package.join(name)).unwrap_or_default();
    let plain = read(".timelimit");
    let settings = read("domjudge-problem.ini");

    for key in ["special_compare", "special_run"].into_iter().filter(|it| settings.contains(it)) {
        draft.lose(format!("`{key}` in domjudge-problem.ini: that program is kept by DOMjudge"));
    }

    let mut stated =
        settings.lines().filter_map(|line| line.strip_prefix("timelimit")).chain([&*plain]);
    stated
        .find_map(|text| text.trim_matches(|c: char| !c.is_ascii_digit() && c != '.').parse().ok())
}

fn take_input_validators(draft: &mut Draft, package: &Path, data: &Folder) -> Result<()> {
    let args = data.shared_words(["input_validator_flags", "input_validator_args"]);
    for path in children_of(package, &["input_validators", "input_format_validators"]) {
        match &args {
            _ if is_header(&path) => {}
            None => draft.leave(&path, "its arguments differ between cases"),
            Some(args) => {
                let validator = draft
                    .optional_program(&path)?
                    .map(|program| ProgramEntry { args: args.clone(), ..program });
                draft.config.input.validator.extend(validator);
            }
        }
    }

    if package.join("generators").exists() {
        draft.leave(&package.join("generators"), "`regen` does not run them; the cases are stored");
    }
    Ok(())
}
