//! The command line: one file per command. Only this module and `report` print.

mod add;
mod batch;
mod completions;
mod context;
mod doctor;
mod grade;
mod import;
mod list;
mod new;
mod regen;
mod show;
mod stress;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::author::ReferenceFault;
use crate::base::error::{Interrupted, JudgeFailure};
use crate::report::{case, style, terminal};
use context::Context;

/// Grade programs as an online judge would: in a sandbox, with diffs and verdicts.
#[derive(Parser)]
#[command(name = "tribunal", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

const EXAMPLES: &str = "Examples:
  tribunal show two-coins                  read a built-in problem
  tribunal grade two-coins solution.cpp    grade a submission
  tribunal stress two-coins solution.cpp   find the smallest input on which it fails
  tribunal new my-problem                  start a problem of your own
  tribunal add my-problem case.txt         add a case, answered by the reference
  tribunal batch class.zip --out marks     grade a whole class

Exit codes: 0 accepted or done, 1 rejected or something found, 2 a wrong call or file,
3 the judge's side failed, 130 interrupted";

#[derive(Subcommand)]
enum Command {
    List(list::Args),
    Show(show::Args),
    Grade(grade::Args),
    Regen(regen::Args),
    Add(add::Args),
    New(new::Args),
    Verify(verify::Args),
    Stress(stress::Args),
    Import(import::Args),
    Batch(batch::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
}

/// The exit codes, in rising order of gravity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    Rejected = 1,
    WrongCall = 2,
    JudgeFailed = 3,
    Interrupted = 130,
}

impl Status {
    fn rejected_if(found: bool) -> Self {
        if found { Self::Rejected } else { Self::Done }
    }
}

pub fn main() -> ExitCode {
    let Cli { command, context } = Cli::parse();
    context.choose_colours();
    let ran = match command {
        Command::List(args) => args.run(&context),
        Command::Show(args) => args.run(&context),
        Command::Grade(args) => args.run(&context),
        Command::Regen(args) => args.run(&context),
        Command::Add(args) => args.run(&context),
        Command::New(args) => args.run(&context),
        Command::Verify(args) => args.run(&context),
        Command::Stress(args) => args.run(&context),
        Command::Import(args) => args.run(&context),
        Command::Batch(args) => args.run(&context),
        Command::Doctor(args) => args.run(&context),
        Command::Completions(args) => args.run(),
    };
    ExitCode::from(ran.unwrap_or_else(|error| complain(&error)) as u8)
}

/// Prints an error, and returns the status that it calls for.
fn complain(error: &anyhow::Error) -> Status {
    if error.is::<Interrupted>() || crate::base::interrupt::check().is_err() {
        terminal::note("interrupted\n");
        return Status::Interrupted;
    }
    let fault = error.downcast_ref::<ReferenceFault>();
    if let Some(fault) = fault {
        terminal::note(
            &(case::details(&format!("The reference on {}:", fault.case.name), &fault.case) + "\n"),
        );
    }
    terminal::note(&style::error(&format!("{error:#}")));
    if fault.is_some() || error.is::<JudgeFailure>() {
        Status::JudgeFailed
    } else {
        Status::WrongCall
    }
}

/// Does `work` on each item. An error is printed and the rest go on; the gravest status counts.
fn for_each<T>(
    items: impl IntoIterator<Item = T>,
    mut work: impl FnMut(T) -> Result<Status>,
) -> Status {
    let mut gravest = Status::Done;
    for item in items {
        gravest = gravest.max(work(item).unwrap_or_else(|error| complain(&error)));
        if gravest == Status::Interrupted {
            break;
        }
    }
    gravest
}
