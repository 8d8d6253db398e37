//! Decides whether an input is valid, by the shape and then by the validator programs.
//!
//! A validator that crashes has decided nothing, and is the problem's fault.

use std::io::Read;

use tribunal_base::error::{Result, bail, ensure};
use tribunal_base::units::{MIB, Size};
use tribunal_base::{files, text};
use tribunal_sandbox::{Blob, Command, Exit};
use tribunal_shape::Input;

use super::Reached;
use crate::engine::OpenProblem;
use crate::judge::failure_in_words;
use crate::problem::{Group, Grouping, ProgramEntry};
use crate::program::{Program, Runner};

/// The largest input that a shape validates, since it does so in memory.
const MAX_VALIDATED_SIZE: u64 = 256 * MIB;
/// The largest input that is parsed into values, which take many times the memory of their text.
const MAX_PARSED_SIZE: u64 = 32 * MIB;

/// A problem's validator programs, each with whether it takes testlib's `--testset` and `--group`
/// arguments.
pub struct Validators(Vec<(Program, bool)>);

impl Validators {
    pub fn new(open: &OpenProblem) -> Result<Self> {
        let entries = open.problem.config.input.validator.iter();
        let build = |entry: &ProgramEntry| {
            let program = open.build("validator", entry)?;
            let uses_testlib =
                program.own_files().iter().any(|file| file.path().ends_with("testlib.h"));
            let has_own_args = entry.args.iter().any(|arg| arg == "--group" || arg == "--testset");
            Ok((program, uses_testlib && !has_own_args))
        };
        entries.map(build).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn validator<'a>(&self, open: &'a OpenProblem) -> Validator<'a> {
        let runners = self
            .0
            .iter()
            .map(|(program, takes_testlib_args)| (open.tool_runner(program), *takes_testlib_args));
        Validator { open, grouping: open.problem.grouping(), runners: runners.collect() }
    }
}

/// Validates inputs. Each thread needs its own.
pub struct Validator<'a> {
    open: &'a OpenProblem<'a>,
    grouping: Grouping<'a>,
    runners: Vec<(Runner, bool)>,
}

impl Validator<'_> {
    /// Returns the bounds that the input reaches, or why it is invalid. If it belongs to a `case`,
    /// it must also satisfy that case's groups.
    pub fn inspect(&mut self, input: &Blob, case: Option<&str>) -> Result<Result<Reached, String>> {
        let problem = self.open.problem;
        let mut reached = Reached::default();
        if let Some(shape) = &problem.shape {
            ensure!(
                input.len() <= MAX_VALIDATED_SIZE,
                Problem,
                "a shape checks inputs of up to {}; use a validator program in its place",
                Size(MAX_VALIDATED_SIZE)
            );
            let text = input.to_vec()?;
            match shape.validate(&text) {
                Ok(coverage) => reached.whole = coverage,
                Err(invalid) => return Ok(Err(invalid.to_string())),
            }

            for (at, shape) in case.into_iter().flat_map(|case| problem.group_shapes_of(case)) {
                let Group { name, condition, .. } = &problem.config.groups[at];
                let condition = condition.as_deref().unwrap_or_default();
                match shape.validate(&text) {
                    Ok(coverage) => reached.groups.insert(at, coverage),
                    Err(invalid) => {
                        return Ok(Err(format!("{name} is for `{condition}`; {invalid}")));
                    }
                };
            }
        } else if let Some(signature) = &problem.function
            && let Err(reason) = signature.arguments(&input.head(MAX_VALIDATED_SIZE as usize)?)
        {
            return Ok(Err(reason));
        }

        Ok(self.objection(input, case)?.map_or(Ok(reached), Err))
    }

    /// Returns the arguments that tell a testlib validator about a case. A group is named by the
    /// last part of its path.
    fn testlib_args(&self, case: Option<&str>) -> Vec<String> {
        let group = case.and_then(|case| self.grouping.group_of(case));
        let group = group.map(|at| files::name(self.open.problem.config.groups[at].name.as_ref()));
        let group = group.into_iter().flat_map(|name| ["--group".into(), name]);
        ["--testset".into(), "tests".into()].into_iter().chain(group).collect()
    }

    pub fn require_valid(&mut self, input: &Blob, origin: &str, case: Option<&str>) -> Result<()> {
        if let Err(reason) = self.inspect(input, case)? {
            bail!(
                Problem,
                "{origin} is not a valid input: {reason}\ncorrect it, or change [input] in problem.toml"
            );
        }
        Ok(())
    }

    /// Runs the validator programs, and returns the first one's reason for rejecting the input.
    /// Exit code 0 accepts in testlib, and 42 in Kattis.
    pub fn objection(&mut self, input: &Blob, case: Option<&str>) -> Result<Option<String>> {
        let testlib_args = self.testlib_args(case);
        for (runner, takes_testlib_args) in &mut self.runners {
            let args = if *takes_testlib_args { &testlib_args[..] } else { &[] };
            let command = Command { stderr_to_stdout: true, ..runner.command(args) };
            let (finished, printed) = self.open.client().with_slot(|slot| {
                runner.run(slot, &command, input, &[], |output| {
                    let mut printed = Vec::new();
                    output.take(64 << 10).read_to_end(&mut printed)?;
                    Ok(printed)
                })
            })?;

            let outcome = finished.outcome;
            // Many validators are a list of assertions, which abort.
            let has_decided = matches!(outcome.exit, Exit::Code(_) | Exit::Signal(libc::SIGABRT));
            if !has_decided || outcome.broken.is_some() {
                let what = failure_in_words(&outcome, &printed, &runner.limits);
                bail!(ProblemProgram, "the validator {}; correct it", what.unwrap_or_default());
            }

            if !matches!(outcome.exit, Exit::Code(0 | 42)) {
                return Ok(Some(match text::from_bytes(text::tail(printed.trim_ascii(), 400)) {
                    printed if printed.is_empty() => format!("the validator {}", outcome.exit),
                    printed => format!("the validator says: {printed}"),
                }));
            }
        }
        Ok(None)
    }

    /// Parses the input into values, if the problem has a shape that it fits and it is not too
    /// large.
    pub fn values(&self, input: &Blob) -> Result<Option<Input>> {
        match &self.open.problem.shape {
            Some(shape) if input.len() <= MAX_PARSED_SIZE => Ok(shape.read(&input.to_vec()?).ok()),
            Some(_) | None => Ok(None),
        }
    }

    /// Removes the stray spaces and blank lines that typing and pasting leave in an input.
    pub fn tidied(&self, input: Blob) -> Result<Blob> {
        let problem = self.open.problem;
        // JSON is spaced in several usual ways, and a space in a string is part of its value.
        if problem.function.is_some() {
            return Ok(input);
        }
        match problem.shape.as_ref().zip(self.values(&input)?) {
            Some((shape, values)) if !problem.is_exact() => {
                // A real number can be written in several ways, so the tidy form is used only if
                // nothing but whitespace differs.
                let [original, tidy] = [input.to_vec()?, shape.write(&values)];
                let is_text = |byte: &&u8| !byte.is_ascii_whitespace();
                let is_same = original.iter().filter(is_text).eq(tidy.iter().filter(is_text));
                Ok(if is_same { Blob::copy_of(&tidy[..])? } else { input })
            }
            Some(_) | None => Ok(input),
        }
    }
}
