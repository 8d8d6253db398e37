//! Polygon packages, which `problem.xml` describes.
//!
//! Only the test set called `tests` is taken. A package whose solutions are run several times is refused.

mod testset;

use std::path::{Path, PathBuf};

use roxmltree::{Document, Node};
use tribunal_base::error::{Fault, OrFault, Result, ensure};
use tribunal_base::files;
use tribunal_base::verdict::Verdict::{self, *};
use tribunal_engine::problem::{ProgramEntry, Protocol, Solution};

use super::account::refuse;
use super::draft::Draft;
use super::statement::Statement;

/// The parser compares each attribute of an element with every other, and so each namespace.
const MAX_ATTRIBUTES: usize = 256;
const LANGUAGE_CODES: [(&str, &str); 5] =
    [("english", "en"), ("russian", "ru"), ("chinese", "zh"), ("korean", "ko"), ("japanese", "ja")];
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

/// The elements at a path such as `assets/solutions/solution`.
fn all<'a>(node: Node<'a, 'a>, path: &str) -> Vec<Node<'a, 'a>> {
    path.split('/').fold(vec![node], |nodes, tag| {
        nodes.iter().flat_map(Node::children).filter(|child| child.has_tag_name(tag)).collect()
    })
}

fn text_at<'a>(node: Node<'a, 'a>, path: &str) -> Option<&'a str> {
    all(node, path).first()?.text().map(str::trim)
}

fn source_path(draft: &Draft, program: Node) -> Result<PathBuf> {
    let source = program.children().find(|child| child.has_tag_name("source"));
    let path = source.and_then(|source| source.attribute("path"));
    draft.named(path.or_fault(Fault::Problem, "a program in problem.xml has no source")?)
}

fn optional_program(draft: &mut Draft, program: Node) -> Result<Option<ProgramEntry>> {
    let path = source_path(draft, program)?;
    let kind = program.children().find_map(|child| child.attribute("type")).unwrap_or_default();
    if ["python.2", "python.pypy2"].contains(&kind) {
        draft.leave(&path, "it is in Python 2");
        return Ok(None);
    }

    let lang = kind.contains("pypy").then(|| "pypy".into());
    Ok(draft.optional_program(&path)?.map(|program| ProgramEntry { lang, ..program }))
}

fn has_too_many_attributes(xml: &str) -> bool {
    let is_value = |after: &&str| after.trim_start().starts_with(['"', '\'']);
    let is_crowded = |tag: &str| tag.split('=').filter(is_value).count() > MAX_ATTRIBUTES;
    xml.split('<').any(is_crowded) || xml.matches("xmlns").count() > MAX_ATTRIBUTES
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let text = draft.text(&folder.join("problem.xml"))?;
    ensure!(
        !has_too_many_attributes(&text),
        Problem,
        "problem.xml has over {MAX_ATTRIBUTES} namespaces, or attributes in one element; download the package again"
    );
    let document = Document::parse(&text).or_fault(Fault::Problem, "correct problem.xml")?;
    let problem = document.root_element();
    let judging = *all(problem, "judging")
        .first()
        .or_fault(Fault::Problem, "problem.xml has no <judging>; download the package again")?;

    if judging.attribute("run-count").is_some_and(|count| count != "1") {
        return refuse("several runs for each test");
    }
    for asset in all(problem, "assets").iter().flat_map(Node::children).filter(Node::is_element) {
        let name = asset.tag_name().name();
        if !["checker", "interactor", "validators", "solutions"].contains(&name)
            && asset.first_element_child().is_some()
        {
            draft.lose(format!("<{name}> in problem.xml: its meaning is not known"));
        }
    }

    take_metadata(draft, problem, judging);
    take_graders(draft, problem)?;
    take_programs(draft, problem)?;
    take_statements(draft, problem)?;

    let (main, others): (Vec<_>, _) =
        all(judging, "testset").into_iter().partition(|set| set.attribute("name") == Some("tests"));
    let others = others.iter().filter_map(|set| set.attribute("name"));
    draft.left.extend(others.map(|name| format!("the test set `{name}`: only `tests` is judged")));

    let main = main
        .first()
        .or_fault(Fault::Problem, "problem.xml has no test set called `tests`; rename one")?;
    testset::take(draft, problem, *main)
}

fn take_metadata(draft: &mut Draft, problem: Node, judging: Node) {
    let config = &mut draft.config;
    let mut names = all(problem, "names/name");
    names.sort_by_key(|name| name.attribute("language") != Some("english"));
    config.title =
        names.first().and_then(|name| name.attribute("value")).unwrap_or_default().into();
    config.source = problem.attribute("url").map(Into::into);

    let file = |key| judging.attribute(key).filter(|name| !["", "stdin", "stdout"].contains(name));
    config.files.input = file("input-file").map(Into::into);
    config.files.output = file("output-file").map(Into::into);
}

/// Resources that are compiled with each solution.
fn take_graders(draft: &mut Draft, problem: Node) -> Result<()> {
    let mut paths = Vec::new();
    for file in all(problem, "files/resources/file") {
        let is_for_solutions =
            all(file, "assets/asset").iter().any(|it| it.attribute("name") == Some("solution"));
        let path = draft.named(file.attribute("path").unwrap_or_default())?;
        if is_for_solutions && draft.engine.languages().is_code(&files::extension(&path)) {
            paths.push(path);
        } else if is_for_solutions {
            draft.lose_file(&path, "a submission does not find it");
        }
    }
    if paths.is_empty() { Ok(()) } else { draft.drivers(&paths, "solution") }
}

fn take_programs(draft: &mut Draft, problem: Node) -> Result<()> {
    for checker in all(problem, "assets/checker") {
        let path = source_path(draft, checker)?;
        draft.config.checker = Some(draft.checker(&path, Protocol::Testlib)?);
    }
    for interactor in all(problem, "assets/interactor") {
        let path = source_path(draft, interactor)?;
        draft.config.interactor = Some(draft.checker(&path, Protocol::Testlib)?);
    }

    for validator in all(problem, "assets/validators/validator") {
        let validator = optional_program(draft, validator)?;
        draft.config.input.validator.extend(validator);
    }
    for solution in all(problem, "assets/solutions/solution") {
        take_solution(draft, solution)?;
    }
    Ok(())
}

fn take_solution(draft: &mut Draft, node: Node) -> Result<()> {
    let tag = node.attribute("tag").unwrap_or_default();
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
            draft.leave(&source_path(draft, node)?, &format!("its tag `{tag}` names no verdict"));
            return Ok(());
        }
    };

    if let Some(program) = optional_program(draft, node)? {
        if tag == "main" {
            draft.config.reference = Some(program.clone());
        }
        draft.config.solutions.push(Solution { expect: expect.into(), ..program.into() });
    }
    Ok(())
}

fn take_statements(draft: &mut Draft, problem: Node) -> Result<()> {
    let mut texts = Vec::new();
    for node in all(problem, "statements/statement") {
        let (Some(language), Some(path)) = (node.attribute("language"), node.attribute("path"))
        else {
            continue;
        };
        let whole = draft.named(path)?;
        if files::extension(&whole) != "tex" || !whole.exists() {
            continue;
        }

        let mut text = String::new();
        for (section, heading) in SECTIONS {
            let path = draft.named(&format!("statement-sections/{language}/{section}.tex"))?;
            if path.exists() {
                text += &format!("{heading}{}\n\n", draft.text(&path)?.trim());
            }
        }

        draft.copy(files::parent(&whole))?;
        let code = LANGUAGE_CODES
            .iter()
            .find(|(name, _)| *name == language)
            .map_or(language, |(_, code)| code);
        let statement = draft.read_statement(code, &whole)?;
        texts.push(if text.is_empty() { statement } else { Statement { text, ..statement } });
    }
    draft.statements(texts)
}
