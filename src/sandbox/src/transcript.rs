//! The end of a dialogue and the start of the submission's side of it, for showing to people.
//!
//! It takes constant memory however much is said, and a line stays whole when both speak at once.

use std::collections::VecDeque;

use tribunal_base::text;

const BYTES_KEPT: usize = 4096;
const LINES_KEPT: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Party {
    Submission,
    Interactor,
}

#[derive(Default)]
pub struct Transcript {
    /// The start of what the submission said.
    pub output_head: Vec<u8>,
    end: VecDeque<(Party, u8)>,
    has_dropped: bool,
}

impl Transcript {
    pub(super) fn record(&mut self, speaker: Party, said: &[u8]) {
        if speaker == Party::Submission {
            let room = (2 * BYTES_KEPT).saturating_sub(self.output_head.len());
            self.output_head.extend(&said[..said.len().min(room)]);
        }

        self.has_dropped |= self.end.len() + said.len() > BYTES_KEPT;
        let kept = &said[said.len().saturating_sub(BYTES_KEPT)..];
        self.end.extend(kept.iter().map(|&byte| (speaker, byte)));
        self.end.drain(..self.end.len().saturating_sub(BYTES_KEPT));
    }

    /// The last lines, and whether there were more. Those that start with `>` are the submission's,
    /// and with `<` the interactor's.
    pub fn last_lines(&self) -> (String, bool) {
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
        let skipped = lines.len().saturating_sub(LINES_KEPT);
        (lines[skipped..].concat(), skipped > 0 || self.has_dropped)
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
        assert_eq!(transcript.last_lines(), ("< go\n> guess 1\n> no end\n".into(), false));
    }
}
