//! Shares the processors between jobs. Only the scheduler knows how busy the machine is.
//!
//! No program runs without a [`Slot`]. A [`Client`] asks for one slot for each case or compilation,
//! or for all of them to run a case alone, and the `slots` module shares them fairly between
//! [`Owner`]s. Nobody asks for a slot while holding one, so there is no deadlock. [`Threads`] keeps
//! just enough threads at work to fill the slots, and [`Turns`] decides whose job starts next.

mod owner;
mod slots;
mod threads;
mod turns;

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

pub use owner::Owner;
pub use threads::{Threads, Workers};
pub use turns::{Turns, most_jobs};

use crate::cancel::Cancel;
use crate::error::Result;
use crate::lock;
use slots::{Request, Slots, Ticket};

/// A job or a run that has gone on for this long no longer keeps other people's work out.
const LONG_RUN: Duration = Duration::from_secs(5);
/// How often a waiting thread wakes to apply the rules that depend on elapsed time.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub struct Scheduler {
    total: usize,
    slots: Mutex<Slots>,
    threads: Threads,
}

/// The handle through which one job or command asks for slots.
#[derive(Clone)]
pub struct Client {
    session: Arc<Session>,
    pub cancel: Cancel,
}

/// The state that a client's clones share. Dropping it tells the scheduler that the job is over.
struct Session {
    scheduler: Arc<Scheduler>,
    owner: Owner,
}

/// The right to run one program at a time, until it is dropped.
pub struct Slot<'a> {
    scheduler: &'a Scheduler,
    ticket: Ticket,
    cancel: Cancel,
}

impl Scheduler {
    pub fn new(total: usize) -> Arc<Self> {
        let slots = Mutex::new(Slots::new(total));
        Arc::new(Self { total, slots, threads: Threads::new(total) })
    }

    pub fn slots(&self) -> usize {
        self.total
    }

    pub fn client(self: &Arc<Self>, owner: Owner, cancel: &Cancel) -> Client {
        let session = Arc::new(Session { scheduler: self.clone(), owner });
        Client { session, cancel: cancel.clone() }
    }
}

impl Client {
    /// Does `work` with one slot. If the scheduler takes the slot away for somebody else, `work` is
    /// cancelled, and is called again when its turn comes.
    pub fn with_slot<T>(&self, work: impl FnMut(&Slot) -> Result<T>) -> Result<T> {
        self.with_slots(1, work)
    }

    /// Like [`Self::with_slot`], but takes every slot so that nothing else runs. Another run is
    /// admitted only for a person who would otherwise wait too long, and [`Slot::was_shared`] then
    /// reports that.
    pub fn alone<T>(&self, work: impl FnMut(&Slot) -> Result<T>) -> Result<T> {
        tracing::debug!("waiting to run alone");
        self.with_slots(self.session.scheduler.total, work)
    }

    /// Whether two of `tasks` could run at once.
    pub fn is_parallel(&self, tasks: usize) -> bool {
        self.session.scheduler.total.min(tasks) > 1
    }

    /// Returns a thread pool for this client's tasks. Each thread gets its own state from
    /// `new_state`.
    pub fn workers<S, F: Fn() -> S>(&self, new_state: F) -> Workers<'_, S, F> {
        self.session.scheduler.threads.workers(&self.cancel, new_state)
    }

    fn with_slots<T>(&self, count: usize, mut work: impl FnMut(&Slot) -> Result<T>) -> Result<T> {
        let mut lost = Duration::ZERO;
        loop {
            let slot = self.acquire(count, lost)?;
            let began = Instant::now();
            match work(&slot) {
                Err(_) if slot.cancel.is_cancelled() && !self.cancel.is_cancelled() => {
                    tracing::info!("interrupted for somebody else's turn");
                    lost += began.elapsed();
                }
                done => return done,
            }
        }
    }

    fn acquire(&self, count: usize, lost: Duration) -> Result<Slot<'_>> {
        let Session { scheduler, owner } = &*self.session;
        let (cancel, thread) = (self.cancel.child(), thread::current());
        let request = Request { owner: *owner, count, lost, interrupt: cancel.clone(), thread };
        let ticket = lock(&scheduler.slots).request(request, Instant::now());
        let slot = Slot { scheduler, ticket, cancel };

        loop {
            self.cancel.check()?;
            if lock(&scheduler.slots).is_granted(ticket) {
                return Ok(slot);
            }
            self.cancel.doze(POLL_INTERVAL);
            lock(&scheduler.slots).schedule(Instant::now());
        }
    }
}

impl Slot<'_> {
    /// Returns a token that is cancelled when the client is, or when the slot is taken away.
    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    /// Whether anything else has run since this slot was granted.
    pub fn was_shared(&self) -> bool {
        lock(&self.scheduler.slots).was_shared(self.ticket)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        lock(&self.scheduler.slots).release(self.ticket, Instant::now());
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        lock(&self.scheduler.slots).leave(self.owner, Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn slots_are_never_overdrawn_and_alone_means_alone() {
        let (scheduler, running) = (Scheduler::new(3), AtomicUsize::new(0));
        let work = |number: usize| {
            let client = scheduler.client(Owner::unattended(number % 3), &Cancel::default());
            for round in 0..200 {
                let is_alone = (round + number).is_multiple_of(7);
                let run = |slot: &Slot| {
                    let others = running.fetch_add(1, SeqCst);
                    thread::yield_now();
                    assert!(others < 3);
                    assert!(!is_alone || (others == 0 && !slot.was_shared()));
                    Ok(running.fetch_sub(1, SeqCst))
                };
                if is_alone { client.alone(run) } else { client.with_slot(run) }.unwrap();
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
        let client = Scheduler::new(2).client(Owner::default(), &Cancel::default());
        let acquire = || client.acquire(1, Duration::ZERO).unwrap();
        let first = acquire();
        assert!(!first.was_shared());

        assert!(acquire().was_shared());
        assert!(first.was_shared());
    }

    #[test]
    fn work_that_is_interrupted_is_done_again() {
        let (scheduler, cancel) = (Scheduler::new(2), Cancel::default());
        let [ann, bo] = [1, 2].map(|person| scheduler.client(Owner::person(person), &cancel));
        let _first = ann.acquire(1, Duration::ZERO).unwrap();
        let (began, has_begun) = mpsc::channel();

        thread::scope(|scope| {
            let second = scope.spawn(|| {
                let mut tries = 0;
                ann.with_slot(move |slot| {
                    began.send(()).unwrap();
                    tries += 1;
                    slot.cancel().wait_for(|| (tries > 1).then_some(tries))
                })
            });
            has_begun.recv().unwrap();
            bo.with_slot(|_| Ok(())).unwrap();
            assert_eq!(second.join().unwrap().unwrap(), 2);
        });
    }
}
