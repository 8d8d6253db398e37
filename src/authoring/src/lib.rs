//! What a problem setter does to a problem: adds, regenerates, verifies and hardens its cases.

#![forbid(unsafe_code)]

pub mod author;
pub mod harden;
mod mutation;
pub mod report;
pub mod stress;
