//! The testlib and Kattis protocols, which checkers and interactors share.

use std::ffi::OsString;
use std::io::Read;

use anyhow::Result;

use super::{Assessor, facts};
use crate::base::text;
use crate::base::verdict::Verdict;
use crate::compare::{DiffLine, Mismatch};
use crate::problem::Protocol;
use crate::program::Runner;
use crate::sandbox::{Blob, Command, Exit, Finished, Outcome};

pub const INPUT: &str = "input";
pub const OUTPUT: &str = "output";
pub const ANSWER: &str = "answer";
const MESSAGE_KEPT: usize = 500;

/// What was made of a program's output.
pub struct Assessment {
    pub verdict: Verdict,
    /// The share earned, if points were given.
    pub points: Option<f64>,
    pub message: Option<String>,
    pub diff: Vec<DiffLine>,
}

impl Assessment {
    pub fn plain(verdict: Verdict, message: String) -> Self {
        Self {
            verdict,
            points: None,
            message: Some(message).filter(|text| !text.is_empty()),
            diff: Vec::new(),
        }
    }
}

impl From<Option<Mismatch>> for Assessment {
    fn from(mismatch: Option<Mismatch>) -> Self {
        let Some(Mismatch { layout_only, message, diff }) = mismatch else {
            return Self::plain(Verdict::Accepted, String::new());
        };
        Self {
            diff,
            ..Self::plain(
                if layout_only { Verdict::Presentation } else { Verdict::WrongAnswer },
                message,
            )
        }
    }
}

impl Assessor {
    pub(super) fn command(&self, runner: &Runner) -> Command {
        let files = match self.protocol {
            Protocol::Testlib => [INPUT, OUTPUT, ANSWER],
            // The working folder serves as the feedback folder.
            Protocol::Kattis => [INPUT, ANSWER, "./"],
        };
        let args: Vec<OsString> =
            files.map(Into::into).into_iter().chain(self.args.iter().map(Into::into)).collect();
        Command { keep_folder: true, ..runner.command(&args) }
    }

    pub(super) fn check(
        &self,
        runner: &mut Runner,
        input: &Blob,
        output: &Blob,
        answer: &Blob,
    ) -> Result<Assessment> {
        let nothing = Blob::empty()?;
        let (stdin, files) = match self.protocol {
            Protocol::Testlib => {
                (&nothing, &[(INPUT, input), (ANSWER, answer), (OUTPUT, output)][..])
            }
            Protocol::Kattis => (output, &[(INPUT, input), (ANSWER, answer)][..]),
        };
        let (finished, ()) = runner.run(&self.command(runner), stdin, files, |_| Ok(()))?;
        Ok(self.read_verdict(&finished))
    }

    /// Whether it has no complaint, as far as its exit code tells.
    pub(super) fn accepts(&self, outcome: &Outcome) -> bool {
        let accepting = if self.protocol == Protocol::Testlib { &[0, 7][..] } else { &[42] };
        outcome.broken.is_none() && accepting.iter().any(|&code| outcome.exit == Exit::Code(code))
    }

    pub(super) fn read_verdict(&self, finished: &Finished) -> Assessment {
        let feedback = |name| {
            let mut bytes = Vec::new();
            finished
                .folder
                .open(name)?
                .take(MESSAGE_KEPT as u64 + 4)
                .read_to_end(&mut bytes)
                .ok()?;
            Some(text::from_bytes(text::head(bytes.trim_ascii(), MESSAGE_KEPT)))
                .filter(|text| !text.is_empty())
        };
        let stderr = text::from_bytes(text::head(finished.stderr.trim_ascii(), MESSAGE_KEPT));
        let message = match self.protocol {
            Protocol::Testlib => stderr,
            Protocol::Kattis => feedback("judgemessage.txt")
                .or_else(|| feedback("teammessage.txt"))
                .unwrap_or(stderr),
        };
        let code = match finished.outcome {
            Outcome { exit: Exit::Code(code), broken: None, .. } => code,
            _ => {
                return self
                    .failed(facts::failure_in_words(finished, &self.limits).unwrap_or_default());
            }
        };
        let said = String::from_utf8_lossy(&finished.stderr);
        let percentage = said
            .trim_start()
            .strip_prefix("partially correct (")
            .and_then(|rest| rest.split(')').next());
        // testlib's `_pc(N)` exits with N itself, so the code is no verdict.
        if let (Protocol::Testlib, Some(percentage)) = (self.protocol, percentage) {
            return self.scored(percentage, self.max_points.unwrap_or(100.0), &message);
        }
        let has_crashed =
            self.program.language.uncaught.as_ref().is_some_and(|words| said.contains(words));
        let most = self.max_points.unwrap_or(1.0);
        match (self.protocol, code) {
            (_, 1) if has_crashed => {
                self.failed(facts::with_last_words("crashed".into(), &finished.stderr))
            }
            (Protocol::Testlib, 0) => Assessment::plain(Verdict::Accepted, message),
            (Protocol::Testlib, 1) | (Protocol::Kattis, 43) => {
                Assessment::plain(Verdict::WrongAnswer, message)
            }
            // 4 and 8 are testlib's "extra output" and "unexpected end of file".
            (Protocol::Testlib, 2 | 4 | 8) => Assessment::plain(Verdict::Presentation, message),
            (Protocol::Testlib, 7) => {
                let points =
                    said.lines().rev().find_map(|line| line.trim_start().strip_prefix("points "));
                self.scored(points.unwrap_or(&message), most, &message)
            }
            (Protocol::Kattis, 42) => {
                match (feedback("score_multiplier.txt"), feedback("score.txt")) {
                    (Some(share), _) => self.scored(&share, 1.0, &message),
                    (None, Some(points)) => self.scored(&points, most, &message),
                    (None, None) => Assessment::plain(Verdict::Accepted, message),
                }
            }
            (Protocol::Testlib, 3) => self.failed(facts::with_last_words(
                "reported its own failure".into(),
                message.as_bytes(),
            )),
            (protocol, code) => {
                let known = if protocol == Protocol::Kattis {
                    "Kattis: 42 or 43"
                } else {
                    "testlib: 0, 1, 2 or 7"
                };
                let what = format!(
                    "exited with code {code}, which is no verdict in its protocol ({known})"
                );
                self.failed(facts::with_last_words(what, message.as_bytes()))
            }
        }
    }

    fn scored(&self, text: &str, most: f64, message: &str) -> Assessment {
        let written = text.split_whitespace().next().unwrap_or_default();
        match written.parse::<f64>() {
            Ok(points) if (0.0..=most).contains(&points) => {
                let verdict = if points == most { Verdict::Accepted } else { Verdict::WrongAnswer };
                let message = if message.is_empty() { format!("points {written}") } else { message.into() };
                Assessment { points: Some(points / most), ..Assessment::plain(verdict, message) }
            }
            _ => self.failed(format!("gave `{written}` as its points; they must be from 0 to `max_points`, which is {most}")),
        }
    }

    fn failed(&self, what: String) -> Assessment {
        Assessment::plain(Verdict::JudgeError, format!("the {} {what}", self.role))
    }
}
