//! Imports Hydro's test data, which `config.yaml` describes, alone or inside an exported problem.

mod config;
mod names;
mod subtasks;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_base::units::{Size, Time};
use tribunal_base::{files, text};
use tribunal_engine::compare::Mode;
use tribunal_engine::problem::pairs::HYDRO_KEYS;
use tribunal_engine::problem::{CaseEntry, CheckerEntry, Compare, Protocol};

use super::account::refuse;
use super::adapter;
use super::draft::Draft;
use super::fields::{self, List, Table, Text};
use super::programs::is_header;
use super::statement::Statement;
use config::{ConfigYaml, ProblemYaml, ProgramName};

/// Hydro's name for a language, up to its first dot, with our id where that differs.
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
    let is_config = |path: &PathBuf| {
        ["config.yaml", "config.yml"].contains(&&*files::name(path).to_lowercase())
    };
    files::children(data).into_iter().find(|path| is_config(path) && path.is_file())
}

fn is_export(folder: &Path) -> bool {
    folder.join("problem.yaml").is_file() && folder.join("testdata").is_dir()
}

pub(crate) fn recognises(folder: &Path) -> bool {
    // Many other things have a `config.yaml`, but seldom with cases right beside it.
    let has_cases = || {
        let is_case = |path: &PathBuf| {
            [".in", "input"].iter().any(|word| files::name(path).to_lowercase().contains(word))
        };
        files::children(folder).iter().any(is_case)
    };
    let lists_cases =
        |config: &Path| files::read_text(config, 1 << 24).is_ok_and(|text| text.contains("input:"));
    is_export(folder)
        || config_in(folder).is_some_and(|config| {
            !folder.join("problem.yaml").exists() && (has_cases() || lists_cases(&config))
        })
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let data = if is_export(folder) { folder.join("testdata") } else { folder.into() };
    let table = config_in(&data).map_or(Ok(Table::new()), |path| draft.read_table(&path))?;
    let config: ConfigYaml = fields::parse(&table, "config.yaml")?;
    match config.r#type.or("default") {
        _ if config.multi_pass.or(1.0) > 1.0 => {
            return refuse("several passes for each case");
        }
        "default" | "interactive" => {}
        "submit_answer" => return refuse("answers that are handed in as files"),
        "communication" => return refuse("a manager that talks to several processes"),
        kind => return refuse(&format!("the problem type `{}`", text::line(kind))),
    }
    draft.lose_unknown_keys("config.yaml", &config.other, HYDRO_KEYS);
    if data.join("config.ini").exists() && table.is_empty() {
        draft.lose_file(&data.join("config.ini"), "its limits and points are not read");
    }

    if let Some(name) = config.filename.file_name() {
        draft.config.files.input = Some(format!("{name}.in"));
        draft.config.files.output = Some(format!("{name}.out"));
    }
    if config.langs.is_some() {
        draft.left.push("the list of allowed languages: any may be submitted".into());
    }

    take_description(draft, folder)?;
    take_extra_files(draft, &data, &config)?;
    take_judging(draft, &data, &config)?;
    // An adapter that gives part of a case's points must know those points, to round as Hydro does.
    let judge = draft.config.checker.as_ref().or(draft.config.interactor.as_ref());
    let is_all_or_nothing = !config.r#type.is("interactive")
        && ["hustoj", "qduoj"].iter().any(|kind| config.checker_type.is(kind));
    let gives_points =
        judge.is_some_and(|judge| judge.path.ends_with("-adapter")) && !is_all_or_nothing;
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
    let problem: ProblemYaml = draft.read_yaml(&folder.join("problem.yaml"))?;
    draft.config.title = problem.title.or("").into();

    let mut statements = Vec::new();
    for path in files::children(folder).into_iter().filter(|path| files::extension(path) == "md") {
        let Some(language) =
            files::stem(&path).strip_prefix("problem").map(|suffix| suffix.replace('_', ""))
        else {
            continue;
        };
        let text = draft.read_statement(&language, &path)?.text.replace("file://", "");
        statements.push(Statement { language, text, folder: Some(folder.join("additional_file")) });
    }
    draft.write_statements(statements)
}

fn take_judging(draft: &mut Draft, data: &Path, config: &ConfigYaml) -> Result<()> {
    let path_of = |draft: &Draft, role: &str, program: &ProgramName| {
        let missing = format!("config.yaml names no {role}; add it");
        draft.path_in(data, program.get().or_fault(Fault::Problem, missing)?)
    };
    if let Some(name) = config.validator.get() {
        let validator = draft.optional_program(&draft.path_in(data, name)?)?;
        draft.config.input.validator.extend(validator);
    }

    if config.r#type.is("interactive") {
        let path = path_of(draft, "interactor", &config.interactor)?;
        draft.config.interactor = Some(testlib(draft, &path, "interactor")?);
        return Ok(());
    }

    let kind = config.checker_type.or("default");
    let name = config.checker.get();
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
    if let Some(name) = name.filter(|name| !name.contains('.') && !data.join(name).exists()) {
        let Some(compare) = standard_checker(name) else {
            return refuse(&format!("testlib's checker `{name}`, without its source"));
        };
        draft.config.compare = Some(compare);
        return Ok(());
    }

    let path = path_of(draft, "checker", &config.checker)?;
    draft.config.checker = Some(match kind {
        "testlib" => testlib(draft, &path, "checker")?,
        "kattis" => draft.copy_checker(&path, Protocol::Kattis)?,
        "hustoj" => draft.adapted_checker(&path, adapter::HUSTOJ)?,
        "qduoj" => draft.adapted_checker(&path, adapter::QDUOJ)?,
        "lemon" => draft.adapted_checker(&path, adapter::LEMON)?,
        "syzoj" => draft.adapted_checker(&path, adapter::SYZOJ)?,
        _ => return refuse(&format!("the unknown checker type `{}`", text::line(kind))),
    });
    if kind == "kattis" && draft.mentions(&path, &["score.txt"])? {
        let reason = "Hydro reads its score.txt only for a wrong answer, as that case's points";
        draft.lose_file(&path, reason);
    }
    if draft.mentions(&path, &["user_code", "\"code\"", "'code'", "\"score(", "\"status("])? {
        draft.lose_file(&path, "it reads the submission's source, or sets a score in its message");
    }
    Ok(())
}

/// Takes a testlib program, with an adapter if it gives partial points.
fn testlib(draft: &mut Draft, path: &Path, role: &str) -> Result<CheckerEntry> {
    let entry = draft.copy_checker(path, Protocol::Testlib)?;
    if !draft.gives_points(path)? && !draft.mentions(path, &["_pc("])? {
        return Ok(entry);
    }
    draft.adapt(role, &draft.source(&(&entry).into())?, &[], adapter::HYDRO_POINTS)
}

/// Hydro comes with testlib's standard checkers, which a problem names without an extension.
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

/// Hydro puts the user's extra files beside a submission, both to compile it and to run it.
fn take_extra_files(draft: &mut Draft, data: &Path, config: &ConfigYaml) -> Result<()> {
    let paths = |draft: &Draft, names: &List<Text>| {
        names.strings().iter().map(|name| draft.path_in(data, name)).collect::<Result<Vec<_>>>()
    };
    for path in paths(draft, &config.judge_extra_files)?.iter().filter(|path| !is_header(path)) {
        draft.lose_file(path, "the checker does not find it");
    }

    let extra = paths(draft, &config.user_extra_files)?;
    let is_built = extra.iter().any(|path| files::name(path) == "compile.sh");
    let mut code = Vec::new();
    for path in extra {
        if files::extension(&path) == "sh" {
            let reason = "submissions are built and run as usual, with the other extra files";
            draft.lose_file(&path, reason);
        } else if is_header(&path) || (is_built && draft.language_of(&path).is_some()) {
            code.push(path);
        } else {
            draft.write(&format!("files/{}", files::name(&path)), draft.open(&path)?)?;
        }
    }

    if draft.has_written("files") {
        let entry = CaseEntry { files: Some("files".into()), ..CaseEntry::default() };
        draft.set_case_settings("secret", entry);
    }
    if code.is_empty() { Ok(()) } else { draft.add_drivers(&code, "foo") }
}

/// Turns the factors for single languages into limits of their own.
fn take_rates(draft: &mut Draft, config: &ConfigYaml) {
    let base = draft.config.limits.base();
    for (key, stated) in [
        ("time_limit_rate", &config.time_limit_rate),
        ("memory_limit_rate", &config.memory_limit_rate),
    ] {
        let mut rates = HashMap::new();
        for (name, rate) in stated.iter() {
            let family = name.split('.').next().unwrap_or_default();
            let id =
                LANGUAGES.iter().find(|(theirs, _)| *theirs == family).map_or(family, |(_, id)| id);
            let id = if name.contains("pypy") { "pypy" } else { id };

            let is_known = draft.engine.languages().by_id(id).is_ok();
            let rate = rate.or("").trim().parse::<f64>().ok();
            let Some(rate) = rate.filter(|rate| is_known && (0.01..=1000.0).contains(rate)) else {
                draft.lose(format!("`{key}` for `{name}`: no such language or rate is known"));
                continue;
            };

            if rates.insert(id, rate).is_some_and(|other| other != rate) {
                draft.lose(format!(
                    "`{key}` for each kind of `{id}`: that of `{name}` holds for all"
                ));
            }

            let limits = draft.config.limits.language.entry(id.into()).or_default();
            match key {
                "time_limit_rate" => limits.time = Some(Time(base.cpu.mul_f64(rate))),
                _ => limits.memory = Some(Size((base.memory as f64 * rate) as u64)),
            }
        }
    }
}
