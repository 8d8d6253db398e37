//! A program together with its own warm sandbox.
//!
//! Every program runs through this, and only with a slot from the scheduler. A run counts only if
//! the program's files were still as they were built when it ended.

use std::io::{self, Read};

use super::Program;
use crate::base::error::Result;
use crate::sandbox::{Blob, Command, Finished, Limits, Sandbox};
use crate::scheduler::Slot;

pub struct Runner {
    pub program: Program,
    pub limits: Limits,
    /// Started at first use, and again after a failure.
    sandbox: Option<Sandbox>,
}

impl Runner {
    pub fn new(program: &Program, limits: Limits) -> Self {
        Self { program: program.clone(), limits, sandbox: None }
    }

    pub fn command(&self, args: &[String]) -> Command {
        self.program.command(args, &self.limits)
    }

    /// Runs the program on `stdin`, and hands its output to `consume` as it is written.
    pub fn run<T>(
        &mut self,
        slot: &Slot,
        command: &Command,
        stdin: &Blob,
        files: &[(&str, &Blob)],
        consume: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Result<(Finished, T)> {
        self.with_sandbox(slot, files, |sandbox| {
            sandbox.run(command, stdin, slot.cancel(), consume)
        })
    }

    /// Lends the sandbox for one run, with `files` in its working folder.
    pub fn with_sandbox<T>(
        &mut self,
        slot: &Slot,
        files: &[(&str, &Blob)],
        run: impl FnOnce(&mut Sandbox) -> Result<T>,
    ) -> Result<T> {
        let ran = self.prepare(files).and_then(|mut sandbox| Ok((run(&mut sandbox)?, sandbox)));

        slot.cancel().check()?;
        if let Some(entry) = &self.program.entry {
            entry.check()?;
        }

        let (value, sandbox) = ran?;
        self.sandbox = Some(sandbox);
        Ok(value)
    }

    fn prepare(&mut self, files: &[(&str, &Blob)]) -> Result<Sandbox> {
        let mut sandbox = match self.sandbox.take() {
            Some(sandbox) => sandbox,
            None => self.program.policy.start(&self.program.toolchain.readable)?,
        };

        for (name, content) in files {
            sandbox.place(name.as_ref(), content)?;
        }
        Ok(sandbox)
    }
}
