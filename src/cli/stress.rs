use anyhow::{Context as _, Result};
use serde_json::json;

use super::context::{Output, Seed, ShrinkBudget, SubmissionArgs};
use super::{Context, Status};
use crate::author::add::{self, Added, Adder, DEFAULT_GROUP, Naming, NewCase};
use crate::base::units::Time;
use crate::base::{interrupt, text};
use crate::judge::{Counterexample, Judge};
use crate::report::style::{self, GOOD, paint};
use crate::report::terminal::{self, Progress};
use crate::report::{self, grade};
use crate::sandbox::Blob;
use crate::stress::{self, Duel};

/// Search for the smallest input on which a submission and the reference disagree
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal stress two-coins solution.cpp
  tribunal stress my-problem solution.py --budget 1m --save")]
pub struct Args {
    #[command(flatten)]
    entry: SubmissionArgs,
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

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let problem = context.problem(&self.entry.problem)?;
        if self.save {
            problem.ensure_writable()?;
        }
        let (seed, progress) = (self.seed.value(), Progress::new("building"));
        let judge = Judge::new(&problem, &self.entry.limits.widened(context.workshop()?)?)?;
        let build = judge.workshop.build(&self.entry.submission(), self.entry.lang.as_deref())?;
        let program = match &build.program {
            Ok(program) => program,
            Err(message) => {
                drop(progress);
                let result = json!({ "problem": problem.id, "seed": seed, "tried": 0, "sandbox": judge.workshop.level, "counterexample": null, "compile_message": message });
                self.output.print(result, || {
                    grade::compiler_message(message)
                        + &style::verdict(crate::base::verdict::Verdict::CompileError)
                        + " compile error\n"
                })?;
                return Ok(Status::Rejected);
            }
        };
        let duel = Duel::new(&judge, program, self.entry.limits.overrides())?;
        let show = |tried| {
            progress
                .say(&format!("searching with seed {seed}: {} tried", text::count(tried, "input")))
        };
        let search = stress::search(&duel, seed, self.budget.0, context.jobs(), &show)
            .with_context(|| format!("searching with --seed {seed}"))?;
        drop(progress);
        let (found, fault) = search
            .failure
            .map(|failure| self.shrinking.shrink(&duel, failure))
            .transpose()?
            .unzip();
        let is_interrupted = search.interrupted || interrupt::check().is_err();
        interrupt::forget();
        // What was found is shown even if it cannot be saved.
        let saved =
            found.as_ref().filter(|_| self.save).map(|found| save(&duel, found)).transpose();
        let saved_name = saved.as_ref().ok().and_then(Option::as_ref).map(|added| &added[0].case);
        let result = json!({
            "problem": problem.id, "seed": seed, "tried": search.tried, "sandbox": judge.workshop.level,
            "counterexample": found, "saved": saved_name,
        });
        let tried = format!(
            "{} (--seed {seed}) · sandbox: {}",
            text::count(search.tried, "input"),
            judge.workshop.level
        );
        self.output.print(result, || match &found {
            Some(found) => format!(
                "{}{} found after {tried}\n",
                report::stress::counterexample(found),
                style::verdict(found.verdict)
            ),
            None => format!("{} in {tried}\n", paint(GOOD.bold(), "No failure")),
        })?;
        if let Some(added) = saved?.filter(|_| self.output.is_text()) {
            terminal::print(&report::author::added(&added))?;
        }
        fault.transpose()?;
        Ok(if is_interrupted { Status::Interrupted } else { Status::rejected_if(found.is_some()) })
    }
}

fn save(duel: &Duel, found: &Counterexample) -> Result<Vec<Added>> {
    let case = NewCase {
        origin: "the failing input".into(),
        input: Blob::copy_of(&found.input_bytes[..])?,
        expected: None,
    };
    let prepared = Adder::new(duel.judge, &duel.reference, &duel.validators).prepare(case)?;
    add::store(
        duel.judge.problem,
        vec![prepared],
        &Naming { group: DEFAULT_GROUP.into(), name: None, prefix: "stress-" },
    )
}
