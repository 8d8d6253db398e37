//! The names of the streams and subjects, and what travels on them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tribunal_base::error::Fault;
use tribunal_engine::Event;
use tribunal_engine::judge::Grade;

pub(crate) const JOBS: &str = "TRIBUNAL_JOBS";
pub(crate) const RESULTS: &str = "TRIBUNAL_RESULTS";
pub(crate) const FILES: &str = "tribunal";

/// Each worker says there every second that it is present, and at once after a roll call.
pub(crate) const WORKERS: &str = "tribunal.workers";
pub(crate) const ROLL_CALL: &str = "tribunal.roll-call";
/// Names the needs of a job that has just been stored.
pub(crate) const WAKE: &str = "tribunal.wake";
/// The same for a person's only job, when it has found no free slot. A full worker then takes one more.
pub(crate) const HURRY: &str = "tribunal.hurry";

/// Raised whenever a job, a result or the way of judging changes within one version of the crate.
const PROTOCOL: u32 = 2;

/// Only a worker of the submitter's own release takes its jobs.
pub fn release() -> String {
    format!("{}-{PROTOCOL}", env!("CARGO_PKG_VERSION"))
}

/// A release and some languages, as one word of a subject: `0=2E1=2E0-1+cpp+python`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Needs(pub String);

/// A job's place in the queue, and the way back to its submitter.
#[derive(Clone)]
pub(crate) struct Ticket {
    pub needs: Needs,
    pub submitter: String,
    pub number: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Outcome {
    Graded(Box<Grade>),
    Failed {
        fault: Fault,
        message: String,
    },
    /// It has ended too many workers to be given to another.
    Deadly,
    /// The queue failed it, as by losing a file, so it must be sent again.
    Incomplete,
}

/// One event of one worker's try at a job.
#[derive(Serialize, Deserialize)]
pub(crate) struct Note {
    pub claim: String,
    /// From 0, so that a lost one is noticed.
    pub number: usize,
    pub event: Event,
}

impl Needs {
    pub fn new(languages: &BTreeSet<String>) -> Self {
        let spelled = |byte: u8| match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).into(),
            _ => format!("={byte:02X}"),
        };
        let words = [release()].into_iter().chain(languages.iter().cloned());
        Self(
            words
                .map(|it| it.bytes().map(spelled).collect::<String>())
                .collect::<Vec<_>>()
                .join("+"),
        )
    }

    fn words(&self) -> impl Iterator<Item = String> {
        let plain = |word: &str| {
            percent_encoding::percent_decode_str(&word.replace('=', "%"))
                .decode_utf8_lossy()
                .into_owned()
        };
        self.0.split('+').map(plain)
    }

    pub fn release(&self) -> String {
        self.words().next().unwrap_or_default()
    }

    pub fn languages(&self) -> BTreeSet<String> {
        self.words().skip(1).collect()
    }

    pub(crate) fn subjects(&self) -> String {
        format!("tribunal.jobs.{}.>", self.0)
    }
}

impl Ticket {
    pub fn of(subject: &str) -> Option<Self> {
        let words: Vec<_> = subject.strip_prefix("tribunal.jobs.")?.split('.').collect();
        let [needs, submitter, number] = words[..] else { return None };
        Some(Self {
            needs: Needs(needs.into()),
            submitter: submitter.into(),
            number: number.parse().ok()?,
        })
    }

    pub fn job(&self) -> String {
        format!("tribunal.jobs.{}.{}.{}", self.needs.0, self.submitter, self.number)
    }

    pub fn result(&self) -> String {
        format!("tribunal.results.{}.{}", self.submitter, self.number)
    }

    pub fn events(&self) -> String {
        format!("tribunal.events.{}.{}", self.submitter, self.number)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn any_language_fits_one_word_of_a_subject(languages in prop::collection::btree_set("[a-z+=%.*> 가]{1,6}", 1..4)) {
            let ticket = Ticket { needs: Needs::new(&languages), submitter: "s".into(), number: 7 };
            prop_assert!(!ticket.needs.0.contains(['.', '*', '>', ' ']));

            let needs = Ticket::of(&ticket.job()).unwrap().needs;
            prop_assert_eq!((needs.release(), needs.languages()), (release(), languages));
        }
    }
}
