//! Kattis and ICPC packages, in the legacy format and in 2025-09 with its drafts.

mod data;
mod scoring;
mod submissions;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::draft::{Draft, mebibytes, refuse, seconds};
use crate::base::error::{Fault, OrFault, Result, bail};
use crate::base::{files, text};
use crate::compare::Mode;
use crate::problem::{CheckerEntry, Compare, ProgramEntry, Protocol};
use data::Folder;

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
fn inside(package: &Path, folders: &[&str]) -> Vec<PathBuf> {
    folders.iter().flat_map(|name| files::children(&package.join(name))).collect()
}

pub fn read(draft: &mut Draft, package: &Path) -> Result<()> {
    let metadata = draft.yaml(&package.join("problem.yaml"))?;
    let version = metadata["problem_format_version"].as_str().unwrap_or("legacy");
    let is_legacy = version.starts_with("legacy");
    if !is_legacy && !["2023-07", "2025-09"].iter().any(|known| version.starts_with(known)) {
        return refuse(&format!("the unknown format version {version}"));
    }
    let kinds = [words(&metadata["type"]), words(&metadata["validation"])].concat();
    let is = |kind: &str| kinds.iter().any(|word| word == kind);
    for (is_used, feature) in [
        (is("multi-pass"), "several passes for each case"),
        (is("submit-answer"), "answers that are handed in as files"),
        (!inside(package, &["include"]).is_empty(), "files that are included with each submission"),
        (!inside(package, &["static_validator"]).is_empty(), "a static validator"),
        (
            ["scoring", "grading"].iter().any(|key| metadata[key]["objective"] == "min"),
            "a score to minimise",
        ),
    ] {
        if is_used {
            return refuse(feature);
        }
    }
    describe(draft, package, &metadata)?;
    limits(draft, package, &metadata["limits"], is_legacy)?;
    let data = Folder::read(draft, package)?;
    draft.keeps_repeats = is("scoring");
    data.take_cases(draft, is("interactive"))?;

    let own_flags = data.shared_words(["output_validator_flags", "output_validator_args"]);
    let Some(own_flags) = own_flags else {
        return refuse("output validator flags that differ between cases");
    };
    let args = [words(&metadata["validator_flags"]), own_flags].concat();
    let mut judges = inside(package, &["output_validators"]);
    judges.extend(Some(package.join("output_validator")).filter(|folder| folder.is_dir()));
    let mut judge = match &judges[..] {
        _ if is_legacy && !is("custom") => None,
        [] if !is("custom") && !is("interactive") => None,
        [only] => {
            Some(CheckerEntry { args: args.clone(), ..draft.essential(only, Protocol::Kattis)? })
        }
        [] => bail!(Problem, "it needs an output validator and has none; add it"),
        _ => return refuse("several output validators"),
    };
    if is("scoring") {
        let mut gives_points = is("score");
        for file in judges
            .first()
            .filter(|_| !is_legacy)
            .map_or(Ok(Vec::new()), |path| draft.files_at(path))?
        {
            gives_points |= draft.text(&file)?.contains("score.txt");
        }
        let most = scoring::take_groups(draft, &data, is_legacy, gives_points)?;
        judge.iter_mut().for_each(|judge| judge.max_points = most);
    }
    match judge {
        None => draft.config.compare = Some(default_validator(&args)?),
        interactor if is("interactive") => draft.config.interactor = interactor,
        checker => draft.config.checker = checker,
    }
    validators(draft, package, &data)?;
    submissions::take(draft, package, is_legacy)
}

fn describe(draft: &mut Draft, package: &Path, metadata: &Value) -> Result<()> {
    for (name, constant) in metadata["constants"].as_object().into_iter().flatten() {
        let plain = constant.get("value").unwrap_or(constant);
        let variants = constant
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (format!(".{key}"), value));
        for (variant, value) in
            [(String::new(), plain), (".value".into(), plain)].into_iter().chain(variants)
        {
            draft.constants.push((format!("{{{{{name}{variant}}}}}"), scalar(value)));
        }
    }
    let mut texts = Vec::new();
    for path in inside(package, &["problem_statement", "statement"]) {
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
    let sources = [
        &metadata["source_url"],
        &metadata["source"]["url"],
        &metadata["source"]["name"],
        &metadata["source"],
    ];
    draft.config.source = sources.iter().find_map(|source| source.as_str()).map(Into::into);
    if words(&metadata["languages"]).iter().any(|language| language != "all") {
        draft.left.push("the list of allowed languages: any may be submitted".into());
    }
    draft.statements(texts)
}

fn limits(draft: &mut Draft, package: &Path, limits: &Value, is_legacy: bool) -> Result<()> {
    // DOMjudge, which needs a fixed limit, keeps it in one of two files of its own.
    let beside = |name: &str| draft.text(&package.join(name)).unwrap_or_default();
    let (plain, settings) = (beside(".timelimit"), beside("domjudge-problem.ini"));
    let stated =
        settings.lines().filter_map(|line| line.strip_prefix("timelimit")).chain([&*plain]);
    let mut stated = stated.filter_map(|text| {
        text.trim_matches(|c: char| !c.is_ascii_digit() && c != '.').parse().ok()
    });
    let time = limits["time_limit"].as_f64().or(stated.next());
    let factor = match is_legacy {
        true => limits["time_multiplier"].as_f64().unwrap_or(5.0),
        false => limits["time_multipliers"]["ac_to_time_limit"].as_f64().unwrap_or(2.0),
    };
    draft.timing =
        time.is_none().then(|| (factor, limits["time_resolution"].as_f64().unwrap_or(1.0)));
    let own = &mut draft.config.limits;
    own.time = seconds(time)?;
    own.memory = mebibytes(limits["memory"].as_f64().or(Some(2048.0)))?;
    own.output = mebibytes(limits["output"].as_f64().or(Some(8.0)))?;
    Ok(())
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
                [compare.absolute_tolerance, compare.relative_tolerance] = [tolerance()?; 2]
            }
            _ => return refuse(&format!("the unknown validator flag `{}`", text::line(flag))),
        }
    }
    Ok(compare)
}

fn validators(draft: &mut Draft, package: &Path, data: &Folder) -> Result<()> {
    let args = data.shared_words(["input_validator_flags", "input_validator_args"]);
    for path in inside(package, &["input_validators", "input_format_validators"]) {
        match &args {
            _ if ["h", "hpp"].contains(&&*files::extension(&path)) => {}
            None => draft.leave(&path, "its arguments differ between cases"),
            Some(args) => {
                let validator = draft
                    .optional(&path)?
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
