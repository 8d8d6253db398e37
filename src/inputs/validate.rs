//! Decides whether an input is valid, by the shape and then by the validator programs.

use std::io::{self, Read};

use anyhow::{Result, bail};

use crate::base::error::judge_failure;
use crate::base::text;
use crate::base::units::{MIB, Size};
use crate::judge::{Judge, failure_in_words};
use crate::program::{Program, Runner};
use crate::sandbox::{Blob, Command, Exit};
use crate::shape::{Coverage, Input, Shape};

/// A shape checks an input in memory.
const LARGEST_CHECKED: u64 = 256 * MIB;
/// Values take many times the room of their text.
const LARGEST_READ: u64 = 32 * MIB;

pub struct Validators(Vec<Program>);

impl Validators {
    pub fn new(judge: &Judge) -> Result<Self> {
        let named = judge.problem.config.input.validator.iter();
        named
            .map(|program| judge.build_own("validator", &judge.problem.program(program)?))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn inspector<'a>(&'a self, judge: &'a Judge) -> Inspector<'a> {
        let runners = self.0.iter().map(|program| judge.helper(program)).collect();
        Inspector {
            shape: judge.problem.shape.as_ref(),
            is_exact: judge.problem.is_exact(),
            runners,
        }
    }
}

/// One worker's means of validating.
pub struct Inspector<'a> {
    shape: Option<&'a Shape>,
    is_exact: bool,
    runners: Vec<Runner<'a>>,
}

impl Inspector<'_> {
    /// The bounds that the input reaches, or why it is invalid.
    pub fn inspect(&mut self, input: &Blob) -> Result<Result<Coverage, String>> {
        let coverage = match self.shape {
            None => Coverage::default(),
            Some(_) if input.len() > LARGEST_CHECKED => {
                bail!(
                    "a shape checks inputs of up to {}; use a validator program in its place",
                    Size(LARGEST_CHECKED)
                )
            }
            Some(shape) => match shape.validate(&input.to_vec()?) {
                Ok(coverage) => coverage,
                Err(invalid) => return Ok(Err(invalid.to_string())),
            },
        };
        Ok(self.objection(input)?.map_or(Ok(coverage), Err))
    }

    pub fn require_valid(&mut self, input: &Blob, origin: &str) -> Result<()> {
        match self.inspect(input)? {
            Ok(_) => Ok(()),
            Err(reason) => bail!(
                "{origin} is not a valid input: {reason}\ncorrect it, or change [input] in problem.toml"
            ),
        }
    }

    /// What a validator program has against the input. Exit 0 is testlib's yes, and 42 Kattis's.
    pub fn objection(&mut self, input: &Blob) -> Result<Option<String>> {
        for runner in &mut self.runners {
            let command = Command { stderr_to_stdout: true, ..runner.command(&[]) };
            let (finished, said) = runner.run(&command, input, &[], |output| {
                let mut said = Vec::new();
                io::copy(&mut output.take(64 << 10), &mut said).map(|_| said)
            })?;
            match (finished.outcome.exit, finished.outcome.broken) {
                (Exit::Code(0 | 42), None) => {}
                // Many validators are a list of assertions, which abort.
                (exit @ (Exit::Code(_) | Exit::Signal(libc::SIGABRT)), None) => {
                    let said = text::from_bytes(text::tail(said.trim_ascii(), 400));
                    return Ok(Some(if said.is_empty() {
                        format!("the validator {exit}")
                    } else {
                        format!("the validator says: {said}")
                    }));
                }
                _ => {
                    let what = failure_in_words(&finished, &runner.limits).unwrap_or_default();
                    return Err(judge_failure(format!("the validator {what}; correct it")));
                }
            }
        }
        Ok(None)
    }

    /// The input's values, if there is a shape that it fits and it is not too large.
    pub fn values(&self, input: &Blob) -> Result<Option<Input>> {
        let Some(shape) = self.shape.filter(|_| input.len() <= LARGEST_READ) else {
            return Ok(None);
        };
        Ok(shape.read(&input.to_vec()?).ok())
    }

    /// The input without the stray spaces and blank lines that typing and pasting leave.
    pub fn tidied(&self, input: Blob) -> Result<Blob> {
        match self.shape.zip(self.values(&input)?) {
            Some((shape, values)) if !self.is_exact => {
                Ok(Blob::copy_of(&shape.write(&values)[..])?)
            }
            _ => Ok(input),
        }
    }
}
