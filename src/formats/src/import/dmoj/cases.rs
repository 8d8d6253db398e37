//! DMOJ's cases and batches: listed, matched by patterns, or made by a generator.
//!
//! Failing a case or a batch of 0 points skips all that follows, so all that follows requires it.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tribunal_base::error::{Fault, OrFault, Result, bail, ensure, fault};
use tribunal_base::nesting;
use tribunal_base::{clean, files};
use tribunal_engine::judge::failure_in_words;
use tribunal_engine::problem::{CaseEntry, GroupScore, Problem};
use tribunal_engine::program::{Program, Source};
use tribunal_sandbox::{Blob, Command};

use super::judging::{self, Points};
use super::line_ends::UnixLineEnds;
use super::{CASE_KEYS, CONFIG};
use crate::import::draft::Draft;
use crate::import::yaml::{amount, items, merged, scalar};

/// DMOJ's usual pattern, apart from its test for `.in` or `.out`.
const NUMBERS: &str = r"^.*?(?:(?:^|\W)(?P<batch>\d+)[^\d\s]+)?(?P<case>\d+)[^\d\s]*$";

struct Cases<'a, 'b> {
    draft: &'a mut Draft<'b>,
    archive: Option<PathBuf>,
    points: Points,
    /// By their settings.
    generators: Vec<(Value, Program)>,
}

pub fn take(draft: &mut Draft, config: &Value, points: Points) -> Result<()> {
    let archive =
        config["archive"].as_str().map(|name| draft.unpack(&draft.named(name)?)).transpose()?;
    let listed = match (&config["test_cases"], &archive) {
        (Value::Array(listed), _) => listed.clone(),
        (patterns, Some(archive)) => matched(draft, archive, patterns)?,
        (_, None) => bail!(
            Problem,
            "{CONFIG} lists no cases, and names no `archive` to find them in; add one"
        ),
    };
    let pretests = items(&config["pretest_test_cases"])
        .into_iter()
        .map(|it| merged(it, &json!({"points": 0})));
    let pretest_count = pretests.len();
    let parts: Vec<_> = pretests.chain(listed).collect();

    draft.keeps_repeats = true;
    let mut cases = Cases { draft, archive, points, generators: Vec::new() };
    let (mut batches, mut gate, mut alone) = (Vec::new(), Vec::new(), Vec::new());
    for (position, part) in (1..).zip(&parts) {
        let settings = merged(config, part);
        let mut points = amount(&settings["points"])?.unwrap_or(1.0);
        let mut requires = gate.clone();

        let name = match part["batched"].as_array() {
            None => cases
                .take_one(format!("secret/{position}"), part, config, points)
                .inspect(|it| alone.push((it.clone(), points)))?,
            Some(members) => {
                cases.draft.lose_unknown_keys(
                    "a batch",
                    part,
                    &format!("{CASE_KEYS} batched dependencies"),
                );
                for wanted in items(&part["dependencies"]) {
                    let earlier =
                        wanted.as_u64().and_then(|it| batches.get((it as usize).checked_sub(1)?));
                    requires.push(earlier.cloned().or_fault(
                        Fault::Problem,
                        "a batch depends on one that is not before it; correct `dependencies`",
                    )?);
                }

                let name = format!("secret/batch-{}", batches.len() + 1);
                if position > pretest_count {
                    points = batch_points(cases.draft, &name, members, points)?;
                }
                for (position, member) in (1..).zip(members) {
                    cases.take_one(format!("{name}/{position}"), member, &settings, points)?;
                }
                batches.push(name.clone());
                name
            }
        };

        cases.draft.group(&name, points, GroupScore::Lowest, &requires);
        if points == 0.0 {
            gate = vec![name];
        }
    }

    if points != Points::Never && draft.config.groups.iter().any(|it| !it.requires.is_empty()) {
        draft.lose(
            "that a case with part of its points lets later ones be judged; here it must have all",
        );
    }
    if batches.is_empty() && gate.is_empty() && !alone.is_empty() {
        draft.config.groups.clear();
        draft.group_each("secret", &alone, &[]);
    }
    Ok(())
}

/// The judge reports each case with its own points, which are the batch's only if it has none.
fn batch_points(draft: &mut Draft, name: &str, members: &[Value], stated: f64) -> Result<f64> {
    let own = members.iter().map(|member| Ok(amount(&member["points"])?.unwrap_or(stated)));
    let own = own.collect::<Result<Vec<_>>>()?;
    if own.iter().any(|points| *points != own[0]) {
        draft.lose(format!(
            "points that differ between the cases of {name}: the highest hold for all"
        ));
    }
    Ok(own.into_iter().reduce(f64::max).unwrap_or(stated))
}

/// The cases that the names in the archive give, as they would be listed.
fn matched(draft: &mut Draft, archive: &Path, patterns: &Value) -> Result<Vec<Value>> {
    draft.lose_unknown_keys("`test_cases`", patterns, "input_format output_format case_points");
    // Names come before numbers.
    let key = |text: &str| {
        text.parse::<u64>().map_or((None, text.to_owned()), |it| (Some(it), String::new()))
    };

    let mut found: BTreeMap<_, (bool, BTreeMap<_, Value>)> = BTreeMap::new();
    let mut unmatched: Vec<_> = draft.files_at(archive)?;
    for (role, setting) in [("in", "input_format"), ("out", "output_format")] {
        let own = patterns[setting].as_str();
        let pattern = nesting::regex(&format!("(?i)^(?:{})", own.unwrap_or(NUMBERS)));
        let pattern = pattern.map_err(|_| {
            fault!(Problem, "`{setting}` is no pattern that is known here; list the cases instead")
        })?;

        for path in draft.files_at(archive)? {
            let name = path.strip_prefix(archive)?.to_string_lossy().into_owned();
            let lower = name.to_lowercase();
            let mut captures = pattern.create_captures();
            pattern.captures(&name, &mut captures);

            let group =
                |which| captures.get_group_by_name(which).map(|span| key(&name[span.range()]));
            let has_role =
                own.is_some() || lower.starts_with(role) || lower.contains(&format!(".{role}"));
            let Some(case) = group("case").filter(|_| has_role) else { continue };

            let (is_batch, members) =
                found.entry(group("batch").unwrap_or(case.clone())).or_default();
            *is_batch |= group("batch").is_some();
            let earlier =
                std::mem::replace(&mut members.entry(case).or_default()[role], json!(name));
            ensure!(
                earlier.is_null(),
                Problem,
                "{earlier} and {name} have the same numbers; list the cases instead"
            );
            unmatched.retain(|it| *it != path);
        }
    }
    if !unmatched.is_empty() {
        draft.left.push(draft.listed(&unmatched, "that no pattern matches"));
    }

    let declared = patterns["case_points"].as_array().map_or(found.len(), Vec::len);
    if declared != found.len() {
        draft.lose(format!(
            "cases or their points: `case_points` lists {declared}, and the archive holds {}",
            found.len()
        ));
    }

    let part = |(at, (is_batch, members)): (usize, (bool, BTreeMap<_, Value>))| {
        let mut members: Vec<_> = members.into_values().collect();
        let mut part = if is_batch { json!({"batched": members}) } else { members.remove(0) };
        if let Some(points) = patterns["case_points"].get(at) {
            part["points"] = points.clone();
        }
        part
    };
    Ok(found.into_values().enumerate().map(part).collect())
}

impl Cases<'_, '_> {
    /// Returns the name.
    fn take_one(
        &mut self,
        name: String,
        own: &Value,
        inherited: &Value,
        points: f64,
    ) -> Result<String> {
        self.draft.lose_unknown_keys("a case", own, CASE_KEYS);
        let settings = merged(inherited, own);
        let (mut input, mut answer) = (self.file(&settings["in"])?, self.file(&settings["out"])?);

        if !settings["generator"].is_null() && (input.is_none() || answer.is_none()) {
            let is_told = !items(&settings["generator_args"]).is_empty()
                || !settings["generator_in"].is_null();
            ensure!(
                input.is_none() || !is_told,
                Problem,
                "{name} has both an `in` and what to generate one from; remove one"
            );
            let (made, answered) = self.generate(&name, &settings)?;
            (input, answer) = (input.or(Some(made)), answer.or(Some(answered)));
        }

        // DMOJ cleans line ends even where every byte of the output counts.
        let [input, answer] = [input, answer].map(|it| it.map_or_else(Blob::empty, Ok));
        let (input, answer) = (input?, answer?);
        let [input, answer] = [&input, &answer].map(|blob| -> Box<dyn Read> {
            if settings["binary_data"] == true {
                Box::new(blob.reader())
            } else {
                Box::new(UnixLineEnds::new(clean::case_file(blob.reader())))
            }
        });
        self.draft.store_case(&name, Some(input), Some(answer))?;

        let most = Some(points).filter(|it| *it > 0.0);
        self.draft.set_up(
            &name,
            CaseEntry {
                max_points: most.filter(|_| self.points == Points::OutOfCase),
                checker_args: most
                    .filter(|_| self.points == Points::Told)
                    .map(|it| vec![it.to_string()]),
                ..CaseEntry::default()
            },
        );
        Ok(name)
    }

    /// A file in the folder goes before one in the archive.
    fn file(&self, name: &Value) -> Result<Option<Blob>> {
        if name.is_null() {
            return Ok(None);
        }

        let mut path = self.draft.named(&scalar(name))?;
        if let Some(archive) = self.archive.as_ref().filter(|_| !path.exists()) {
            path = self.draft.named_in(archive, &scalar(name))?;
        }
        Ok(Some(Blob::copy_of(self.draft.open(&path)?)?))
    }

    /// A generator prints the input, and the answer on standard error. It is run once, here.
    fn generate(&mut self, case: &str, settings: &Value) -> Result<(Blob, Blob)> {
        let own = &settings["generator"];
        let (problem, engine) = (Problem::loose("generating"), self.draft.engine);
        let open = engine.open(&problem, self.draft.cancel)?;

        if self.generators.iter().all(|it| it.0 != *own) {
            let (source, _) = judging::source(
                self.draft,
                own.get("source").unwrap_or(own),
                &own["language"],
                "makes the cases",
            )?;
            let flags: Vec<_> = items(&own["flags"]).into_iter().map(scalar).collect();
            let wrapped = Source::folder(
                &source.name,
                self.draft.wrapped(&source, &flags, r#"program "$@" 2> answer"#)?,
            );

            let built = open.judge.build(&Source { is_scripted: true, ..wrapped })?.program;
            let program = built.map_err(|message| {
                fault!(
                    Problem,
                    "the generator {} does not compile; correct it:\n{message}",
                    source.name
                )
            })?;
            self.generators.push((own.clone(), program));
        }

        // They are spelled as Python would spell them.
        let spelled = |value: &Value| {
            value.as_bool().map_or(scalar(value), |it| if it { "True" } else { "False" }.into())
        };
        let given = Some(items(&settings["generator_args"])).filter(|args| !args.is_empty());
        let args: Vec<_> = given.unwrap_or(items(&own["args"])).into_iter().map(spelled).collect();
        let stdin = self.file(&settings["generator_in"])?.map_or_else(Blob::empty, Ok)?;

        let mut runner = open
            .tool_runner(&self.generators.iter().find(|it| it.0 == *own).expect("built above").1);
        let command = Command { keep_folder: true, ..runner.command(&args) };
        let (finished, input) = open.client().with_slot(|slot| {
            runner.run(slot, &command, &stdin, &[], |it| Ok(Blob::copy_of(it)?))
        })?;
        if let Some(what) = failure_in_words(&finished.outcome, &finished.stderr, &runner.limits) {
            bail!(
                Problem,
                "for case {} the generator {what}; correct it",
                files::name(case.as_ref())
            );
        }
        Ok((input, finished.folder.open("answer")?.map_or_else(Blob::empty, Blob::copy_of)?))
    }
}
