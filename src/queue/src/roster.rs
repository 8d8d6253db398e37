//! Which workers there are, by what they have lately said of themselves.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tribunal_base::{lock, text};
use tribunal_engine::Presence;

use super::messages::{Needs, release};

/// A worker that is silent for so long is taken to be gone.
const SILENCE: Duration = Duration::from_secs(5);
/// By then every worker has answered the roll call.
const ROLL_CALL: Duration = Duration::from_secs(2);

pub struct Roster {
    workers: Mutex<HashMap<String, (Presence, Instant)>>,
    since: Instant,
}

impl Roster {
    pub fn new() -> Self {
        Self { workers: Mutex::default(), since: Instant::now() }
    }

    /// Returns whether the worker is new.
    pub(crate) fn hear(&self, mut worker: Presence) -> bool {
        for said in [&mut worker.name, &mut worker.release] {
            *said = text::fit(&text::line(said), 80);
        }

        let mut workers = lock(&self.workers);
        workers.retain(|_, (_, heard)| heard.elapsed() < SILENCE);
        workers.insert(worker.id.clone(), (worker, Instant::now())).is_none()
    }

    fn with<T>(&self, read: impl FnOnce(&mut dyn Iterator<Item = &Presence>) -> T) -> T {
        let workers = lock(&self.workers);
        read(
            &mut workers
                .values()
                .filter(|(it, heard)| it.slots > 0 && heard.elapsed() < SILENCE)
                .map(|it| &it.0),
        )
    }

    pub fn all(&self) -> Vec<Presence> {
        let mut all: Vec<_> = self.with(|workers| workers.cloned().collect());
        all.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
        all
    }

    /// Of the workers that can take such a job, or with `None`, any of ours.
    pub(crate) fn slots_for(&self, needs: Option<&Needs>) -> usize {
        let (release, languages) = (release(), needs.map(Needs::languages).unwrap_or_default());
        let can = |it: &&Presence| it.release == release && it.languages.is_superset(&languages);
        self.with(|workers| workers.filter(can).map(|it| it.slots).sum())
    }

    /// Why no worker can take such a job.
    pub(crate) fn obstacle(&self, needs: &Needs) -> Option<String> {
        if self.since.elapsed() < ROLL_CALL || self.slots_for(Some(needs)) > 0 {
            return None;
        }

        let (languages, all) = (needs.languages(), self.all());
        let other = all.iter().find(|it| it.languages.is_superset(&languages));
        Some(match other {
            _ if all.is_empty() => "no worker is connected".into(),
            Some(other) => {
                format!("no worker is of this release, {}; one is of {}", release(), other.release)
            }
            None => format!("no worker has {}", Vec::from_iter(languages).join(" and ")),
        })
    }
}
