//! Decides whether an input is valid, by the shape and then by the validator programs.
//!
//! A validator that crashes has decided nothing, and is the problem's fault.

use std::io::Read;

use crate::base::error::{Result, bail, ensure};
use crate::base::text;
use crate::base::units::{MIB, Size};
use crate::engine::OpenProblem;
use crate::judge::failure_in_words;
use crate::program::{Program, Runner};
use crate::sandbox::{Blob, Command, Exit};
use crate::shape::{Coverage, Input};

/// A shape checks an input in memory.
const LARGEST_CHECKED: u64 = 256 * MIB;
/// Values take many times the room of their text.
const LARGEST_READ: u64 = 32 * MIB;

pub struct Validators(Vec<Program>);

impl Validators {
    pub fn new(open: &OpenProblem) -> Result<Self> {
        let entries = open.problem.config.input.validator.iter();
        entries.map(|entry| open.build("validator", entry)).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn validator<'a>(&self, open: &'a OpenProblem) -> Validator<'a> {
        Validator { open, runners: self.0.iter().map(|it| open.tool_runner(it)).collect() }
    }
}

/// One thread's means of validating.
pub struct Validator<'a> {
    open: &'a OpenProblem<'a>,
    runners: Vec<Runner>,
}

impl Validator<'_> {
    /// The bounds that the input reaches, or why it is invalid.
    pub fn inspect(&mut self, input: &Blob) -> Result<Result<Coverage, String>> {
        let mut coverage = Coverage::default();
        if let Some(shape) = &self.open.problem.shape {
            ensure!(
                input.len() <= LARGEST_CHECKED,
                Problem,
                "a shape checks inputs of up to {}; use a validator program in its place",
                Size(LARGEST_CHECKED)
            );
            match shape.validate(&input.to_vec()?) {
                Ok(reached) => coverage = reached,
                Err(invalid) => return Ok(Err(invalid.to_string())),
            }
        }

        Ok(self.objection(input)?.map_or(Ok(coverage), Err))
    }

    pub fn require_valid(&mut self, input: &Blob, origin: &str) -> Result<()> {
        if let Err(reason) = self.inspect(input)? {
            bail!(
                Problem,
                "{origin} is not a valid input: {reason}\ncorrect it, or change [input] in problem.toml"
            );
        }
        Ok(())
    }

    /// What a validator program has against the input. Exit 0 is testlib's yes, and 42 Kattis's.
    pub fn objection(&mut self, input: &Blob) -> Result<Option<String>> {
        for runner in &mut self.runners {
            let command = Command { stderr_to_stdout: true, ..runner.command(&[]) };
            let (finished, said) =
                runner.run(&self.open.client().slot()?, &command, input, &[], |output| {
                    let mut said = Vec::new();
                    output.take(64 << 10).read_to_end(&mut said)?;
                    Ok(said)
                })?;

            let outcome = finished.outcome;
            // Many validators are a list of assertions, which abort.
            let has_decided = matches!(outcome.exit, Exit::Code(_) | Exit::Signal(libc::SIGABRT));
            if !has_decided || outcome.broken.is_some() {
                let what = failure_in_words(&outcome, &finished.stderr, &runner.limits);
                bail!(ProblemProgram, "the validator {}; correct it", what.unwrap_or_default());
            }

            if !matches!(outcome.exit, Exit::Code(0 | 42)) {
                return Ok(Some(match text::from_bytes(text::tail(said.trim_ascii(), 400)) {
                    said if said.is_empty() => format!("the validator {}", outcome.exit),
                    said => format!("the validator says: {said}"),
                }));
            }
        }
        Ok(None)
    }

    /// The input's values, if there is a shape that it fits and it is not too large.
    pub fn values(&self, input: &Blob) -> Result<Option<Input>> {
        match &self.open.problem.shape {
            Some(shape) if input.len() <= LARGEST_READ => Ok(shape.read(&input.to_vec()?).ok()),
            Some(_) | None => Ok(None),
        }
    }

    /// The input without the stray spaces and blank lines that typing and pasting leave.
    pub fn tidied(&self, input: Blob) -> Result<Blob> {
        let problem = self.open.problem;
        match problem.shape.as_ref().zip(self.values(&input)?) {
            Some((shape, values)) if !problem.is_exact() => {
                Ok(Blob::copy_of(&shape.write(&values)[..])?)
            }
            Some(_) | None => Ok(input),
        }
    }
}
