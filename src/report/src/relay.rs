//! Forwards a running program's stdout and stderr, or its dialogue, as they are written.
//!
//! Output that goes to a file or a pipe is forwarded byte for byte. A terminal gets only printable
//! text.

use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Mutex};

use tribunal_base::error::Result;
use tribunal_base::units::MIB;
use tribunal_base::{lock, text};
use tribunal_engine::Answer;
use tribunal_engine::judge::report_start;
use tribunal_engine::problem::Snapshot;
use tribunal_sandbox::{Channel, Listener};

use super::{case, terminal};

/// How many bytes of each stream are captured for JSON output.
const MAX_CAPTURED_BYTES: usize = 64 * MIB as usize;

/// Forwards a program's streams to our own, or captures them.
pub struct Relay(Arc<Mutex<Streams>>);

/// What a [`Relay`] has captured, and the state that it needs between writes.
#[derive(Default)]
pub struct Streams {
    /// Whether the streams are forwarded instead of captured.
    is_shown: bool,
    /// How many bytes of each stream are captured.
    max_captured: usize,
    pub(super) is_dialogue: bool,
    /// Whether a sanitizer's report is suppressed, because a summary of it will follow.
    hides_report: bool,
    pub(super) is_in_report: bool,
    /// For each channel, the bytes that wait to be forwarded, or all that was captured.
    pub(super) buffers: [Vec<u8>; 3],
    pub(super) dialogue: Vec<u8>,
    /// Whether the last write to the stream that our own notes use ended inside a line.
    pub(super) is_mid_line: bool,
    pub(super) truncated: Vec<&'static str>,
}

impl Relay {
    pub fn new(is_shown: bool, is_dialogue: bool, hides_report: bool) -> Self {
        Self(Arc::new(Mutex::new(Streams {
            is_shown,
            is_dialogue,
            hides_report,
            max_captured: MAX_CAPTURED_BYTES,
            ..Streams::default()
        })))
    }

    /// Makes a relay that only captures.
    pub fn capturing(max_captured: usize, is_dialogue: bool) -> Self {
        Self(Arc::new(Mutex::new(Streams { max_captured, is_dialogue, ..Streams::default() })))
    }

    /// Returns the callback that the sandbox calls with each piece of output.
    pub fn listener(&self) -> Listener {
        let streams = self.0.clone();
        Arc::new(move |channel, bytes| lock(&streams).receive(channel, bytes))
    }

    /// Shows the files that the program wrote, instead of standard output or in addition to it.
    pub fn show_files(&self, problem: &Snapshot, answer: &Answer) -> Result<()> {
        let mut streams = lock(&self.0);
        if problem.files.output.is_some() || problem.function.is_some() {
            streams.receive(Channel::Output, &answer.output.to_vec()?);
        }

        for file in answer.setup.outputs.iter().filter(|_| streams.is_shown) {
            let mut start = Vec::new();
            file.read(|content| Ok(content.take(MIB).read_to_end(&mut start)?))?;
            let lines = case::start_of(&text::from_bytes(&start), 40, false, terminal::columns());
            terminal::note(&(case::heading(&text::line(&file.name)) + &lines));
        }
        Ok(())
    }

    /// Flushes what is still buffered, and returns what was captured.
    pub fn finish(self) -> Streams {
        let mut streams = std::mem::take(&mut *lock(&self.0));
        for channel in [Channel::Output, Channel::Reply, Channel::Errors] {
            if streams.is_shown || (streams.is_dialogue && channel != Channel::Errors) {
                let rest = std::mem::take(&mut streams.buffers[channel as usize]);
                streams.show(channel, &rest);
            }
        }
        streams
    }
}

impl Streams {
    fn receive(&mut self, channel: Channel, bytes: &[u8]) {
        let is_dialogue_line = self.is_dialogue && channel != Channel::Errors;
        let buffer = &mut self.buffers[channel as usize];
        if !self.is_shown && !is_dialogue_line {
            let name = if channel == Channel::Errors { "stderr" } else { "output" };
            return append_capped(buffer, bytes, self.max_captured, name, &mut self.truncated);
        }

        // A dialogue is forwarded in whole lines, and any other stream in whole characters.
        let old_len = buffer.len();
        buffer.extend(bytes);
        let ready = if is_dialogue_line {
            memchr::memrchr(b'\n', bytes).map_or(0, |end| old_len + end + 1)
        } else {
            let unfinished =
                str::from_utf8(buffer).err().filter(|error| error.error_len().is_none());
            unfinished.map_or(buffer.len(), |error| error.valid_up_to())
        };
        let ready: Vec<_> = buffer.drain(..ready).collect();
        self.show(channel, &ready);
    }

    fn show(&mut self, channel: Channel, bytes: &[u8]) {
        match channel {
            Channel::Errors if self.is_in_report => {}
            Channel::Errors => {
                let start =
                    self.hides_report.then(|| report_start(&String::from_utf8_lossy(bytes)));
                self.is_in_report = start.flatten().is_some();
                self.write(io::stderr(), text::head(bytes, start.flatten().unwrap_or(bytes.len())));
            }
            Channel::Output if !self.is_dialogue => self.write(io::stdout(), bytes),
            Channel::Output | Channel::Reply => {
                let mark: &[u8] = if channel == Channel::Output { b"> " } else { b"< " };
                for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                    let line = [mark, line.strip_suffix(b"\n").unwrap_or(line), b"\n"].concat();
                    if self.is_shown {
                        self.write(io::stdout(), &line);
                    } else {
                        append_capped(
                            &mut self.dialogue,
                            &line,
                            self.max_captured,
                            "output",
                            &mut self.truncated,
                        );
                    }
                }
            }
        }
    }

    /// Ignores write errors, because the run's verdict still counts when its reader has gone away.
    fn write(&mut self, mut stream: impl Write + IsTerminal + AsFd, bytes: &[u8]) {
        let Some(&last) = bytes.last() else { return };
        if file_id(stream.as_fd()) == file_id(io::stderr().as_fd()) {
            self.is_mid_line = last != b'\n';
        }
        let _ = if stream.is_terminal() {
            stream.write_all(text::block(&text::from_bytes(bytes).replace("\r\n", "\n")).as_bytes())
        } else {
            stream.write_all(bytes)
        };
        let _ = stream.flush();
    }
}

/// Appends up to `max_bytes` in all, and adds `name` to `cut` if anything had to be dropped.
fn append_capped(
    kept: &mut Vec<u8>,
    more: &[u8],
    max_bytes: usize,
    name: &'static str,
    cut: &mut Vec<&'static str>,
) {
    if kept.len() + more.len() > max_bytes && !cut.contains(&name) {
        cut.push(name);
    }
    kept.extend(&more[..more.len().min(max_bytes - kept.len())]);
}

/// Identifies the file behind a stream, to tell whether two streams lead to the same place.
fn file_id(stream: BorrowedFd) -> Option<impl PartialEq + use<>> {
    rustix::fs::fstat(stream).ok().map(|stat| (stat.st_dev, stat.st_ino))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialogue_that_is_cut_says_so() {
        let relay = Relay::capturing(6, true);
        relay.listener()(Channel::Output, b"a long line\n");

        let streams = relay.finish();
        assert_eq!((&streams.dialogue[..], streams.truncated), (&b"> a lo"[..], vec!["output"]));
    }
}
