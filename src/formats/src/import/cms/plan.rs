//! Reads which cases a task has, and in which subtasks: from `gen/cases.gen`, `gen/GEN` or `task.yaml`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use tribunal_base::error::{Fault, OrFault, Result, bail, ensure};
use tribunal_base::nesting;
use tribunal_base::text;

use super::named;
use crate::import::draft::Draft;
use crate::import::yaml::{items, number, scalar};

const MAX_CASES: usize = 100_000;

#[derive(Clone)]
pub(crate) enum Input {
    /// It is in `input/`.
    Stored,
    Copied(PathBuf),
    Generated(PathBuf, Vec<String>),
}

#[derive(Default)]
pub(crate) struct Subtask {
    pub points: f64,
    pub name: Option<String>,
    /// The names of those whose cases count in it too. `*` is all before it.
    pub needs: Vec<String>,
    /// With their numbers in the task.
    pub cases: Vec<(usize, Input)>,
    /// Whether it only stands for the whole of a task that has none.
    pub is_implied: bool,
}

/// Whether the cases of subtask number `other` count in number `at` too.
pub fn needs(subtasks: &[Subtask], at: usize, other: usize) -> bool {
    let is_it =
        |name: &String| (name == "*" && other < at) || subtasks[other].name.as_ref() == Some(name);
    at != other && subtasks[at].needs.iter().any(is_it)
}

#[derive(Default)]
struct Plan {
    subtasks: Vec<Subtask>,
    count: usize,
    generators: HashMap<String, PathBuf>,
    /// The one that a bare line runs, if it is not `default`.
    chosen: Option<String>,
}

pub fn read(draft: &mut Draft, folder: &Path, config: &Value) -> Result<Vec<Subtask>> {
    let mut plan = Plan::default();
    if let Some(path) = named(folder, &["gen"], &["generator", "generatore"]).into_iter().next() {
        plan.generators.insert("default".into(), path);
    }

    let file = ["gen/cases.gen", "gen/GEN"].into_iter().find(|it| folder.join(it).exists());
    if let Some(file) = file {
        for (number, line) in (1..).zip(draft.text(&folder.join(file))?.lines()) {
            plan.follow(draft, line.trim(), file.ends_with(".gen"))
                .map_err(|error| error.context(format!("{file}:{number}")))?;
        }
    }

    let declared = config["n_input"].as_u64().map(|count| count as usize);
    ensure!(declared <= Some(MAX_CASES), Problem, "`n_input` is over {MAX_CASES}; correct it");
    let stated = score_parameters(draft, config, file.is_some());
    match (file, declared) {
        (Some(_), None) => {}
        (Some(file), Some(count)) if stated.is_null() => {
            if count > plan.count {
                draft.lose(format!(
                    "cases: `n_input` is {count}, and {file} has only {}",
                    plan.count
                ));
            }
        }
        (_, Some(count)) => plan.resize(count),
        (None, None) => {
            let is_stored =
                |number: &usize| folder.join(format!("input/input{number}.txt")).exists();
            plan.resize((0..).take_while(is_stored).count());
        }
    }

    let count = plan.count;
    ensure!(count > 0, Problem, "it has no cases in gen/GEN, and no input/input0.txt; add them");
    let mut subtasks = plan.subtasks;
    if let Some(groups) = stated.as_array().filter(|it| !it.is_empty()) {
        return regrouped(subtasks, groups);
    }
    if number(stated).is_some() {
        // Points for each case replace the subtasks.
        let cases = subtasks.into_iter().flat_map(|subtask| subtask.cases).collect();
        subtasks = vec![Subtask { cases, is_implied: true, ..Subtask::default() }];
    }
    if subtasks[0].is_implied {
        ensure!(
            subtasks.len() == 1,
            Problem,
            "it has cases before its first subtask; move them into one"
        );
        subtasks[0].points = number(stated)
            .map(|it| it * count as f64)
            .or(number(&config["total_value"]))
            .unwrap_or(100.0);
    }

    ensure!(
        subtasks.iter().all(|it| !it.cases.is_empty()),
        Problem,
        "one of its subtasks has no cases; add one"
    );
    let is_known =
        |name: &&String| *name == "*" || subtasks.iter().any(|it| it.name.as_ref() == Some(name));
    if let Some(name) = subtasks.iter().flat_map(|it| &it.needs).find(|it| !is_known(it)) {
        bail!(Problem, "a subtask depends on `{}`, which names none; correct it", text::line(name));
    }
    Ok(subtasks)
}

/// CMS heeds them only beside `score_type` and `n_input`. With neither a plan nor a count it loads
/// nothing, and they are all that there is to go by.
fn score_parameters<'a>(draft: &mut Draft, config: &'a Value, has_plan: bool) -> &'a Value {
    let stated = &config["score_type_parameters"];
    let is_heeded =
        if config["n_input"].is_null() { !has_plan } else { !config["score_type"].is_null() };
    if is_heeded || stated.is_null() {
        return stated;
    }

    draft.left.push(
        "`score_type_parameters`: CMS ignores it without both `score_type` and `n_input`".into(),
    );
    &Value::Null
}

impl Plan {
    /// Drops the cases from this number on, or adds stored ones up to it.
    fn resize(&mut self, count: usize) {
        for subtask in &mut self.subtasks {
            subtask.cases.retain(|(number, _)| *number < count);
        }
        self.count = self.count.min(count);
        (self.count..count).for_each(|_| self.add(Input::Stored));
    }

    fn last(&mut self) -> &mut Subtask {
        if self.subtasks.is_empty() {
            self.subtasks.push(Subtask { is_implied: true, ..Subtask::default() });
        }
        self.subtasks.last_mut().expect("one was added")
    }

    fn add(&mut self, input: Input) {
        let number = self.count;
        self.last().cases.push((number, input));
        self.count += 1;
    }

    fn run(&mut self, generator: &str, args: &[String]) {
        // With no generator, the file only counts inputs that were made elsewhere.
        let path = self.generators.get(generator).cloned();
        self.add(path.map_or(Input::Stored, |path| Input::Generated(path, args.into())));
    }

    /// `GEN` writes a command as `#ST: 20`, and `cases.gen` as `: SUBTASK 20`.
    fn follow(&mut self, draft: &Draft, line: &str, is_new_style: bool) -> Result<()> {
        let old = line.strip_prefix('#').and_then(|it| it.trim_start().split_once(':'));
        let old =
            old.filter(|it| !is_new_style && ["ST", "STNAME", "STDEP", "COPY"].contains(&it.0));
        let line = old.map_or(line.into(), |(command, rest)| format!(": {command} {rest}"));

        let line = line.split('#').next().unwrap_or_default();
        let (is_command, line) = line.strip_prefix(':').map_or((false, line), |rest| (true, rest));
        let words = if is_new_style {
            shlex::split(line)
        } else {
            Some(line.split_whitespace().map(Into::into).collect())
        };
        let words: Vec<String> = words.or_fault(Fault::Problem, "close the quote")?;

        match (words.first().map(String::as_str), words.get(1..).unwrap_or_default()) {
            (None, _) => {}
            _ if !is_command => self.run(&self.chosen.clone().unwrap_or("default".into()), &words),
            (Some("ST" | "SUBTASK"), [points, rest @ ..]) => {
                let points = points
                    .parse()
                    .or_fault(Fault::Problem, "give the subtask's points as a number")?;
                self.subtasks.push(Subtask {
                    points,
                    name: rest.first().cloned(),
                    ..Subtask::default()
                });
                self.chosen = None;
            }
            (Some("STNAME"), [name]) => self.last().name = Some(name.clone()),
            (Some("STDEP"), names) => self.last().needs.extend_from_slice(names),
            (Some("COPY"), [path]) => self.add(Input::Copied(draft.named(path)?)),
            (Some("GEN"), [name]) => self.chosen = Some(name.clone()),
            (Some("GEN"), [name, path, ..]) => {
                drop(self.generators.insert(name.clone(), draft.named(path)?))
            }
            (Some("RUN"), [name, args @ ..]) => self.run(name, args),
            (Some("VAL" | "CONSTRAINT"), _) => {}
            (Some(command), _) => bail!(
                Problem,
                "`{}` is not known with these arguments; correct it",
                text::line(command)
            ),
        }
        Ok(())
    }
}

/// Each of CMS's groups has its points, and the next so many cases or those whose numbers it matches.
fn regrouped(subtasks: Vec<Subtask>, stated: &[Value]) -> Result<Vec<Subtask>> {
    let names: Vec<_> = subtasks.iter().map(|it| it.name.clone()).collect();
    let mut cases: Vec<_> = subtasks.into_iter().flat_map(|it| it.cases).collect();
    // CMS sorts their names as text, so 1000 comes before 101.
    cases.sort_by_cached_key(|(number, _)| format!("{number:03}"));
    let mut unused = cases.iter();

    let wrong = "correct `score_type_parameters`: give each subtask its points and its cases";
    let subtask = |(at, group): (usize, &Value)| {
        let [points, which] = [("max_score", 0), ("testcases", 1)]
            .map(|(key, at)| group.get(key).unwrap_or(&group[at]));
        let own: Vec<_> = match which.as_u64() {
            Some(count) => unused.by_ref().take(count as usize).cloned().collect(),
            None if which.is_array() => {
                let find = |name: &Value| {
                    let name = format!("{:0>3}", scalar(name));
                    let at =
                        cases.binary_search_by_key(&name, |(number, _)| format!("{number:03}"));
                    let lacking = format!(
                        "a subtask has the case {}, which is missing; add it",
                        text::line(&name)
                    );
                    Ok(cases[at.ok().or_fault(Fault::Problem, lacking)?].clone())
                };
                items(which).into_iter().map(find).collect::<Result<_>>()?
            }
            None => {
                let pattern = scalar(which);
                let pattern =
                    nesting::regex(&format!("^(?:{pattern})")).or_fault(Fault::Problem, wrong)?;
                cases
                    .iter()
                    .filter(|it| pattern.is_match(&format!("{:03}", it.0)))
                    .cloned()
                    .collect()
            }
        };

        let is_whole = !which.is_null()
            && !own.is_empty()
            && which.as_u64().is_none_or(|it| it == own.len() as u64);
        let points = number(points).filter(|_| is_whole).or_fault(Fault::Problem, wrong)?;
        Ok(Subtask {
            points,
            cases: own,
            name: names.get(at).cloned().flatten(),
            ..Subtask::default()
        })
    };
    let mut subtasks: Vec<_> = stated.iter().enumerate().map(subtask).collect::<Result<_>>()?;

    // CMS runs the cases of no subtask too, for no points.
    let scored: HashSet<_> =
        subtasks.iter().flat_map(|subtask| &subtask.cases).map(|case| case.0).collect();
    cases.retain(|(number, _)| !scored.contains(number));
    subtasks.extend((!cases.is_empty()).then(|| Subtask { cases, ..Subtask::default() }));
    Ok(subtasks)
}
