//! Reads what a checker or an interactor decided, in the testlib or the Kattis protocol.
//!
//! It is parsed once, here. Whatever is no clear decision is the checker's failure, and so never
//! the submission's verdict.

use super::assess::{Assessment, failure_in_words, with_last_words};
use crate::base::text;
use crate::base::verdict::Verdict;
use crate::problem::Protocol;
use crate::sandbox::{Exit, Limits, Outcome};

const MESSAGE_KEPT: usize = 500;

#[derive(Clone, Debug)]
pub struct Reply {
    pub(super) decision: Decision,
    pub(super) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Decision {
    Accepted,
    /// The share earned, from 0 to 1.
    Points(f64),
    Rejected(Verdict),
    Failed,
}

/// What it takes to read one checker's replies.
pub struct ReplyRules {
    /// "checker" or "interactor".
    pub role: &'static str,
    pub protocol: Protocol,
    pub max_points: Option<f64>,
    pub limits: Limits,
    /// Text on standard error that shows it to have crashed, though its exit code is a verdict.
    pub uncaught: Option<String>,
}

/// The starts of the files that a Kattis checker may leave.
#[derive(Default)]
pub struct Feedback {
    message: Option<String>,
    score: Option<String>,
    score_multiplier: Option<String>,
}

impl Feedback {
    /// `read` gives up to so many bytes of a file in the feedback folder.
    pub fn gather(read: impl Fn(&str, usize) -> Option<Vec<u8>>) -> Self {
        let text =
            |name| Some(start_of(&read(name, MESSAGE_KEPT + 4)?)).filter(|it| !it.is_empty());
        Self {
            message: text("judgemessage.txt").or_else(|| text("teammessage.txt")),
            score: text("score.txt"),
            score_multiplier: text("score_multiplier.txt"),
        }
    }
}

fn start_of(said: &[u8]) -> String {
    text::from_bytes(text::head(said.trim_ascii(), MESSAGE_KEPT))
}

impl Reply {
    /// Whether it has no complaint, though it may have given few points.
    pub fn accepts(&self) -> bool {
        matches!(self.decision, Decision::Accepted | Decision::Points(_))
    }

    pub(super) fn has_failed(&self) -> bool {
        self.decision == Decision::Failed
    }

    pub(super) fn assessment(&self) -> Assessment {
        let (verdict, points) = match self.decision {
            Decision::Accepted => (Verdict::Accepted, None),
            Decision::Points(share @ 1.0) => (Verdict::Accepted, Some(share)),
            Decision::Points(share) => (Verdict::WrongAnswer, Some(share)),
            Decision::Rejected(verdict) => (verdict, None),
            Decision::Failed => (Verdict::JudgeError, None),
        };
        Assessment { points, ..Assessment::plain(verdict, &self.message) }
    }
}

impl ReplyRules {
    pub fn parse(&self, outcome: &Outcome, stderr: &[u8], feedback: &Feedback) -> Reply {
        let Outcome { exit: Exit::Code(code), broken: None, .. } = *outcome else {
            return self
                .failed(&failure_in_words(outcome, stderr, &self.limits).unwrap_or_default());
        };

        let said = String::from_utf8_lossy(stderr);
        if code == 1 && self.uncaught.as_ref().is_some_and(|words| said.contains(words)) {
            return self.failed(&with_last_words("crashed", stderr));
        }

        match self.protocol {
            Protocol::Testlib => self.testlib(code, &said, start_of(stderr)),
            Protocol::Kattis => {
                let message = feedback.message.clone().unwrap_or_else(|| start_of(stderr));
                self.kattis(code, feedback, message)
            }
        }
    }

    fn testlib(&self, code: i32, said: &str, message: String) -> Reply {
        // `_pc(N)` exits with N itself, so the code is no verdict.
        let percentage = said.trim_start().strip_prefix("partially correct (");
        if let Some(percentage) = percentage.and_then(|rest| rest.split(')').next()) {
            return self.scored(percentage, self.max_points.unwrap_or(100.0), message);
        }

        let decision = match code {
            0 => Decision::Accepted,
            1 => Decision::Rejected(Verdict::WrongAnswer),
            // 4 and 8 are "extra output" and "unexpected end of file".
            2 | 4 | 8 => Decision::Rejected(Verdict::Presentation),
            3 => {
                return self
                    .failed(&with_last_words("reported its own failure", message.as_bytes()));
            }
            7 => {
                let points =
                    said.lines().rev().find_map(|it| it.trim_start().strip_prefix("points "));
                let points = points.unwrap_or(&message).to_owned();
                return self.scored(&points, self.max_points.unwrap_or(1.0), message);
            }
            _ => return self.unknown_code(code, "testlib: 0, 1, 2 or 7", &message),
        };
        Reply { decision, message }
    }

    fn kattis(&self, code: i32, feedback: &Feedback, message: String) -> Reply {
        let decision = match (code, &feedback.score_multiplier, &feedback.score) {
            (42, Some(share), _) => return self.scored(share, 1.0, message),
            (42, None, Some(points)) => {
                return self.scored(points, self.max_points.unwrap_or(1.0), message);
            }
            (42, None, None) => Decision::Accepted,
            (43, ..) => Decision::Rejected(Verdict::WrongAnswer),
            _ => return self.unknown_code(code, "Kattis: 42 or 43", &message),
        };
        Reply { decision, message }
    }

    fn scored(&self, text: &str, most: f64, message: String) -> Reply {
        let written = text.split_whitespace().next().unwrap_or_default();
        let Some(points) = written.parse().ok().filter(|points| (0.0..=most).contains(points))
        else {
            return self.failed(&format!(
                "gave `{written}` as its points; they must be from 0 to `max_points`, which is {most}"
            ));
        };

        let message = if message.is_empty() { format!("points {written}") } else { message };
        Reply { decision: Decision::Points(points / most), message }
    }

    fn unknown_code(&self, code: i32, known: &str, message: &str) -> Reply {
        let what =
            format!("exited with code {code}, which is no verdict in its protocol ({known})");
        self.failed(&with_last_words(&what, message.as_bytes()))
    }

    fn failed(&self, what: &str) -> Reply {
        Reply { decision: Decision::Failed, message: format!("the {} {what}", self.role) }
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::*;
    use crate::judge::examples::{LIMITS, exited};

    fn rules(protocol: Protocol, max_points: Option<f64>) -> ReplyRules {
        let uncaught = Some("Traceback".into());
        ReplyRules { role: "checker", protocol, max_points, limits: LIMITS, uncaught }
    }

    fn testlib(code: i32, said: &str) -> Decision {
        let rules = rules(Protocol::Testlib, None);
        rules.parse(&exited(code), said.as_bytes(), &Feedback::default()).decision
    }

    fn kattis(code: i32, files: &[(&str, &str)]) -> Decision {
        let file = |name: &str, _| Some(files.iter().find(|file| file.0 == name)?.1.into());
        rules(Protocol::Kattis, Some(20.0))
            .parse(&exited(code), b"", &Feedback::gather(file))
            .decision
    }

    #[test]
    fn testlib_replies() {
        for (code, said, decision) in [
            (0, "ok 3 numbers", Accepted),
            (1, "wrong answer", Rejected(Verdict::WrongAnswer)),
            (1, "Traceback (most recent call last)", Failed),
            (4, "wrong output format", Rejected(Verdict::Presentation)),
            (3, "FAIL", Failed),
            (7, "points 0.5 half", Points(0.5)),
            (7, "points 2", Failed),
            (25, "partially correct (25) so-so", Points(0.25)),
            (42, "", Failed),
        ] {
            assert_eq!(testlib(code, said), decision, "{code} {said}");
        }
    }

    #[test]
    fn kattis_replies() {
        assert_eq!(kattis(42, &[]), Accepted);
        assert_eq!(kattis(43, &[]), Rejected(Verdict::WrongAnswer));
        assert_eq!(kattis(0, &[]), Failed);
        assert_eq!(kattis(42, &[("score.txt", "5\n")]), Points(0.25));
        assert_eq!(kattis(42, &[("score_multiplier.txt", "0.5")]), Points(0.5));
        assert_eq!(kattis(42, &[("score.txt", "nan")]), Failed);
    }
}
