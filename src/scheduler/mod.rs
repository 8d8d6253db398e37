//! Owns the CPU slots, and so is the only one that knows how busy the machine is.
//!
//! No program runs without a [`Slot`]. A [`Client`] asks for one, or for all of them to run a case
//! alone, and requests are granted in the order of asking. Nobody asks while holding one, so there
//! is no deadlock. [`Threads`] keeps just enough threads at work to fill the slots, and
//! [`Turns`] says whose job starts next.

mod threads;
mod turns;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};

pub use threads::{Threads, Workers};
pub use turns::Turns;

use crate::base::cancel::Cancel;
use crate::base::error::Result;
use crate::base::lock;

pub struct Scheduler {
    slots: usize,
    state: Mutex<State>,
    threads: Threads,
}

struct State {
    free: usize,
    waiting: VecDeque<Thread>,
    /// How many requests have been granted.
    grants: u64,
}

/// One job's or command's place at the scheduler.
#[derive(Clone)]
pub struct Client {
    scheduler: Arc<Scheduler>,
    pub cancel: Cancel,
}

/// The right to run one program at a time, until it is dropped.
pub struct Slot<'a> {
    client: &'a Client,
    count: usize,
    grant: u64,
    began_in_company: bool,
}

impl Scheduler {
    pub fn new(slots: usize) -> Arc<Self> {
        let state = State { free: slots, waiting: VecDeque::new(), grants: 0 };
        Arc::new(Self { slots, state: Mutex::new(state), threads: Threads::new(slots) })
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    pub fn client(self: &Arc<Self>, cancel: &Cancel) -> Client {
        Client { scheduler: self.clone(), cancel: cancel.clone() }
    }
}

impl State {
    fn wake_next(&self) {
        if let Some(next) = self.waiting.front() {
            next.unpark();
        }
    }
}

impl Client {
    pub fn slot(&self) -> Result<Slot<'_>> {
        self.take(1)
    }

    /// Waits until nothing else runs, and keeps it so. Later requests wait behind this one.
    pub fn alone(&self) -> Result<Slot<'_>> {
        tracing::debug!("waiting to run alone");
        self.take(self.scheduler.slots)
    }

    /// Whether two of `tasks` could run at once.
    pub fn is_parallel(&self, tasks: usize) -> bool {
        self.scheduler.slots.min(tasks) > 1
    }

    /// Threads for this client's tasks, each with its own state from `new_state`.
    pub fn workers<S, F: Fn() -> S>(&self, new_state: F) -> Workers<'_, S, F> {
        self.scheduler.threads.workers(&self.cancel, new_state)
    }

    fn take(&self, count: usize) -> Result<Slot<'_>> {
        let Scheduler { slots, state, .. } = &*self.scheduler;
        let asker = thread::current();
        lock(state).waiting.push_back(asker.clone());

        let granted = self.cancel.wait_for(|| {
            let mut state = lock(state);
            if state.free < count || state.waiting.front()?.id() != asker.id() {
                return None;
            }
            let began_in_company = state.free < *slots;
            state.free -= count;
            state.grants += 1;
            Some(Slot { client: self, count, grant: state.grants, began_in_company })
        });

        let mut state = lock(state);
        state.waiting.retain(|other| other.id() != asker.id());
        state.wake_next();
        granted
    }
}

impl Slot<'_> {
    pub fn cancel(&self) -> &Cancel {
        &self.client.cancel
    }

    /// Whether anything else has run since this slot was granted.
    pub fn had_company(&self) -> bool {
        self.began_in_company || lock(&self.client.scheduler.state).grants != self.grant
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.client.scheduler.state);
        state.free += self.count;
        state.wake_next();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;
    use crate::base::error::Fault;

    fn wait_for_queue(scheduler: &Scheduler, length: usize) {
        while lock(&scheduler.state).waiting.len() != length {
            thread::yield_now();
        }
    }

    #[test]
    fn slots_are_never_overdrawn_and_alone_means_alone() {
        let client = Scheduler::new(3).client(&Cancel::default());
        let running = AtomicUsize::new(0);
        let work = |number: usize| {
            for round in 0..200 {
                let is_alone = (round + number).is_multiple_of(7);
                let slot = if is_alone { client.alone() } else { client.slot() }.unwrap();

                let others = running.fetch_add(1, SeqCst);
                thread::yield_now();
                assert!(others < 3);
                assert!(!is_alone || (others == 0 && !slot.had_company()));
                running.fetch_sub(1, SeqCst);
            }
        };

        thread::scope(|scope| {
            for number in 0..8 {
                scope.spawn(move || work(number));
            }
        });
    }

    #[test]
    fn a_slot_knows_of_company_that_came_and_went() {
        let client = Scheduler::new(2).client(&Cancel::default());
        let first = client.slot().unwrap();
        assert!(!first.had_company());

        assert!(client.slot().unwrap().had_company());
        assert!(first.had_company());
    }

    #[test]
    fn a_request_to_run_alone_holds_the_queue_until_it_is_cancelled() {
        let scheduler = Scheduler::new(2);
        let (patient, doomed) = (Cancel::default(), Cancel::default());
        let client = scheduler.client(&patient);
        let _held = client.slot().unwrap();

        thread::scope(|scope| {
            let alone = scope.spawn(|| scheduler.client(&doomed).alone().map(drop));
            wait_for_queue(&scheduler, 1);
            let behind = scope.spawn(|| client.slot().map(drop));
            wait_for_queue(&scheduler, 2);

            doomed.cancel();
            assert_eq!(alone.join().unwrap().unwrap_err().fault, Fault::Cancelled);
            behind.join().unwrap().unwrap();
        });
    }
}
