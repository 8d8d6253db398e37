//! Reads a case file as if it had been saved cleanly: UTF-8, with LF line ends.
//!
//! It streams in bounded memory, and a line end that is split between two reads counts once.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

const CHUNK_SIZE: usize = 64 << 10;

/// Converts UTF-16 with a byte-order mark to UTF-8, and drops a UTF-8 mark. Any other bytes pass
/// through unchanged.
pub fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Returns a case file as a program receives it: decoded, with every line ended by LF.
pub fn case_file(source: impl Read) -> impl Read {
    LineEnds::new(decoded(source), LoneCr::EndsLine)
}

/// What a CR means when no LF follows it.
#[derive(Clone, Copy, PartialEq)]
pub enum LoneCr {
    EndsLine,
    /// The CR is dropped. But if the first 64 KiB of the text hold no LF, CRs end its lines.
    Ignored,
}

/// A reader that turns every line end into LF, and adds one to an unfinished last line.
pub struct LineEnds<R> {
    source: R,
    lone_cr: LoneCr,
    buffer: Vec<u8>,
    ready: std::ops::Range<usize>,
    /// How many CRs ended the last chunk. They are held back, since their meaning depends on what
    /// follows.
    held_crs: usize,
    last: Option<u8>,
    started: bool,
    ended: bool,
}

impl<R: Read> LineEnds<R> {
    pub fn new(source: R, lone_cr: LoneCr) -> Self {
        Self {
            source,
            lone_cr,
            buffer: Vec::new(),
            ready: 0..0,
            held_crs: 0,
            last: None,
            started: false,
            ended: false,
        }
    }

    fn read_at(&mut self, start: usize) -> io::Result<usize> {
        // Most cases are tiny, so the buffer grows only once the text proves long.
        let wanted = start + if self.started || start > 0 { CHUNK_SIZE } else { 1024 };
        if self.buffer.len() < wanted && (self.ready.end > 512 || self.buffer.len() < start + 64) {
            self.buffer.resize(wanted, 0);
        }

        let count = self.source.read(&mut self.buffer[start..])?;
        self.ended = count == 0;
        Ok(start + count)
    }

    /// Reads on from `end` to the first LF, and returns the new end. If there is none near the
    /// start, CRs must be what ends the lines.
    fn read_first_line(&mut self, mut end: usize) -> io::Result<usize> {
        let mut searched = 0;
        while !self.buffer[searched..end.min(CHUNK_SIZE)].contains(&b'\n') {
            if self.ended || end >= CHUNK_SIZE {
                self.lone_cr = LoneCr::EndsLine;
                break;
            }
            searched = end;
            end = self.read_at(end)?;
        }
        Ok(end)
    }

    fn refill(&mut self) -> io::Result<()> {
        let held = std::mem::take(&mut self.held_crs);
        self.buffer[..held].fill(b'\r');
        let mut end = self.read_at(held)?;
        if !self.started {
            end = self.read_first_line(end)?;
            self.started = true;
        }

        if !self.ended && self.lone_cr == LoneCr::EndsLine {
            let trailing =
                self.buffer[..end].iter().rev().take(CHUNK_SIZE).take_while(|&&b| b == b'\r');
            self.held_crs = trailing.count();
            end -= self.held_crs;
        }
        end = convert(&mut self.buffer[..end], self.lone_cr);

        self.last = self.buffer[..end].last().copied().or(self.last);
        if self.ended && self.last.is_some_and(|last| last != b'\n') {
            self.buffer[end] = b'\n';
            end += 1;
        }
        self.ready = 0..end;
        Ok(())
    }
}

/// Rewrites `chunk` in place and returns its new length.
fn convert(chunk: &mut [u8], lone_cr: LoneCr) -> usize {
    let Some(first) = memchr::memchr(b'\r', chunk) else { return chunk.len() };

    if lone_cr == LoneCr::EndsLine && has_lone_cr(&chunk[first..]) {
        let mut before_lf = false;
        for byte in chunk[first..].iter_mut().rev() {
            match *byte {
                b'\r' if !before_lf => *byte = b'\n',
                b'\r' => {}
                other => before_lf = other == b'\n',
            }
        }
    }

    let mut kept = first;
    for at in first..chunk.len() {
        // This loop has no branches, because line lengths are too irregular to predict.
        let byte = chunk[at];
        chunk[kept] = byte;
        kept += usize::from(byte != b'\r');
    }
    kept
}

fn has_lone_cr(chunk: &[u8]) -> bool {
    let pairs = chunk.iter().zip(&chunk[1..]);
    pairs.fold(chunk.ends_with(b"\r"), |found, (&a, &b)| found | ((a == b'\r') & (b != b'\n')))
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() && !self.ended {
            self.refill()?;
        }

        let count = (&self.buffer[self.ready.clone()]).read(into)?;
        self.ready.start += count;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// Hands over a few bytes at a time, as a pipe may.
    struct Trickle<'a>(&'a [u8], usize);

    impl Read for Trickle<'_> {
        fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
            let count = self.1.min(into.len());
            self.0.read(&mut into[..count])
        }
    }

    #[test]
    fn byte_order_marks_are_decoded() {
        for saved in
            [&b"\xef\xbb\xbf1\r\n2"[..], b"\xff\xfe1\0\r\0\n\x002\0", b"\xfe\xff\x001\0\n\x002"]
        {
            assert_eq!(io::read_to_string(case_file(saved)).unwrap(), "1\n2\n");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded!())]

        #[test]
        fn every_line_end_gives_the_clean_file(
            lines in prop::collection::vec("[a-c ]{0,700}|", 0..6),
            end in prop::sample::select(vec!["\n", "\r\n", "\r", "\r\r\n"]),
            lone_cr in prop::sample::select(vec![true, false]),
            step in prop_oneof![1usize..5, 900usize..3000],
        ) {
            let ended_by = |end: &str| lines.iter().map(|line| line.clone() + end).collect::<String>();
            let lone_cr = if lone_cr { LoneCr::EndsLine } else { LoneCr::Ignored };
            let cleaned = io::read_to_string(LineEnds::new(Trickle(ended_by(end).as_bytes(), step), lone_cr));
            prop_assert_eq!(cleaned.unwrap(), ended_by("\n"));
        }
    }
}
