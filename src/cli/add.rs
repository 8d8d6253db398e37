//! `add`: stores new cases, with answers from the reference solution.
//!
//! Signals are caught only after the input has been read, so that Ctrl-C works while it is typed.

use std::io::{self, IsTerminal};
use std::num::NonZeroU16;
use std::path::PathBuf;

use serde_json::json;
use tribunal_authoring::author::add::{self, Added, NewCase};
use tribunal_authoring::author::naming::Naming;
use tribunal_authoring::author::{Held, random};
use tribunal_authoring::report::author;
use tribunal_base::error::{Context as _, Result, ensure};
use tribunal_engine::inputs::Aim;
use tribunal_engine::problem::Problem;
use tribunal_report::terminal::{self, Progress};

use super::options::{Output, Seed};
use super::{Context, Status, input};

/// Add test cases, with answers from the reference solution
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal add my-problem                          type an input, then Ctrl-D
  tribunal add my-problem big.txt --name biggest
  tribunal add my-problem 7.in --expected 7.out    give the answer yourself
  tribunal add my-problem --random 20
  tribunal add my-problem --random 3 --size max --group large")]
pub struct Args {
    /// The problem: its id, an alias, or the path of its folder
    problem: String,
    /// The input files; with `-` or no file, standard input is read
    #[arg(value_name = "FILE", conflicts_with = "random")]
    files: Vec<PathBuf>,
    /// The case's name [default: the next free number]
    #[arg(long, conflicts_with = "random")]
    name: Option<String>,
    /// The group to add to: a folder under tests/, or the last part of a group's name [default: the
    /// first group whose `where` condition the input meets, or else secret]
    #[arg(long)]
    group: Option<String>,
    /// A file with the official answer, which `regen` will not replace. The reference solution, if
    /// there is one, must agree with it
    #[arg(long, value_name = "FILE", conflicts_with = "random")]
    expected: Option<PathBuf>,
    /// Add this many random cases, made from the problem's input shape and generator
    #[arg(long, value_name = "COUNT")]
    random: Option<NonZeroU16>,
    /// How large the random cases are
    #[arg(long, default_value = "any", requires = "random", ignore_case = true)]
    size: CaseSize,
    #[command(flatten)]
    seed: Seed,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CaseSize {
    Any,
    Small,
    /// Lengths and counts as large as the bounds allow
    Max,
}

impl From<CaseSize> for Aim {
    fn from(size: CaseSize) -> Self {
        match size {
            CaseSize::Any => Self::Any,
            CaseSize::Small => Self::Small,
            CaseSize::Max => Self::Largest,
        }
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let problem = context.problem(&self.problem)?;
        let mut naming = Naming {
            group: self.group.clone(),
            name: self.name.clone(),
            prefix: if self.random.is_some() { random::PREFIX } else { "" },
        };
        add::ensure_can_add(&problem, &mut naming, self.expected.is_some())?;
        let given = self.read_cases(&problem)?;

        let cancel = context.catch_signals()?;
        let engine = context.engine(&[])?;
        let progress = Progress::new("running the reference");
        let open = engine.open(&problem, &cancel)?;
        let added = match self.random.map(|count| count.get().into()) {
            Some(count) => {
                let (aim, seed) = (self.size.into(), self.seed.value());
                random::add(&open, count, aim, seed, &naming, &|| progress.step(count))
            }
            None => add::add_cases(&open, given, &naming),
        };
        let added = added.context("nothing was added")?;
        drop(progress);

        let result = json!({ "problem": problem.id, "cases": added });
        self.output.print(result, || author::added(&added))?;
        warn_about_ungrouped(&problem, &added);
        Ok(Status::Done)
    }

    fn read_cases(&self, problem: &Problem) -> Result<Vec<NewCase>> {
        let needs_single_input = self.name.is_some() || self.expected.is_some();
        ensure!(
            self.files.len() < 2 || !needs_single_input,
            Call,
            "--name and --expected apply to one input only; add the files one at a time"
        );

        let mut paths = self.files.clone();
        if paths.is_empty() && self.random.is_none() {
            paths.push("-".into());
        }

        let from_stdin =
            paths.iter().chain(&self.expected).filter(|path| input::is_stdin(path)).count();
        ensure!(
            from_stdin < 2 || io::stdin().is_terminal(),
            Call,
            "standard input can be read only once; name a file for the rest"
        );

        let mut cases = Vec::new();
        for path in &paths {
            let input = Held::new(input::read(problem, path, "the input")?)?;
            let expected =
                self.expected.as_ref().map(|path| input::read(problem, path, "the answer"));
            let expected = expected.transpose()?.map(Held::new).transpose()?;
            cases.push(NewCase { expected, ..NewCase::new(&input::display_name(path), input) });
        }
        Ok(cases)
    }
}

/// Warns if any of the new cases belongs to none of the problem's groups.
pub fn warn_about_ungrouped(problem: &Problem, cases: &[Added]) {
    if let Some(warning) = problem.grouping().warning(cases.iter().map(|added| &added.case), false)
    {
        terminal::warn(&warning);
    }
}
