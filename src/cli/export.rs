//! `export`: writes a problem for another judge, or for students.

use std::path::PathBuf;

use clap::ValueEnum;
use tribunal_base::error::{Context as _, Result};
use tribunal_formats::export::{self, Format};
use tribunal_formats::report;
use tribunal_report::terminal::Progress;

use super::options::Output;
use super::{Context, Status};

/// Export a problem as a Kattis package, as plain files, or for students
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal export sum --to kattis --out packages/sum
  tribunal export sum --to student --out sum.zip")]
pub struct Args {
    /// The problem: its id, an alias, or the path of its folder
    problem: String,
    /// The format to export to
    #[arg(long, value_enum, ignore_case = true)]
    to: Target,
    /// Where to write it: a new folder, or a file name that ends in .zip
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// A package for Kattis's tools
    Kattis,
    /// NAME.in and NAME.out for each case
    Pairs,
    /// The samples and what is needed to grade them, without secret cases or solutions
    Student,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let cancel = context.catch_signals()?;
        let problem = context.problem(&self.problem)?;
        let engine = context.engine(&[])?;
        let format = match self.to {
            Target::Kattis => Format::Kattis,
            Target::Pairs => Format::Pairs,
            Target::Student => Format::Student,
        };

        let progress = Progress::new("writing");
        let result = engine
            .open(&problem, &cancel)
            .and_then(|open| {
                export::export(&open, format, &self.out, &|name| {
                    progress.say(&format!("grading {name}"))
                })
            })
            .with_context(|| format!("{} was not exported", problem.id))?;
        drop(progress);

        self.output.print(&result, || report::exported(&result))?;
        Ok(Status::Done)
    }
}
