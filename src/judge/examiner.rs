//! Judges one program on one input at a time. Each worker thread has its own.

use std::io::{self, Read};

use anyhow::Result;

use super::checker::Assessment;
use super::result::{CaseResult, EXCERPT, Evidence};
use super::{Assessor, Judge, facts, fairness, interaction};
use crate::base::clean;
use crate::base::error::JudgeFailure;
use crate::base::verdict::Verdict;
use crate::compare;
use crate::problem::{Case, Problem};
use crate::program::{Program, Runner};
use crate::sandbox::{Blob, Command, Finished, Limit, Limits};

/// The answer to judge against.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    Stored(&'a Case),
    Given(&'a Blob),
}

pub struct Examiner<'a> {
    problem: &'a Problem,
    pub(super) runner: Runner<'a>,
    checker: Option<(&'a Assessor, Runner<'a>)>,
    interactor: Option<(&'a Assessor, Runner<'a>)>,
    /// How much CPU time past the limit a run is allowed, to tell a near miss from an endless loop.
    pub(super) grace: f64,
}

/// One run of the program, not yet made into a result.
pub(super) struct Attempt {
    pub finished: Finished,
    /// A broken limit or a crash, which outranks the assessment.
    pub failure: Option<(Verdict, String)>,
    pub assessment: Option<Assessment>,
    /// The whole output, unless it was compared as it came.
    pub output: Option<Blob>,
    pub output_head: Vec<u8>,
    pub dialogue: Option<String>,
}

impl Expected<'_> {
    fn reader(&self) -> Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Stored(case) if case.has_answer => Box::new(case.open_answer()?),
            Self::Stored(_) => Box::new(io::empty()),
            Self::Given(answer) => Box::new(answer.reader()),
        })
    }
}

/// Remembers the start of what passes through.
struct Tap<'a> {
    source: &'a mut dyn Read,
    head: &'a mut Vec<u8>,
}

impl Read for Tap<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(into)?;
        self.head.extend(&into[..count.min((EXCERPT + 1).saturating_sub(self.head.len()))]);
        Ok(count)
    }
}

impl<'a> Examiner<'a> {
    pub(super) fn new(judge: &'a Judge, program: &'a Program, limits: Limits) -> Self {
        let seat = |assessor: &'a Assessor| {
            (assessor, Runner::new(&judge.workshop, &assessor.program, assessor.limits))
        };
        Self {
            problem: judge.problem,
            runner: Runner::new(&judge.workshop, program, limits),
            checker: judge.checker.as_ref().map(seat),
            interactor: judge.interactor.as_ref().map(seat),
            grace: 0.0,
        }
    }

    pub fn has_checker(&self) -> bool {
        self.checker.is_some()
    }

    pub fn limits(&mut self) -> &mut Limits {
        &mut self.runner.limits
    }

    /// A failure of the sandbox is the verdict JE, never the program's fault.
    pub fn judge(&mut self, name: &str, input: &Blob, expected: Expected) -> Result<CaseResult> {
        let judged = self
            .attempt(input, Some(expected))
            .and_then(|attempt| self.conclude(name, attempt, input, Some(expected)));
        judged.or_else(|error| {
            Ok(CaseResult::unmeasured(
                name,
                Verdict::JudgeError,
                Some(error.downcast::<JudgeFailure>()?.0),
            ))
        })
    }

    /// Runs the program for its answer. The result is AC if it ran to a proper end. An interactor
    /// may need the `stored` answer, and its verdict counts.
    pub fn answer(
        &mut self,
        name: &str,
        input: &Blob,
        stored: Option<Expected>,
    ) -> Result<(CaseResult, Blob)> {
        let stored = stored.filter(|_| self.interactor.is_some());
        let mut attempt = fairness::in_company(|| self.attempt(input, stored))?;
        if matches!(attempt.failure, Some((Verdict::TimeLimit, _))) {
            attempt = fairness::alone(|| self.attempt(input, stored))?;
        }
        let output = attempt.output.take().expect("kept when nothing is compared");
        let output = self.problem.cleaned(output.reader())?;
        Ok((self.conclude(name, attempt, input, None)?, output))
    }

    fn attempt(&mut self, input: &Blob, expected: Option<Expected>) -> Result<Attempt> {
        if let Some((assessor, interactor)) = &mut self.interactor {
            let answer = match expected {
                Some(expected) => self.problem.cleaned(expected.reader()?)?,
                None => Blob::empty()?,
            };
            return interaction::attempt(&mut self.runner, assessor, interactor, input, &answer);
        }
        let (rules, names) = (&self.problem.rules, &self.problem.config.files);
        let to_compare = expected
            .as_ref()
            .filter(|_| self.checker.is_none())
            .map(Expected::reader)
            .transpose()?;
        let mut output_head = Vec::new();
        let take_output = |source: &mut dyn Read| {
            let mut tap = Tap { source, head: &mut output_head };
            let taken = match to_compare {
                Some(expected) => (Some(compare::compare(rules, expected, &mut tap)?.into()), None),
                None => (None, Some(Blob::copy_of(&mut tap)?)),
            };
            io::copy(&mut tap.take(EXCERPT as u64 + 1), &mut io::sink()).map(|_| taken)
        };
        let mut command =
            Command { keep_folder: names.output.is_some(), ..self.runner.command(&[]) };
        let limits = self.runner.limits;
        command.limits.cpu = limits.cpu.mul_f64(1.0 + self.grace);
        let nothing = names.input.as_ref().map(|_| Blob::empty()).transpose()?;
        let stdin = nothing.as_ref().unwrap_or(input);
        let files: Vec<_> =
            names.input.iter().map(|name| (name.get_ref().as_str(), input)).collect();
        let mut missing = None;
        let (mut finished, (assessment, output)) = match &names.output {
            None => self.runner.run(&command, stdin, &files, take_output)?,
            Some(name) => {
                let (mut finished, ()) = self.runner.run(&command, stdin, &files, |_| Ok(()))?;
                let taken = match finished.folder.open(name.get_ref()) {
                    Some(mut file) => {
                        if file.metadata()?.len() > limits.output {
                            finished.outcome.broken.get_or_insert(Limit::Output);
                        }
                        take_output(&mut file)?
                    }
                    None => {
                        missing = Some((
                            Verdict::WrongAnswer,
                            format!("wrote no file {}", name.get_ref()),
                        ));
                        take_output(&mut io::empty())?
                    }
                };
                (finished, taken)
            }
        };
        // The time limit was broken before anything that happened during the grace.
        if finished.outcome.cpu > limits.cpu && self.grace > 0.0 {
            finished.outcome.broken = Some(Limit::Cpu);
        }
        let failure = facts::failure(&finished, &limits, &self.runner.program.language).or(missing);
        Ok(Attempt { finished, failure, assessment, output, output_head, dialogue: None })
    }

    fn conclude(
        &mut self,
        name: &str,
        attempt: Attempt,
        input: &Blob,
        expected: Option<Expected>,
    ) -> Result<CaseResult> {
        let mut assessment = match attempt.failure {
            Some((verdict, message)) => Assessment::plain(verdict, message),
            None => {
                attempt.assessment.unwrap_or(Assessment::plain(Verdict::Accepted, String::new()))
            }
        };
        if assessment.verdict == Verdict::Accepted
            && let (Some((assessor, checker)), Some(output), Some(expected)) =
                (&mut self.checker, &attempt.output, expected)
        {
            assessment = assessor.check(
                checker,
                input,
                output,
                &self.problem.cleaned(expected.reader()?)?,
            )?;
        }
        let Assessment { verdict, points, message, diff } = assessment;
        let mut result =
            CaseResult::unmeasured(name, verdict, message).measured(&attempt.finished.outcome);
        (result.score, result.has_points) = (points.unwrap_or(result.score), points.is_some());
        if verdict.is_failure() {
            let mut expected_head = Vec::new();
            if let Some(expected) = expected {
                let reader = expected.reader()?;
                let reader: Box<dyn Read> = if self.problem.is_exact() {
                    reader
                } else {
                    Box::new(clean::case_file(reader))
                };
                reader.take(EXCERPT as u64 + 1).read_to_end(&mut expected_head)?;
            }
            let stderr = &attempt.finished.stderr;
            result.evidence = Some(Box::new(Evidence {
                input_bytes: input.len(),
                diff,
                hint: facts::hint(&attempt.finished, verdict, attempt.dialogue.is_some()),
                dialogue: attempt.dialogue,
                ..Evidence::new(
                    &input.head(EXCERPT + 1)?,
                    &expected_head,
                    &attempt.output_head,
                    stderr,
                )
            }));
        }
        Ok(result)
    }
}
