//! The end of a dialogue, for showing to people.
//!
//! It takes constant memory however much is said, and a line stays whole when both speak at once.

use std::collections::VecDeque;

use crate::base::text;

const BYTES_KEPT: usize = 4096;
const LINES_KEPT: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Party {
    Submission,
    Interactor,
}

#[derive(Default)]
pub struct Transcript {
    end: VecDeque<(Party, u8)>,
}

impl Transcript {
    pub(super) fn record(&mut self, speaker: Party, said: &[u8]) {
        let kept = &said[said.len().saturating_sub(BYTES_KEPT)..];
        self.end.extend(kept.iter().map(|&byte| (speaker, byte)));
        self.end.drain(..self.end.len().saturating_sub(BYTES_KEPT));
    }

    pub fn said_by(&self, speaker: Party) -> Vec<u8> {
        self.end.iter().filter(|(party, _)| *party == speaker).map(|(_, byte)| *byte).collect()
    }

    /// Lines that start with `>` are the submission's, and with `<` the interactor's.
    pub fn last_lines(&self) -> String {
        let mut lines = Vec::new();
        let mut unfinished = [b"> ".to_vec(), b"< ".to_vec()];
        for &(party, byte) in &self.end {
            let line = &mut unfinished[usize::from(party == Party::Interactor)];
            line.push(byte);
            if byte == b'\n' {
                lines.push(text::from_bytes(line));
                line.truncate(2);
            }
        }

        let unfinished = unfinished.iter().filter(|line| line.len() > 2);
        lines.extend(unfinished.map(|line| text::from_bytes(line) + "\n"));
        lines[lines.len().saturating_sub(LINES_KEPT)..].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_stay_whole_when_both_speak_at_once() {
        let mut transcript = Transcript::default();
        transcript.record(Party::Submission, b"gue");
        transcript.record(Party::Interactor, b"go\n");
        transcript.record(Party::Submission, b"ss 1\nno end");
        assert_eq!(transcript.last_lines(), "< go\n> guess 1\n> no end\n");
    }
}
