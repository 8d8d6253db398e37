//! The threads on which operations run, and how they are shared between people.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tribunal_base::lock;

use super::connections::Holder;
use super::failed_inside;
use crate::service::{Answer, Reason, Refusal};

/// How many requests may wait in one lane before we answer 503.
const MAX_WAITING: usize = 2000;
/// How many threads each lane has, in the order of the enum.
const THREADS: [usize; 4] = [4, 2, 1, 2];

/// Each has threads of its own, so that one kind of work holds no other up.
#[derive(Clone, Copy)]
pub(crate) enum Lane {
    Reading,
    /// It waits for the disk.
    Writing,
    /// They are hashed one at a time.
    Passwords,
    /// It may take seconds.
    Bulk,
}

pub(crate) struct Lanes(Vec<(Handle, Semaphore, Quota)>);

/// Lets each holder have only so many of something at once. Their further requests wait.
pub(crate) struct Quota {
    each: usize,
    held: Mutex<HashMap<Holder, Weak<Semaphore>>>,
}

impl Quota {
    pub fn new(each: usize) -> Self {
        Self { each, held: Mutex::default() }
    }

    pub(crate) async fn acquire(&self, holder: Holder) -> OwnedSemaphorePermit {
        self.of(holder).acquire_owned().await.expect("never closed")
    }

    fn of(&self, holder: Holder) -> Arc<Semaphore> {
        let mut held = lock(&self.held);
        if held.len() == held.capacity() {
            held.retain(|_, own| own.strong_count() > 0);
        }

        let known = held.entry(holder).or_default();
        let own = known.upgrade().unwrap_or_else(|| Arc::new(Semaphore::new(self.each)));
        *known = Arc::downgrade(&own);
        own
    }
}

impl Lanes {
    /// The lanes work until the runtimes are dropped.
    pub fn start() -> std::io::Result<(Self, Vec<Runtime>)> {
        let pool =
            |&count: &usize| Builder::new_current_thread().max_blocking_threads(count).build();
        let pools = THREADS.iter().map(pool).collect::<Result<Vec<_>, _>>()?;

        // One holder gets at most half of a lane's threads, however many requests they send.
        let lanes = pools.iter().zip(THREADS).map(|(pool, count)| {
            (pool.handle().clone(), Semaphore::new(MAX_WAITING), Quota::new(count.div_ceil(2)))
        });
        Ok((Self(lanes.collect()), pools))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        holder: Holder,
        work: impl FnOnce() -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let (threads, places, quota) = &self.0[lane as usize];
        let share = quota.acquire(holder).await;
        let busy =
            |_| Refusal::new(Reason::Unavailable, "the server is too busy; try again in a moment");
        let _place = places.try_acquire().map_err(busy)?;

        // The work goes on if its sender hangs up, so it holds their share itself.
        let done = threads.spawn_blocking(move || {
            let _share = share;
            work()
        });
        done.await.unwrap_or_else(|_| Err(failed_inside()))
    }
}
