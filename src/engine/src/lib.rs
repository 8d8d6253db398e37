//! Grades a submission: builds it, runs it on a problem's cases in the sandbox, and gives verdicts.

#![forbid(unsafe_code)]

pub mod compare;
pub mod doctor;
mod engine;
pub mod inputs;
pub mod judge;
pub mod problem;
pub mod program;

pub use engine::{
    Answer, CaseData, CaseRunner, Emit, Engine, Event, Fleet, Job, Judge, MAX_QUEUED, OpenProblem,
    Options, Presence, Queue, Reading, Retrials, Settings, pack,
};
