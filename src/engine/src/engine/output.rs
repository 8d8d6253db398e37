//! Takes in what a program printed or wrote: compares it as it comes, or keeps it whole.

use std::io::{self, Read};

use tribunal_base::error::Result;
use tribunal_sandbox::{Blob, Finished, Limit, Limits};

use crate::compare::{self, CompareRules};
use crate::judge::{EXCERPT, OutputSeen};
use crate::problem::{OutputFile, cleaned};

/// What was made of an output: its start, and either the whole or how it compared.
pub(crate) struct Taken {
    pub head: Vec<u8>,
    pub whole: Option<Blob>,
    pub seen: OutputSeen,
}

/// Without an answer, the output is kept.
pub fn take(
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

/// Hands the file that a run left to `take`. One that is too large breaks the output limit.
pub(crate) fn take_file(
    finished: &mut Finished,
    name: &str,
    limits: &Limits,
    take: impl FnOnce(&mut dyn Read) -> Result<Taken>,
) -> Result<Taken> {
    let Some(file) = finished.folder.open(name)? else {
        return Ok(Taken { seen: OutputSeen::Missing(name.into()), ..take(&mut io::empty())? });
    };

    if file.metadata()?.len() > limits.output {
        finished.outcome.broken.get_or_insert(Limit::Output);
    }
    take(&mut file.take(limits.output))
}

/// One of the files that a case must write.
pub(crate) fn take_written(
    finished: &mut Finished,
    file: &OutputFile,
    limits: &Limits,
    rules: &CompareRules,
    compares: bool,
) -> Result<Taken> {
    let mut taken = take_file(finished, &file.name, limits, |written| {
        file.read(|expected| Ok(take(written, rules, compares.then_some(expected))?))
    })?;

    if let OutputSeen::Differs(mismatch) = &mut taken.seen {
        mismatch.message = format!("in {}, {}", file.name, mismatch.message);
    }
    Ok(taken)
}

/// The start of an expected text, as evidence shows it.
pub(crate) fn head_of(expected: &mut dyn Read, rules: &CompareRules) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    cleaned(rules, expected).take(EXCERPT as u64 + 1).read_to_end(&mut head)?;
    Ok(head)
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
