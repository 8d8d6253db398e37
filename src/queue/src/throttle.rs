//! Limits how many of a submitter's jobs are in the queue at once.
//!
//! Only enough jobs to keep the workers busy are admitted. The rest wait here, so that a large
//! batch does not delay everybody else who shares the queue. An interactive user's first job is
//! admitted at once, however many others are in the queue.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::thread::{self, Thread};

use tribunal_base::lock;
use tribunal_base::scheduler::Owner;

use super::messages::Requirements;

#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<Requirements, Lane>>);

/// The jobs that have the same requirements.
#[derive(Default)]
struct Lane {
    admitted: Vec<Owner>,
    waiting: VecDeque<Thread>,
}

/// The calling thread's place in a lane: first waiting, then admitted. Dropping it frees the place.
pub(crate) struct Permit<'a> {
    throttle: &'a Throttle,
    requirements: &'a Requirements,
    owner: Owner,
    is_admitted: bool,
}

/// Returns how many jobs may be in the queue: a few more than the slots, so that no slot waits for
/// its next job. With no slots one job is still admitted, so that a worker that cannot take it sees
/// it and says why.
pub(crate) fn max_admitted(slots: usize) -> usize {
    (slots + slots.div_ceil(4)).max(1)
}

impl Throttle {
    pub fn join<'a>(&'a self, requirements: &'a Requirements, owner: Owner) -> Permit<'a> {
        lock(&self.0).entry(requirements.clone()).or_default().waiting.push_back(thread::current());
        Permit { throttle: self, requirements, owner, is_admitted: false }
    }

    /// Returns each lane's requirements and its number of jobs.
    pub fn lanes(&self) -> Vec<(Requirements, usize)> {
        lock(&self.0)
            .iter()
            .map(|(requirements, lane)| {
                (requirements.clone(), lane.admitted.len() + lane.waiting.len())
            })
            .collect()
    }

    /// Counts the owner's jobs that are in the queue.
    pub(crate) fn count_admitted(&self, owner: Owner) -> usize {
        lock(&self.0)
            .values()
            .flat_map(|lane| &lane.admitted)
            .filter(|other| **other == owner)
            .count()
    }

    pub(crate) fn wake(&self) {
        lock(&self.0).values().for_each(Lane::wake);
    }
}

impl Lane {
    fn wake(&self) {
        self.waiting.front().inspect(|first| first.unpark());
    }
}

impl Permit<'_> {
    /// Returns whether the job may enter the queue now. If not, its thread is unparked when that
    /// may have changed.
    pub(crate) fn try_admit(&mut self, slots: usize) -> bool {
        let mut lanes = lock(&self.throttle.0);
        let lane = lanes.entry(self.requirements.clone()).or_default();

        let is_first =
            lane.waiting.front().is_some_and(|waiter| waiter.id() == thread::current().id());
        let may_skip_ahead =
            self.owner.is_interactive && slots > 0 && !lane.admitted.contains(&self.owner);
        if may_skip_ahead || (is_first && lane.admitted.len() < max_admitted(slots)) {
            lane.waiting.retain(|waiter| waiter.id() != thread::current().id());
            lane.admitted.push(self.owner);
            lane.wake();
            self.is_admitted = true;
        }
        self.is_admitted
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut lanes = lock(&self.throttle.0);
        let lane = lanes.entry(self.requirements.clone()).or_default();
        match lane.admitted.iter().position(|owner| self.is_admitted && *owner == self.owner) {
            Some(index) => _ = lane.admitted.swap_remove(index),
            None => lane.waiting.retain(|waiter| waiter.id() != thread::current().id()),
        }

        lane.wake();
        if lane.admitted.is_empty() && lane.waiting.is_empty() {
            lanes.remove(self.requirements);
        }
    }
}
