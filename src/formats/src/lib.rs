//! Reads other judges' problem packages, and writes problems in their forms.

#![forbid(unsafe_code)]

pub mod export;
pub mod import;
pub mod report;
