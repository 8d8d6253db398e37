//! The progress that a job reports while it runs.

use serde::{Deserialize, Serialize};
use tribunal_sandbox::Limits;

use crate::judge::CaseResult;

/// The callback that receives a job's events.
pub type Emit<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The job is in a queue. This holds why no worker can take it, or `None` once one can again.
    Waiting(Option<String>),
    /// Work on the job has begun. This is sent again if its worker is lost and the job restarts.
    Started,
    /// The submission has been compiled, or has failed to compile.
    Began {
        /// The language's display name.
        language: String,
        limits: Limits,
        cases: Vec<String>,
    },
    /// A case has been judged. Cases are reported in their own order, whichever finishes first.
    Judged(CaseResult),
}
