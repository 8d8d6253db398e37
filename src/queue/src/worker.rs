//! The side of the queue that grades: takes jobs while it has free slots, and says that it is there.

mod task;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, Builder, Scope};
use std::time::{Duration, Instant};

use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::scheduler::most_jobs;
use tribunal_base::{lock, text};
use tribunal_engine::pack::Received;
use tribunal_engine::{Engine, Presence};

use super::claim::Claim;
use super::intake::Intake;
use super::messages::{HURRY, Needs, ROLL_CALL, WORKERS, release};
use super::{Complain, Link, speed};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// When it is told to stop, its jobs have so long to finish. The rest are handed back.
const GRACE: Duration = Duration::from_secs(5);
/// A job that has ended this many workers is given to no other.
const DEADLY: i64 = 3;

pub struct Worker {
    link: Arc<Link>,
    engine: Arc<Engine>,
    pub presence: Presence,
    claim: Option<Duration>,
    complain: Complain,

    busy: AtomicUsize,
    /// After its machine has failed jobs: how many in a row, and until when it takes none.
    resting: Mutex<(u32, Instant)>,
    /// The last few that were used, the latest first.
    snapshots: Mutex<VecDeque<(Digest, Received)>>,
}

impl Worker {
    /// `claim` is how long a silent worker keeps a job, where the queue does not say yet.
    pub fn new(
        link: Arc<Link>,
        engine: Arc<Engine>,
        name: String,
        claim: Option<Duration>,
        complain: Complain,
    ) -> Self {
        let presence = Presence {
            id: super::new_id(),
            name,
            release: release(),
            slots: engine.slots(),
            busy: 0,
            speed: speed::measure(),
            languages: engine.builder.installed(),
        };
        Self {
            link,
            engine,
            presence,
            claim,
            complain,
            busy: AtomicUsize::new(0),
            resting: Mutex::new((0, Instant::now())),
            snapshots: Mutex::default(),
        }
    }

    /// Works until `stop` is cancelled.
    pub fn run(&self, stop: &Cancel) -> Result<()> {
        let mut intake =
            Intake::new(&self.link, &self.presence.languages, self.claim, self.complain)?;
        let jobs = Cancel::default();

        thread::scope(|scope| {
            let herald = Builder::new().spawn_scoped(scope, || self.announce(stop))?;
            let herald = herald.thread().clone();
            let _roll_call = self.link.listen(ROLL_CALL.into(), move |_| herald.unpark());

            // It fails only on being stopped.
            let _ = self.take_jobs(&mut intake, scope, stop, &jobs);

            let deadline = Instant::now() + GRACE;
            while self.busy.load(SeqCst) > 0 && Instant::now() < deadline {
                thread::park_timeout(deadline - Instant::now().min(deadline));
            }
            jobs.cancel();
            Result::<()>::Ok(())
        })?;

        let _ = self.link.call(self.link.client.flush());
        Ok(())
    }

    fn take_jobs<'s>(
        &'s self,
        intake: &mut Intake,
        scope: &'s Scope<'s, '_>,
        stop: &'s Cancel,
        jobs: &Cancel,
    ) -> Result<()> {
        let until_fewer_than =
            |most: usize| stop.wait_for(|| (self.busy.load(SeqCst) < most).then_some(()));

        let is_hurried = Arc::new(AtomicBool::new(false));
        let (flag, taker, languages) =
            (is_hurried.clone(), thread::current(), self.presence.languages.clone());
        let _hurrying = self.link.listen(HURRY.into(), move |message| {
            if Needs(text::from_bytes(&message.payload)).languages().is_subset(&languages) {
                flag.store(true, SeqCst);
                taker.unpark();
            }
        })?;

        loop {
            let slots = self.presence.slots;
            stop.wait_for(|| {
                let most = if is_hurried.swap(false, SeqCst) { most_jobs(slots) } else { slots };
                (self.busy.load(SeqCst) < most).then_some(())
            })?;
            let rest = lock(&self.resting).1.saturating_duration_since(Instant::now());
            stop.sleep(rest)?;

            let Some((message, ticket, length)) = intake.next() else { continue };
            let claim = Claim::new(&self.link, message, ticket, length, jobs);

            // On its last chance a job runs alone, so that the next death is not held against another.
            let is_suspect = claim.deaths() == DEADLY - 1;
            if is_suspect && until_fewer_than(1).is_err() {
                return claim.hand_back();
            }

            let taker = thread::current();
            self.busy.fetch_add(1, SeqCst);
            let work = move || {
                self.settle(claim, stop);
                self.busy.fetch_sub(1, SeqCst);
                taker.unpark();
            };
            if let Err(error) = Builder::new().spawn_scoped(scope, work) {
                self.busy.fetch_sub(1, SeqCst);
                (self.complain)(&format!("cannot start a thread: {error}"));
                stop.sleep(GRACE)?;
            }

            if is_suspect {
                until_fewer_than(1)?;
            }
        }
    }

    fn announce(&self, stop: &Cancel) {
        loop {
            let slots = if stop.is_cancelled() { 0 } else { self.presence.slots };
            let presence =
                Presence { slots, busy: self.busy.load(SeqCst), ..self.presence.clone() };
            self.link.tell(WORKERS.into(), serde_json::json!(presence).to_string().into());
            if slots == 0 {
                return;
            }
            stop.doze(HEARTBEAT);
        }
    }

    fn forget(&self, digest: Digest) {
        lock(&self.snapshots).retain(|it| it.0 != digest);
    }
}
