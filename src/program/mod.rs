//! Turns what somebody wrote into something that runs.
//!
//! A [`Source`] is a file, a folder or a command, as plain data. The [`Builder`] settles its
//! [`Language`] and compiles it in the sandbox, once for each content, into a [`Program`]. A
//! [`Runner`] runs that in a warm sandbox. A compile error is a value, since it is a verdict.

mod builder;
mod compile;
mod executable;
mod java;
mod language;
mod native;
mod runner;
mod self_test;
mod source;
mod template;
mod toolchain;
mod unit;

use std::ffi::OsString;
use std::sync::Arc;

pub use builder::Builder;
pub use language::{Bonus, Language, Languages};
pub use native::is_binary_program;
pub use runner::Runner;
#[cfg(test)]
pub use source::{Form, SourceFile};
pub use source::{Source, is_build_product};

use crate::base::digest::Digest;
use crate::cache::Entry;
use crate::sandbox::{Command, Limits, Policy};
use toolchain::Toolchain;

pub struct Build {
    pub language: Language,
    /// The error is the compiler's message.
    pub program: Result<Program, String>,
}

#[derive(Clone)]
pub struct Program {
    pub language: Language,
    /// Changes with its content and with its toolchain.
    pub key: Digest,

    /// Filled from `values` for each run, since it may depend on the limits.
    template: Vec<String>,
    values: template::Values,
    /// Follow the template as they are.
    args: Vec<OsString>,

    toolchain: Toolchain,
    policy: Arc<Policy>,
    /// Its files in the cache. A command has none.
    entry: Option<Arc<Entry>>,
}

impl Program {
    pub fn command(&self, extra_args: &[String], limits: &Limits) -> Command {
        let search_path = self.toolchain.search_path();

        let mut args = self.values.fill(&self.template, limits.memory);
        args.extend(self.args.iter().cloned());
        args.extend(extra_args.iter().map(Into::into));
        if !args[0].as_encoded_bytes().contains(&b'/')
            && let Ok(found) = which::which_in(&args[0], Some(&search_path), "/")
        {
            args[0] = found.into();
        }

        let mut env = self.values.fill(&self.language.env, limits.memory);
        env.push(OsString::from_iter(["PATH=".into(), search_path]));
        Command::new(args, env, *limits)
    }
}
