//! What `run` shows: the program's two streams as they come, a dialogue, and how the run ended.
//!
//! Output that goes to a file or a pipe is passed on byte for byte. A terminal gets only text.

use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::style::{self, FAINT, paint};
use super::{case, grade, terminal};
use crate::base::error::Result;
use crate::base::units::MIB;
use crate::base::verdict::Verdict;
use crate::base::{lock, text};
use crate::engine::Answer;
use crate::judge::{CaseResult, report_start};
use crate::problem::{Problem, Snapshot};
use crate::program::Build;
use crate::sandbox::{Channel, Level, Listener};

/// Of each stream, for JSON.
const KEPT: usize = 64 * MIB as usize;

/// Passes a program's streams on, or keeps them.
pub struct Relay(Arc<Mutex<Streams>>);

#[derive(Default)]
pub struct Streams {
    is_shown: bool,
    /// Of each stream that is not shown.
    most_kept: usize,
    is_dialogue: bool,
    /// Whether a sanitizer's report is left out, since its finding will follow.
    hides_report: bool,
    is_in_report: bool,
    /// For each channel, what is not yet shown or, if nothing is, all.
    held: [Vec<u8>; 3],
    dialogue: Vec<u8>,
    /// Whether what is shown with our own notes ends inside a line.
    is_mid_line: bool,
    truncated: Vec<&'static str>,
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
            if held.len() + said.len() > self.most_kept && !self.truncated.contains(&name) {
                self.truncated.push(name);
            }
            return held.extend(&said[..said.len().min(self.most_kept - held.len())]);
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
                    } else if self.dialogue.len() < self.most_kept {
                        self.dialogue.extend(line);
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

/// Tells whether two streams lead to one place.
fn identity(stream: BorrowedFd) -> Option<impl PartialEq + use<>> {
    rustix::fs::fstat(stream).ok().map(|it| (it.st_dev, it.st_ino))
}

pub fn invitation() -> String {
    format!(
        "{}\n",
        paint(FAINT, "Running. Type its input; Ctrl-D ends that, and Ctrl-C the program.")
    )
}

#[derive(Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Ran {
    submission: String,
    language: String,
    sandbox: Level,
    #[serde(flatten)]
    pub result: CaseResult,
    pub output: String,
    pub stderr: String,
    pub truncated: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialogue: Option<String>,
    pub compile_message: Option<String>,

    /// What is left of a sanitizer's report that was not shown.
    #[serde(skip)]
    calls: String,
    #[serde(skip)]
    is_mid_line: bool,
}

impl Ran {
    pub fn new(
        name: &str,
        build: &Build,
        sandbox: Level,
        mut result: CaseResult,
        streams: Streams,
    ) -> Self {
        let stderr = result.evidence.take().map(|it| it.stderr).unwrap_or_default();
        let is_call = |line: &&str| {
            line.starts_with("in ") || line.ends_with("allocated:") || *line == "freed:"
        };
        let calls = stderr.lines().rev().take_while(is_call).filter(|_| streams.is_in_report);
        let calls: Vec<_> = calls.collect();

        let dialogue = streams.is_dialogue.then(|| text::from_bytes(&streams.dialogue));
        let own = dialogue.iter().flat_map(|it| it.split_inclusive('\n'));
        let own: String = own.filter_map(|line| line.strip_prefix("> ")).collect();
        Self {
            submission: name.into(),
            language: build.language.id.clone(),
            sandbox,
            result,
            output: text::from_bytes(&streams.held[Channel::Output as usize]) + &own,
            stderr: text::from_bytes(&streams.held[Channel::Errors as usize]),
            truncated: streams.truncated,
            dialogue,
            compile_message: build.program.as_ref().err().cloned(),
            calls: calls.into_iter().rev().flat_map(|line| [line, "\n"]).collect(),
            is_mid_line: streams.is_mid_line,
        }
    }

    /// What follows the program's own output. `advice` comes before the last line.
    pub fn text(&self, problem: &Problem, has_answer: bool, advice: &str) -> String {
        let CaseResult { verdict, message, hint, cpu_ms, memory_kib, .. } = &self.result;
        let mut shown = String::from(if self.is_mid_line { "\n" } else { "" });
        shown += &self.compile_message.as_deref().map(grade::compiler_message).unwrap_or_default();

        for line in message.iter().flat_map(|it| it.lines()) {
            shown += &format!("{}\n", text::line(line));
        }
        if self.calls.lines().count() > 1 {
            shown += &case::start_of(&self.calls, 12, false, terminal::columns());
        }
        for hint in hint.iter().flat_map(|it| it.lines()) {
            shown += &style::hint(text::line(hint));
        }

        let is_judged = *verdict != Verdict::Accepted || problem.config.interactor.is_some();
        let mut facts = vec![match self.result.exit_code.filter(|_| !is_judged) {
            Some(code) => format!("exited with code {code}"),
            None => paint(style::of(*verdict), format!("{verdict} {}", verdict.meaning())),
        }];
        facts.extend(cpu_ms.map(grade::time).into_iter().chain(memory_kib.map(grade::memory)));
        facts.extend((has_answer && !is_judged).then(|| "the output was not compared".into()));
        format!("{shown}{advice}{} · sandbox: {}\n", facts.join(" · "), self.sandbox)
    }
}
