//! A Polygon test set: its limits, its tests with their generators, and its scored groups.
//!
//! Tests keep their numbers. A sample that counts towards a score is also stored as a secret case.

use std::path::{Path, PathBuf};

use roxmltree::Node;
use tribunal_base::error::{Fault, OrFault, Result, ensure};
use tribunal_base::files;
use tribunal_base::units::MIB;
use tribunal_engine::problem::{CaseEntry, GenerateEntry, GroupScore, ProgramEntry};

use super::{all, source_path, text_at};
use crate::import::draft::{Draft, mebibytes, seconds};
use crate::import::yaml::amount;

const AS_PERCENT: &str = "treat-points-from-checker-as-percent";

struct ScoredTest<'a> {
    case: String,
    group: Option<&'a str>,
    points: f64,
}

pub fn take(draft: &mut Draft, problem: Node, set: Node) -> Result<()> {
    let number_at = |path| amount(&text_at(set, path).into());
    let limits = &mut draft.config.limits;
    limits.time = seconds(number_at("time-limit")?.map(|time| time / 1000.0))?;
    limits.memory = mebibytes(number_at("memory-limit")?.map(|bytes| bytes / MIB as f64))?;

    let tests = all(set, "tests/test");
    if let Some(count) = number_at("test-count")?.filter(|count| *count > tests.len() as f64) {
        draft.lose(format!("tests: problem.xml counts {count}, and lists only {}", tests.len()));
    }
    let groups = all(set, "groups/group");
    let is_scored = tests.iter().chain(&groups).any(|node| points(node) > Some(0.0));
    draft.keeps_repeats = is_scored;

    let mut scored = Vec::new();
    for (number, test) in (1..).zip(&tests) {
        let input = test_file(draft, set, "input-path-pattern", number)?;
        let answer = test_file(draft, set, "answer-path-pattern", number)?;
        let answer = answer.exists().then_some(answer);

        let is_sample = test.attribute("sample") == Some("true");
        let group = test.attribute("group");
        let counts = is_scored && (group.is_some() || points(test) > Some(0.0));
        let folder = group.map_or(String::new(), |name| format!("{name}/"));
        let secret = format!("secret/{folder}{number:02}");

        let mut store_as = |name: String| {
            let generator = take_generator(draft, problem, *test)?;
            ensure!(
                input.exists() || generator.is_some(),
                Problem,
                "test {number} is missing and cannot be generated; download the full package"
            );
            store(draft, name, &input, answer.as_deref(), generator)
        };
        if is_sample {
            store_as(format!("sample/{number:02}"))?;
        }
        if counts || !is_sample {
            store_as(secret.clone())?;
        }

        if counts {
            scored.push(ScoredTest { case: secret, group, points: points(test).unwrap_or(0.0) });
        }
    }

    let gives_points = take_scale(draft, problem, &groups, &scored)?;
    take_groups(draft, &groups, &scored, gives_points);
    Ok(())
}

/// Says what a checker's points are out of: 100, or else the test's own. Returns whether it gives any.
fn take_scale(
    draft: &mut Draft,
    problem: Node,
    groups: &[Node],
    scored: &[ScoredTest],
) -> Result<bool> {
    let judges: Vec<_> = draft
        .config
        .checker
        .iter()
        .chain(&draft.config.interactor)
        .map(|it| draft.named(&it.path))
        .collect();
    let mut gives_points = false;
    for path in judges {
        let path = path?;
        gives_points |= draft.gives_points(&path)? || draft.mentions(&path, &["_pc("])?;
    }

    // It is found as an attribute, an element or a property.
    let is_percent = problem.descendants().any(|node| {
        let element = node.text().filter(|_| node.has_tag_name(AS_PERCENT));
        let property =
            node.attribute("value").filter(|_| node.attribute("name") == Some(AS_PERCENT));
        node.attribute(AS_PERCENT).or(element).or(property).is_some_and(|it| it.trim() == "true")
    });

    let own = |test: &ScoredTest| {
        let group =
            groups.iter().find(|it| test.group.is_some() && it.attribute("name") == test.group);
        Some(test.points).filter(|it| *it > 0.0).or(group.and_then(points)).filter(|it| *it > 0.0)
    };
    let most = match is_percent {
        true => Some(100.0),
        false => scored.iter().filter_map(own).reduce(f64::max).filter(|_| gives_points),
    };
    if gives_points && most.is_none() {
        draft.lose("the scale of the checker's points, as no test has any; set `max_points`");
    }

    let config = &mut draft.config;
    config.checker.iter_mut().chain(&mut config.interactor).for_each(|it| it.max_points = most);
    for test in scored.iter().filter(|_| gives_points && !is_percent) {
        draft.set_up(
            &test.case,
            CaseEntry {
                max_points: own(test).filter(|it| Some(*it) != most),
                ..CaseEntry::default()
            },
        );
    }
    Ok(most.is_some())
}

fn points(node: &Node) -> Option<f64> {
    node.attribute("points")?.parse().ok()
}

fn test_file(draft: &Draft, set: Node, key: &str, number: usize) -> Result<PathBuf> {
    let name = text_at(set, key).and_then(|pattern| numbered(pattern, number));
    draft.named(&name.or_fault(Fault::Problem, format!("correct <{key}> in problem.xml"))?)
}

/// Fills a pattern such as `tests/%02d.a`.
fn numbered(pattern: &str, number: usize) -> Option<String> {
    let (before, rest) = pattern.split_once('%')?;
    let (width, after) = rest.split_once('d')?;
    let width = usize::from(width.parse::<u8>().unwrap_or(0));
    Some(format!("{before}{number:0width$}{after}"))
}

fn store(
    draft: &mut Draft,
    name: String,
    input: &Path,
    answer: Option<&Path>,
    generator: Option<ProgramEntry>,
) -> Result<()> {
    if input.exists() {
        draft.case(&name, input, answer)?;
    } else {
        let answer = answer.map(|path| draft.open(path)).transpose()?;
        draft.store_case(&name, None, answer)?;
    }

    // A repeat was left out, and its generator would bring it back.
    if let Some(program) = generator
        && !draft.repeats.contains(&name)
    {
        draft.config.generate.push(GenerateEntry { case: name, ..program.into() });
    }
    Ok(())
}

/// Where a group's tests differ in points, each test becomes a group of its own.
fn take_groups(draft: &mut Draft, groups: &[Node], scored: &[ScoredTest], gives_points: bool) {
    for test in scored {
        let declared = groups
            .iter()
            .find(|group| test.group.is_some() && group.attribute("name") == test.group);
        let dependencies =
            declared.map_or(Vec::new(), |group| all(*group, "dependencies/dependency"));
        let requires: Vec<_> = dependencies
            .iter()
            .filter_map(|it| Some(format!("secret/{}", it.attribute("group")?)))
            .collect();

        let members = || scored.iter().filter(|other| other.group == test.group);
        let total = members().map(|member| member.points).sum();
        let folder = format!("secret/{}", test.group.unwrap_or_default());
        let (name, points, score) = match declared {
            Some(group) if group.attribute("points-policy") == Some("complete-group") => (
                folder,
                points(group).unwrap_or(total),
                if gives_points { GroupScore::Lowest } else { GroupScore::All },
            ),
            _ if test.group.is_some() && members().all(|member| member.points == test.points) => {
                (folder, total, GroupScore::Proportional)
            }
            _ => (test.case.clone(), test.points, GroupScore::Proportional),
        };

        if draft.config.groups.iter().all(|known| known.name != name) {
            draft.group(&name, points, score, &requires);
        }
    }
}

/// The command that makes a test, if it is one program that prints it.
fn take_generator(draft: &mut Draft, problem: Node, test: Node) -> Result<Option<ProgramEntry>> {
    let command = test.attribute("cmd").filter(|_| !test.has_attribute("from-file"));
    let Some(mut words) = command.and_then(shlex::split).filter(|words| !words.is_empty()) else {
        return Ok(None);
    };
    let name = words.remove(0);

    for executable in all(problem, "files/executables/executable") {
        let path = source_path(draft, executable)?;
        if files::stem(&path) == name
            && let Ok(program) = draft.program(&path)?
        {
            let program = ProgramEntry { args: words, ..program };
            // testlib seeds itself from all its arguments, so one more gives a similar input.
            if draft.config.input.generator.iter().all(|known| known.path != program.path) {
                draft.config.input.generator.push(program.clone());
            }
            return Ok(Some(program));
        }
    }
    Ok(None)
}
