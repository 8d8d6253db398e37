//! Limits how often a password may be guessed.
//!
//! The tightest limit is for one name from one address, so that a rival cannot easily lock somebody
//! out.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tribunal_base::digest::Digest;
use tribunal_base::lock;

use super::error::{ServiceResult, require};

const WINDOW: Duration = Duration::from_secs(300);

type Key = (Option<Digest>, Option<IpAddr>);

/// For each key, when its window began and how many failures it has had since.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<Key, (Instant, u32)>>);

/// Returns the keys that an attempt counts against, each with its limit.
fn limits(name: &str, from: IpAddr) -> [(Key, u32); 3] {
    let (name, from) = (Some(Digest::of(name.as_bytes())), Some(from));
    [((name, from), 10), ((name, None), 100), ((None, from), 500)]
}

impl Throttle {
    /// Runs the check `is_right` unless a limit has been reached, and counts a failure if it
    /// returns false.
    pub(crate) fn attempt(
        &self,
        name: &str,
        from: IpAddr,
        is_right: impl FnOnce() -> bool,
    ) -> ServiceResult<bool> {
        let limits = limits(name, from);
        let mut failures = lock(&self.0);
        failures.retain(|_, (since, _)| since.elapsed() < WINDOW);
        require!(
            limits
                .iter()
                .all(|(key, limit)| failures.get(key).is_none_or(|(_, count)| count < limit)),
            TooMany,
            "there have been too many wrong passwords; wait five minutes"
        );

        let is_right = is_right();
        if is_right {
            failures.remove(&limits[0].0);
        } else {
            for (key, _) in limits {
                failures.entry(key).or_insert((Instant::now(), 0)).1 += 1;
            }
        }
        Ok(is_right)
    }
}
