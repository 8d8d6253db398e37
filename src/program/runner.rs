//! A program together with its own warm sandbox. Every workflow runs programs through this.

use std::ffi::OsString;
use std::io::{self, Read};

use anyhow::Result;

use super::{Program, Workshop};
use crate::sandbox::{Blob, Command, Finished, Limits, Sandbox};

pub struct Runner<'a> {
    workshop: &'a Workshop,
    pub program: &'a Program,
    pub limits: Limits,
    /// Started at first use, and again after a failure.
    sandbox: Option<Sandbox>,
}

impl<'a> Runner<'a> {
    pub fn new(workshop: &'a Workshop, program: &'a Program, limits: Limits) -> Self {
        Self { workshop, program, limits, sandbox: None }
    }

    pub fn command(&self, args: &[OsString]) -> Command {
        self.program.command(args, &self.limits)
    }

    /// Lends the sandbox for one run, with `files` in its working folder.
    pub fn with_sandbox<T>(
        &mut self,
        files: &[(&str, &Blob)],
        run: impl FnOnce(&mut Sandbox) -> Result<T>,
    ) -> Result<T> {
        let mut sandbox = match self.sandbox.take() {
            Some(sandbox) => sandbox,
            None => self.workshop.sandbox(&self.program.toolchain.readable)?,
        };
        for (name, content) in files {
            sandbox.place(name.as_ref(), content)?;
        }
        let value = run(&mut sandbox)?;
        self.sandbox = Some(sandbox);
        Ok(value)
    }

    /// Runs the program on `stdin`, and hands its output to `consume` as it is written.
    pub fn run<T>(
        &mut self,
        command: &Command,
        stdin: &Blob,
        files: &[(&str, &Blob)],
        consume: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Result<(Finished, T)> {
        self.with_sandbox(files, |sandbox| sandbox.run(command, stdin, consume))
    }
}
