//! Captures what a program printed or wrote, and either compares it as it streams or keeps all of
//! it.

use std::io::{self, Read};

use tribunal_base::error::Result;
use tribunal_sandbox::{Blob, Finished, Limit, Limits};

use crate::compare::{self, CompareRules};
use crate::judge::{EXCERPT_SIZE, OutputStatus};
use crate::problem::{OutputFile, cleaned};

/// The start of an output, and either the whole output or the result of comparing it.
pub(crate) struct Captured {
    pub head: Vec<u8>,
    pub whole: Option<Blob>,
    pub status: OutputStatus,
}

/// Compares `output` with `answer`. If there is no answer, keeps the whole output instead.
pub fn capture(
    output: &mut dyn Read,
    rules: &CompareRules,
    answer: Option<&mut dyn Read>,
) -> io::Result<Captured> {
    let mut tap = Tap { source: output, head: Vec::new() };
    let (whole, status) = match answer {
        Some(answer) => (
            None,
            compare::compare(rules, answer, &mut tap)?
                .map_or(OutputStatus::Matches, OutputStatus::Differs),
        ),
        None => (Some(Blob::copy_of(&mut tap)?), OutputStatus::Kept),
    };

    io::copy(&mut (&mut tap).take(EXCERPT_SIZE as u64 + 1), &mut io::sink())?;
    Ok(Captured { head: tap.head, whole, status })
}

/// Passes a file that the run wrote to `capture`. A file that is too large breaks the output limit.
pub(crate) fn capture_file(
    finished: &mut Finished,
    name: &str,
    limits: &Limits,
    capture: impl FnOnce(&mut dyn Read) -> Result<Captured>,
) -> Result<Captured> {
    let Some(file) = finished.folder.open(name)? else {
        return Ok(Captured {
            status: OutputStatus::Missing(name.into()),
            ..capture(&mut io::empty())?
        });
    };

    if file.metadata()?.len() > limits.output {
        finished.outcome.broken.get_or_insert(Limit::Output);
    }
    capture(&mut file.take(limits.output))
}

/// Captures one of the files that a case must write.
pub(crate) fn capture_written(
    finished: &mut Finished,
    file: &OutputFile,
    limits: &Limits,
    rules: &CompareRules,
    compares: bool,
) -> Result<Captured> {
    let mut captured = capture_file(finished, &file.name, limits, |written| {
        file.read(|expected| Ok(capture(written, rules, compares.then_some(expected))?))
    })?;

    if let OutputStatus::Differs(mismatch) = &mut captured.status {
        mismatch.message = format!("in {}, {}", file.name, mismatch.message);
    }
    Ok(captured)
}

/// Returns the start of an expected text, cleaned, for a failing case's evidence.
pub(crate) fn head_of(expected: &mut dyn Read, rules: &CompareRules) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    cleaned(rules, expected).take(EXCERPT_SIZE as u64 + 1).read_to_end(&mut head)?;
    Ok(head)
}

/// A reader that remembers the start of what passes through it.
struct Tap<'a> {
    source: &'a mut dyn Read,
    head: Vec<u8>,
}

impl Read for Tap<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(into)?;
        let room = (EXCERPT_SIZE + 1).saturating_sub(self.head.len());
        self.head.extend(&into[..count.min(room)]);
        Ok(count)
    }
}
