//! The one place where facts become verdicts and scores. It runs nothing and reads no file.
//!
//! A [`Plan`] says how a program is to be run. The engine carries that out and writes down an
//! [`Observation`], in which a checker's word is a [`Reply`]. [`assess`] turns that into a verdict,
//! and [`Grade::total`] adds the cases up.

mod assess;
mod failure;
mod finding;
mod hint;
mod plan;
mod reply;
mod result;
mod score;
mod secrets;
mod testlib;

pub(crate) use assess::{Assessment, Interaction, Observation, OutputSeen, assess};
pub use failure::failure_in_words;
pub(crate) use finding::Finding;
pub use finding::report_start;
pub(crate) use hint::Symptoms;
pub(crate) use plan::{CaseFile, Plan};
pub(crate) use reply::{Feedback, Reply, ReplyRules};
pub(crate) use result::EXCERPT;
pub use result::{
    CaseResult, Counterexample, Evidence, Grade, GroupResult, ReportedLimits, SCHEMA, Worker,
    excerpt, whole_if_possible,
};
pub(crate) use score::Heading;
pub(crate) use secrets::public_names;

#[cfg(test)]
mod examples {
    use std::time::Duration;

    use tribunal_sandbox::{Exit, Limits, Outcome};

    pub(crate) const LIMITS: Limits = Limits {
        cpu: Duration::from_secs(1),
        wall: Duration::from_secs(3),
        memory: 64 << 20,
        output: 1 << 20,
    };

    pub fn exited(code: i32) -> Outcome {
        let (cpu, wall) = (Duration::from_millis(1), Duration::from_millis(2));
        Outcome { exit: Exit::Code(code), cpu, wall, memory: 1 << 20, ..Outcome::INSTANT }
    }
}
