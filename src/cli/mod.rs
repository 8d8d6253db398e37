//! The command line: one file for each command.
//!
//! Only this module turns a fault into an exit code, or handles signals. Only it and `report` print,
//! or know the names of flags.

mod add;
#[cfg(feature = "server")]
mod backup;
mod batch;
mod completions;
mod context;
mod counterexample;
mod doctor;
mod export;
mod grade;
mod harden;
mod help;
mod import;
mod input;
mod list;
mod logging;
mod new;
mod options;
#[cfg(feature = "server")]
mod queue;
mod regen;
mod remedies;
mod run;
#[cfg(feature = "server")]
mod serve;
mod show;
mod signals;
mod stress;
#[cfg(feature = "server")]
mod submit;
mod usage;
#[cfg(feature = "server")]
mod user;
mod verify;
mod watch;
#[cfg(feature = "server")]
mod worker;

use std::process::ExitCode;

use clap::{FromArgMatches, Parser, Subcommand};
use tribunal_base::error::{Detail, Error, Fault, Result};
use tribunal_base::verdict::Verdict;
use tribunal_report::{style, terminal};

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
  tribunal run solution.cpp                build it, and type its input
  tribunal grade two-coins solution.cpp    grade a submission
  tribunal stress two-coins solution.cpp   find the smallest input on which it fails
  tribunal new my-problem                  start a problem of your own
  tribunal add my-problem case.txt         add a case, answered by the reference
  tribunal harden my-problem               add the cases that catch wrong programs
  tribunal batch class.zip --out marks     grade a whole class
  tribunal serve                           run an online judge

Exit codes: 0 accepted or done, 1 rejected or something found, 2 a wrong call or file,
3 the judge's side failed, 130 interrupted";

#[derive(Subcommand)]
enum Command {
    List(list::Args),
    Show(show::Args),
    Run(run::Args),
    Grade(grade::Args),
    Regen(regen::Args),
    Add(add::Args),
    New(new::Args),
    Verify(verify::Args),
    Stress(stress::Args),
    Harden(harden::Args),
    Import(import::Args),
    Export(export::Args),
    Batch(batch::Args),
    #[cfg(feature = "server")]
    Serve(serve::Args),
    #[cfg(feature = "server")]
    User(user::Args),
    #[cfg(feature = "server")]
    Backup(backup::Args),
    #[cfg(feature = "server")]
    Submit(submit::Args),
    #[cfg(feature = "server")]
    Worker(worker::Args),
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
    fn of(verdict: Verdict) -> Self {
        if verdict == Verdict::JudgeError {
            return Self::JudgeFailed;
        }
        Self::rejected_if(verdict != Verdict::Accepted)
    }

    fn rejected_if(found: bool) -> Self {
        if found { Self::Rejected } else { Self::Done }
    }
}

pub fn main() -> ExitCode {
    let Cli { command, context } = match help::command()
        .try_get_matches()
        .and_then(|mut it| Cli::from_arg_matches_mut(&mut it))
    {
        Ok(cli) => cli,
        Err(error) => return ExitCode::from(usage::complain(error) as u8),
    };
    context.choose_colours();

    let ran = logging::start().and_then(|()| match command {
        Command::List(args) => args.run(&context),
        Command::Show(args) => args.run(&context),
        Command::Run(args) => args.run(&context),
        Command::Grade(args) => args.run(&context),
        Command::Regen(args) => args.run(&context),
        Command::Add(args) => args.run(&context),
        Command::New(args) => args.run(&context),
        Command::Verify(args) => args.run(&context),
        Command::Stress(args) => args.run(&context),
        Command::Harden(args) => args.run(&context),
        Command::Import(args) => args.run(&context),
        Command::Export(args) => args.run(&context),
        Command::Batch(args) => args.run(&context),
        #[cfg(feature = "server")]
        Command::Serve(args) => args.run(&context),
        #[cfg(feature = "server")]
        Command::User(args) => args.run(),
        #[cfg(feature = "server")]
        Command::Backup(args) => args.run(),
        #[cfg(feature = "server")]
        Command::Submit(args) => args.run(&context),
        #[cfg(feature = "server")]
        Command::Worker(args) => args.run(&context),
        Command::Doctor(args) => args.run(&context),
        Command::Completions(args) => args.run(),
    });
    let status = ran.unwrap_or_else(|error| complain(&context, &error));

    if let Some(signals) = context.signals() {
        signals.pass_on();
    }
    ExitCode::from(status as u8)
}

/// Prints an error, and returns the status that it calls for.
fn complain(context: &Context, error: &Error) -> Status {
    // A signal from the terminal also reaches the tools that are being asked where they are.
    let fault = if context.was_signalled() { Fault::Cancelled } else { error.fault };
    let status = match fault {
        Fault::Call | Fault::NotAProgram | Fault::Problem | Fault::MissingTool => Status::WrongCall,
        Fault::ProblemProgram | Fault::Machine | Fault::LostBuild => Status::JudgeFailed,
        Fault::Cancelled => {
            terminal::note("interrupted\n");
            return Status::Interrupted;
        }
    };

    if let Some(Detail::ReferenceFailed { report, .. }) = error.detail() {
        terminal::note(report);
    }
    terminal::note(&style::error(&error.worded(remedies::words)));
    status
}

/// Does `work` on each item. An error is printed and the rest go on; the gravest status counts.
fn for_each<T>(
    context: &Context,
    items: impl IntoIterator<Item = T>,
    mut work: impl FnMut(T) -> Result<Status>,
) -> Status {
    let mut gravest = Status::Done;
    for item in items {
        gravest = gravest.max(work(item).unwrap_or_else(|error| complain(context, &error)));
        if gravest == Status::Interrupted {
            break;
        }
    }
    gravest
}
