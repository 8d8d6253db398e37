//! Assignments, rosters, and the grading of a whole class.

#![forbid(unsafe_code)]

pub mod assignment;
pub mod batch;
pub mod report;
