//! Spreads numbered tasks over threads, and delivers their results in order.
//!
//! Each thread keeps its sandboxes running, so the number of threads is limited. A piece of work
//! takes an extra thread only while nobody else is using it, and gives it back when somebody needs
//! it. What the caller sees, including which error comes first, is the same for any number of
//! threads.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Scope};

use crate::cancel::Cancel;
use crate::error::Result;
use crate::lock;

/// A budget of threads that several pieces of work share. Each may always use its caller's thread.
pub struct Threads {
    limit: usize,
    working: AtomicUsize,
}

/// The threads of one piece of work. Their states are kept from one round of tasks to the next.
pub struct Workers<'a, S, F> {
    threads: &'a Threads,
    cancel: &'a Cancel,
    new_state: F,
    idle: Mutex<Vec<S>>,
}

/// Counts a thread as working until it is dropped.
struct Permit<'a>(&'a Threads);

impl Threads {
    pub fn new(limit: usize) -> Self {
        Self { limit, working: AtomicUsize::new(0) }
    }

    pub fn workers<'a, S, F: Fn() -> S>(
        &'a self,
        cancel: &'a Cancel,
        new_state: F,
    ) -> Workers<'a, S, F> {
        Workers { threads: self, cancel, new_state, idle: Mutex::default() }
    }

    fn take_spare(&self) -> Option<Permit<'_>> {
        let one_more = |working| (working < self.limit).then_some(working + 1);
        self.working.fetch_update(SeqCst, SeqCst, one_more).ok().map(|_| Permit(self))
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.working.fetch_sub(1, SeqCst);
    }
}

impl<S: Send, F: Fn() -> S + Sync> Workers<'_, S, F> {
    /// Runs tasks `0..count`, and hands each result to `receive` in order.
    pub fn in_order<T: Send>(
        &self,
        count: usize,
        task: impl Fn(&mut S, usize) -> Result<T> + Sync,
        mut receive: impl FnMut(T) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let delivery = Mutex::new(Delivery::new(&mut receive));
        let step = |state: &mut S, index: usize| {
            let result = self.cancel.check().and_then(|()| task(state, index));
            lock(&delivery).deliver(index, result)
        };
        let round = Round { workers: self, count, claimed: AtomicUsize::new(0), step: &step };

        self.threads.working.fetch_add(1, SeqCst);
        let permit = Permit(self.threads);
        thread::scope(|scope| round.work(scope, permit, false));

        lock(&delivery).outcome.take().unwrap_or(Ok(()))
    }

    /// Runs tasks `0..count` and returns their results in order.
    pub fn map<T: Send>(
        &self,
        count: usize,
        task: impl Fn(&mut S, usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut results = Vec::with_capacity(count);
        self.in_order(count, task, |result| {
            results.push(result);
            ControlFlow::Continue(())
        })?;
        Ok(results)
    }
}

struct Round<'a, S, F> {
    workers: &'a Workers<'a, S, F>,
    count: usize,
    claimed: AtomicUsize,
    step: &'a (dyn Fn(&mut S, usize) -> ControlFlow<()> + Sync),
}

impl<S: Send, F: Fn() -> S + Sync> Round<'_, S, F> {
    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>, _permit: Permit, is_spare: bool) {
        let Workers { threads, new_state, idle, .. } = self.workers;
        let warm = lock(idle).pop();
        let mut state = warm.unwrap_or_else(new_state);

        loop {
            let index = self.claimed.fetch_add(1, SeqCst);
            if index >= self.count {
                return lock(idle).push(state);
            }

            if index + 1 < self.count
                && let Some(permit) = threads.take_spare()
            {
                // If the system refuses a thread, those that exist do its share.
                let work = move || self.work(scope, permit, true);
                let _ = thread::Builder::new().spawn_scoped(scope, work);
            }

            if (self.step)(&mut state, index).is_break() {
                self.claimed.store(self.count, SeqCst);
            }
            if is_spare && threads.working.load(SeqCst) > threads.limit {
                return;
            }
        }
    }
}

struct Delivery<'a, T> {
    waiting: BTreeMap<usize, Result<T>>,
    next: usize,
    receive: &'a mut (dyn FnMut(T) -> ControlFlow<()> + Send),
    /// This is set when the work has ended early.
    outcome: Option<Result<()>>,
}

impl<'a, T> Delivery<'a, T> {
    fn new(receive: &'a mut (dyn FnMut(T) -> ControlFlow<()> + Send)) -> Self {
        Self { waiting: BTreeMap::new(), next: 0, receive, outcome: None }
    }

    /// Records a result and passes on those that are now in order. Returns `Break` when no later
    /// task is worth starting.
    fn deliver(&mut self, index: usize, result: Result<T>) -> ControlFlow<()> {
        let has_failed = result.is_err();
        self.waiting.insert(index, result);

        while self.outcome.is_none()
            && let Some(result) = self.waiting.remove(&self.next)
        {
            match result.map(&mut self.receive) {
                Ok(ControlFlow::Continue(())) => self.next += 1,
                Ok(ControlFlow::Break(())) => self.outcome = Some(Ok(())),
                Err(error) => self.outcome = Some(Err(error)),
            }
        }

        if has_failed || self.outcome.is_some() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::error::ensure;

    #[test]
    fn results_and_the_first_error_do_not_depend_on_the_threads() {
        for limit in [1, 2, 8] {
            let (threads, cancel) = (Threads::new(limit), Cancel::default());
            let workers = threads.workers(&cancel, || ());
            let task = |(): &mut (), index: usize| {
                thread::yield_now();
                ensure!(index < 60, Call, "task {index}");
                Ok(index)
            };

            assert_eq!(workers.map(60, task).unwrap(), (0..60).collect::<Vec<_>>());
            assert_eq!(workers.map(99, task).unwrap_err().to_string(), "task 60");
        }
    }

    #[test]
    fn spare_threads_are_all_used_and_their_states_kept() {
        let (threads, cancel) = (Threads::new(4), Cancel::default());
        let (made, together) = (AtomicUsize::new(0), Barrier::new(4));
        let workers = threads.workers(&cancel, || made.fetch_add(1, SeqCst));

        for _ in 0..3 {
            workers.map(4, |_, _| Ok(together.wait())).unwrap();
        }
        assert_eq!(made.load(SeqCst), 4);
    }
}
