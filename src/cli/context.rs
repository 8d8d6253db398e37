//! The options that commands share, and what is made from them.

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ColorChoice, ValueEnum};
use serde::Serialize;

use crate::base::interrupt;
use crate::base::units::{Size, Time};
use crate::judge::{Counterexample, Options, SCHEMA};
use crate::problem::{Catalog, Overrides, Problem};
use crate::program::{Languages, Submission, Workshop};
use crate::report::terminal::Progress;
use crate::report::{self, terminal};
use crate::sandbox::{Level, cramped_stack};
use crate::stress::{self, Duel, Trial};

#[derive(clap::Args)]
#[command(next_help_heading = "Shared options")]
pub struct Context {
    /// Where problem ids are looked up [default: the nearest problems/]
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "TRIBUNAL_PROBLEMS_DIR",
        hide_env_values = true
    )]
    problems_dir: Option<OsString>,
    /// How programs are isolated; `auto` takes the strongest level that works
    #[arg(long, global = true, value_name = "LEVEL", default_value = "auto", ignore_case = true)]
    #[arg(env = "TRIBUNAL_SANDBOX", hide_env_values = true)]
    sandbox: SandboxChoice,
    /// How many programs run at once [default: one for each processor]
    #[arg(short, long, global = true, value_name = "N")]
    jobs: Option<NonZeroU16>,
    /// Your own languages [default: ~/.config/tribunal/languages.toml]
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        env = "TRIBUNAL_LANGUAGES",
        hide_env_values = true
    )]
    languages: Option<PathBuf>,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

#[derive(Clone, Copy, ValueEnum)]
enum SandboxChoice {
    #[value(alias = "")]
    Auto,
    Namespaces,
    Landlock,
    None,
}

impl Context {
    pub fn choose_colours(&self) {
        match self.color {
            ColorChoice::Auto => {}
            ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        }
    }

    pub fn catalog(&self) -> Catalog {
        Catalog::new(self.problems_dir.clone().filter(|folder| !folder.is_empty()).map(Into::into))
    }

    pub fn problem(&self, name: &str) -> Result<Problem> {
        self.catalog().find(name)
    }

    /// The problems named. With no names: the user's own, or else, if `or_built_in`, the others.
    pub fn problems(&self, names: &[String], or_built_in: bool) -> Result<Vec<Result<Problem>>> {
        if !names.is_empty() {
            return names.iter().map(|name| self.problem(name).map(Ok)).collect();
        }
        let catalog = self.catalog();
        let mut found = catalog.own()?;
        if found.is_empty() && or_built_in {
            found = catalog.all()?;
        }
        ensure!(
            !found.is_empty(),
            "there is no problem in {}; name one, or start one with `tribunal new`",
            catalog.folder.display()
        );
        Ok(found.into_iter().map(|(_, problem)| problem).collect())
    }

    pub fn jobs(&self) -> usize {
        let processors = || std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.map_or_else(processors, |jobs| jobs.get().into())
    }

    pub fn languages(&self) -> Result<Languages> {
        Languages::load(self.languages.as_deref())
    }

    pub fn wanted_level(&self) -> Option<Level> {
        match self.sandbox {
            SandboxChoice::Auto => None,
            SandboxChoice::Namespaces => Some(Level::Namespaces),
            SandboxChoice::Landlock => Some(Level::Landlock),
            SandboxChoice::None => Some(Level::None),
        }
    }

    /// From here on programs may run, so Ctrl-C must clean up.
    pub fn workshop(&self) -> Result<Workshop> {
        interrupt::catch()?;
        cramped_stack()
            .into_iter()
            .for_each(|warning| terminal::note(&report::style::warning(warning)));
        Workshop::new(self.languages()?, Level::choose(self.wanted_level())?)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: Format,
}

impl Output {
    pub fn is_text(&self) -> bool {
        self.format == Format::Text
    }

    /// `value` must serialise as an object, and gains the schema's number.
    pub fn print(&self, value: impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        #[derive(Serialize)]
        struct Versioned<T> {
            schema: u32,
            #[serde(flatten)]
            value: T,
        }
        terminal::print(&if self.is_text() {
            text()
        } else {
            report::json(&Versioned { schema: SCHEMA, value })?
        })
    }
}

#[derive(clap::Args)]
pub struct LimitArgs {
    /// CPU time for each case, such as 2s or 500ms; no language bonus is added
    #[arg(long, value_name = "TIME")]
    time_limit: Option<Time>,
    /// Memory for each case, such as 256MiB; no language bonus is added
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<Size>,
    /// Let programs read this file or folder too (repeatable)
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
}

impl LimitArgs {
    pub fn overrides(&self) -> Overrides {
        Overrides { time: self.time_limit, memory: self.memory_limit, ..Overrides::default() }
    }

    pub fn widened(&self, mut workshop: Workshop) -> Result<Workshop> {
        self.allow_read.iter().try_for_each(|path| workshop.allow(path))?;
        Ok(workshop)
    }
}

#[derive(clap::Args)]
pub struct Scoring {
    /// Show nothing of any case but the samples, apart from its verdict, time and memory
    #[arg(long)]
    hide_secret: bool,
    /// Without groups, score by the share of cases passed
    #[arg(long)]
    partial: bool,
}

impl Scoring {
    pub fn options(&self, context: &Context, limits: &LimitArgs, fail_fast: bool) -> Options {
        let Self { hide_secret, partial } = *self;
        let (jobs, limits) = (context.jobs(), limits.overrides());
        Options { jobs, shares_machine: false, fail_fast, hide_secret, partial, limits }
    }
}

#[derive(clap::Args)]
pub struct SubmissionArgs {
    /// A problem's id or alias, or the path of its folder
    pub problem: String,
    /// A source file, a folder of them, a script or an executable
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    submission: Option<PathBuf>,
    /// A command line to run instead
    #[arg(last = true)]
    command: Vec<OsString>,
    /// The language, if the extension does not tell: cpp17, pypy, ... (`doctor` lists them)
    #[arg(long, value_name = "ID")]
    pub lang: Option<String>,
    #[command(flatten)]
    pub limits: LimitArgs,
}

impl SubmissionArgs {
    pub fn submission(&self) -> Submission {
        self.submission
            .clone()
            .map_or_else(|| Submission::Command(self.command.clone()), Submission::Path)
    }
}

#[derive(clap::Args)]
pub struct Seed {
    /// Repeats the same random inputs [default: a new seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Seed {
    /// Call once. A new seed is short enough to type again.
    pub fn value(&self) -> u64 {
        use std::hash::{BuildHasher, RandomState};
        self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000)
    }
}

#[derive(clap::Args)]
pub struct ShrinkBudget {
    /// How long shrinking may take
    #[arg(long, value_name = "TIME", default_value = "60s")]
    shrink_budget: Time,
}

impl ShrinkBudget {
    pub fn shrink(&self, duel: &Duel, failure: Trial) -> Result<(Counterexample, Result<()>)> {
        let progress = Progress::new("shrinking");
        let show =
            |size| progress.say(&format!("shrinking: {} so far (Ctrl-C keeps it)", Size(size)));
        stress::shrink(duel, failure, self.shrink_budget.0, &show)
    }
}
