//! The problems of Library Checker, which `info.toml` describes. Their cases are all generated.

use std::path::Path;

use serde_json::Value;
use tribunal_base::error::{Result, ensure};
use tribunal_base::files;
use tribunal_base::toml_file::TomlFile;
use tribunal_base::verdict::Verdict::{self, *};
use tribunal_engine::problem::{GenerateEntry, Protocol, Solution};

use super::draft::{Draft, mebibytes, seconds};
use super::statement::Statement;
use super::yaml::{amount, items, scalar};

const CONFIG: &str = "info.toml";
const MAX_OF_A_TEST: u64 = 10_000;
/// Each verdict's code, and the key that allows it.
const VERDICTS: [(&str, &str, &[Verdict]); 3] = [
    ("WA", "allow_wa", &[WrongAnswer, Presentation]),
    ("TLE", "allow_tle", &[TimeLimit]),
    ("RE", "allow_re", &[RuntimeError, MemoryLimit]),
];

pub(crate) fn recognises(folder: &Path) -> bool {
    folder.join(CONFIG).is_file()
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let path = folder.join(CONFIG);
    let config: Value = TomlFile { text: draft.text(&path)?, path }.parse()?;
    draft.lose_unknown_keys(
        CONFIG,
        &config,
        "title timelimit forum tests solutions params checker verifier",
    );

    draft.config.title = config["title"].as_str().unwrap_or_default().into();
    draft.config.source = config["forum"].as_str().map(Into::into);
    draft.config.limits.time = seconds(amount(&config["timelimit"])?)?;
    // The site's limit for every problem. Some answers are very long.
    draft.config.limits.memory = mebibytes(Some(1024.0))?;
    draft.config.limits.output = mebibytes(Some(256.0))?;

    let above = folder.ancestors().chain(draft.named.ancestors()).map(|it| it.join("common"));
    draft.libraries = above.filter(|it| it.join("random.h").is_file()).take(1).collect();
    take_parameters(draft, &config["params"])?;

    let path_of = |draft: &Draft, key: &str| {
        draft.named(config[key].as_str().unwrap_or(&format!("{key}.cpp")))
    };
    draft.config.checker = Some(draft.checker(&path_of(draft, "checker")?, Protocol::Testlib)?);
    let validator = draft.optional_program(&path_of(draft, "verifier")?)?;
    draft.config.input.validator.extend(validator);
    draft.config.reference =
        Some(draft.needed_program(&folder.join("sol/correct.cpp"), "gives the answers")?);

    items(&config["tests"]).into_iter().try_for_each(|test| take_test(draft, test))?;
    items(&config["solutions"])
        .into_iter()
        .try_for_each(|solution| take_solution(draft, solution))?;
    take_statements(draft, &folder.join("task.md"), &config["params"])
}

/// Its programs include them as `params.h`.
fn take_parameters(draft: &mut Draft, parameters: &Value) -> Result<()> {
    let define = |(name, value): (&String, &Value)| {
        format!("#define {name} {}{value}\n", if value.is_i64() { "(long long)" } else { "" })
    };
    let header: String = parameters.as_object().into_iter().flatten().map(define).collect();
    draft.write("params.h", header.as_bytes())
}

fn take_test(draft: &mut Draft, test: &Value) -> Result<()> {
    draft.lose_unknown_keys("a test", test, "name number");
    let path = draft.named(&format!("gen/{}", scalar(&test["name"])))?;
    let (stem, count) = (files::stem(&path), test["number"].as_u64().unwrap_or(0));
    ensure!(
        (1..=MAX_OF_A_TEST).contains(&count),
        Problem,
        "give {stem} in {CONFIG} a `number` from 1 to {MAX_OF_A_TEST}"
    );

    let is_stored = files::extension(&path) == "in";
    let generator = (!is_stored).then(|| draft.needed_program(&path, "makes cases")).transpose()?;
    for number in 0..count {
        let own = format!("{stem}_{number:02}");
        let case = format!("{}/{own}", if stem == "example" { "sample" } else { "secret" });
        match generator.clone() {
            None => draft.case(&case, &path.with_file_name(own + ".in"), None)?,
            Some(program) => draft.config.generate.push(GenerateEntry {
                case,
                args: vec![number.to_string()],
                ..program.into()
            }),
        }
    }
    Ok(())
}

fn take_solution(draft: &mut Draft, entry: &Value) -> Result<()> {
    let path = draft.named(&format!("sol/{}", scalar(&entry["name"])))?;
    if entry["function"] == true {
        draft.leave(&path, "it is a function, and the other solutions are whole programs");
        return Ok(());
    }
    let Some(program) = draft.optional_program(&path)? else { return Ok(()) };

    let expected = VERDICTS.iter().find(|it| entry["expect"] == it.0);
    let allowed = VERDICTS.iter().filter(|it| entry[it.1] == true).flat_map(|it| it.2);
    let (expect, allow) =
        (expected.map_or(vec![Accepted], |it| it.2.into()), allowed.copied().collect());
    draft.config.solutions.push(Solution { expect, allow, ..program.into() });
    Ok(())
}

/// One file holds both languages, with marks such as `@{lang.ja}` and `@{param.N_MAX}`.
fn take_statements(draft: &mut Draft, path: &Path, parameters: &Value) -> Result<()> {
    if !path.exists() {
        return Ok(());
    }
    let source = draft.read_statement("en", path)?;

    let in_language = |language: &str| {
        let mut pieces = source.text.split("@{");
        let (mut text, mut is_shown) = (pieces.next().unwrap_or_default().to_owned(), true);
        for (mark, rest) in pieces.map(|piece| piece.split_once('}').unwrap_or(("", piece))) {
            let filled = match mark.split_once('.').unwrap_or_default() {
                ("lang", name) => {
                    is_shown = [language, "end"].contains(&name);
                    String::new()
                }
                ("param", name) => scalar(&parameters[name]),
                ("keyword", name) => name
                    .chars()
                    .take(1)
                    .flat_map(char::to_uppercase)
                    .chain(name.chars().skip(1))
                    .collect(),
                _ => String::new(),
            };
            text.extend([filled.as_str(), rest].into_iter().filter(|_| is_shown));
        }

        // The samples are shown with every statement anyway.
        let text = text.trim_end().trim_end_matches("## Sample").trim().to_owned() + "\n";
        Statement { language: language.into(), text, folder: source.folder.clone() }
    };
    draft.statements(
        ["en", "ja"]
            .into_iter()
            .filter(|it| *it == "en" || source.text.contains("@{lang.ja}"))
            .map(in_language)
            .collect(),
    )
}
