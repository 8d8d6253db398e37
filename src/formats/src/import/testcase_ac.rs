//! The folders of the testcase.ac archive.
//!
//! A file's name gives its role. Samples are taken first, so that of two equal cases the sample
//! stays.

use std::path::Path;

use serde_json::Value;
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::verdict::Verdict;
use tribunal_engine::problem::{GenerateEntry, ProgramEntry, Protocol, Solution};

use super::draft::{Draft, mebibytes, seconds};
use super::pairs::grouped;
use super::programs::TESTLIB;
use super::yaml::amount;

/// These folders have few stored cases, so each generator also gives some, which go here.
pub(crate) const SEEDED: &str = "secret/seeded/";
const SEEDS: u32 = 10;

#[derive(Clone, Copy)]
enum Role {
    Correct,
    Rejected,
    Generator,
    SingleGenerator,
    Validator,
}

/// By the start of a program's file name.
const ROLES: [(&str, Role); 5] = [
    ("correct", Role::Correct),
    ("rejected", Role::Rejected),
    ("generator", Role::Generator),
    ("singlegen", Role::SingleGenerator),
    ("validator.", Role::Validator),
];

pub(crate) fn recognises(folder: &Path) -> bool {
    folder.join("metadata.yaml").is_file()
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let metadata = draft.yaml(&folder.join("metadata.yaml"))?;
    let checker = folder.join("checker.cpp");
    if metadata["isSpecialJudge"] == true && !checker.exists() {
        draft.lose("its special judge: there is no checker.cpp, so only one answer is right");
    }

    take_metadata(draft, &metadata)?;
    draft.has_spare_inputs = true;
    draft.take_from_library(TESTLIB)?;
    if checker.exists() {
        draft.config.checker = Some(draft.checker(&checker, Protocol::Testlib)?);
    }
    if metadata["outputOnly"] == true {
        draft.store_case("secret/no-input", Some(&b""[..]), None)?;
    }

    let mut children = files::children(folder);
    children.sort_by_key(|path| !files::name(path).starts_with("sample"));
    for path in children {
        let name = files::name(&path);
        if name.contains(".out") {
            continue;
        }

        if let Some((_, role)) = ROLES.into_iter().find(|(start, _)| name.starts_with(start)) {
            let lang = metadata["codes"][&name].as_str().and_then(language);
            if let Some(program) = draft.optional_program(&path)? {
                take_program(draft, role, &path, ProgramEntry { lang, ..program })?;
            }
        } else if name.starts_with("testcase") || name.contains(".in") {
            let answer = folder.join(name.replacen(".in", ".out", 1));
            let answer = (answer != path && answer.exists()).then_some(answer);
            let case = name.trim_end_matches(".txt").replacen(".in", "", 1);
            draft.case(&grouped(&case.replace("sample_", "sample/")), &path, answer.as_deref())?;
        } else if name == "description.md" {
            let statement = draft.read_statement("en", &path)?;
            draft.statements(vec![statement])?;
        }
    }
    Ok(())
}

fn take_metadata(draft: &mut Draft, metadata: &Value) -> Result<()> {
    let known =
        "title externalLink authors timeLimitMs memoryLimitMb isSpecialJudge outputOnly codes";
    draft.lose_unknown_keys("metadata.yaml", metadata, known);

    let config = &mut draft.config;
    config.title = metadata["title"].as_str().unwrap_or_default().into();
    config.source = metadata["externalLink"].as_str().map(Into::into);

    // The archive writes 0 for a limit that is not known.
    let limit = |key: &str| amount(&metadata[key]).map(|it| it.filter(|limit| *limit > 0.0));
    config.limits.time = seconds(limit("timeLimitMs")?.map(|time| time / 1000.0))?;
    config.limits.memory = mebibytes(limit("memoryLimitMb")?)?;
    config.limits.language_bonus =
        config.source.as_ref().is_some_and(|link| link.contains("acmicpc.net"));
    Ok(())
}

fn language(tag: &str) -> Option<String> {
    let id = match tag {
        "cpp14" | "cpp17" => "cpp17",
        "cpp20" | "cpp23" => tag,
        "pypy3" => "pypy",
        _ => return None,
    };
    Some(id.into())
}

fn take_program(draft: &mut Draft, role: Role, path: &Path, program: ProgramEntry) -> Result<()> {
    let config = &mut draft.config;
    let stem = files::stem(path);

    match role {
        Role::Correct => draft.add_accepted(program),
        Role::Rejected => {
            config.solutions.push(Solution { expect: Verdict::REJECTIONS.into(), ..program.into() })
        }
        Role::Generator => {
            config.generate.extend((1..=SEEDS).map(|seed| GenerateEntry {
                case: format!("{SEEDED}{stem}-{seed}"),
                args: vec![seed.to_string()],
                ..program.clone().into()
            }));
            config.input.generator.push(program);
        }
        Role::SingleGenerator => {
            let case = format!("secret/{stem}");
            config.generate.push(GenerateEntry { case: case.clone(), ..program.into() });

            let answer = path.with_file_name(files::name(path) + ".out");
            if answer.exists() {
                draft.store_case(&case, None, Some(draft.open(&answer)?))?;
            }
        }
        Role::Validator => config.input.validator.push(program),
    }
    Ok(())
}
