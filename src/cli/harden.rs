//! `harden`: adds the cases that a problem lacks. What was found before Ctrl-C is still added.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use tribunal_authoring::author::add::{self, Adder, NewCase};
use tribunal_authoring::author::naming::Naming;
use tribunal_authoring::harden::{self, Given, Hardened, PREFIX, Settings};
use tribunal_base::archive;
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Context as _, Result};
use tribunal_base::units::Time;
use tribunal_base::verdict::Verdict;
use tribunal_course::batch;
use tribunal_engine::problem::Problem;
use tribunal_engine::{Engine, OpenProblem, Options, Reading};
use tribunal_report::terminal::{self, Progress};
use tribunal_report::{self};

use super::options::{Output, Seed};
use super::{Context, Status};

/// Add the cases that catch mutants of the reference, and your wrong programs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal harden my-problem
  tribunal harden my-problem class.zip --budget 10m    which full marks are undeserved?
  tribunal harden my-problem --check --seed 1          in CI: exit 1 if a case is lacking")]
pub struct Args {
    /// A problem's id or alias, or the path of its folder
    problem: String,
    /// Programs to look for faults in: files, folders of them, or a class's download
    #[arg(value_name = "PROGRAM_OR_FOLDER")]
    programs: Vec<PathBuf>,
    /// How long it may take; it ends sooner if nothing new turns up
    #[arg(long, value_name = "TIME", default_value = "2m")]
    budget: Time,
    /// Search for this many rounds, however long they take, to repeat an earlier run
    #[arg(long, value_name = "N", conflicts_with = "budget")]
    rounds: Option<NonZeroU16>,
    #[command(flatten)]
    seed: Seed,
    /// The most cases to add
    #[arg(long, value_name = "N", default_value = "40")]
    most: NonZeroU16,
    /// Write nothing, and exit 1 if a case would be added
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Printed<'a> {
    problem: &'a str,
    seed: u64,
    written: bool,
    added: Vec<&'a String>,
    notes: BTreeMap<&'a String, &'a String>,
    #[serde(flatten)]
    found: &'a Hardened,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let cancel = context.catch_signals()?;
        let problem = context.problem(&self.problem)?;
        if !self.check {
            problem.ensure_writable()?;
        }
        problem.ensure_reference()?;

        let engine = context.engine(&[])?;
        let progress = Progress::new("grading the programs");
        let mut given = Vec::new();
        for path in &self.programs {
            given.extend(self.programs_at(context, &engine, &problem, path, &cancel)?);
        }

        let settings = Settings {
            seed: self.seed.value(),
            budget: self.budget.0,
            rounds: self.rounds.map(|it| it.get().into()),
            most_cases: self.most.get().into(),
        };
        let mut found =
            harden::harden(&engine.open(&problem, &cancel)?, given, &settings, &|doing| {
                progress.say(doing)
            })?;
        let was_cancelled = cancel.is_cancelled();

        let resumed = context.signals().map_or(cancel, |signals| signals.resume());
        let cases = self.store(&engine.open(&problem, &resumed)?, std::mem::take(&mut found.cases));
        let cases = cases.context("nothing was added")?;
        drop(progress);

        for program in &mut found.programs {
            program.case = program.case_number.map(|at| cases[at].0.clone());
        }
        found.warnings.extend(doubt_about_groups(&problem).filter(|_| !cases.is_empty()));
        found.warnings.iter().for_each(|warning| terminal::warn(warning));

        let (added, notes) = cases.iter().map(|(name, note)| (name, (name, note))).unzip();
        let printed = Printed {
            problem: &problem.id,
            seed: settings.seed,
            written: !self.check,
            added,
            notes,
            found: &found,
        };
        self.output.print(printed, || {
            tribunal_authoring::report::harden::text(&found, &cases, !self.check, settings.seed)
        })?;
        Ok(if was_cancelled {
            Status::Interrupted
        } else {
            Status::rejected_if(self.check && !cases.is_empty())
        })
    }

    /// A folder is a class, unless that gives no accepted program and it can be read as one.
    fn programs_at(
        &self,
        context: &Context,
        engine: &Arc<Engine>,
        problem: &Problem,
        path: &Path,
        cancel: &Cancel,
    ) -> Result<Vec<Given>> {
        let alone = || {
            let source = engine.read_submission(path, problem, &mut Reading::default())?;
            engine.builder.fingerprint(&source, &engine.snapshot(problem, &[], cancel)?.drivers)?;
            Ok(vec![Given { source, verdict: None }])
        };
        if !path.is_dir() && !archive::is_zip(path) {
            return alone();
        }

        let out = tempfile::tempdir()?;
        let (problems, selected) =
            super::batch::known_problems(context, std::slice::from_ref(&self.problem))?;
        let grading = Options { fail_fast: true, ..Options::default() };
        let settings = batch::Settings {
            download: path.into(),
            out: out.path().into(),
            problems,
            selected,
            grading,
            ..Default::default()
        };
        let class = batch::grade(engine, &settings, cancel, &|_| ())?;

        let unsettled = class.marks().filter(|it| !it.status.is_settled()).count();
        let programs = class.programs(engine.languages())?;
        if path.is_dir()
            && programs.iter().all(|it| it.1 == Verdict::CompileError)
            && let Ok(one) = alone()
        {
            return Ok(one);
        }

        if unsettled > 0 || programs.is_empty() {
            let warning = format!(
                "of {}, {} were taken and {unsettled} could not be settled; `tribunal batch` says why",
                path.display(),
                programs.len()
            );
            terminal::warn(&warning);
        }
        Ok(programs
            .into_iter()
            .map(|(source, verdict)| Given { source, verdict: Some(verdict) })
            .collect())
    }

    /// The name and the note of each.
    fn store(&self, open: &OpenProblem, cases: Vec<NewCase>) -> Result<Vec<(String, String)>> {
        let naming = Naming::numbered(PREFIX);
        let notes: Vec<_> =
            cases.iter().map(|case| case.note.clone().unwrap_or_default()).collect();

        let names: Vec<_> = if self.check || cases.is_empty() {
            let mut names = naming.names(open.problem)?;
            cases
                .iter()
                .map(|case| names.take_in(case.group.as_deref().unwrap_or_default()))
                .collect::<Result<_>>()?
        } else {
            let mut adder = Adder::new(open, Some(&open.build_reference()?), &naming)?;
            let prepared =
                cases.into_iter().map(|case| adder.prepare(case)).collect::<Result<_>>()?;
            add::store(open, prepared, &naming)?.into_iter().map(|added| added.case).collect()
        };
        Ok(names.into_iter().zip(notes).collect())
    }
}

fn doubt_about_groups(problem: &Problem) -> Option<String> {
    let mut unbounded =
        problem.open_groups().filter(|it| it.condition.is_none() && it.points > 0.0).rev();
    let (last, other) = unbounded.next().zip(unbounded.next())?;
    Some(format!(
        "neither {} nor {} has a `where`, so the last is taken to allow every input; give each its bounds",
        other.name, last.name
    ))
}
