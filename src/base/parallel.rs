//! Spreads numbered tasks over worker threads, each of which keeps its own sandboxes.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use crate::base::interrupt;

struct Delivery<T, F> {
    waiting: BTreeMap<usize, Result<T>>,
    next: usize,
    receive: F,
    outcome: Option<Result<()>>,
}

/// Runs tasks `0..count`, and hands each result to `receive` in order, so that what the caller
/// sees, the first error included, is the same for any number of jobs.
pub fn in_order_with<W: Send, T: Send>(
    workers: &mut [W],
    count: usize,
    task: impl Fn(&mut W, usize) -> Result<T> + Sync,
    receive: impl FnMut(usize, T) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let claimed = AtomicUsize::new(0);
    let delivery =
        Mutex::new(Delivery { waiting: BTreeMap::new(), next: 0, receive, outcome: None });
    let work = |worker: &mut W| {
        loop {
            let index = claimed.fetch_add(1, Ordering::Relaxed);
            if index >= count {
                return;
            }
            let result = interrupt::check().map_err(Into::into).and_then(|()| task(worker, index));
            let failed = result.is_err();
            let ended = delivery.lock().expect("no worker panics").deliver(index, result);
            if failed || ended {
                claimed.store(count, Ordering::Relaxed);
            }
        }
    };
    std::thread::scope(|scope| {
        let mut workers = workers.iter_mut();
        let own = workers.next();
        workers.for_each(|worker| drop(scope.spawn(|| work(worker))));
        own.into_iter().for_each(work);
    });
    delivery.into_inner().expect("no worker panics").outcome.unwrap_or(Ok(()))
}

impl<T, F: FnMut(usize, T) -> Result<ControlFlow<()>>> Delivery<T, F> {
    /// Returns whether the work has ended early.
    fn deliver(&mut self, index: usize, result: Result<T>) -> bool {
        self.waiting.insert(index, result);
        while self.outcome.is_none()
            && let Some(result) = self.waiting.remove(&self.next)
        {
            match result.and_then(|value| (self.receive)(self.next, value)) {
                Ok(ControlFlow::Continue(())) => self.next += 1,
                ending => self.outcome = Some(ending.map(drop)),
            }
        }
        self.outcome.is_some()
    }
}

/// Like [`in_order_with`], on workers that last only for these tasks.
pub fn in_order<W: Send, T: Send>(
    count: usize,
    jobs: usize,
    new_worker: impl Fn() -> W,
    task: impl Fn(&mut W, usize) -> Result<T> + Sync,
    receive: impl FnMut(usize, T) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let mut workers: Vec<_> = (0..jobs.max(1).min(count)).map(|_| new_worker()).collect();
    in_order_with(&mut workers, count, task, receive)
}

/// Runs tasks `0..count` and returns their results in order.
pub fn map<W: Send, T: Send>(
    count: usize,
    jobs: usize,
    new_worker: impl Fn() -> W,
    task: impl Fn(&mut W, usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results = Vec::with_capacity(count);
    in_order(count, jobs, new_worker, task, |_, result| {
        results.push(result);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(results)
}
