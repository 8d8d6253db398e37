//! Imports a Polygon package, which `problem.xml` describes.
//!
//! Only the test set called `tests` is taken. A package whose solutions are run several times on
//! each test is refused.

mod testset;
mod xml;

use std::path::Path;

use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::verdict::Verdict::{self, *};
use tribunal_engine::problem::{ProgramEntry, Protocol, Solution};

use super::account::refuse;
use super::draft::Draft;
use super::statement::Statement;
use xml::{ProblemXml, Program, StatementFile};

const LANGUAGE_CODES: [(&str, &str); 5] =
    [("english", "en"), ("russian", "ru"), ("chinese", "zh"), ("korean", "ko"), ("japanese", "ja")];
/// The files that a statement is split into, each with the heading that we put above it.
const SECTIONS: [(&str, &str); 6] = [
    ("legend", ""),
    ("input", "## Input\n\n"),
    ("output", "## Output\n\n"),
    ("interaction", "## Interaction\n\n"),
    ("scoring", "## Scoring\n\n"),
    ("notes", "## Notes\n\n"),
];

pub(crate) fn recognises(folder: &Path) -> bool {
    folder.join("problem.xml").is_file()
}

fn optional_program(draft: &mut Draft, program: &Program) -> Result<Option<ProgramEntry>> {
    let path = draft.path_of(program.source()?)?;
    if ["python.2", "python.pypy2"].contains(&program.r#type) {
        draft.leave(&path, "it is in Python 2");
        return Ok(None);
    }

    let lang = program.r#type.contains("pypy").then(|| "pypy".into());
    Ok(draft.optional_program(&path)?.map(|program| ProgramEntry { lang, ..program }))
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let text = draft.text(&folder.join("problem.xml"))?;
    let document = xml::parse(&text)?;
    let problem = &ProblemXml::read(&document)?;

    if problem.run_count.is_some_and(|count| count != "1") {
        return refuse("several runs for each test");
    }
    for name in &problem.unknown_assets {
        draft.lose(format!("<{name}> in problem.xml: its meaning is not known"));
    }

    let config = &mut draft.config;
    config.title = problem.name.unwrap_or_default().into();
    config.source = problem.url.map(Into::into);
    config.files.input = problem.input_file.map(Into::into);
    config.files.output = problem.output_file.map(Into::into);

    take_graders(draft, problem)?;
    take_programs(draft, problem)?;
    take_statements(draft, problem)?;

    for name in &problem.other_test_sets {
        draft.left.push(format!("the test set `{name}`: only `tests` is judged"));
    }
    testset::take(draft, problem)
}

/// Makes drivers of the resources that are compiled with each solution.
fn take_graders(draft: &mut Draft, problem: &ProblemXml) -> Result<()> {
    let mut paths = Vec::new();
    for name in &problem.solution_resources {
        let path = draft.path_of(name)?;
        if draft.engine.languages().is_code(&files::extension(&path)) {
            paths.push(path);
        } else {
            draft.lose_file(&path, "a submission does not find it");
        }
    }
    if paths.is_empty() { Ok(()) } else { draft.add_drivers(&paths, "solution") }
}

fn take_programs(draft: &mut Draft, problem: &ProblemXml) -> Result<()> {
    for checker in &problem.checkers {
        let path = draft.path_of(checker.source()?)?;
        draft.config.checker = Some(draft.copy_checker(&path, Protocol::Testlib)?);
    }
    for interactor in &problem.interactors {
        let path = draft.path_of(interactor.source()?)?;
        draft.config.interactor = Some(draft.copy_checker(&path, Protocol::Testlib)?);
    }

    for validator in &problem.validators {
        let validator = optional_program(draft, validator)?;
        draft.config.input.validator.extend(validator);
    }
    problem.solutions.iter().try_for_each(|solution| take_solution(draft, solution))
}

fn take_solution(draft: &mut Draft, solution: &Program) -> Result<()> {
    let tag = solution.tag;
    let expect: &[Verdict] = match tag {
        "main" | "accepted" => &[Accepted],
        "wrong-answer" => &[WrongAnswer],
        "presentation-error" => &[Presentation],
        "time-limit-exceeded" => &[TimeLimit],
        "memory-limit-exceeded" => &[MemoryLimit],
        "time-limit-exceeded-or-accepted" => &[TimeLimit, Accepted],
        "time-limit-exceeded-or-memory-limit-exceeded" => &[TimeLimit, MemoryLimit],
        "rejected" => &Verdict::REJECTIONS,
        _ => {
            let path = draft.path_of(solution.source()?)?;
            draft.leave(&path, &format!("its tag `{tag}` names no verdict"));
            return Ok(());
        }
    };

    if let Some(program) = optional_program(draft, solution)? {
        if tag == "main" {
            draft.config.reference = Some(program.clone());
        }
        draft.config.solutions.push(Solution { expect: expect.into(), ..program.into() });
    }
    Ok(())
}

fn take_statements(draft: &mut Draft, problem: &ProblemXml) -> Result<()> {
    let mut texts = Vec::new();
    for &StatementFile { language, path } in &problem.statements {
        let whole = draft.path_of(path)?;
        if files::extension(&whole) != "tex" || !whole.exists() {
            continue;
        }

        let mut text = String::new();
        for (section, heading) in SECTIONS {
            let path = draft.path_of(&format!("statement-sections/{language}/{section}.tex"))?;
            if path.exists() {
                text += &format!("{heading}{}\n\n", draft.text(&path)?.trim());
            }
        }

        draft.copy(files::parent(&whole))?;
        let known = LANGUAGE_CODES.iter().find(|(name, _)| *name == language);
        let code = known.map_or(language, |(_, code)| code);
        let statement = draft.read_statement(code, &whole)?;
        texts.push(if text.is_empty() { statement } else { Statement { text, ..statement } });
    }
    draft.write_statements(texts)
}
