//! Judges a dialogue between a program and an interactor.

use std::collections::VecDeque;

use anyhow::Result;

use super::Assessor;
use super::checker::{ANSWER, INPUT, OUTPUT};
use super::examiner::Attempt;
use super::facts;
use crate::base::text;
use crate::base::verdict::Verdict;
use crate::program::Runner;
use crate::sandbox::{Blob, Dialogue, Party};

const LINES_KEPT: usize = 12;

/// The attempt's output is what the interactor left for a checker.
pub fn attempt(
    program: &mut Runner,
    assessor: &Assessor,
    interactor: &mut Runner,
    input: &Blob,
    answer: &Blob,
) -> Result<Attempt> {
    let (command, their_command) = (program.command(&[]), assessor.command(interactor));
    let dialogue = program.with_sandbox(&[], |ours| {
        interactor.with_sandbox(&[(INPUT, input), (ANSWER, answer)], |theirs| {
            Dialogue::hold((ours, &command), (theirs, &their_command), |outcome| {
                assessor.accepts(outcome)
            })
        })
    })?;
    let assessment = assessor.read_verdict(&dialogue.interactor);
    // What the program did after a rejection, such as dying on a closed pipe, is not the cause.
    // Nor is the kill by which the grader then ends it.
    let outcome = &dialogue.program.outcome;
    let rejected_first = (dialogue.interactor_ended_first
        && !assessor.accepts(&dialogue.interactor.outcome))
        || (outcome.stopped && outcome.broken.is_none());
    let failure = facts::failure(&dialogue.program, &program.limits, &program.program.language)
        .filter(|_| !rejected_first && assessment.verdict != Verdict::JudgeError);
    let output = match dialogue.interactor.folder.open(OUTPUT) {
        Some(file) => Blob::copy_of(file)?,
        None => Blob::empty()?,
    };
    let said: Vec<_> = dialogue
        .transcript
        .iter()
        .filter(|(party, _)| *party == Party::Submission)
        .map(|(_, byte)| *byte)
        .collect();
    Ok(Attempt {
        finished: dialogue.program,
        failure,
        assessment: Some(assessment),
        output: Some(output),
        output_head: said,
        dialogue: Some(last_lines(&dialogue.transcript)),
    })
}

/// Lines that start with `>` are the program's, and with `<` the interactor's.
fn last_lines(transcript: &VecDeque<(Party, u8)>) -> String {
    let mut lines = Vec::new();
    let mut unfinished = [b"> ".to_vec(), b"< ".to_vec()];
    for &(party, byte) in transcript {
        let line = &mut unfinished[usize::from(party == Party::Interactor)];
        line.push(byte);
        if byte == b'\n' {
            lines.push(text::from_bytes(line));
            line.truncate(2);
        }
    }
    lines.extend(
        unfinished.iter().filter(|line| line.len() > 2).map(|line| text::from_bytes(line) + "\n"),
    );
    lines[lines.len().saturating_sub(LINES_KEPT)..].concat()
}
