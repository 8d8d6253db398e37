//! The side of the queue that hands jobs out, and waits for their results.

mod errand;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{BufWriter, Seek};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use async_nats::Message;
use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Digest;
use tribunal_base::error::{Context, Detail, Error, Fault, Result, fault};
use tribunal_base::lock;
use tribunal_engine::judge::Grade;
use tribunal_engine::pack::pack_snapshot;
use tribunal_engine::problem::Snapshot;
use tribunal_engine::{Emit, Fleet, Job, Queue};

use super::gate::{Gate, window};
use super::link::Listening;
use super::messages::{Needs, Outcome, ROLL_CALL, Ticket, WORKERS};
use super::roster::Roster;
use super::{Complain, Link};
use errand::Errand;

/// Of a job that its worker's machine has failed, and of one whose files the queue has lost.
const TRIES: usize = 3;
const RESENDINGS: usize = 20;

pub struct Submitter {
    link: Arc<Link>,
    id: String,
    /// Whether anybody watches a job case by case.
    wants_events: bool,
    complain: Complain,

    count: AtomicU64,
    heard: Arc<Heard>,
    /// When each snapshot was last known to be in the queue.
    snapshots: Mutex<HashMap<Digest, Arc<Mutex<Option<Instant>>>>>,
    /// What the operator has been told, and that still holds.
    said: Mutex<HashSet<String>>,
    _listening: [Listening; 2],
}

/// What the connection's thread shares with the jobs' threads.
struct Heard {
    roster: Roster,
    gate: Gate,
    /// By the number of a job.
    mail: Mutex<HashMap<u64, mpsc::Sender<Message>>>,
}

/// A reason to think that the queue lacks a snapshot.
#[derive(Clone, Copy)]
struct Doubt {
    since: Instant,
    /// Whether a worker could not read it.
    is_proven: bool,
}

impl Submitter {
    pub fn new(link: Arc<Link>, wants_events: bool, complain: Complain) -> Result<Arc<Self>> {
        let id = super::new_id();
        let heard = Arc::new(Heard {
            roster: Roster::new(),
            gate: Gate::default(),
            mail: Mutex::default(),
        });

        let own = heard.clone();
        let workers = link.listen(WORKERS.into(), move |message| {
            if serde_json::from_slice(&message.payload).is_ok_and(|it| own.roster.hear(it)) {
                own.gate.wake();
            }
        })?;

        let own = heard.clone();
        let mail = link.listen(format!("tribunal.*.{id}.*"), move |message| {
            let number = message.subject.rsplit('.').next().and_then(|it| it.parse::<u64>().ok());
            if let Some(waiting) = number.and_then(|it| lock(&own.mail).get(&it).cloned()) {
                let _ = waiting.send(message);
            }
        })?;
        link.tell(ROLL_CALL.into(), Vec::new());

        let (count, snapshots, said) = Default::default();
        Ok(Arc::new(Self {
            link,
            id,
            wants_events,
            complain,
            count,
            heard,
            snapshots,
            said,
            _listening: [workers, mail],
        }))
    }

    fn ticket(&self, needs: &Needs) -> Ticket {
        Ticket {
            needs: needs.clone(),
            submitter: self.id.clone(),
            number: self.count.fetch_add(1, Ordering::SeqCst),
        }
    }

    /// `trouble` is what the queue last did wrong, which is also why no worker may be heard.
    fn obstacle(&self, needs: &Needs, trouble: Option<&String>) -> Option<String> {
        let absence = self.link.absence().map(|it| it.to_string());
        absence.or(trouble.cloned()).or_else(|| self.heard.roster.obstacle(needs))
    }

    fn say_once(&self, warning: &str) {
        if lock(&self.said).insert(warning.into()) {
            (self.complain)(warning);
        }
    }

    /// Uploads it unless the queue has it. Jobs of one snapshot wait for one upload.
    fn provide(
        &self,
        snapshot: &Snapshot,
        digest: Digest,
        doubt: Option<Doubt>,
        cancel: &Cancel,
    ) -> Result<()> {
        let known = lock(&self.snapshots).entry(digest).or_default().clone();
        let mut known = lock(&known);
        if known.is_some_and(|at| doubt.is_none_or(|doubt| at > doubt.since)) {
            return Ok(());
        }

        if doubt.is_some_and(|it| it.is_proven) || !self.link.has_file(digest)? {
            let mut packed = tempfile::tempfile().context("cannot make a temporary file")?;
            pack_snapshot(snapshot, &mut BufWriter::new(&packed))?;
            packed.rewind()?;
            self.link.put_file(digest, &mut packed, cancel)?;
            tracing::info!(problem = snapshot.id, "uploaded a snapshot");
        }
        *known = Some(Instant::now());
        Ok(())
    }
}

impl Queue for Submitter {
    fn grade(
        &self,
        job: &Job,
        languages: &BTreeSet<String>,
        emit: Emit,
        cancel: &Cancel,
    ) -> Result<Grade> {
        let needs = Needs::new(languages);
        let mut errand = Errand::new(self, job, &needs, emit, cancel)?;

        let mut place = self.heard.gate.join(&needs, job.owner);
        while !place.try_to_enter(self.heard.roster.slots_for(Some(&needs))) {
            errand.explain();
            cancel.doze(errand::GLANCE);
            cancel.check()?;
        }

        let (mut tries, mut resendings) = (0, 0);
        loop {
            match errand.run()? {
                Outcome::Graded(grade) => return Ok(*grade),
                Outcome::Deadly => {
                    let error = fault!(
                        Machine,
                        "three workers were lost while they graded this, so no other will be given it; look at their logs, and grade it again"
                    );
                    return Err(error.with_detail(Detail::RetriesExhausted));
                }
                Outcome::Failed { fault, message } => {
                    tries += 1;
                    // A broken worker rests longer each time, and a sound one may be busy meanwhile.
                    let most = if self.heard.roster.all().len() > 1 { 2 * TRIES } else { TRIES };
                    if tries >= most
                        || ![Fault::Machine, Fault::LostBuild, Fault::MissingTool].contains(&fault)
                    {
                        return Err(
                            Error::new(fault, message).with_detail(Detail::RetriesExhausted)
                        );
                    }
                }
                Outcome::Incomplete if resendings == RESENDINGS => {
                    return Err(self
                        .link
                        .outage("keeps losing this job")
                        .with_detail(Detail::RetriesExhausted));
                }
                Outcome::Incomplete => {
                    cancel.sleep(Duration::from_millis(200) * resendings as u32)?;
                    resendings += 1;
                }
            }
        }
    }

    fn room(&self) -> usize {
        let Heard { roster, gate, .. } = &*self.heard;
        let stuck =
            gate.lines().into_iter().filter(|(needs, _)| roster.slots_for(Some(needs)) == 0);
        window(roster.slots_for(None)) + stuck.map(|it| it.1).sum::<usize>()
    }

    fn fleet(&self) -> Fleet {
        let lines = self.heard.gate.lines();
        let mut obstacles: BTreeSet<_> =
            lines.iter().filter_map(|(needs, _)| self.obstacle(needs, None)).collect();
        obstacles.extend(self.link.absence().map(|it| it.to_string()));
        Fleet { workers: self.heard.roster.all(), obstacles: obstacles.into_iter().collect() }
    }
}
