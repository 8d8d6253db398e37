//! Keeps track of which workers are alive, from their heartbeats.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tribunal_base::{lock, text};
use tribunal_engine::Presence;

use super::messages::{Requirements, release};

/// A worker that sends no heartbeat for this long is assumed to be gone.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(5);
/// Every worker should have answered the roll call within this time.
const ROLL_CALL_WAIT: Duration = Duration::from_secs(2);

pub struct WorkerRegistry {
    workers: Mutex<HashMap<String, (Presence, Instant)>>,
    started: Instant,
}

impl WorkerRegistry {
    pub fn new() -> Self {
        Self { workers: Mutex::default(), started: Instant::now() }
    }

    /// Records a heartbeat, and returns whether the worker is new.
    pub(crate) fn record(&self, mut worker: Presence) -> bool {
        for field in [&mut worker.name, &mut worker.release] {
            *field = text::fit(&text::line(field), 80);
        }

        let mut workers = lock(&self.workers);
        workers.retain(|_, (_, last_seen)| last_seen.elapsed() < HEARTBEAT_TIMEOUT);
        workers.insert(worker.id.clone(), (worker, Instant::now())).is_none()
    }

    fn with_live_workers<T>(
        &self,
        read: impl FnOnce(&mut dyn Iterator<Item = &Presence>) -> T,
    ) -> T {
        let workers = lock(&self.workers);
        read(
            &mut workers
                .values()
                .filter(|(worker, last_seen)| {
                    worker.slots > 0 && last_seen.elapsed() < HEARTBEAT_TIMEOUT
                })
                .map(|(worker, _)| worker),
        )
    }

    pub fn all(&self) -> Vec<Presence> {
        let mut all: Vec<_> = self.with_live_workers(|workers| workers.cloned().collect());
        all.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
        all
    }

    /// Counts the slots of the workers that meet the requirements. With `None`, it counts those of
    /// all workers of our release.
    pub(crate) fn slots_for(&self, requirements: Option<&Requirements>) -> usize {
        let (release, languages) =
            (release(), requirements.map(Requirements::languages).unwrap_or_default());
        let is_able = |worker: &&Presence| {
            worker.release == release && worker.languages.is_superset(&languages)
        };
        self.with_live_workers(|workers| workers.filter(is_able).map(|worker| worker.slots).sum())
    }

    /// Returns why no worker can take a job with these requirements, or `None` if one may.
    pub(crate) fn wait_reason(&self, requirements: &Requirements) -> Option<String> {
        if self.started.elapsed() < ROLL_CALL_WAIT || self.slots_for(Some(requirements)) > 0 {
            return None;
        }

        let (languages, all) = (requirements.languages(), self.all());
        let other = all.iter().find(|worker| worker.languages.is_superset(&languages));
        Some(match other {
            _ if all.is_empty() => "no worker is connected".into(),
            Some(other) => {
                format!("no worker is of this release, {}; one is of {}", release(), other.release)
            }
            None => format!("no worker has {}", Vec::from_iter(languages).join(" and ")),
        })
    }
}
