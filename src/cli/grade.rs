use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

use super::context::{Scoring, ShrinkBudget, SubmissionArgs};
use super::{Context, Status};
use crate::base::interrupt;
use crate::base::verdict::Verdict;
use crate::judge::{Counterexample, Event, Grade, Judge};
use crate::problem::Case;
use crate::program::Build;
use crate::report::grade::{Live, closing_line};
use crate::report::terminal::{self, Progress};
use crate::report::{self, style};
use crate::stress::{self, Duel, Trial};

/// An input of up to this many bytes is easy to read as it is.
const SMALL_ENOUGH: u64 = 24;

/// Grade a submission on a problem's cases
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal grade two-coins solution.cpp
  tribunal grade two-coins solution.py --lang pypy --case 'sample/*'
  tribunal grade full-board solution.java --shrink
  tribunal grade ./folder-of-pairs ./a.out
  tribunal grade two-coins -- python3 -O solution.py")]
pub struct Args {
    #[command(flatten)]
    entry: SubmissionArgs,
    /// Only the cases that match, such as 'sample/*' (repeatable)
    #[arg(long = "case", value_name = "GLOB")]
    cases: Vec<String>,
    /// Stop at the first failing case
    #[arg(long)]
    fail_fast: bool,
    #[command(flatten)]
    scoring: Scoring,
    /// Reduce the failing case to the smallest input that fails in the same way
    #[arg(long)]
    shrink: bool,
    #[command(flatten)]
    shrinking: ShrinkBudget,
    /// List every case, however many fail
    #[arg(short, long)]
    verbose: bool,
    /// How to print the result
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

#[derive(Serialize)]
struct Shrunk<'a> {
    #[serde(flatten)]
    grade: &'a Grade,
    counterexample: &'a Option<Counterexample>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let problem = context.problem(&self.entry.problem)?;
        let cases = problem.cases_to_grade(&self.cases)?;
        if self.shrink {
            stress::can_shrink(&problem)?;
        }
        let progress = Progress::new("building");
        let judge = Judge::new(&problem, &self.entry.limits.widened(context.workshop()?)?)?;
        let submission = self.entry.submission();
        let build = judge.workshop.build(&submission, self.entry.lang.as_deref())?;
        progress.say("");
        let options = self.scoring.options(context, &self.entry.limits, self.fail_fast);
        let mut live =
            Live::new(&problem.id, &submission.label(), judge.workshop.level, self.verbose);
        let grade = judge.grade(&submission.label(), &build, &cases, &options, &mut |event| {
            match event {
                Event::Began { .. } => progress.expect(cases.len()),
                Event::Judged(_) => progress.step(cases.len()),
            }
            if self.format == Format::Text {
                // A failed write shows again, and is reported, with the closing line.
                let _ = terminal::print(&live.render(&event));
            }
        })?;
        drop(progress);
        if self.format == Format::Text {
            terminal::print(&live.findings(&grade))?;
        }
        // The grade stands, and is printed, even if shrinking fails.
        let shrunk =
            if self.shrink { self.shrunk(&judge, &build, &cases, &grade) } else { Ok(None) };
        let (counterexample, fault) =
            shrunk.map_or_else(|error| (None, Some(Err(error))), Option::unzip);
        terminal::print(&match self.format {
            Format::Json if self.shrink => {
                report::json(&Shrunk { grade: &grade, counterexample: &counterexample })?
            }
            Format::Json => report::json(&grade)?,
            Format::Junit => report::junit::document(&grade),
            Format::Text => {
                let advice = counterexample
                    .as_ref()
                    .map(|found| report::stress::after_grading(found, &grade))
                    .or_else(|| self.hint(&judge, &grade));
                advice.unwrap_or_default() + &closing_line(&grade)
            }
        })?;
        fault.transpose()?;
        interrupt::check()?;
        Ok(match grade.verdict {
            Verdict::JudgeError => Status::JudgeFailed,
            verdict => Status::rejected_if(verdict != Verdict::Accepted),
        })
    }

    fn shrunk(
        &self,
        judge: &Judge,
        build: &Build,
        cases: &[Case],
        grade: &Grade,
    ) -> Result<Option<(Counterexample, Result<()>)>> {
        // A hidden case has no evidence, and shrinking it would give its content away.
        let failed = grade
            .smallest_failure()
            .filter(|case| case.evidence.is_some() && case.verdict != Verdict::JudgeError);
        let stored = failed.and_then(|failed| cases.iter().find(|case| case.name == failed.name));
        let (Ok(program), Some(failed), Some(stored)) = (&build.program, failed, stored) else {
            return Ok(None);
        };
        let failure =
            Trial { input: judge.problem.read_case_file(&stored.input)?, result: failed.clone() };
        let duel = Duel::new(judge, program, self.entry.limits.overrides())?;
        duel.confirm(&failure)?;
        self.shrinking.shrink(&duel, failure).map(Some)
    }

    fn hint(&self, judge: &Judge, grade: &Grade) -> Option<String> {
        let failed = grade.smallest_failure()?;
        let is_reducible = matches!(
            failed.verdict,
            Verdict::WrongAnswer | Verdict::Presentation | Verdict::RuntimeError
        );
        let would_help = is_reducible
            && failed.evidence.as_ref()?.input_bytes > SMALL_ENOUGH
            && stress::can_shrink(judge.problem).is_ok();
        (would_help && !self.shrink)
            .then(|| style::hint("--shrink reduces this to the smallest input that still fails"))
    }
}
