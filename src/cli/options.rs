//! Groups of flags that several commands share.
//!
//! Each is defined once, so it has the same name, help and meaning in every command.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use encoding_rs::Encoding;
use serde::Serialize;
use tribunal_authoring::stress::{self, StressTest, TestedInput};
use tribunal_base::error::Result;
use tribunal_base::units::{Size, Time};
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::{CaseResult, Counterexample, SCHEMA};
use tribunal_engine::problem::{Overrides, Problem};
use tribunal_engine::program::{Language, Source};
use tribunal_engine::{Engine, Options, Reading};
use tribunal_report as report;
use tribunal_report::style;
use tribunal_report::terminal::{self, Progress};

pub fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    // What Windows calls these is not among the web's labels.
    let label = match label.to_lowercase().as_str() {
        "cp949" | "ms949" => "euc-kr",
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp950" => "big5",
        "latin-1" => "latin1",
        _ => label,
    };
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("use a name such as euc-kr, shift_jis, gbk or ibm866")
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

        let printed = match self.format {
            Format::Text => text(),
            Format::Json => report::json(&Versioned { schema: SCHEMA, value })?,
        };
        terminal::print(&printed)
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
    pub allow_read: Vec<PathBuf>,
}

impl LimitArgs {
    pub fn overrides(&self) -> Overrides {
        Overrides { time: self.time_limit, memory: self.memory_limit, ..Overrides::default() }
    }
}

#[derive(clap::Args)]
pub struct Scoring {
    /// Show nothing of any case but the samples, apart from its group and a number, its verdict and its hint
    #[arg(long)]
    pub hide_secret: bool,
    /// Show secret cases in what goes to students too: batch's feedback pages, and --format gradescope
    #[arg(long, conflicts_with = "hide_secret")]
    pub show_secret: bool,
    /// Without groups, score by the share of cases passed
    #[arg(long)]
    partial: bool,
}

impl Scoring {
    pub fn options(&self, limits: &LimitArgs, fail_fast: bool) -> Options {
        let Self { hide_secret, partial, .. } = *self;
        Options { fail_fast, hide_secret, partial, limits: limits.overrides() }
    }
}

/// What follows the path of a submission.
#[derive(clap::Args)]
pub struct SubmissionArgs {
    /// A command line to run in place of a file
    #[arg(last = true)]
    pub command: Vec<OsString>,
    /// The language, if the extension does not tell: cpp17, pypy, ... (`doctor` lists them)
    #[arg(long, value_name = "ID")]
    lang: Option<String>,
    /// Build with the language's checks, such as sanitizers, and widen the limits to suit
    #[arg(long)]
    pub debug: bool,
    /// Look for headers and modules in this folder too (repeatable)
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    #[command(flatten)]
    pub limits: LimitArgs,
}

impl SubmissionArgs {
    pub fn reading(&self) -> Reading<'_> {
        Reading { lang: self.lang.clone(), libraries: &self.include, ..Reading::default() }
    }

    /// With no `path`, it is the command.
    pub fn read(
        &self,
        path: Option<&Path>,
        engine: &Engine,
        problem: &Problem,
        reading: &mut Reading,
    ) -> Result<Source> {
        let source = match path {
            Some(path) => engine.read_submission(path, problem, reading)?,
            None => Source { lang: self.lang.clone(), ..Source::command(self.command.clone()) },
        };
        Ok(Source { debug: self.debug, ..source })
    }

    /// The flags that were given, for a command that runs the submission in the same way.
    pub fn flags(&self) -> Vec<String> {
        let LimitArgs { time_limit, memory_limit, allow_read } = &self.limits;
        let paths = |paths: &[PathBuf]| paths.iter().map(|it| it.display().to_string()).collect();
        let valued: [(&str, Vec<String>); 5] = [
            ("--lang", self.lang.iter().cloned().collect()),
            ("--include", paths(&self.include)),
            ("--allow-read", paths(allow_read)),
            (
                "--time-limit",
                time_limit.iter().map(|it| format!("{}s", it.0.as_secs_f64())).collect(),
            ),
            (
                "--memory-limit",
                memory_limit.iter().map(|it| format!("{}KiB", it.0 >> 10)).collect(),
            ),
        ];

        let mut flags = Vec::from_iter(self.debug.then(|| "--debug".to_owned()));
        for (flag, values) in valued {
            flags.extend(values.into_iter().flat_map(|value| [flag.into(), value]));
        }
        flags
    }

    /// Says what `--debug` could show of a crash, or that it had nothing to add.
    pub fn advice(&self, language: Option<&Language>, failed: Option<&CaseResult>) -> String {
        let has_checks = language.is_some_and(Language::has_checks);
        let is_unexplained = |case: &CaseResult| {
            let message = case.message.as_deref().unwrap_or_default();
            let is_trapped = message.contains("Runtime error 2");
            case.verdict == Verdict::RuntimeError && (case.signal.is_some() || is_trapped)
        };

        match (self.debug, has_checks) {
            (true, false) => {
                style::hint("--debug has no further checks to turn on for this program")
            }
            (false, true) if failed.is_some_and(is_unexplained) => {
                style::hint("--debug builds with checks that name the line and the cause")
            }
            (true, true) => match failed.map(|it| it.verdict) {
                Some(Verdict::TimeLimit) => {
                    style::hint("the checks slow a program down; judge its time without --debug")
                }
                Some(Verdict::MemoryLimit) => style::hint(
                    "look for endless recursion; or else judge its memory without --debug, whose checks take much",
                ),
                _ => String::new(),
            },
            (false, _) => String::new(),
        }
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
    pub fn shrink(
        &self,
        test: &StressTest,
        failure: TestedInput,
    ) -> Result<(Counterexample, Result<()>)> {
        let progress = Progress::new("shrinking");
        let show =
            |size| progress.say(&format!("shrinking: {} so far (Ctrl-C keeps it)", Size(size)));
        stress::shrink(test, failure, self.shrink_budget.0, &show)
    }
}
