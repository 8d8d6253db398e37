//! The progress that a job reports while it runs.

use serde::{Deserialize, Serialize};
use tribunal_sandbox::Limits;

use crate::judge::CaseResult;

pub type Emit<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// In a queue: why no worker can take it, or `None` when one can again.
    Waiting(Option<String>),
    /// Work on it has begun. It begins afresh if its worker is lost.
    Started,
    /// The submission has been through its compiler.
    Began {
        /// By its name for people.
        language: String,
        limits: Limits,
        cases: Vec<String>,
    },
    /// Cases are reported in their order, whichever ends first.
    Judged(CaseResult),
}
