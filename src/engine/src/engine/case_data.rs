//! The form in which a runner receives a case, stored or not, and the files that a run starts with.

use std::io::{self, Read};

use tribunal_base::cache::Content;
use tribunal_base::error::Result;
use tribunal_base::scheduler::Slot;
use tribunal_sandbox::{Blob, Finished};

use crate::judge::{CaseFile, Plan};
use crate::problem::{CaseSetup, TestCase};
use crate::program::Runner;

/// A borrowed case to run a program on.
#[derive(Clone, Copy)]
pub struct CaseData<'a> {
    pub name: &'a str,
    pub input: &'a Blob,
    pub expected: Option<Expected<'a>>,
    pub setup: &'a CaseSetup,
}

/// The answer to judge against.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    Stored(&'a Content),
    Given(&'a Blob),
}

/// A program's output for a case, in the form in which other programs are judged against it.
pub struct Answer {
    pub output: Blob,
    /// The case's setup, with the files that the program wrote as the expected ones.
    pub setup: CaseSetup,
}

/// The contents of the files that a [`Plan`] refers to.
pub(super) struct CaseFiles<'a> {
    pub input: &'a Blob,
    pub answer: Option<&'a Blob>,
    pub output: Option<&'a Blob>,
    pub data: &'a [Blob],
}

impl<'a> CaseData<'a> {
    pub fn new(
        name: &'a str,
        input: &'a Blob,
        answer: Option<&'a Blob>,
        setup: &'a CaseSetup,
    ) -> Self {
        Self { name, input, expected: answer.map(Expected::Given), setup }
    }

    /// Wraps a stored case. `input` must be that case's input, already cleaned.
    pub fn stored(case: &'a TestCase, input: &'a Blob) -> Self {
        let expected = case.answer.as_ref().map(Expected::Stored);
        Self { name: &case.name, input, expected, setup: &case.setup }
    }

    pub fn with_answer(self, answer: &'a Answer) -> Self {
        Self::new(self.name, self.input, Some(&answer.output), &answer.setup)
    }

    /// Passes the expected output to `consume`. If the case has none, `consume` reads an empty
    /// stream.
    pub(super) fn read_answer<T>(
        &self,
        consume: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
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
            CaseFile::Data(at) => self.data.get(at),
        }
    }

    /// Returns the name and the content of each file that `plan` puts in the working folder.
    pub(crate) fn named_by<'p>(&self, plan: &'p Plan) -> Vec<(&'p str, &'a Blob)> {
        plan.files
            .iter()
            .filter_map(|(name, file)| Some((name.as_str(), self.get(*file)?)))
            .collect()
    }

    pub fn run<T>(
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
        runner.run(slot, &plan.command, stdin, &self.named_by(plan), consume)
    }
}
