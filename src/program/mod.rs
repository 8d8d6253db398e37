//! Turns a file, a folder or a command into something that runs: detects its language, compiles
//! it in the sandbox, and caches the result by content.

mod compile;
mod executable;
mod java;
mod language;
mod native;
mod runner;
mod source;
mod template;
mod toolchain;
mod workshop;

use std::ffi::OsString;
use std::path::PathBuf;

pub use language::{Bonus, Language, Languages};
pub use native::is_binary_program;
pub use runner::Runner;
pub use source::is_build_product;
pub use workshop::Workshop;

use crate::sandbox::{Command, Limits};
use toolchain::Toolchain;

/// What a user hands in.
#[derive(Clone, Debug)]
pub enum Submission {
    Path(PathBuf),
    Command(Vec<OsString>),
}

impl Submission {
    pub fn label(&self) -> String {
        match self {
            Self::Path(path) => path.to_string_lossy().into_owned(),
            Self::Command(words) => words
                .iter()
                .map(|word| crate::base::text::shell_word(&word.to_string_lossy()))
                .collect::<Vec<_>>()
                .join(" "),
        }
    }
}

/// The result of building. A compile error is a value, since it is a verdict.
pub struct Build {
    pub language: Language,
    /// The error is the compiler's message.
    pub program: Result<Program, String>,
}

#[derive(Clone)]
pub struct Program {
    pub language: Language,
    /// Filled from `values` for each run, since it may depend on the limits.
    template: Vec<String>,
    values: template::Values,
    /// Follow the template as they are.
    args: Vec<OsString>,
    toolchain: Toolchain,
}

impl Program {
    pub fn with_args(mut self, args: &[String]) -> Self {
        self.args.extend(args.iter().map(Into::into));
        self
    }

    pub fn command(&self, extra_args: &[OsString], limits: &Limits) -> Command {
        let search_path = self.toolchain.search_path();
        let mut args = self.values.fill(&self.template, limits.memory);
        args.extend(self.args.iter().chain(extra_args).cloned());
        if !args[0].as_encoded_bytes().contains(&b'/')
            && let Ok(found) = which::which_in(&args[0], Some(&search_path), "/")
        {
            args[0] = found.into();
        }
        let mut env = self.values.fill(&self.language.env, limits.memory);
        env.push(OsString::from_iter(["PATH=".into(), search_path]));
        Command {
            args,
            env,
            limits: *limits,
            stderr_to_stdout: false,
            keep_folder: false,
            processor: None,
        }
    }
}
