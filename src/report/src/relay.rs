//! Passes on a running program's two streams, or its dialogue, as they come.
//!
//! Output that goes to a file or a pipe is passed on byte for byte. A terminal gets only text.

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

/// Of each stream, for JSON.
const KEPT: usize = 64 * MIB as usize;

/// Passes a program's streams on, or keeps them.
pub struct Relay(Arc<Mutex<Streams>>);

#[derive(Default)]
pub struct Streams {
    is_shown: bool,
    /// Of each stream that is not shown.
    most_kept: usize,
    pub(super) is_dialogue: bool,
    /// Whether a sanitizer's report is left out, since its finding will follow.
    hides_report: bool,
    pub(super) is_in_report: bool,
    /// For each channel, what is not yet shown or, if nothing is, all.
    pub(super) held: [Vec<u8>; 3],
    pub(super) dialogue: Vec<u8>,
    /// Whether what is shown with our own notes ends inside a line.
    pub(super) is_mid_line: bool,
    pub(super) truncated: Vec<&'static str>,
}

impl Relay {
    pub fn new(is_shown: bool, is_dialogue: bool, hides_report: bool) -> Self {
        Self(Arc::new(Mutex::new(Streams {
            is_shown,
            is_dialogue,
            hides_report,
            most_kept: KEPT,
            ..Streams::default()
        })))
    }

    /// One that shows nothing.
    pub fn keeping(most_kept: usize, is_dialogue: bool) -> Self {
        Self(Arc::new(Mutex::new(Streams { most_kept, is_dialogue, ..Streams::default() })))
    }

    pub fn listener(&self) -> Listener {
        let streams = self.0.clone();
        Arc::new(move |channel, said| lock(&streams).take(channel, said))
    }

    /// What the program wrote in place of its output, or beside it.
    pub fn show_files(&self, problem: &Snapshot, answer: &Answer) -> Result<()> {
        let mut streams = lock(&self.0);
        if problem.files.output.is_some() {
            streams.take(Channel::Output, &answer.output.to_vec()?);
        }

        for file in answer.setup.outputs.iter().filter(|_| streams.is_shown) {
            let mut start = Vec::new();
            file.read(|content| Ok(content.take(MIB).read_to_end(&mut start)?))?;
            let lines = case::start_of(&text::from_bytes(&start), 40, false, terminal::columns());
            terminal::note(&(case::heading(&text::line(&file.name)) + &lines));
        }
        Ok(())
    }

    pub fn finish(self) -> Streams {
        let mut streams = std::mem::take(&mut *lock(&self.0));
        for channel in [Channel::Output, Channel::Reply, Channel::Errors] {
            if streams.is_shown || (streams.is_dialogue && channel != Channel::Errors) {
                let rest = std::mem::take(&mut streams.held[channel as usize]);
                streams.show(channel, &rest);
            }
        }
        streams
    }
}

impl Streams {
    fn take(&mut self, channel: Channel, said: &[u8]) {
        let is_spoken = self.is_dialogue && channel != Channel::Errors;
        let held = &mut self.held[channel as usize];
        if !self.is_shown && !is_spoken {
            let name = if channel == Channel::Errors { "stderr" } else { "output" };
            return keep(held, said, self.most_kept, name, &mut self.truncated);
        }

        // A line of a dialogue is shown whole, and so is any character.
        let known = held.len();
        held.extend(said);
        let ready = if is_spoken {
            memchr::memrchr(b'\n', said).map_or(0, |end| known + end + 1)
        } else {
            let unfinished = str::from_utf8(held).err().filter(|it| it.error_len().is_none());
            unfinished.map_or(held.len(), |it| it.valid_up_to())
        };
        let ready: Vec<_> = held.drain(..ready).collect();
        self.show(channel, &ready);
    }

    fn show(&mut self, channel: Channel, said: &[u8]) {
        match channel {
            Channel::Errors if self.is_in_report => {}
            Channel::Errors => {
                let start = self.hides_report.then(|| report_start(&String::from_utf8_lossy(said)));
                self.is_in_report = start.flatten().is_some();
                self.write(io::stderr(), text::head(said, start.flatten().unwrap_or(said.len())));
            }
            Channel::Output if !self.is_dialogue => self.write(io::stdout(), said),
            Channel::Output | Channel::Reply => {
                let mark: &[u8] = if channel == Channel::Output { b"> " } else { b"< " };
                for line in said.split_inclusive(|&byte| byte == b'\n') {
                    let line = [mark, line.strip_suffix(b"\n").unwrap_or(line), b"\n"].concat();
                    if self.is_shown {
                        self.write(io::stdout(), &line);
                    } else {
                        keep(
                            &mut self.dialogue,
                            &line,
                            self.most_kept,
                            "output",
                            &mut self.truncated,
                        );
                    }
                }
            }
        }
    }

    /// A reader that has gone away does not end the run, whose verdict still counts.
    fn write(&mut self, mut stream: impl Write + IsTerminal + AsFd, said: &[u8]) {
        let Some(&last) = said.last() else { return };
        if identity(stream.as_fd()) == identity(io::stderr().as_fd()) {
            self.is_mid_line = last != b'\n';
        }
        let _ = if stream.is_terminal() {
            stream.write_all(text::block(&text::from_bytes(said).replace("\r\n", "\n")).as_bytes())
        } else {
            stream.write_all(said)
        };
        let _ = stream.flush();
    }
}

fn keep(
    kept: &mut Vec<u8>,
    more: &[u8],
    most: usize,
    name: &'static str,
    cut: &mut Vec<&'static str>,
) {
    if kept.len() + more.len() > most && !cut.contains(&name) {
        cut.push(name);
    }
    kept.extend(&more[..more.len().min(most - kept.len())]);
}

/// Tells whether two streams lead to one place.
fn identity(stream: BorrowedFd) -> Option<impl PartialEq + use<>> {
    rustix::fs::fstat(stream).ok().map(|it| (it.st_dev, it.st_ino))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialogue_that_is_cut_says_so() {
        let relay = Relay::keeping(6, true);
        relay.listener()(Channel::Output, b"a long line\n");

        let streams = relay.finish();
        assert_eq!((&streams.dialogue[..], streams.truncated), (&b"> a lo"[..], vec!["output"]));
    }
}
