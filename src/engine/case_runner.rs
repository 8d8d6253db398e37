//! Runs one program on one case at a time: carries out the judge's plan, and writes down what
//! happened for the judge to assess. It decides nothing itself.
//!
//! Each thread has its own, with warm sandboxes. Output is compared as it comes, unless it is wanted
//! whole.

use std::io::{self, Read};
use std::time::Duration;

use super::interaction;
use super::judge::{Checker, Judge};
use crate::base::error::Result;
use crate::base::verdict::Verdict;
use crate::cache::Content;
use crate::compare::{self, CompareRules};
use crate::judge::{
    Assessment, CaseFile, CaseResult, EXCERPT, Evidence, Observation, OutputSeen, Plan, Reply,
    Symptoms, assess,
};
use crate::problem::cleaned;
use crate::program::Runner;
use crate::sandbox::{Blob, Disk, Exit, Failure, Finished, Limit, Limits, Outcome};
use crate::scheduler::{Client, Slot};

/// A case, stored or not.
#[derive(Clone, Copy)]
pub struct CaseData<'a> {
    pub name: &'a str,
    pub input: &'a Blob,
    pub expected: Option<Expected<'a>>,
}

/// The answer to judge against.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    Stored(&'a Content),
    Given(&'a Blob),
}

pub struct CaseRunner<'a> {
    judge: &'a Judge,
    runner: Runner,
    checker: Option<(&'a Checker, Runner)>,
    interactor: Option<(&'a Checker, Runner)>,
}

/// One run of the program, not yet made into a result.
pub(super) struct Attempt {
    pub seen: Observation,
    /// The whole output, unless it was compared as it came.
    pub output: Option<Blob>,
    pub output_head: Vec<u8>,
    /// Its last lines, and whether there were more.
    pub dialogue: Option<(String, bool)>,
}

/// What a plan's names for a case's files stand for.
pub(super) struct CaseFiles<'a> {
    pub input: &'a Blob,
    pub answer: Option<&'a Blob>,
    pub output: Option<&'a Blob>,
}

/// What was made of an output: its start, and either the whole or how it compared.
struct Taken {
    head: Vec<u8>,
    whole: Option<Blob>,
    seen: OutputSeen,
}

impl<'a> CaseData<'a> {
    pub fn new(name: &'a str, input: &'a Blob, answer: Option<&'a Blob>) -> Self {
        Self { name, input, expected: answer.map(Expected::Given) }
    }

    /// Without an answer, `consume` reads nothing.
    fn read_answer<T>(&self, consume: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        match self.expected {
            Some(Expected::Stored(answer)) => answer.read(consume),
            Some(Expected::Given(answer)) => consume(&mut answer.reader()),
            None => consume(&mut io::empty()),
        }
    }
}

impl<'a> CaseFiles<'a> {
    fn get(&self, file: CaseFile) -> Option<&'a Blob> {
        match file {
            CaseFile::Input => Some(self.input),
            CaseFile::Answer => self.answer,
            CaseFile::Output => self.output,
        }
    }

    pub fn placed<'p>(&self, plan: &'p Plan) -> Vec<(&'p str, &'a Blob)> {
        plan.files
            .iter()
            .filter_map(|(name, file)| Some((name.as_str(), self.get(*file)?)))
            .collect()
    }

    fn run<T>(
        &self,
        plan: &Plan,
        runner: &mut Runner,
        slot: &Slot,
        consume: impl FnMut(&mut dyn Read) -> Result<T>,
    ) -> Result<(Finished, T)> {
        let stdin = match plan.stdin.and_then(|file| self.get(file)) {
            Some(stdin) => stdin,
            None => &Blob::empty()?,
        };
        runner.run(slot, &plan.command, stdin, &self.placed(plan), consume)
    }
}

impl<'a> CaseRunner<'a> {
    pub(super) fn new(judge: &'a Judge, runner: Runner) -> Self {
        let with_runner = |checker: &'a Checker| (checker, checker.runner());
        let checker = judge.checker.as_ref().map(with_runner);
        Self { judge, runner, checker, interactor: judge.interactor.as_ref().map(with_runner) }
    }

    pub fn has_checker(&self) -> bool {
        self.checker.is_some()
    }

    pub fn limits(&mut self) -> &mut Limits {
        &mut self.runner.limits
    }

    pub(super) fn client(&self) -> &'a Client {
        &self.judge.client
    }

    /// With grace, the run may go a little past its time limit, to show whether it was a near miss.
    pub(super) fn judge(
        &mut self,
        slot: &Slot,
        case: CaseData,
        with_grace: bool,
    ) -> Result<CaseResult> {
        let compares = self.checker.is_none();
        let mut attempt = self.attempt(slot, case, compares, with_grace)?;

        if self.checker.is_some() && self.verdict(&attempt) == Verdict::Accepted {
            attempt.seen.checker = self.check(slot, case, attempt.output.as_ref())?;
        }
        self.conclude(case, attempt)
    }

    /// Runs the program for its answer. The result is AC if it ran to a proper end. An interactor
    /// may need the stored answer, and its verdict counts.
    pub fn answer(&mut self, case: CaseData) -> Result<(CaseResult, Blob)> {
        let client = self.client();
        let slot = client.slot()?;
        let mut attempt = self.attempt(&slot, case, false, false)?;

        let is_doubtful = self.verdict(&attempt) == Verdict::TimeLimit && slot.had_company();
        drop(slot);
        if is_doubtful {
            attempt = self.attempt(&client.alone()?, case, false, false)?;
        }

        let output = attempt.output.take().expect("kept when nothing is compared");
        let output = self.judge.snapshot.cleaned(output.reader())?;
        Ok((self.conclude(CaseData { expected: None, ..case }, attempt)?, output))
    }

    /// What the checker makes of `output`, as if a program had printed it. No other program runs.
    pub fn check_output(&mut self, case: CaseData, output: &Blob) -> Result<CaseResult> {
        let checker = self.check(&self.client().slot()?, case, Some(output))?;

        let (exit, cpu, wall) = (Exit::Code(0), Duration::ZERO, Duration::ZERO);
        let outcome = Outcome {
            exit,
            broken: None,
            stopped: false,
            cpu,
            wall,
            memory: 0,
            disk: Disk::Private,
            may_be_padded: false,
        };
        let output = OutputSeen::Kept;
        let seen = Observation { outcome, stderr: Vec::new(), output, interaction: None, checker };
        self.conclude(case, Attempt { seen, output: None, output_head: Vec::new(), dialogue: None })
    }

    fn verdict(&self, attempt: &Attempt) -> Verdict {
        assess(&attempt.seen, &self.runner.limits, &self.runner.program.language).verdict
    }

    fn attempt(
        &mut self,
        slot: &Slot,
        case: CaseData,
        compares: bool,
        with_grace: bool,
    ) -> Result<Attempt> {
        let snapshot = &self.judge.snapshot;
        let plan = Plan::submission(self.runner.command(&[]), &snapshot.files, with_grace);

        if let Some((interactor, theirs)) = &mut self.interactor {
            let answer = case.read_answer(|answer| Ok(snapshot.cleaned(answer)?))?;
            let files = CaseFiles { input: case.input, answer: Some(&answer), output: None };
            return interaction::attempt(
                slot,
                (&mut self.runner, &plan),
                (theirs, interactor),
                &files,
            );
        }

        self.run_plain(slot, &plan, case, compares)
    }

    /// A run with no interactor. Unless it `compares`, the output is kept.
    fn run_plain(
        &mut self,
        slot: &Slot,
        plan: &Plan,
        case: CaseData,
        compares: bool,
    ) -> Result<Attempt> {
        let files = CaseFiles { input: case.input, answer: None, output: None };
        let rules = &self.judge.snapshot.rules;
        let take = |output: &mut dyn Read| {
            if compares {
                case.read_answer(|answer| Ok(take_output(output, rules, Some(answer))?))
            } else {
                Ok(take_output(output, rules, None)?)
            }
        };

        let (finished, taken) = match &plan.output_file {
            None => files.run(plan, &mut self.runner, slot, take)?,
            Some(name) => {
                let (mut finished, ()) = files.run(plan, &mut self.runner, slot, |_| Ok(()))?;
                let taken = match finished.folder.open(name)? {
                    Some(mut file) => {
                        if file.metadata()?.len() > plan.command.limits.output {
                            finished.outcome.broken.get_or_insert(Limit::Output);
                        }
                        take(&mut file)?
                    }
                    None => {
                        Taken { seen: OutputSeen::Missing(name.clone()), ..take(&mut io::empty())? }
                    }
                };
                (finished, taken)
            }
        };

        let Finished { outcome, stderr, .. } = finished;
        let seen =
            Observation { outcome, stderr, output: taken.seen, interaction: None, checker: None };
        Ok(Attempt { seen, output: taken.whole, output_head: taken.head, dialogue: None })
    }

    fn check(
        &mut self,
        slot: &Slot,
        case: CaseData,
        output: Option<&Blob>,
    ) -> Result<Option<Reply>> {
        let Some((checker, runner)) = &mut self.checker else { return Ok(None) };
        let answer = case.read_answer(|answer| Ok(self.judge.snapshot.cleaned(answer)?))?;
        let files = CaseFiles { input: case.input, answer: Some(&answer), output };

        let plan = Plan::checker(runner.command(&[]), checker.rules.protocol, &checker.args);
        let (finished, ()) = files.run(&plan, runner, slot, |_| Ok(()))?;
        checker.reply(&finished).map(Some)
    }

    fn conclude(&self, case: CaseData, attempt: Attempt) -> Result<CaseResult> {
        let Attempt { seen, output_head, dialogue, .. } = attempt;
        let Runner { program, limits, .. } = &self.runner;

        let mut assessment = assess(&seen, limits, &program.language);
        if assessment.verdict.is_failure() {
            let failure =
                Failure { outcome: &seen.outcome, limits, said: &seen.stderr, may_refuse: false };
            assessment = failure.excuse().map_or(assessment, |excuse| Assessment::excused(&excuse));
        }
        let mut result = CaseResult::assessed(case.name, &assessment, &seen.outcome);
        tracing::debug!(case = case.name, verdict = %result.verdict, outcome = ?seen.outcome, "judged");
        if !result.verdict.is_failure() {
            return Ok(result);
        }

        let mut expected = Vec::new();
        case.read_answer(|answer| {
            let answer = cleaned(&self.judge.snapshot.rules, answer);
            Ok(answer.take(EXCERPT as u64 + 1).read_to_end(&mut expected)?)
        })?;

        let input = case.input.head(EXCERPT + 1)?;
        let mut evidence = Evidence::new(&input, &expected, &output_head, &seen.stderr);
        if let Some((lines, is_cut)) = dialogue {
            evidence.dialogue = Some(lines);
            evidence.truncated.extend(is_cut.then(|| "dialogue".into()));
        }

        let (verdict, clues, named) = (result.verdict, program.clues(), &self.judge.snapshot.files);
        let hint = Symptoms { verdict, seen: &seen, output: &output_head, clues, named }
            .hint(self.judge.engine.wording());
        let diff = assessment.diff;
        result.evidence =
            Some(Box::new(Evidence { input_bytes: case.input.len(), diff, hint, ..evidence }));
        Ok(result)
    }
}

fn take_output(
    output: &mut dyn Read,
    rules: &CompareRules,
    answer: Option<&mut dyn Read>,
) -> io::Result<Taken> {
    let mut tap = Tap { source: output, head: Vec::new() };
    let (whole, seen) = match answer {
        Some(answer) => (
            None,
            compare::compare(rules, answer, &mut tap)?
                .map_or(OutputSeen::Matches, OutputSeen::Differs),
        ),
        None => (Some(Blob::copy_of(&mut tap)?), OutputSeen::Kept),
    };

    io::copy(&mut (&mut tap).take(EXCERPT as u64 + 1), &mut io::sink())?;
    Ok(Taken { head: tap.head, whole, seen })
}

/// Remembers the start of what passes through.
struct Tap<'a> {
    source: &'a mut dyn Read,
    head: Vec<u8>,
}

impl Read for Tap<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(into)?;
        let room = (EXCERPT + 1).saturating_sub(self.head.len());
        self.head.extend(&into[..count.min(room)]);
        Ok(count)
    }
}
