//! Polygon packages, which `problem.xml` describes.

use std::path::{Path, PathBuf};

use roxmltree::{Document, Node};

use super::draft::{Draft, mebibytes, refuse, seconds};
use crate::base::error::{Fault, OrFault, Result, ensure};
use crate::base::files;
use crate::base::units::MIB;
use crate::base::verdict::Verdict::{self, *};
use crate::problem::{GenerateEntry, Group, GroupScore, ProgramEntry, Protocol, Solution};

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

pub fn recognises(folder: &Path) -> bool {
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

fn source(draft: &Draft, program: Node) -> Result<PathBuf> {
    let source = program.children().find(|child| child.has_tag_name("source"));
    draft.named(
        source
            .and_then(|source| source.attribute("path"))
            .or_fault(Fault::Problem, "a program in problem.xml has no source")?,
    )
}

fn optional(draft: &mut Draft, program: Node) -> Result<Option<ProgramEntry>> {
    let path = source(draft, program)?;
    let kind = program.children().find_map(|child| child.attribute("type")).unwrap_or_default();
    if ["python.2", "python.pypy2"].contains(&kind) {
        draft.leave(&path, "it is in Python 2");
        return Ok(None);
    }
    let lang = kind.contains("pypy").then(|| "pypy".into());
    Ok(draft.optional(&path)?.map(|program| ProgramEntry { lang, ..program }))
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let text = draft.text(&folder.join("problem.xml"))?;
    let document = Document::parse(&text).or_fault(Fault::Problem, "correct problem.xml")?;
    let problem = document.root_element();
    let judging = *all(problem, "judging")
        .first()
        .or_fault(Fault::Problem, "problem.xml has no <judging>; download the package again")?;
    if judging.attribute("run-count").is_some_and(|count| count != "1") {
        return refuse("several runs for each test");
    }
    if all(problem, "files/resources/file/assets/asset")
        .iter()
        .any(|it| it.attribute("name") == Some("solution"))
    {
        return refuse("a grader that is compiled with each solution");
    }
    let mut names = all(problem, "names/name");
    names.sort_by_key(|name| name.attribute("language") != Some("english"));
    draft.config.title =
        names.first().and_then(|name| name.attribute("value")).unwrap_or_default().into();
    draft.config.source = problem.attribute("url").map(Into::into);
    let file = |key| judging.attribute(key).filter(|name| !["", "stdin", "stdout"].contains(name));
    draft.config.files.input = file("input-file").map(Into::into);
    draft.config.files.output = file("output-file").map(Into::into);
    for checker in all(problem, "assets/checker") {
        draft.config.checker = Some(draft.essential(&source(draft, checker)?, Protocol::Testlib)?);
    }
    for interactor in all(problem, "assets/interactor") {
        draft.config.interactor =
            Some(draft.essential(&source(draft, interactor)?, Protocol::Testlib)?);
    }
    for validator in all(problem, "assets/validators/validator") {
        let validator = optional(draft, validator)?;
        draft.config.input.validator.extend(validator);
    }
    all(problem, "assets/solutions/solution")
        .into_iter()
        .try_for_each(|node| solution(draft, node))?;
    statements(draft, problem)?;
    let (main, others): (Vec<_>, _) =
        all(judging, "testset").into_iter().partition(|set| set.attribute("name") == Some("tests"));
    let others = others.iter().filter_map(|set| set.attribute("name"));
    draft.left.extend(others.map(|name| format!("the test set `{name}`: only `tests` is judged")));
    tests(
        draft,
        problem,
        *main
            .first()
            .or_fault(Fault::Problem, "problem.xml has no test set called `tests`; rename one")?,
    )
}

fn solution(draft: &mut Draft, node: Node) -> Result<()> {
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
            draft.leave(&source(draft, node)?, &format!("its tag `{tag}` names no verdict"));
            return Ok(());
        }
    };
    if let Some(program) = optional(draft, node)? {
        if tag == "main" {
            draft.config.reference = Some(program.clone());
        }
        draft.config.solutions.push(Solution { expect: expect.into(), ..program.into() });
    }
    Ok(())
}

fn statements(draft: &mut Draft, problem: Node) -> Result<()> {
    let mut texts = Vec::new();
    for node in all(problem, "statements/statement") {
        let (Some(language), Some(path)) = (node.attribute("language"), node.attribute("path"))
        else {
            continue;
        };
        let (whole, mut text) = (draft.named(path)?, String::new());
        if files::extension(&whole) != "tex" || !whole.exists() {
            continue;
        }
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
        texts.push((code.into(), if text.is_empty() { draft.text(&whole)? } else { text }));
    }
    draft.statements(texts)
}

/// Fills a pattern such as `tests/%02d.a`.
fn numbered(pattern: &str, number: usize) -> Option<String> {
    let (before, rest) = pattern.split_once('%')?;
    let (width, after) = rest.split_once('d')?;
    Some(format!(
        "{before}{number:0width$}{after}",
        width = width.parse::<u8>().unwrap_or(0).into()
    ))
}

fn tests(draft: &mut Draft, problem: Node, set: Node) -> Result<()> {
    let number_at = |path| text_at(set, path)?.parse::<f64>().ok();
    draft.config.limits.time = seconds(number_at("time-limit").map(|time| time / 1000.0))?;
    draft.config.limits.memory =
        mebibytes(number_at("memory-limit").map(|bytes| bytes / MIB as f64))?;
    let (tests, groups) = (all(set, "tests/test"), all(set, "groups/group"));
    let points =
        |node: &Node| node.attribute("points").and_then(|points| points.parse::<f64>().ok());
    let is_scored = tests.iter().chain(&groups).any(|node| points(node) > Some(0.0));
    draft.keeps_repeats = is_scored;
    let mut scored = Vec::new();
    for (number, test) in (1..).zip(&tests) {
        let [input, answer] = ["input-path-pattern", "answer-path-pattern"].map(|key| {
            let name = text_at(set, key).and_then(|pattern| numbered(pattern, number));
            draft.named(&name.or_fault(Fault::Problem, format!("correct <{key}> in problem.xml"))?)
        });
        let (input, answer) = (input?, Some(answer?).filter(|answer| answer.exists()));
        let (is_sample, group) =
            (test.attribute("sample") == Some("true"), test.attribute("group"));
        let secret =
            format!("secret/{}{number:02}", group.map_or(String::new(), |name| format!("{name}/")));
        // A sample that counts towards a score is stored in both places.
        let counts = is_scored && (group.is_some() || points(test) > Some(0.0));
        let sample = is_sample.then(|| format!("sample/{number:02}"));
        for name in sample.into_iter().chain((counts || !is_sample).then(|| secret.clone())) {
            let generator = generator(draft, problem, *test)?;
            ensure!(
                input.exists() || generator.is_some(),
                Problem,
                "test {number} is missing and cannot be generated; download the full package"
            );
            let repeats = draft.repeats;
            match input.exists() {
                true => draft.case(&name, &input, answer.as_deref())?,
                false => draft.store_case(
                    &name,
                    None,
                    answer.as_ref().map(|path| draft.open(path)).transpose()?,
                )?,
            }
            let generator = generator.filter(|_| draft.repeats == repeats);
            draft
                .config
                .generate
                .extend(generator.map(|program| GenerateEntry { case: name, ..program.into() }));
        }
        scored.extend(counts.then(|| (secret, group, points(test).unwrap_or(0.0))));
    }
    let rule = |name| groups.iter().find(|group| group.attribute("name") == name && name.is_some());
    for (case, group, worth) in &scored {
        let dependencies =
            rule(*group).map_or(Vec::new(), |rule| all(*rule, "dependencies/dependency"));
        let requires = dependencies
            .iter()
            .filter_map(|it| Some(format!("secret/{}", it.attribute("group")?)))
            .collect();
        let members =
            || scored.iter().filter(|(_, other, _)| other == group).map(|(.., worth)| *worth);
        let (folder, total) = (format!("secret/{}", group.unwrap_or_default()), members().sum());
        let (name, points, score) = match rule(*group) {
            Some(rule) if rule.attribute("points-policy") == Some("complete-group") => {
                (folder, points(rule).unwrap_or(total), GroupScore::All)
            }
            _ if group.is_some() && members().all(|other| other == *worth) => {
                (folder, total, GroupScore::Proportional)
            }
            _ => (case.clone(), *worth, GroupScore::Proportional),
        };
        if draft.config.groups.iter().all(|known| known.name != name) {
            draft.config.groups.push(Group { name, points, score, requires });
        }
    }
    Ok(())
}

/// The command that makes a test, if it is one program that prints it.
fn generator(draft: &mut Draft, problem: Node, test: Node) -> Result<Option<ProgramEntry>> {
    let command = test.attribute("cmd").filter(|_| !test.has_attribute("from-file"));
    let Some(mut words) = command.and_then(shlex::split).filter(|words| !words.is_empty()) else {
        return Ok(None);
    };
    let name = words.remove(0);
    for executable in all(problem, "files/executables/executable") {
        let path = source(draft, executable)?;
        if files::stem(&path) == name
            && let Ok(program) = draft.program(&path)?
        {
            let program = ProgramEntry { args: words, ..program };
            // testlib seeds itself from all its arguments, so one more gives a like input.
            if draft.config.input.generator.iter().all(|known| known.path != program.path) {
                draft.config.input.generator.push(program.clone());
            }
            return Ok(Some(program));
        }
    }
    Ok(None)
}
