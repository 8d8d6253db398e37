//! Plumbing that every layer uses. Nothing here knows what a problem or a sandbox is.

pub mod archive;
pub mod clean;
pub mod error;
pub mod files;
pub mod interrupt;
pub mod parallel;
pub mod text;
pub mod toml_file;
pub mod units;
pub mod verdict;
