//! Parses what a checker or an interactor decided, in the testlib or the Kattis protocol.
//!
//! Anything that is not a clear decision counts as the checker's failure, and never as the
//! submission's verdict. A message may quote the submission's output, so only the exit code says
//! whether the checker failed.

use tribunal_base::error::Result;
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_sandbox::{Exit, Limits, Outcome};

use super::failure::{failure_in_words, with_stderr_tail};
use super::testlib;
use crate::problem::Protocol;

const MAX_MESSAGE_SIZE: usize = 500;

#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub(super) decision: Decision,
    pub(super) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Decision {
    Accepted,
    /// The share of the points that was earned, from 0 to 1.
    Points(f64),
    /// The answer is accepted, though it earns only this share.
    AcceptedInPart(f64),
    Rejected(Verdict),
    Failed,
}

/// The settings that are needed to parse one checker's replies.
#[derive(Clone)]
pub(crate) struct ReplyRules {
    /// Either "checker" or "interactor", for messages.
    pub role: &'static str,
    pub protocol: Protocol,
    pub max_points: Option<f64>,
    /// Whether the checker's source can report a percentage. If it cannot, one in its message must
    /// be a quotation.
    pub gives_percentages: bool,
    pub limits: Limits,
}

/// The start of each feedback file that a Kattis checker may write.
#[derive(Default)]
pub(crate) struct Feedback {
    message: Option<String>,
    score: Option<String>,
    score_multiplier: Option<String>,
}

impl Feedback {
    /// Reads the feedback files. `read` returns up to the given number of bytes of the named file.
    pub fn gather(read: impl Fn(&str, usize) -> Result<Option<Vec<u8>>>) -> Result<Self> {
        let text =
            |name| Result::<_>::Ok(read(name, MAX_MESSAGE_SIZE + 4)?.map(|bytes| start_of(&bytes)));
        let messages = [text("judgemessage.txt")?, text("teammessage.txt")?];

        Ok(Self {
            message: messages.into_iter().flatten().find(|message| !message.is_empty()),
            score: text("score.txt")?,
            score_multiplier: text("score_multiplier.txt")?,
        })
    }
}

fn start_of(bytes: &[u8]) -> String {
    text::from_bytes(text::head(bytes.trim_ascii(), MAX_MESSAGE_SIZE))
}

impl Reply {
    /// Whether the answer was not rejected, though it may have earned few points.
    pub fn accepts(&self) -> bool {
        matches!(
            self.decision,
            Decision::Accepted | Decision::Points(_) | Decision::AcceptedInPart(_)
        )
    }

    pub(super) fn has_failed(&self) -> bool {
        self.decision == Decision::Failed
    }
}

impl ReplyRules {
    pub fn parse(&self, outcome: &Outcome, stderr: &[u8], feedback: &Feedback) -> Reply {
        let Outcome { exit: Exit::Code(code), broken: None, .. } = *outcome else {
            return self
                .failed(&failure_in_words(outcome, stderr, &self.limits).unwrap_or_default());
        };

        let stderr_text = String::from_utf8_lossy(stderr);
        match self.protocol {
            Protocol::Testlib => self.testlib(code, &stderr_text, start_of(stderr)),
            Protocol::Kattis => {
                let message = feedback.message.clone().unwrap_or_else(|| start_of(stderr));
                self.kattis(code, feedback, message)
            }
        }
    }

    fn testlib(&self, code: i32, stderr_text: &str, message: String) -> Reply {
        let maximum = self.max_points.unwrap_or(100.0);
        if let Some(percentage) =
            testlib::percentage(code, stderr_text, self.gives_percentages, maximum)
        {
            return self.scored(percentage, maximum, message);
        }

        let decision = match code {
            0 => Decision::Accepted,
            1 => Decision::Rejected(Verdict::WrongAnswer),
            // Codes 4 and 8 mean "extra output" and "unexpected end of file".
            2 | 4 | 8 => Decision::Rejected(Verdict::Presentation),
            3 => {
                return self.failed(&with_stderr_tail(
                    "crashed, or reported its own failure",
                    message.as_bytes(),
                ));
            }
            7 => {
                let maximum = self.max_points.unwrap_or(1.0);
                let claims = testlib::points(stderr_text);
                let valid =
                    claims.iter().filter_map(|&written| Some((share(written, maximum)?, written)));
                // Any of several lines may be quoted from the submission. We take the lowest, so
                // that forging one gains nothing.
                let least = valid.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, written)| written);
                let points = least.or(claims.first().copied()).unwrap_or(&message).to_owned();
                return self.scored(&points, maximum, message);
            }
            _ => return self.unknown_code(code, "testlib: 0, 1, 2 or 7", &message),
        };
        Reply { decision, message }
    }

    fn kattis(&self, code: i32, feedback: &Feedback, message: String) -> Reply {
        let decision = match (code, &feedback.score_multiplier, &feedback.score) {
            (42, Some(_), Some(_)) => {
                return self.failed("wrote both score.txt and score_multiplier.txt; write one");
            }
            (42, Some(share), None) => return self.scored(share, 1.0, message),
            (42, None, Some(points)) => {
                return self.scored(points, self.max_points.unwrap_or(1.0), message);
            }
            (42, None, None) => Decision::Accepted,
            (43, ..) => Decision::Rejected(Verdict::WrongAnswer),
            _ => return self.unknown_code(code, "Kattis: 42 or 43", &message),
        };
        Reply { decision, message }
    }

    fn scored(&self, text: &str, maximum: f64, message: String) -> Reply {
        let written = text.split_whitespace().next().unwrap_or_default();
        let Some(share) = share(written, maximum) else {
            return self.failed(&format!(
                "gave `{written}` as its points; they must be from 0 to `max_points`, which is {maximum}"
            ));
        };

        let message = if message.is_empty() { format!("points {written}") } else { message };
        let is_kattis_partial = self.protocol == Protocol::Kattis && share < 1.0;
        let decision = if is_kattis_partial {
            Decision::AcceptedInPart(share)
        } else {
            Decision::Points(share)
        };
        Reply { decision, message }
    }

    fn unknown_code(&self, code: i32, known: &str, message: &str) -> Reply {
        let what =
            format!("exited with code {code}, which is no verdict in its protocol ({known})");
        self.failed(&with_stderr_tail(&what, message.as_bytes()))
    }

    fn failed(&self, what: &str) -> Reply {
        Reply { decision: Decision::Failed, message: format!("the {} {what}", self.role) }
    }
}

/// Returns the written points as a share of `maximum`, or `None` if they are out of range.
fn share(written: &str, maximum: f64) -> Option<f64> {
    match written.parse::<f64>().ok()? {
        points if is_full(written, points, maximum) => Some(1.0),
        points => (0.0..maximum).contains(&points).then(|| points / maximum),
    }
}

/// Whether the points equal the maximum, to the precision of whichever number is written shorter. A
/// third of 100 has no exact decimal form, so a checker or a setter has to round it somewhere.
fn is_full(written: &str, points: f64, maximum: f64) -> bool {
    let gap = (points - maximum).abs();
    let explains_gap = |number: &str, min_digits: usize| {
        let Some((_, decimals)) = number.split_once('.').filter(|_| !number.contains(['e', 'E']))
        else {
            return false;
        };
        let digits =
            number.trim_start_matches(['0', '.']).matches(|c: char| c.is_ascii_digit()).count();
        digits >= min_digits && gap <= 0.5 * 0.1f64.powi(decimals.len() as i32)
    };
    gap <= 1e-9 * maximum || explains_gap(written, 4) || explains_gap(&maximum.to_string(), 6)
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::*;
    use crate::judge::examples::{LIMITS, exited};

    fn rules(protocol: Protocol, max_points: Option<f64>) -> ReplyRules {
        ReplyRules {
            role: "checker",
            protocol,
            max_points,
            gives_percentages: true,
            limits: LIMITS,
        }
    }

    fn testlib(code: i32, stderr_text: &str) -> Decision {
        let rules = rules(Protocol::Testlib, None);
        rules.parse(&exited(code), stderr_text.as_bytes(), &Feedback::default()).decision
    }

    fn kattis(code: i32, files: &[(&str, &str)]) -> Decision {
        let file =
            |name: &str, _| Ok(files.iter().find(|file| file.0 == name).map(|file| file.1.into()));
        rules(Protocol::Kattis, Some(20.0))
            .parse(&exited(code), b"", &Feedback::gather(file).unwrap())
            .decision
    }

    #[test]
    fn testlib_replies() {
        for (code, stderr_text, decision) in [
            (0, "ok 3 numbers", Accepted),
            (1, "wrong answer", Rejected(Verdict::WrongAnswer)),
            (1, "found Traceback (most recent call last)", Rejected(Verdict::WrongAnswer)),
            (1, "found partially correct (257)", Rejected(Verdict::WrongAnswer)),
            (4, "wrong output format", Rejected(Verdict::Presentation)),
            (3, "FAIL", Failed),
            (7, "points 0.5 half", Points(0.5)),
            (7, "points 2", Failed),
            (25, "partially correct (25) so-so", Points(0.25)),
            (42, "", Failed),
            (1, "partially correct (100) said the output", Rejected(Verdict::WrongAnswer)),
            (1, "wrong answer found\npartially correct (1)", Rejected(Verdict::WrongAnswer)),
            (1, "partially correct (1) barely", Points(0.01)),
            (0, "debugging\npartially correct (0) nothing", Points(0.0)),
            (0, "ok \"partially correct (0)\"", Accepted),
            (100, "debugging partially correct (100) all", Points(1.0)),
            (7, "points so far: none\npoints 0.25 some", Points(0.25)),
            (7, "points 0.25 found\npoints 1", Points(0.25)),
            (7, "found\npoints -1\npoints 9\npoints 0.25", Points(0.25)),
        ] {
            assert_eq!(testlib(code, stderr_text), decision, "{code} {stderr_text}");
        }
    }

    #[test]
    fn kattis_replies() {
        assert_eq!(kattis(42, &[]), Accepted);
        assert_eq!(kattis(43, &[]), Rejected(Verdict::WrongAnswer));
        assert_eq!(kattis(0, &[]), Failed);
        assert_eq!(kattis(42, &[("score.txt", "5\n")]), AcceptedInPart(0.25));
        assert_eq!(kattis(42, &[("score_multiplier.txt", "0.5")]), AcceptedInPart(0.5));
        assert_eq!(kattis(42, &[("score.txt", "nan")]), Failed);
        assert_eq!(kattis(42, &[("score.txt", "")]), Failed);
        assert_eq!(kattis(42, &[("score.txt", "5"), ("score_multiplier.txt", "1")]), Failed);
    }

    #[test]
    fn full_points_may_be_rounded_and_nearly_full_points_are_not_full() {
        for (written, maximum, wanted) in [
            ("33.3333333333", 100.0 / 3.0, true),
            ("33.33", 100.0 / 3.0, true),
            ("66.6667", 200.0 / 3.0, true),
            ("33.3333333333", 33.3333, true),
            ("0.30000000000000004", 0.3, true),
            ("33", 100.0 / 3.0, false),
            ("33.32", 100.0 / 3.0, false),
            ("99.99", 100.0, false),
            ("0.999999", 1.0, false),
            ("0.2499", 0.25, false),
            ("999999", 1e6, false),
        ] {
            assert_eq!(is_full(written, written.parse().unwrap(), maximum), wanted, "{written}");
        }
    }
}
