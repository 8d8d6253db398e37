//! Grades on other machines, through NATS JetStream.
//!
//! A [`Submitter`] puts a job on the subject of the languages that it needs, and looks after it until
//! its result is back. A [`Worker`] takes it under a claim, grades it with its own engine, stores
//! the result, and only then acknowledges it. NATS may deliver twice, or lose everything: the first
//! result counts, and what has vanished is sent again.

#![forbid(unsafe_code)]

mod address;
mod claim;
mod files;
mod gate;
mod intake;
mod link;
mod messages;
mod roster;
mod speed;
mod submitter;
mod worker;

pub use address::Address;
pub use link::Link;
pub use submitter::Submitter;
pub use worker::Worker;

/// Tells the operator of something that is not as it should be.
pub(crate) type Complain = fn(&str);

/// Unlike any other process's.
fn new_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}
