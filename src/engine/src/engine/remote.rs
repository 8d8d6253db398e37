//! What the engine knows of a queue: somewhere else that grades a job just as it would itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tribunal_base::cancel::Cancel;
use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::error::Result;

use super::{Emit, Engine, Job};
use crate::judge::Grade;
use crate::problem::own_fault;
use crate::program::{Drivers, Source};

/// Of the fastest worker's speed to the slowest's. Past it, a program near a limit passes on only some.
const UNEVEN: f64 = 1.25;

/// Of one process's jobs, at most so many are under way in a queue. Each has two threads.
pub const MAX_QUEUED: usize = 512;

pub trait Queue: Send + Sync {
    /// Waits for as long as it takes. `languages` are those that a worker needs for it.
    fn grade(
        &self,
        job: &Job,
        languages: &BTreeSet<String>,
        emit: Emit,
        cancel: &Cancel,
    ) -> Result<Grade>;

    /// How many jobs are worth having under way at once.
    fn room(&self) -> usize;

    fn fleet(&self) -> Fleet;
}

/// The workers that were heard from just now.
#[derive(Default)]
pub struct Fleet {
    pub workers: Vec<Presence>,
    /// Why jobs are waiting, other than for their turn.
    pub obstacles: Vec<String>,
}

/// What a worker says of itself. Other releases read it too, so a field may only be added.
#[derive(Clone, Serialize, Deserialize)]
pub struct Presence {
    pub id: String,
    pub name: String,
    pub release: String,
    /// None when it is leaving.
    pub slots: usize,
    pub busy: usize,
    pub speed: f64,
    pub languages: BTreeSet<String>,
}

impl Fleet {
    /// The slowest worker and the fastest.
    fn extremes(&self) -> Option<[&Presence; 2]> {
        let by_speed = |a: &&Presence, b: &&Presence| a.speed.total_cmp(&b.speed);
        Some([self.workers.iter().min_by(by_speed)?, self.workers.iter().max_by(by_speed)?])
    }

    pub fn speed_ratio(&self) -> f64 {
        self.extremes().map_or(1.0, |[slowest, fastest]| fastest.speed / slowest.speed)
    }

    pub fn unevenness(&self) -> Option<String> {
        let ratio = self.speed_ratio();
        let [slowest, fastest] = self.extremes().filter(|_| ratio > UNEVEN)?;
        Some(format!(
            "the worker {} is {ratio:.1} times as fast as {}, so a program near its time limit may pass on only one; use machines that are alike",
            fastest.name, slowest.name
        ))
    }
}

impl Engine {
    /// From here on [`Self::submit`] sends each job there.
    pub fn use_queue(&self, queue: Arc<dyn Queue>) {
        let _ = self.queue.set(queue);
    }

    pub fn queue(&self) -> Option<&Arc<dyn Queue>> {
        self.queue.get()
    }

    /// How many jobs are worth having under way at once.
    pub fn room(&self) -> usize {
        self.queue().map_or(self.slots(), |queue| queue.room().min(MAX_QUEUED))
    }

    /// A digest of a source as it would be graded. It fails on what could not be. With a queue, the
    /// toolchain is no part of it.
    pub fn fingerprint(&self, source: &Source, drivers: &Drivers) -> Result<Digest> {
        if self.queue().is_none() {
            return self.builder.fingerprint(source, drivers);
        }
        // No worker could be chosen for such a script, and one that lacks its interpreter would fail.
        self.builder.check_interpreter(source, drivers)?;
        Ok(Hasher::default()
            .add(self.builder.language_of(source, drivers)?)
            .add_value(source)
            .finish())
    }

    /// Those of its submission, its checker and its interactor. No toolchain is needed to tell.
    pub(super) fn languages_of(
        &self,
        Job { problem, submission, .. }: &Job,
    ) -> Result<BTreeSet<String>> {
        let mut languages =
            BTreeSet::from([self.builder.language_of(submission, &problem.drivers)?]);
        for (role, own) in [("checker", &problem.checker), ("interactor", &problem.interactor)] {
            let language =
                own.as_ref().map(|it| self.builder.language_of(&it.source, &Drivers::default()));
            languages.extend(language.transpose().map_err(|error| own_fault(role, error))?);
        }
        Ok(languages)
    }
}
