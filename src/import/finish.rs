//! The part of an import that runs programs: it tries the helpers, measures a time limit, and
//! makes the inputs and answers that the package lacks.
//!
//! A helper that does not build, or a case that cannot be finished, is noted and stops no import.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use super::draft::{Draft, Timing, seconds};
use super::testcase_ac::SEEDED;
use crate::author::add::stored_inputs;
use crate::author::{input_digest, regen};
use crate::base::error::{Fault, Result, ensure, fault};
use crate::base::units::{Size, Time};
use crate::base::verdict::Verdict;
use crate::base::{staging, text};
use crate::engine::{Job, OpenProblem, Options};
use crate::inputs::{GeneratedCases, Validators};
use crate::problem::{CONFIG, Case, GenerateEntry, Overrides, Problem, ProgramEntry};
use crate::program::{Drivers, Source};

/// What an accepted solution may take while the time limit is measured.
const LONGEST_RUN: Time = Time(Duration::from_secs(60));

/// Returns the number of cases, and what was taken in words.
pub fn finish(draft: &mut Draft, id: &str) -> Result<(usize, Vec<String>)> {
    if draft.config.title.trim().is_empty() {
        draft.config.title = id.into();
    }
    let problem = draft.load(id)?;
    count_cases(&problem)?;

    match draft.engine.open(&problem, draft.cancel) {
        Ok(open) => draft.complete(&open)?,
        Err(error) if error.fault == Fault::MissingTool => {
            draft.left.push(format!("nothing was run or measured: {error}"));
        }
        Err(error) => return Err(error),
    }

    if draft.repeats > 0 {
        let repeats = text::count(draft.repeats, "case");
        draft.left.push(format!("{repeats} with the same content as another"));
    }

    let problem = draft.load(id)?;
    let mut took = draft.summary(&problem)?;
    let cases = problem.cases()?;
    if let Some(text) = problem.record(&cases)?.update {
        staging::write(&problem.record_path(), text.as_bytes())?;
    }

    // What the package gives no points for is declared, or it would look like an oversight.
    let unscored = problem.grouping().groups_for_left_out(&cases);
    if !unscored.is_empty() {
        took.push(format!("{} of 0 points", text::count(unscored.len(), "group")));
        draft.config.groups.extend(unscored);
    }
    Ok((count_cases(&draft.load(id)?)?, took))
}

fn count_cases(problem: &Problem) -> Result<usize> {
    let count = problem.cases()?.len();
    ensure!(
        count > 0,
        Problem,
        "it has no cases; add an input and its answer, such as 1.in and 1.out"
    );
    Ok(count)
}

fn is_seeded(entry: &GenerateEntry) -> bool {
    entry.case.starts_with(SEEDED)
}

impl Draft<'_> {
    /// Writes the config, and reads the folder as any problem is read.
    fn load(&self, id: &str) -> Result<Problem> {
        staging::write(&self.staged.path().join(CONFIG), self.config.to_toml()?.as_bytes())?;

        let mut problem = Problem::load(self.staged.path()).map_err(|error| {
            // The rest of the error quotes a file that the user will never see.
            let message = error.to_string();
            let first_line = message.lines().next().unwrap_or_default();
            fault!(Problem, "correct one of its settings: {first_line}")
        })?;
        problem.id = id.into();
        Ok(problem)
    }

    fn complete(&mut self, open: &OpenProblem) -> Result<()> {
        let id = &open.problem.id;
        let needed = if self.timing.is_some() {
            usize::MAX
        } else {
            usize::from(self.config.reference.is_none())
        };
        let accepted = self.accepted().into_iter().take(needed);
        open.build_ahead(self.config.input.generator.iter().cloned().chain(accepted))?;
        self.drop_broken_helpers(open)?;

        if let Some(timing) = self.timing {
            self.measure(open, timing)?;
        }
        if self.config.reference.is_none() {
            let mut accepted = self.accepted().into_iter();
            self.config.reference = accepted.find(|program| self.buildable(open, program).is_ok());
        }
        if self.config.generate.iter().any(is_seeded) {
            self.filter_seeded(&self.engine.open(&self.load(id)?, self.cancel)?)?;
        }

        let problem = self.load(id)?;
        let mut incomplete = problem.cases()?;
        incomplete.retain(|case| !case.has_input || (!case.has_answer && problem.needs_answers()));

        if incomplete.is_empty() {
            Ok(())
        } else if self.config.reference.is_none() {
            self.drop_cases(&problem, incomplete)
        } else {
            self.regenerate(&problem, incomplete.len())
        }
    }

    fn drop_cases(&mut self, problem: &Problem, incomplete: Vec<Case>) -> Result<()> {
        ensure!(
            incomplete.len() < problem.cases()?.len(),
            Problem,
            "it has no answers, and no solution that builds here; add one"
        );

        let lacking = text::count(incomplete.len(), "case");
        for case in incomplete {
            let _ = fs::remove_file(case.input);
            let _ = fs::remove_file(case.answer);
            self.config.generate.retain(|entry| entry.case != case.name);
        }
        self.left.push(format!("{lacking} with no answer, and no solution to give one"));
        Ok(())
    }

    fn regenerate(&mut self, problem: &Problem, incomplete: usize) -> Result<()> {
        let open = self.engine.open(problem, self.cancel)?;
        let options = regen::Options { check: false, force: false };
        let Err(error) = regen::regenerate(&open, options, &|_| ()) else { return Ok(()) };
        self.cancel.check()?;

        let id = &problem.id;
        let lacking = text::count(incomplete, "case");
        let reason =
            error.worded(self.engine.wording()).replace(&*problem.folder.to_string_lossy(), id);
        self.left
            .push(format!("{lacking} unfinished until `tribunal regen {id}` passes: {reason}"));
        Ok(())
    }

    fn accepted(&self) -> Vec<ProgramEntry> {
        let accepted = self.config.solutions.iter().filter(|it| it.expect == [Verdict::Accepted]);
        accepted.map(Into::into).collect()
    }

    /// Its source, if that builds. The error says in a few words why not.
    fn buildable(&self, open: &OpenProblem, entry: &ProgramEntry) -> Result<Source, String> {
        let built = open.problem.source(entry, self.engine.languages()).and_then(|source| {
            let build = self.engine.builder.build(&source, &Drivers::default(), open.client())?;
            Ok(build.program.is_ok().then_some(source))
        });

        match built {
            Ok(source) => source.ok_or("it does not compile".into()),
            Err(error) => Err(error.to_string().replace(&entry.path, "it")),
        }
    }

    fn drop_broken_helpers(&mut self, open: &OpenProblem) -> Result<()> {
        let input = &self.config.input;
        let mut helpers: Vec<_> = input.validator.iter().chain(&input.generator).cloned().collect();
        helpers.extend(self.config.generate.iter().map(ProgramEntry::from));
        helpers.extend(self.config.reference.clone());

        let mut tried = HashSet::new();
        let mut broken = HashSet::new();
        for entry in &helpers {
            if tried.insert(&entry.path)
                && let Err(reason) = self.buildable(open, entry)
            {
                self.left.push(format!("{}: {reason}", entry.path));
                broken.insert(&entry.path);
            }
        }
        self.cancel.check()?;

        let config = &mut self.config;
        config.reference.take_if(|entry| broken.contains(&entry.path));
        config.input.validator.retain(|entry| !broken.contains(&entry.path));
        config.input.generator.retain(|entry| !broken.contains(&entry.path));
        config.generate.retain(|entry| !broken.contains(&entry.path));
        Ok(())
    }

    /// Sets the time limit from the slowest accepted solution, and makes the fastest the reference.
    fn measure(&mut self, open: &OpenProblem, Timing { factor, step }: Timing) -> Result<()> {
        let cases = open.problem.cases_to_grade(&[])?;
        let problem = self.engine.snapshot(open.problem, &cases, self.cancel)?;
        let limits = Overrides { time: Some(LONGEST_RUN), ..Overrides::default() };
        let options = Options { fail_fast: true, limits, ..Options::default() };

        let mut timed = Vec::new();
        for entry in self.accepted() {
            let Ok(submission) = self.buildable(open, &entry) else { continue };
            let job = Job { problem: problem.clone(), submission, options };
            let grade = self.engine.submit(job, self.cancel)?.wait()?;
            if grade.verdict == Verdict::Accepted {
                let slowest = grade.cases.iter().filter_map(|case| case.cpu_ms).fold(0.0, f64::max);
                timed.push((slowest / 1000.0, entry));
            }
        }

        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        match timed.last() {
            None => {
                self.left.push("the time limit: no accepted solution passes here to set it".into())
            }
            Some((slowest, _)) => {
                let steps = (slowest * factor / step).ceil().max(1.0);
                self.config.limits.time = seconds(Some(steps * step))?;
            }
        }
        self.config.reference = timed.into_iter().next().map(|(_, program)| program);
        Ok(())
    }

    /// Of the cases that the import itself seeded, keeps those that are valid and new.
    fn filter_seeded(&mut self, open: &OpenProblem) -> Result<()> {
        let generators = GeneratedCases::new(open)?;
        let validators = Validators::new(open)?;
        let mut validator = validators.validator(open);

        let mut known: HashSet<_> = stored_inputs(open)?.into_keys().collect();
        let mut is_useful = |case: &str| {
            let Some(input) = generators.make(open, case)? else { return Ok(false) };
            let is_new = known.insert(input_digest(open.problem, &input)?);
            Result::<_>::Ok(is_new && validator.inspect(&input, Some(case))?.is_ok())
        };

        let can_answer = self.config.reference.is_some();
        self.config.generate.retain(|entry| {
            !is_seeded(entry) || (can_answer && is_useful(&entry.case).unwrap_or(false))
        });
        self.cancel.check()
    }

    /// What was taken, in words.
    fn summary(&self, problem: &Problem) -> Result<Vec<String>> {
        let config = &self.config;
        let mut took = vec![self.limits_in_words(problem)];
        if problem.statement(None)?.is_some() {
            took.push("the statement".into());
        }

        for (role, path) in [
            ("checker", config.checker.as_ref().map(|it| &it.path)),
            ("interactor", config.interactor.as_ref().map(|it| &it.path)),
            ("reference", config.reference.as_ref().map(|it| &it.path)),
        ] {
            if let Some(path) = path {
                took.push(format!("the {role} {path}"));
            }
        }

        let seeded = config.input.generator.iter().map(|it| &it.path);
        let generators: HashSet<_> =
            seeded.chain(config.generate.iter().map(|it| &it.path)).collect();
        for (count, noun) in [
            (config.groups.len(), "scored group"),
            (config.input.validator.len(), "validator"),
            (generators.len(), "generator"),
            (config.solutions.len(), "labelled solution"),
        ] {
            if count > 0 {
                took.push(text::count(count, noun));
            }
        }
        Ok(took)
    }

    fn limits_in_words(&self, problem: &Problem) -> String {
        let stated = &self.config.limits;
        let time_origin = match (stated.time, self.timing) {
            (None, _) => " (the default)".into(),
            (Some(_), Some(Timing { factor, .. })) => {
                format!(" ({factor} times the slowest accepted run here, rounded up)")
            }
            (Some(_), None) => String::new(),
        };
        let memory_origin = if stated.memory.is_none() { " (the default)" } else { "" };

        let limits = problem.config.limits.base();
        format!(
            "limits of {}{time_origin} and {}{memory_origin}",
            Time(limits.cpu),
            Size(limits.memory)
        )
    }
}
