//! Tasks in the Italian format of CMS and task-maker, which `task.yaml` describes.

mod plan;
mod solutions;

use std::path::{Path, PathBuf};

use serde_json::Value;
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_engine::compare::Mode;
use tribunal_engine::problem::{Compare, GenerateEntry, GroupScore};

use super::account::refuse;
use super::adapter;
use super::draft::{Draft, mebibytes, seconds};
use super::programs::is_header;
use super::yaml::amount;
use plan::{Input, Subtask};

/// task-maker writes the second from the first, with other defaults.
const CONFIGS: [&str; 2] = ["task.yaml.orig", "task.yaml"];
const KEYS: &str = "name nome_breve title nome time_limit timeout memory_limit memlimit infile outfile n_input total_value \
    score_type score_type_parameters score_precision score_mode output_only public_testcases risultati primary_language \
    feedback_level difficulty syllabuslevel version tags max_submission_number max_user_test_number \
    min_submission_interval min_user_test_interval token_mode token_max_number token_min_interval token_gen_initial \
    token_gen_number token_gen_interval token_gen_max token_initial token_max token_total token_gen_time \
    num_processes user_io controller_time_limit controller_wall_time_limit controller_memory_limit \
    controller_process_limit interactive_concurrent";

pub(crate) fn recognises(folder: &Path) -> bool {
    CONFIGS.iter().any(|it| folder.join(it).is_file())
}

/// The files in any of `folders` that have one of these stems, sources before what was built of them.
fn named(package: &Path, folders: &[&str], stems: &[&str]) -> Vec<PathBuf> {
    let mut found: Vec<_> =
        folders.iter().flat_map(|it| files::children(&package.join(it))).collect();
    found.retain(|it| stems.contains(&&*files::stem(it)) && !is_header(it));
    found.sort_by_key(|it| it.extension().is_none());
    found
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let name = CONFIGS.into_iter().find(|it| folder.join(it).is_file()).unwrap_or_default();
    let config = draft.yaml(&folder.join(name))?;
    if config["output_only"] == true
        || config["output_only"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("true"))
    {
        return refuse("answers that are handed in as files");
    }
    if !named(folder, &["check", "cor"], &["manager", "controller"]).is_empty() {
        return refuse(
            "a manager that starts the submission's processes and talks to them through named pipes",
        );
    }
    draft.lose_unknown_keys(name, &config, KEYS);

    let either =
        |keys: [&str; 2]| keys.iter().find_map(|key| config.get(key)).unwrap_or(&Value::Null);
    draft.config.title = either(["title", "nome"]).as_str().unwrap_or_default().into();
    draft.config.limits.time = seconds(amount(either(["time_limit", "timeout"]))?)?;
    draft.config.limits.memory = mebibytes(amount(either(["memory_limit", "memlimit"]))?)?;
    if draft.config.limits.time.is_none() || draft.config.limits.memory.is_none() {
        draft
            .doubts
            .push(format!("a limit that {name} leaves out is none in CMS, and the default here"));
    }

    let file = |key: &str, usual: &str| {
        let stated = config.get(key).map(|it| it.as_str().unwrap_or_default());
        stated
            .or((name == CONFIGS[1]).then_some(usual))
            .filter(|it| !it.is_empty())
            .map(String::from)
    };
    draft.config.files.input = file("infile", "input.txt");
    draft.config.files.output = file("outfile", "output.txt");

    match named(folder, &["check", "cor"], &["checker", "correttore"]).first() {
        Some(path) => draft.config.checker = Some(draft.adapted_checker(path, adapter::CMS)?),
        None => {
            draft.doubts.push(
                "CMS rejects an extra or a missing blank line before the output's end; here that is forgiven".into(),
            );
            draft.config.compare =
                Some(Compare { mode: Mode::Tokens, by_line: true, ..Compare::default() })
        }
    }
    take_graders(draft, folder, either(["name", "nome_breve"]).as_str())?;
    for path in named(folder, &["gen"], &["valida", "validator"]) {
        draft.leave(&path, "it wants the number of a subtask, which a validator here is not told");
    }

    let subtasks = plan::read(draft, folder, &config)?;
    // task-maker adds up the cases of a lone subtask, where CMS by itself wants them all.
    let usual = (name == CONFIGS[0] && subtasks.len() == 1).then_some("sum");
    take_subtasks(draft, &subtasks, config["score_type"].as_str().or(usual))?;
    solutions::take(draft, folder, &subtasks)?;
    take_statements(draft, folder)
}

fn take_graders(draft: &mut Draft, folder: &Path, task: Option<&str>) -> Result<()> {
    let mut graders = named(folder, &["sol"], &["grader"]);
    graders.retain(|it| it.extension().is_some());
    if graders.is_empty() {
        return Ok(());
    }

    graders.extend(files::children(&folder.join("sol")).into_iter().filter(|it| is_header(it)));
    draft.drivers(&graders, task.unwrap_or(&files::name(folder)))
}

fn take_subtasks(draft: &mut Draft, subtasks: &[Subtask], kind: Option<&str>) -> Result<()> {
    let folder = |at: usize| {
        if subtasks.len() == 1 { "secret".into() } else { format!("secret/subtask-{at}") }
    };
    let has_checker = draft.config.checker.is_some();
    let score = match kind.map(str::to_lowercase).as_deref() {
        Some("sum") => GroupScore::Proportional,
        None if subtasks.iter().all(|it| it.is_implied) => GroupScore::Proportional,
        None | Some("min" | "groupmin") => GroupScore::Lowest,
        Some("groupmul") if !has_checker => GroupScore::Lowest,
        Some(_) => return refuse(&format!("the score type `{}`", kind.unwrap_or_default())),
    };

    draft.keeps_repeats = true;
    for (at, subtask) in subtasks.iter().enumerate() {
        for (number, input) in &subtask.cases {
            take_case(draft, &format!("{}/{number:03}", folder(at)), *number, input)?;
        }

        let needed = (0..subtasks.len()).filter(|&other| plan::needs(subtasks, at, other));
        let requires: Vec<_> = needed.map(folder).collect();
        if has_checker && !requires.is_empty() {
            draft.lose("partial points in a subtask that another depends on: that other then earns nothing");
        }
        draft.group(&folder(at), subtask.points, score, &requires);
    }
    Ok(())
}

/// Files that were generated before go ahead of generating them again.
fn take_case(draft: &mut Draft, name: &str, number: usize, input: &Input) -> Result<()> {
    let stored = draft.named(&format!("input/input{number}.txt"))?;
    let answer = Some(draft.named(&format!("output/output{number}.txt"))?).filter(|it| it.exists());

    match input {
        Input::Copied(path) if !stored.exists() => draft.case(name, path, answer.as_deref()),
        Input::Generated(path, args) if !stored.exists() => {
            let program = draft.needed_program(path, "makes the cases")?;
            draft.config.generate.push(GenerateEntry {
                case: name.into(),
                args: args.clone(),
                ..program.into()
            });
            let answer = answer.map(|it| draft.open(&it)).transpose()?;
            draft.store_case(name, None, answer)
        }
        Input::Stored | Input::Copied(_) | Input::Generated(..) => {
            draft.case(name, &stored, answer.as_deref())
        }
    }
}

fn take_statements(draft: &mut Draft, folder: &Path) -> Result<()> {
    let mut statements = Vec::new();
    for path in ["statement", "testo"].iter().flat_map(|it| files::children(&folder.join(it))) {
        let language = match files::stem(&path).as_str() {
            "english" | "statement" => "en",
            "italian" | "testo" => "it",
            _ => continue,
        };
        match files::extension(&path).as_str() {
            "md" | "tex" | "typ" => statements.push(draft.read_statement(language, &path)?),
            "pdf" => draft.copy(&path)?,
            _ => {}
        }
    }
    draft.statements(statements)
}
