//! Kattis and ICPC packages, in the legacy format and in 2025-09 with its drafts.
//!
//! A feature that would change a verdict or a score, and that Tribunal lacks, refuses the import.

mod data;
mod scoring;
mod submissions;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::draft::{Draft, Timing, mebibytes, refuse, seconds};
use crate::base::error::{Fault, OrFault, Result, bail};
use crate::base::{files, text};
use crate::compare::Mode;
use crate::problem::{CheckerEntry, Compare, ProgramEntry, Protocol};
use data::Folder;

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

pub fn recognises(folder: &Path) -> bool {
    folder.join("problem.yaml").is_file()
}

/// A setting that is written as one string of words, or as a list.
fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => text.split_whitespace().map(Into::into).collect(),
        Value::Array(items) => items.iter().map(scalar).collect(),
        Value::Bool(_) | Value::Number(_) | Value::Object(_) => vec![value.to_string()],
    }
}

fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// What is in whichever of these folders exist; formats name them differently.
fn children_of(package: &Path, folders: &[&str]) -> Vec<PathBuf> {
    folders.iter().flat_map(|name| files::children(&package.join(name))).collect()
}

pub fn read(draft: &mut Draft, package: &Path) -> Result<()> {
    let metadata = Metadata::read(draft, package)?;
    refuse_unsupported(package, &metadata)?;

    take_constants(draft, &metadata.yaml["constants"]);
    take_description(draft, package, &metadata.yaml)?;
    take_limits(draft, package, &metadata.yaml["limits"], metadata.is_legacy)?;

    let data = Folder::read(draft, package)?;
    draft.keeps_repeats = metadata.is("scoring");
    data.take_cases(draft, metadata.is("interactive"))?;

    take_judging(draft, package, &metadata, &data)?;
    take_input_validators(draft, package, &data)?;
    submissions::take(draft, package, metadata.is_legacy)
}

fn refuse_unsupported(package: &Path, metadata: &Metadata) -> Result<()> {
    let has = |folder| !children_of(package, &[folder]).is_empty();
    let minimises =
        ["scoring", "grading"].iter().any(|key| metadata.yaml[key]["objective"] == "min");

    for (is_used, feature) in [
        (metadata.is("multi-pass"), "several passes for each case"),
        (metadata.is("submit-answer"), "answers that are handed in as files"),
        (has("include"), "files that are included with each submission"),
        (has("static_validator"), "a static validator"),
        (minimises, "a score to minimise"),
    ] {
        if is_used {
            return refuse(feature);
        }
    }
    Ok(())
}

/// The output validator or the comparison, and the scored groups.
fn take_judging(
    draft: &mut Draft,
    package: &Path,
    metadata: &Metadata,
    data: &Folder,
) -> Result<()> {
    let own_flags = data.shared_words(["output_validator_flags", "output_validator_args"]);
    let Some(own_flags) = own_flags else {
        return refuse("output validator flags that differ between cases");
    };
    let args = [words(&metadata.yaml["validator_flags"]), own_flags].concat();

    let mut validators = children_of(package, &["output_validators"]);
    let single = package.join("output_validator");
    if single.is_dir() {
        validators.push(single);
    }
    let mut checker = match &validators[..] {
        _ if metadata.is_legacy && !metadata.is("custom") => None,
        [] if !metadata.is("custom") && !metadata.is("interactive") => None,
        [only] => {
            Some(CheckerEntry { args: args.clone(), ..draft.checker(only, Protocol::Kattis)? })
        }
        [] => bail!(Problem, "it needs an output validator and has none; add it"),
        _ => return refuse("several output validators"),
    };

    if metadata.is("scoring") {
        let mut gives_points = metadata.is("score");
        if let Some(validator) = validators.first()
            && !metadata.is_legacy
        {
            for file in draft.files_at(validator)? {
                gives_points |= draft.text(&file)?.contains("score.txt");
            }
        }

        let max_points = scoring::take_groups(draft, data, metadata.is_legacy, gives_points)?;
        if let Some(checker) = &mut checker {
            checker.max_points = max_points;
        }
    }

    match checker {
        None => draft.config.compare = Some(default_validator(&args)?),
        interactor if metadata.is("interactive") => draft.config.interactor = interactor,
        checker => draft.config.checker = checker,
    }
    Ok(())
}

/// Each is written `{{name}}`, `{{name.value}}` or `{{name.variant}}`.
fn take_constants(draft: &mut Draft, constants: &Value) {
    for (name, constant) in constants.as_object().into_iter().flatten() {
        let mut define = |suffix: &str, value: &Value| {
            draft.constants.push((format!("{{{{{name}{suffix}}}}}"), scalar(value)));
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
            texts.push((rest.strip_prefix('.').unwrap_or("en").to_owned(), draft.text(&path)?));
        }
    }

    let name = &metadata["name"];
    let name =
        name.get("en").or(name.as_object().and_then(|names| names.values().next())).unwrap_or(name);
    let in_statement =
        texts.iter().find_map(|(_, text)| text.split_once("\\problemname{")?.1.split('}').next());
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
    let time = limits["time_limit"].as_f64().or(domjudge_time_limit(draft, package));
    let factor = if is_legacy {
        limits["time_multiplier"].as_f64().unwrap_or(5.0)
    } else {
        limits["time_multipliers"]["ac_to_time_limit"].as_f64().unwrap_or(2.0)
    };
    let step = limits["time_resolution"].as_f64().unwrap_or(1.0);
    draft.timing = time.is_none().then_some(Timing { factor, step });

    let own = &mut draft.config.limits;
    own.time = seconds(time)?;
    own.memory = mebibytes(limits["memory"].as_f64().or(Some(2048.0)))?;
    own.output = mebibytes(limits["output"].as_f64().or(Some(8.0)))?;
    Ok(())
}

/// DOMjudge, which needs a fixed limit, keeps it in one of two files of its own.
fn domjudge_time_limit(draft: &Draft, package: &Path) -> Option<f64> {
    let read = |name: &str| draft.text(&package.join(name)).unwrap_or_default();
    let plain = read(".timelimit");
    let settings = read("domjudge-problem.ini");

    let mut stated =
        settings.lines().filter_map(|line| line.strip_prefix("timelimit")).chain([&*plain]);
    stated
        .find_map(|text| text.trim_matches(|c: char| !c.is_ascii_digit() && c != '.').parse().ok())
}

fn default_validator(flags: &[String]) -> Result<Compare> {
    let mut compare = Compare { mode: Mode::Tokens, ignore_case: true, ..Compare::default() };
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let mut tolerance = || {
            let number = flags.next().and_then(|word| word.parse::<f64>().ok());
            number
                .map(Some)
                .or_fault(Fault::Problem, format!("put a number after the validator flag {flag}"))
        };

        match flag.as_str() {
            "case_sensitive" => compare.ignore_case = false,
            "space_change_sensitive" => compare.mode = Mode::Exact,
            "float_absolute_tolerance" => compare.absolute_tolerance = tolerance()?,
            "float_relative_tolerance" => compare.relative_tolerance = tolerance()?,
            "float_tolerance" => {
                compare.absolute_tolerance = tolerance()?;
                compare.relative_tolerance = compare.absolute_tolerance;
            }
            _ => return refuse(&format!("the unknown validator flag `{}`", text::line(flag))),
        }
    }
    Ok(compare)
}

fn take_input_validators(draft: &mut Draft, package: &Path, data: &Folder) -> Result<()> {
    let args = data.shared_words(["input_validator_flags", "input_validator_args"]);
    for path in children_of(package, &["input_validators", "input_format_validators"]) {
        match &args {
            _ if ["h", "hpp"].contains(&&*files::extension(&path)) => {}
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
        draft.left.push("generators/: the format does not say how to run them".into());
    }
    Ok(())
}
