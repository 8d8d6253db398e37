//! Plumbing that every layer uses. Nothing here knows what a problem or a sandbox is.

pub mod archive;
pub mod cancel;
pub mod clean;
pub mod digest;
pub mod error;
pub mod files;
pub mod nesting;
pub mod remedy;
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
