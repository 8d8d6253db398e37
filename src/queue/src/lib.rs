//! Grades submissions on other machines, through NATS JetStream.
//!
//! Both sides open a [`Connection`] to an [`Address`]. A [`Submitter`] is given to an engine as its
//! queue. It uploads a problem's snapshot to the object store, publishes each job on a subject that
//! names the languages that the job needs, and waits for the result. A [`Worker`] fetches the jobs
//! whose languages it has, and renews its claim on each while its own engine grades it. It stores
//! the result, and only then acknowledges the job.
//!
//! NATS may deliver a job twice, or lose everything. So the first result counts, and a submitter
//! keeps checking that its job is still stored, and sends it again if not.
//!
//! The interface is blocking: the async client runs on a thread inside the connection.
//! `docs/workers.md` describes the streams, and what happens when a part fails.

#![forbid(unsafe_code)]

mod address;
mod claim;
mod connection;
mod fetcher;
mod messages;
mod object_store;
mod registry;
mod speed;
mod submitter;
mod throttle;
mod worker;

pub use address::Address;
pub use connection::Connection;
pub use submitter::Submitter;
pub use worker::Worker;

/// Shows a warning to the operator.
type Warn = fn(&str);

/// Returns a random id, which differs between calls and between processes.
fn new_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}
