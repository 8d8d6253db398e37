//! `stress`: searches and shrinks. What was found is shown and kept, even after Ctrl-C.

mod stand_ins;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use tribunal_authoring::author::Held;
use tribunal_authoring::author::add::{self, Added, Adder, NewCase};
use tribunal_authoring::author::naming::{DEFAULT_GROUP, Naming};
use tribunal_authoring::report;
use tribunal_authoring::stress::{self, Programs, Search, StressTest, TestedInput};
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Context as _, Result, bail, ensure};
use tribunal_base::text;
use tribunal_base::units::Time;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::Counterexample;
use tribunal_engine::problem::{Origin, Problem};
use tribunal_engine::program::Program;
use tribunal_engine::{Engine, OpenProblem};
use tribunal_report::grade;
use tribunal_report::style::{self, GOOD, paint};
use tribunal_report::terminal::{self, Progress};
use tribunal_sandbox::{Blob, Level};
use tribunal_shape as shape;

use super::add::warn_of_ungrouped;
use super::counterexample::{self, Rerun};
use super::options::{Output, Seed, ShrinkBudget, SubmissionArgs};
use super::{Context, Status};
use stand_ins::StandIns;

/// Search for the smallest input on which a submission and the reference disagree
#[derive(clap::Args)]
#[command(
    override_usage = "tribunal stress [OPTIONS] [PROBLEM] <SUBMISSION>",
    after_help = "Examples:
  tribunal stress two-coins solution.cpp
  tribunal stress my-problem solution.py --budget 1m --save
  tribunal stress my-problem a.cpp --against brute.py         with a shape guessed from the samples
  tribunal stress a.cpp --against brute.py --shape 'n: 1..8; a[n]: 1..20'
  tribunal stress a.cpp --against brute.py --generator gen.py"
)]
pub struct Args {
    /// A problem's id or alias, or the path of its folder; it may be left out with --against
    #[arg(required_unless_present = "against")]
    problem: Option<String>,
    /// A source file, a folder of them, a script or an executable
    #[arg(conflicts_with = "command")]
    submission: Option<PathBuf>,
    #[command(flatten)]
    stand_ins: StandIns,
    #[command(flatten)]
    program: SubmissionArgs,
    #[command(flatten)]
    seed: Seed,
    /// How long to search
    #[arg(long, value_name = "TIME", default_value = "10s")]
    budget: Time,
    #[command(flatten)]
    shrinking: ShrinkBudget,
    /// Add the input that is found to the problem's cases
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    output: Output,
}

/// What the search and the shrinking share.
struct Session<'a> {
    engine: &'a Arc<Engine>,
    cancel: &'a Cancel,
    rerun: Rerun<'a>,
    seed: u64,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let cancel = context.catch_signals()?;
        let (name, submission) = self.operands()?;
        let mut problem =
            name.map_or(Ok(Problem::loose("stress")), |name| context.problem(name))?;
        if self.save {
            problem.ensure_writable()?;
        }

        let engine = context.engine(&self.program.limits.allow_read)?;
        let source =
            self.program.read(submission, &engine, &problem, &mut self.program.reading())?;
        let guess = self.stand_ins.apply(&mut problem, &engine, &self.program, &cancel)?;
        ensure!(
            !self.save || !problem.shape.as_ref().is_some_and(|shape| shape.is_guess),
            Call,
            "an input from a guessed shape may be invalid, so it cannot become a case; check the shape first, or leave --save out"
        );

        let rerun = Rerun { submission, program: &self.program, problem: name };
        let session = Session { engine: &engine, cancel: &cancel, rerun, seed: self.seed.value() };
        let progress = Progress::new("building");
        let open = engine.open(&problem, &cancel)?;
        open.build_ahead(problem.config.input.generator.clone())?;
        let program = match open.judge.build(&source)?.program {
            Ok(program) => program,
            Err(message) => {
                drop(progress);
                return self.compile_error(&open, session.seed, &message);
            }
        };

        let mut search = self.search(&session, &open, &program, progress)?;
        drop(open);
        let shrunk =
            search.failure.take().map(|it| self.shrink(&session, &mut problem, &program, it));
        let (found, outcome) = shrunk.transpose()?.unzip();
        let was_cancelled = cancel.is_cancelled();

        // What was found is shown even if it cannot be saved.
        let resumed = context.signals().map_or(cancel.clone(), |signals| signals.resume());
        let to_save = found.as_ref().zip(name).filter(|_| self.save);
        let saved = to_save
            .map(|(found, name)| self.store(context.problem(name)?, &engine, found, &resumed));
        let saved = saved.transpose();
        let saved_name = saved.as_ref().ok().and_then(Option::as_ref).map(|added| &added[0].case);

        let result = json!({
            "problem": name.map(|_| &problem.id), "seed": session.seed, "tried": search.tried,
            "sandbox": engine.level(), "counterexample": found, "saved": saved_name,
            "skipped": search.too_large + search.doubtful, "guessed_shape": guess, "warnings": search.warnings,
        });
        let advice =
            self.program.advice(Some(&program.language), found.as_ref().map(|it| &it.case));
        self.output.print(result, || {
            summary(found.as_ref(), &advice, search.tried, session.seed, engine.level())
        })?;

        let added = saved?.unwrap_or_default();
        if self.output.is_text() {
            terminal::print(&report::author::added(&added))?;
        }
        warn_of_ungrouped(&problem, &added);

        outcome.transpose()?;
        Ok(if was_cancelled { Status::Interrupted } else { Status::rejected_if(found.is_some()) })
    }

    /// The problem's name and the submission's path. One word alone is the submission.
    fn operands(&self) -> Result<(Option<&str>, Option<&Path>)> {
        match (self.problem.as_deref(), self.submission.as_deref()) {
            (name, path) if path.is_some() || !self.program.command.is_empty() => Ok((name, path)),
            (Some(path), _) if self.stand_ins.against.is_some() => Ok((None, Some(path.as_ref()))),
            _ => bail!(
                Call,
                "name a problem and a submission, or a submission and --against a program that is right"
            ),
        }
    }

    fn test<'a>(
        &self,
        open: &'a OpenProblem,
        program: &'a Program,
        own: Programs,
    ) -> Result<StressTest<'a>> {
        let case = naming().names(open.problem)?.next_in(DEFAULT_GROUP);
        StressTest::new(open, program, own, self.program.limits.overrides(), case)
    }

    fn search(
        &self,
        session: &Session,
        open: &OpenProblem,
        program: &Program,
        progress: Progress,
    ) -> Result<Search> {
        let seed = session.seed;
        let show = |tried| {
            let tried = text::count(tried, "input");
            progress.say(&format!("searching with seed {seed}: {tried} tried"))
        };
        let searched = stress::search(
            &self.test(open, program, Programs::build(open)?)?,
            seed,
            self.budget.0,
            &show,
        );
        let doing = format!("searching with --seed {seed}");
        let mut search = searched.context(&doing)?;
        drop(progress);

        if let Some((input, error)) = search.fault {
            let path = counterexample::save(&input.to_vec()?)?;
            return Err(error.context(format!("{doing}, on the input saved as {}", path.display())));
        }
        search.warnings.extend(report::stress::skipped(&search));
        for warning in &search.warnings {
            terminal::warn(warning);
        }
        Ok(search)
    }

    /// Loose files are shrunk even with nothing to tell a valid input, and the result says so.
    fn shrink(
        &self,
        session: &Session,
        problem: &mut Problem,
        program: &Program,
        mut failure: TestedInput,
    ) -> Result<(Counterexample, Result<()>)> {
        let original_bytes = failure.input.len() as usize;
        let mut original = None;
        if self.stand_ins.is_loose()
            && stress::can_shrink(problem).is_err()
            && !session.cancel.is_cancelled()
        {
            let _progress = Progress::new("trying further seeds");
            let open = session.engine.open(problem, session.cancel)?;
            let (shortest, samples) = stress::shortest_generated(
                &self.test(&open, program, Programs::build(&open)?)?,
                session.seed,
                failure,
            )?;

            drop(open);
            problem.shape = shape::guess(&samples).map(|(shape, _)| shape);
            original = Some(shortest.input.to_vec()?);
            failure = shortest;
        }

        // What was found is still to be shown after Ctrl-C, and all that this builds is in the cache.
        let mut open = session.engine.open(problem, &Cancel::default())?;
        let programs = Programs::build(&open)?;
        open.judge.client = session.engine.client(session.cancel);
        let test = self.test(&open, program, programs)?;
        let (mut found, outcome) = self.shrinking.shrink(&test, failure)?;

        found.original_bytes = original_bytes;
        if let Some(original) = original {
            found.may_be_invalid &= original != found.input_bytes;
            found.original = found.may_be_invalid.then_some(original);
        }
        session.rerun.keep(&mut found, &test);
        Ok((found, outcome))
    }

    /// Only the problem's own programs answer and validate a case, where it has them.
    fn store(
        &self,
        mut problem: Problem,
        engine: &Arc<Engine>,
        found: &Counterexample,
        cancel: &Cancel,
    ) -> Result<Vec<Added>> {
        if !problem.has_reference() {
            self.stand_ins.adopt_reference(&mut problem, engine, &self.program)?;
        }
        let open = engine.open(&problem, cancel)?;
        let mut adder = Adder::new(&open, Some(&open.build_reference()?), &naming())?;

        let input = found.original.as_ref().unwrap_or(&found.input_bytes);
        let input = Held::new(Blob::copy_of(&input[..])?)?;
        let case = NewCase::new("the failing input", input);
        add::store(&open, vec![adder.prepare(case)?], &naming())
    }

    fn compile_error(&self, open: &OpenProblem, seed: u64, message: &str) -> Result<Status> {
        let result = json!({
            "problem": (open.problem.origin != Origin::Loose).then_some(&open.problem.id), "seed": seed, "tried": 0, "sandbox": open.engine().level(),
            "counterexample": null, "compile_message": message,
        });
        let verdict = style::verdict(Verdict::CompileError);
        self.output.print(result, || {
            format!("{}{verdict} compile error\n", grade::compiler_message(message))
        })?;
        Ok(Status::Rejected)
    }
}

fn summary(
    found: Option<&Counterexample>,
    advice: &str,
    tried: usize,
    seed: u64,
    level: Level,
) -> String {
    let tried = format!("{} (--seed {seed}) · sandbox: {level}", text::count(tried, "input"));
    match found {
        Some(found) => format!(
            "{}{advice}{} found after {tried}\n",
            report::stress::counterexample(found),
            style::verdict(found.verdict)
        ),
        None => format!("{} in {tried}\n", paint(GOOD.bold(), "No failure")),
    }
}

fn naming() -> Naming {
    Naming::numbered("stress-")
}
