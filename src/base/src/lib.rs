//! The utilities that every other Tribunal crate uses. Nothing here knows what a problem or a
//! sandbox is.
//!
//! | Topic | Modules |
//! |---|---|
//! | Failures | [`error`] has the one error type, which says whose fault a failure is. [`remedy`] names what a user can do about it. A [`verdict`] is a value, never an error |
//! | Reading | [`files`] reads within limits, [`toml_file`] parses TOML with errors that quote the line, and [`archive`] unpacks zips. [`nesting`] limits how deep any of these may go |
//! | Writing | [`staging`] makes files and folders appear atomically |
//! | Text | [`clean`] normalises encodings and line ends, [`text`] makes bytes safe to show, and [`units`] parses times and sizes |
//! | Caching | [`digest`] hashes content, and [`cache`] stores builds under those hashes |
//! | Concurrency | [`scheduler`] shares the processors fairly, and [`cancel`] stops work in other threads |
//!
//! Most of what Tribunal reads comes from strangers. So these modules limit what they read, never
//! block on a pipe that poses as a file, and do not follow links out of a folder.

#![forbid(unsafe_code)]

pub mod archive;
pub mod cache;
pub mod cancel;
pub mod clean;
pub mod digest;
pub mod error;
pub mod files;
pub mod nesting;
pub mod remedy;
pub mod scheduler;
pub mod staging;
pub mod text;
pub mod toml_file;
pub mod units;
pub mod verdict;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even after another thread's panic, so that one failed job stops no other.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Expands to a proptest configuration that draws the same inputs on every run.
#[macro_export]
macro_rules! seeded {
    () => {
        proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        }
    };
}
