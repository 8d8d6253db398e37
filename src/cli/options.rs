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

/// Finds the text encoding that an `--encoding` flag names.
pub fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    // The WHATWG list of labels lacks these common names.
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

    /// Prints `value` as JSON or the result of `text`, as `--format` asks. `value` must serialise
    /// as an object, because the field `schema` is added to it.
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
    /// The CPU time limit for each case, such as 2s or 500ms. Slow languages get no extra time on
    /// top of it
    #[arg(long, value_name = "TIME")]
    time_limit: Option<Time>,
    /// The memory limit for each case, such as 256MiB. No language gets extra memory on top of it
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<Size>,
    /// Let sandboxed programs read this file or folder (repeatable)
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
    /// Hide the content of every case that is not a sample. Only its group, a number, its verdict
    /// and its hint are shown
    #[arg(long)]
    pub hide_secret: bool,
    /// Show secret cases to students too, in the feedback pages of `batch` and in --format
    /// gradescope
    #[arg(long, conflicts_with = "hide_secret")]
    pub show_secret: bool,
    /// If the problem has no groups, score by the share of cases passed instead of all or nothing
    #[arg(long)]
    partial: bool,
}

impl Scoring {
    pub fn options(&self, limits: &LimitArgs, fail_fast: bool) -> Options {
        let Self { hide_secret, partial, .. } = *self;
        Options { fail_fast, hide_secret, partial, limits: limits.overrides() }
    }
}

/// The flags that say how a submission is built and run.
#[derive(clap::Args)]
pub struct SubmissionArgs {
    /// A command to run instead of a submission file, given after `--`
    #[arg(last = true)]
    pub command: Vec<OsString>,
    /// The program's language, such as cpp17 or pypy; `tribunal doctor` lists them [default: from
    /// the file's extension]
    #[arg(long, value_name = "ID")]
    lang: Option<String>,
    /// Build with run-time checks, such as sanitizers, and raise the limits to allow for them
    #[arg(long)]
    pub debug: bool,
    /// Also look for headers and modules in this folder (repeatable)
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    #[command(flatten)]
    pub limits: LimitArgs,
}

impl SubmissionArgs {
    pub fn reading(&self) -> Reading<'_> {
        Reading { lang: self.lang.clone(), libraries: &self.include, ..Reading::default() }
    }

    /// Reads the submission at `path`. Without a path, the submission is the command after `--`.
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

    /// Writes these flags out again, for a command that reruns the submission in the same way.
    pub fn flags(&self) -> Vec<String> {
        let LimitArgs { time_limit, memory_limit, allow_read } = &self.limits;
        let paths =
            |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
        let valued: [(&str, Vec<String>); 5] = [
            ("--lang", self.lang.iter().cloned().collect()),
            ("--include", paths(&self.include)),
            ("--allow-read", paths(allow_read)),
            (
                "--time-limit",
                time_limit.iter().map(|time| format!("{}s", time.0.as_secs_f64())).collect(),
            ),
            (
                "--memory-limit",
                memory_limit.iter().map(|size| format!("{}KiB", size.0 >> 10)).collect(),
            ),
        ];

        let mut flags = Vec::from_iter(self.debug.then(|| "--debug".to_owned()));
        for (flag, values) in valued {
            flags.extend(values.into_iter().flat_map(|value| [flag.into(), value]));
        }
        flags
    }

    /// Returns a hint about `--debug` that suits this failure, or an empty string.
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
            (true, true) => match failed.map(|case| case.verdict) {
                Some(Verdict::TimeLimit) => style::hint(
                    "the checks slow a program down; run it without --debug to see its real time",
                ),
                Some(Verdict::MemoryLimit) => style::hint(
                    "look for endless recursion. The checks also use a lot of memory; run it without --debug to see its real use",
                ),
                _ => String::new(),
            },
            (false, _) => String::new(),
        }
    }
}

#[derive(clap::Args)]
pub struct Seed {
    /// The seed for random inputs; the same seed gives the same inputs [default: a new seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Seed {
    /// Returns the given seed, or a random one that is short enough to type. Call this only once,
    /// since each call draws a new one.
    pub fn value(&self) -> u64 {
        self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000)
    }
}

#[derive(clap::Args)]
pub struct ShrinkBudget {
    /// How long to spend making a failing input smaller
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
        let show = |size| {
            progress
                .say(&format!("shrinking: {} so far (Ctrl-C stops here and keeps it)", Size(size)))
        };
        stress::shrink(test, failure, self.shrink_budget.0, &show)
    }
}
