//! The part of an import that runs programs: it tries the helpers, measures a time limit, and
//! makes the inputs and answers that the package lacks.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::draft::Draft;
use super::manifest::{self, Program};
use crate::author::add::stored_inputs;
use crate::author::{input_digest, regen};
use crate::base::error::MissingTool;
use crate::base::units::{Size, Time};
use crate::base::verdict::Verdict;
use crate::base::{files, interrupt, text};
use crate::inputs::{Generators, Validators};
use crate::judge::{Judge, Options};
use crate::problem::{CONFIG, Overrides, Problem};
use crate::program::Build;

/// What an accepted solution may take while the time limit is measured.
const LONGEST_RUN: Time = Time(std::time::Duration::from_secs(60));

/// Returns the number of cases, and what was taken in words.
pub fn finish(draft: &mut Draft, id: &str, jobs: usize) -> Result<(usize, Vec<String>)> {
    if draft.manifest.title.trim().is_empty() {
        draft.manifest.title = id.into();
    }
    let problem = draft.load(id)?;
    count_cases(&problem)?;
    match Judge::new(&problem, draft.workshop) {
        Ok(judge) => draft.supply(&judge, jobs)?,
        Err(error) if error.is::<MissingTool>() => {
            draft.left.push(format!("nothing was run or measured: {error:#}"));
        }
        Err(error) => return Err(error),
    }
    if draft.repeats > 0 {
        draft.left.push(format!(
            "{} with the same content as another",
            text::count(draft.repeats, "case")
        ));
    }
    let problem = draft.load(id)?;
    Ok((count_cases(&problem)?, draft.took(&problem)?))
}

fn count_cases(problem: &Problem) -> Result<usize> {
    let count = problem.cases()?.len();
    ensure!(count > 0, "it has no cases; add an input and its answer, such as 1.in and 1.out");
    Ok(count)
}

fn is_seeded(entry: &Program) -> bool {
    entry.case.starts_with(super::testcase_ac::SEEDED)
}

impl Draft<'_> {
    /// Writes the manifest, and reads the folder as any problem is read.
    fn load(&self, id: &str) -> Result<Problem> {
        files::write(
            &self.staged.path().join(CONFIG),
            toml::to_string(&self.manifest)?.as_bytes(),
        )?;
        // The rest of the error quotes a file that the user will never see.
        let mut problem = Problem::load(self.staged.path()).map_err(|error| {
            anyhow::anyhow!(
                "correct one of its settings: {}",
                error.to_string().lines().next().unwrap_or_default()
            )
        })?;
        problem.id = id.into();
        Ok(problem)
    }

    fn supply(&mut self, judge: &Judge, jobs: usize) -> Result<()> {
        let id = &judge.problem.id;
        self.drop_broken_helpers(judge)?;
        if let Some(timing) = self.timing {
            self.measure(judge, timing, jobs)?;
        }
        if self.manifest.reference.is_none() {
            let mut accepted = self.accepted().into_iter();
            self.manifest.reference = accepted.find(|program| self.built(judge, program).is_ok());
        }
        if self.manifest.generate.iter().any(is_seeded) {
            self.sift_seeded(&Judge::new(&self.load(id)?, self.workshop)?)?;
        }
        let problem = self.load(id)?;
        let mut incomplete = problem.cases()?;
        incomplete.retain(|case| !case.has_input || (!case.has_answer && problem.needs_answers()));
        if incomplete.is_empty() {
            return Ok(());
        }
        let lacking = text::count(incomplete.len(), "case");
        if self.manifest.reference.is_none() {
            ensure!(
                incomplete.len() < problem.cases()?.len(),
                "it has no answers, and no solution that builds here; add one"
            );
            for case in incomplete {
                let _ = [case.input, case.answer].map(std::fs::remove_file);
                self.manifest.generate.retain(|entry| entry.case != case.name);
            }
            self.left.push(format!("{lacking} with no answer, and no solution to give one"));
            return Ok(());
        }
        let options = regen::Options { check: false, force: false, jobs };
        if let Err(error) =
            regen::regenerate(&Judge::new(&problem, self.workshop)?, options, &|_| ())
        {
            interrupt::check()?;
            let reason = format!("{error:#}").replace(&*problem.folder.to_string_lossy(), id);
            self.left
                .push(format!("{lacking} unfinished until `tribunal regen {id}` passes: {reason}"));
        }
        Ok(())
    }

    fn accepted(&self) -> Vec<Program> {
        let accepted = self.manifest.solutions.iter().filter(|it| it.expect == [Verdict::Accepted]);
        accepted.map(|solution| Program { expect: Vec::new(), ..solution.clone() }).collect()
    }

    /// The error says in a few words why it does not build.
    fn built(&self, judge: &Judge, program: &Program) -> Result<Build, String> {
        let path = judge.problem.folder.join(&program.path);
        match judge.workshop.build_own(&path, program.lang.as_deref()) {
            Ok(build) if build.program.is_ok() => Ok(build),
            Ok(_) => Err("it does not compile".into()),
            Err(error) => Err(format!("{error:#}").replace(&*path.to_string_lossy(), "it")),
        }
    }

    fn drop_broken_helpers(&mut self, judge: &Judge) -> Result<()> {
        let manifest = &self.manifest;
        let helpers = [&manifest.input.validator, &manifest.input.generator, &manifest.generate];
        let (mut tried, mut broken) = (HashSet::new(), HashSet::new());
        for program in helpers.into_iter().flatten().chain(&manifest.reference) {
            if tried.insert(&program.path)
                && let Err(reason) = self.built(judge, program)
            {
                self.left.push(format!("{}: {reason}", program.path));
                broken.insert(program.path.clone());
            }
        }
        interrupt::check()?;
        let manifest = &mut self.manifest;
        manifest.reference.take_if(|program| broken.contains(&program.path));
        for list in
            [&mut manifest.input.validator, &mut manifest.input.generator, &mut manifest.generate]
        {
            list.retain(|program| !broken.contains(&program.path));
        }
        Ok(())
    }

    /// Sets the time limit from the slowest accepted solution, and makes the fastest the reference.
    fn measure(&mut self, judge: &Judge, (factor, step): (f64, f64), jobs: usize) -> Result<()> {
        let cases = judge.problem.cases_to_grade(&[])?;
        let limits = Overrides { time: Some(LONGEST_RUN), ..Overrides::default() };
        let options = Options { jobs, fail_fast: true, limits, ..Options::default() };
        let mut timed = Vec::new();
        for program in self.accepted() {
            let Ok(build) = self.built(judge, &program) else { continue };
            let grade = judge.grade(&program.path, &build, &cases, &options, &mut |_| ())?;
            let slowest = grade.cases.iter().filter_map(|case| case.cpu_ms).fold(0.0, f64::max);
            timed.extend(
                (grade.verdict == Verdict::Accepted).then_some((slowest / 1000.0, program)),
            );
        }
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        match timed.last() {
            None => {
                self.left.push("the time limit: no accepted solution passes here to set it".into())
            }
            Some((slowest, _)) => {
                let steps = (slowest * factor / step).ceil().max(1.0);
                self.manifest.limits.time = Some(manifest::seconds(steps * step));
            }
        }
        self.manifest.reference = timed.into_iter().next().map(|(_, program)| program);
        Ok(())
    }

    /// Of the cases that the import itself seeded, keeps those that are valid and new.
    fn sift_seeded(&mut self, judge: &Judge) -> Result<()> {
        let (generators, validators) =
            (Generators::of_stored_cases(judge)?, Validators::new(judge)?);
        let mut inspector = validators.inspector(judge);
        let mut known: HashSet<_> = stored_inputs(judge.problem)?.into_keys().collect();
        let mut is_useful = |case: &str| {
            let Some(input) = generators.make_stored(judge, case)? else { return Ok(false) };
            let is_new = known.insert(input_digest(judge.problem, &input)?);
            anyhow::Ok(is_new && inspector.inspect(&input)?.is_ok())
        };
        let can_answer = self.manifest.reference.is_some();
        self.manifest.generate.retain(|entry| {
            !is_seeded(entry) || (can_answer && is_useful(&entry.case).unwrap_or(false))
        });
        Ok(interrupt::check()?)
    }

    fn took(&self, problem: &Problem) -> Result<Vec<String>> {
        let (manifest, limits) = (&self.manifest, problem.config.limits.base());
        let origin = match (self.timing, &manifest.limits.time) {
            (_, None) => " (the default)".into(),
            (Some((factor, _)), _) => {
                format!(" ({factor} times the slowest accepted run here, rounded up)")
            }
            _ => String::new(),
        };
        let mut took = vec![format!(
            "limits of {}{origin} and {}{}",
            Time(limits.cpu),
            Size(limits.memory),
            if manifest.limits.memory.is_none() { " (the default)" } else { "" }
        )];
        took.extend(problem.statement(None)?.map(|_| "the statement".into()));
        let judges = [("checker", &manifest.checker), ("interactor", &manifest.interactor)];
        for (role, program) in judges.into_iter().chain([("reference", &manifest.reference)]) {
            took.extend(program.as_ref().map(|program| format!("the {role} {}", program.path)));
        }
        let generators = manifest.input.generator.iter().chain(&manifest.generate);
        let counts = [
            (manifest.groups.len(), "scored group"),
            (manifest.input.validator.len(), "validator"),
            (generators.map(|program| &program.path).collect::<HashSet<_>>().len(), "generator"),
            (manifest.solutions.len(), "labelled solution"),
        ];
        took.extend(
            counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, noun)| text::count(*count, noun)),
        );
        Ok(took)
    }
}
