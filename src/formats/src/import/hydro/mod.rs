//! Hydro's test data, which `config.yaml` describes, alone or inside an exported problem.

mod names;
mod subtasks;

use std::path::{Path, PathBuf};

use serde_json::Value;
use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_base::units::{Size, Time};
use tribunal_base::{files, text};
use tribunal_engine::compare::Mode;
use tribunal_engine::problem::pairs::HYDRO_KEYS;
use tribunal_engine::problem::{CaseEntry, CheckerEntry, Compare, Protocol};

use super::account::refuse;
use super::adapter;
use super::draft::Draft;
use super::programs::is_header;
use super::statement::Statement;
use super::yaml::{items, number, scalar};

/// Hydro's names for languages, up to the first dot, where they are not ours.
const LANGUAGES: [(&str, &str); 9] = [
    ("cc", "cpp"),
    ("py", "python"),
    ("rs", "rust"),
    ("pas", "pascal"),
    ("kt", "kotlin"),
    ("js", "javascript"),
    ("rb", "ruby"),
    ("cs", "csharp"),
    ("hs", "haskell"),
];

fn config_in(data: &Path) -> Option<PathBuf> {
    let is_config =
        |it: &PathBuf| ["config.yaml", "config.yml"].contains(&&*files::name(it).to_lowercase());
    files::children(data).into_iter().find(|it| is_config(it) && it.is_file())
}

fn is_export(folder: &Path) -> bool {
    folder.join("problem.yaml").is_file() && folder.join("testdata").is_dir()
}

pub(crate) fn recognises(folder: &Path) -> bool {
    // Much else has a file of this name, but seldom cases right beside it.
    let has_cases = || {
        let is_case = |it: &PathBuf| {
            [".in", "input"].iter().any(|word| files::name(it).to_lowercase().contains(word))
        };
        files::children(folder).iter().any(is_case)
    };
    let lists_cases =
        |config: &Path| files::read_text(config, 1 << 24).is_ok_and(|it| it.contains("input:"));
    is_export(folder)
        || config_in(folder).is_some_and(|it| {
            !folder.join("problem.yaml").exists() && (has_cases() || lists_cases(&it))
        })
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let data = if is_export(folder) { folder.join("testdata") } else { folder.into() };
    let config = config_in(&data).map_or(Ok(Value::Null), |path| draft.yaml(&path))?;
    match config["type"].as_str().unwrap_or("default") {
        _ if config["multi_pass"].as_u64() > Some(1) => {
            return refuse("several passes for each case");
        }
        "default" | "interactive" => {}
        "submit_answer" => return refuse("answers that are handed in as files"),
        "communication" => return refuse("a manager that talks to several processes"),
        kind => return refuse(&format!("the problem type `{}`", text::line(kind))),
    }
    draft.lose_unknown_keys("config.yaml", &config, HYDRO_KEYS);
    if data.join("config.ini").exists() && config.is_null() {
        draft.lose_file(&data.join("config.ini"), "its limits and points are not read");
    }

    if let Some(name) = config["filename"].as_str().filter(|it| !it.is_empty()) {
        draft.config.files.input = Some(format!("{name}.in"));
        draft.config.files.output = Some(format!("{name}.out"));
    }
    if !config["langs"].is_null() {
        draft.left.push("the list of allowed languages: any may be submitted".into());
    }

    take_description(draft, folder)?;
    take_extra_files(draft, &data, &config)?;
    take_judging(draft, &data, &config)?;
    // The adapters of judges that give part of a case's points must know those, to round as Hydro does.
    let judge = draft.config.checker.as_ref().or(draft.config.interactor.as_ref());
    let is_whole = config["type"] != "interactive"
        && ["hustoj", "qduoj"].iter().any(|kind| config["checker_type"] == *kind);
    let gives_points = judge.is_some_and(|judge| judge.path.ends_with("-adapter")) && !is_whole;
    subtasks::take(draft, &data, &config, gives_points)?;
    take_rates(draft, &config);

    for path in files::children(&folder.join("std")) {
        if let Some(program) = draft.optional_program(&path)? {
            draft.add_accepted(program);
        }
    }
    Ok(())
}

fn take_description(draft: &mut Draft, folder: &Path) -> Result<()> {
    draft.config.title =
        draft.yaml(&folder.join("problem.yaml"))?["title"].as_str().unwrap_or_default().into();

    let mut statements = Vec::new();
    for path in files::children(folder).into_iter().filter(|it| files::extension(it) == "md") {
        let Some(language) =
            files::stem(&path).strip_prefix("problem").map(|it| it.replace('_', ""))
        else {
            continue;
        };
        let Statement { language, text, .. } = draft.read_statement(&language, &path)?;
        statements.push(Statement {
            language,
            text: text.replace("file://", ""),
            folder: Some(folder.join("additional_file")),
        });
    }
    draft.statements(statements)
}

/// A program is a file's name, or a table with one.
fn program_name(setting: &Value) -> Option<&str> {
    setting.get("file").unwrap_or(setting).as_str().filter(|it| !it.is_empty())
}

fn take_judging(draft: &mut Draft, data: &Path, config: &Value) -> Result<()> {
    let path_of = |draft: &Draft, key: &str| {
        let name = program_name(&config[key])
            .or_fault(Fault::Problem, format!("config.yaml names no {key}; add it"))?;
        draft.named_in(data, name)
    };
    if program_name(&config["validator"]).is_some() {
        let validator = draft.optional_program(&path_of(draft, "validator")?)?;
        draft.config.input.validator.extend(validator);
    }

    if config["type"] == "interactive" {
        draft.config.interactor =
            Some(testlib(draft, &path_of(draft, "interactor")?, "interactor")?);
        return Ok(());
    }

    let kind = config["checker_type"].as_str().unwrap_or("default");
    let name = program_name(&config["checker"]);
    if ["default", "strict"].contains(&kind) {
        if let Some(name) = name {
            draft.lose(format!("the checker {name}: `checker_type` does not say how to run it"));
        }
        draft.config.compare =
            (kind == "strict").then(|| Compare { mode: Mode::Exact, ..Compare::default() });
        if kind == "strict" {
            draft.lose("that `strict` forgives CR, and a last line without its end");
        }
        return Ok(());
    }
    if let Some(name) = name.filter(|it| !it.contains('.') && !data.join(it).exists()) {
        draft.config.compare = Some(standard_checker(name).map_or_else(
            || refuse(&format!("testlib's checker `{name}`, without its source")),
            Ok,
        )?);
        return Ok(());
    }

    let path = path_of(draft, "checker")?;
    draft.config.checker = Some(match kind {
        "testlib" => testlib(draft, &path, "checker")?,
        "kattis" => draft.checker(&path, Protocol::Kattis)?,
        "hustoj" => draft.adapted_checker(&path, adapter::HUSTOJ)?,
        "qduoj" => draft.adapted_checker(&path, adapter::QDUOJ)?,
        "lemon" => draft.adapted_checker(&path, adapter::LEMON)?,
        "syzoj" => draft.adapted_checker(&path, adapter::SYZOJ)?,
        _ => return refuse(&format!("the unknown checker type `{}`", text::line(kind))),
    });
    if kind == "kattis" && draft.mentions(&path, &["score.txt"])? {
        draft.lose_file(
            &path,
            "Hydro reads its score.txt only for a wrong answer, as that case's points",
        );
    }
    if draft.mentions(&path, &["user_code", "\"code\"", "'code'", "\"score(", "\"status("])? {
        draft.lose_file(&path, "it reads the submission's source, or sets a score in its message");
    }
    Ok(())
}

fn testlib(draft: &mut Draft, path: &Path, role: &str) -> Result<CheckerEntry> {
    let entry = draft.checker(path, Protocol::Testlib)?;
    if !draft.gives_points(path)? && !draft.mentions(path, &["_pc("])? {
        return Ok(entry);
    }
    draft.adapt(role, &draft.source(&(&entry).into())?, &[], adapter::HYDRO_POINTS)
}

/// Hydro carries testlib's own checkers, which a problem names without an extension.
fn standard_checker(name: &str) -> Option<Compare> {
    let tokens = Compare { mode: Mode::Tokens, ..Compare::default() };
    Some(match name {
        "wcmp" | "ncmp" | "icmp" | "hcmp" => tokens,
        "yesno" | "nyesno" => Compare { ignore_case: true, ..tokens },
        "lcmp" => Compare { by_line: true, ..tokens },
        "acmp" | "rcmp" => Compare { absolute_tolerance: Some(1.5e-6), ..tokens },
        "rncmp" => Compare { absolute_tolerance: Some(1.5e-5), ..tokens },
        "rcmp4" => Compare { float_tolerance: Some(1e-4), ..tokens },
        "dcmp" | "rcmp6" => Compare { float_tolerance: Some(1e-6), ..tokens },
        "rcmp9" => Compare { float_tolerance: Some(1e-9), ..tokens },
        _ => return None,
    })
}

/// They lie beside the submission when it is compiled and when it runs.
fn take_extra_files(draft: &mut Draft, data: &Path, config: &Value) -> Result<()> {
    let paths = |draft: &Draft, key: &str| {
        items(&config[key])
            .into_iter()
            .map(|it| draft.named_in(data, &scalar(it)))
            .collect::<Result<Vec<_>>>()
    };
    for path in paths(draft, "judge_extra_files")?.iter().filter(|it| !is_header(it)) {
        draft.lose_file(path, "the checker does not find it");
    }

    let extra = paths(draft, "user_extra_files")?;
    let is_built = extra.iter().any(|it| files::name(it) == "compile.sh");
    let mut code = Vec::new();
    for path in extra {
        if files::extension(&path) == "sh" {
            draft.lose_file(
                &path,
                "submissions are built and run as usual, with the other extra files",
            );
        } else if is_header(&path) || (is_built && draft.language_of(&path).is_some()) {
            code.push(path);
        } else {
            draft.write(&format!("files/{}", files::name(&path)), draft.open(&path)?)?;
        }
    }

    if draft.has_written("files") {
        draft.set_up("secret", CaseEntry { files: Some("files".into()), ..CaseEntry::default() });
    }
    if code.is_empty() { Ok(()) } else { draft.drivers(&code, "foo") }
}

fn take_rates(draft: &mut Draft, config: &Value) {
    let base = draft.config.limits.base();
    for key in ["time_limit_rate", "memory_limit_rate"] {
        let mut rates = std::collections::HashMap::new();
        for (name, rate) in config[key].as_object().into_iter().flatten() {
            let family = name.split('.').next().unwrap_or_default();
            let id = LANGUAGES.iter().find(|it| it.0 == family).map_or(family, |it| it.1);
            let id = if name.contains("pypy") { "pypy" } else { id };

            let is_known = draft.engine.languages().by_id(id).is_ok();
            let Some(rate) = number(rate).filter(|it| is_known && (0.01..=1000.0).contains(it))
            else {
                draft.lose(format!("`{key}` for `{name}`: no such language or rate is known"));
                continue;
            };

            if rates.insert(id, rate).is_some_and(|other| other != rate) {
                draft.lose(format!(
                    "`{key}` for each kind of `{id}`: that of `{name}` holds for all"
                ));
            }

            let own = draft.config.limits.language.entry(id.into()).or_default();
            match key {
                "time_limit_rate" => own.time = Some(Time(base.cpu.mul_f64(rate))),
                _ => own.memory = Some(Size((base.memory as f64 * rate) as u64)),
            }
        }
    }
}
