//! Limits how often a password may be guessed. The tightest limit is for one name from one address,
//! so that a rival cannot easily shut somebody out.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tribunal_base::digest::Digest;
use tribunal_base::lock;

use super::refusal::{Answer, require};

const WINDOW: Duration = Duration::from_secs(300);

type Key = (Option<Digest>, Option<IpAddr>);

/// When each key's window began, and its failures since.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<Key, (Instant, u32)>>);

fn limits(name: &str, from: IpAddr) -> [(Key, u32); 3] {
    let (name, from) = (Some(Digest::of(name.as_bytes())), Some(from));
    [((name, from), 10), ((name, None), 100), ((None, from), 500)]
}

impl Throttle {
    /// Counts the attempt as a failure, unless `is_right` says otherwise.
    pub(crate) fn attempt(
        &self,
        name: &str,
        from: IpAddr,
        is_right: impl FnOnce() -> bool,
    ) -> Answer<bool> {
        let limits = limits(name, from);
        let mut failures = lock(&self.0);
        failures.retain(|_, (since, _)| since.elapsed() < WINDOW);
        require!(
            limits.iter().all(|(key, most)| failures.get(key).is_none_or(|it| it.1 < *most)),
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
