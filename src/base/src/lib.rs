//! Plumbing that every layer uses. Nothing here knows what a problem or a sandbox is.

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

/// Settings under which a property test draws the same inputs on every run.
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
