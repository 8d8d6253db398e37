//! What a worker does with one job that it has claimed.

use std::time::{Duration, Instant};

use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Digest;
use tribunal_base::error::{Detail, Fault, Result};
use tribunal_base::lock;
use tribunal_base::units::Time;
use tribunal_base::verdict::Verdict;
use tribunal_engine::Job;
use tribunal_engine::judge::{self, Grade};
use tribunal_engine::pack::{Order, Received};

use super::{DEADLY, Worker};
use crate::claim::Claim;
use crate::messages::{Note, Outcome};

const SNAPSHOTS_KEPT: usize = 32;
/// After its machine has failed a job, so that sound workers get the next ones. It doubles each time.
const REST: Duration = Duration::from_secs(3);
const MAX_REFUSALS: usize = 6;
const RETRY: Duration = Duration::from_millis(500);

impl Worker {
    /// Ends with the result stored and the job acknowledged, or with the job another's.
    pub(super) fn settle(&self, claim: Claim, stop: &Cancel) {
        if claim.has_result() {
            return drop(claim.acknowledge());
        }
        let outcome = if claim.deaths() >= DEADLY { Outcome::Deadly } else { self.outcome(&claim) };

        self.rest_after(&outcome);

        // The signal that stops this worker may be why the judge failed.
        let is_sound =
            matches!(&outcome, Outcome::Graded(grade) if grade.verdict != Verdict::JudgeError);
        let is_stored = (is_sound || !stop.is_cancelled()) && self.store(&claim, outcome);

        if !is_stored && claim.has_run_out() {
            (self.complain)(
                "this worker was stopped for longer than its claim, so another has its job",
            );
        } else if !is_stored {
            let _ = claim.hand_back();
        }
    }

    /// Tries until it works or the claim ends. A result that NATS keeps refusing gives way to a short error.
    fn store(&self, claim: &Claim, mut outcome: Outcome) -> bool {
        let mut refusals = 0;
        while !claim.has_run_out() {
            let Err(error) = claim.finish(&outcome) else { return true };
            let is_silent = error.detail() == Some(&Detail::QueueOutage { is_silence: true });
            if self.link.prepare().is_ok() && !is_silent {
                refusals += 1;
            }
            if refusals == MAX_REFUSALS {
                let message = format!("the result cannot be stored: {error}");
                (self.complain)(&message);
                (outcome, refusals) =
                    (Outcome::Failed { fault: Fault::Machine, message }, refusals + 1);
            }
            if claim.cancel.sleep(RETRY).is_err() {
                break;
            }
        }
        false
    }

    fn rest_after(&self, outcome: &Outcome) {
        let (failures, until) = &mut *lock(&self.resting);
        if let Outcome::Failed { fault: Fault::Machine, message } = outcome {
            let rest = REST * 2u32.pow((*failures).min(4));
            (self.complain)(&format!("{message}; resting for {}", Time(rest)));
            (*failures, *until) = (*failures + 1, Instant::now() + rest);
        } else if matches!(outcome, Outcome::Graded(_)) {
            *failures = 0;
        }
    }

    fn outcome(&self, claim: &Claim) -> Outcome {
        match self.grade(claim) {
            Ok(grade) => Outcome::Graded(Box::new(grade)),
            Err(error) if error.is_queue_outage() => Outcome::Incomplete,
            Err(error) => {
                let is_ours = [Fault::Machine, Fault::MissingTool].contains(&error.fault);
                let error = if is_ours {
                    error.context(format!("on the worker {}", self.presence.name))
                } else {
                    error
                };
                Outcome::Failed { fault: error.fault, message: error.worded(self.engine.wording()) }
            }
        }
    }

    fn grade(&self, claim: &Claim) -> Result<Grade> {
        let Order { snapshot, submission, options, owner } =
            Order::unpack(&self.link.unwrap(claim.payload(), &claim.cancel)?)?;
        let received = self.snapshot(snapshot, &claim.cancel)?;
        tracing::info!(problem = received.snapshot.id, of = submission.name, "took a job");

        let job = Job { problem: received.snapshot.clone(), submission, options, owner };
        let running = self.engine.submit_here(job, &claim.cancel)?;
        let id = crate::new_id();
        for (number, event) in running.events().enumerate().filter(|_| claim.wants_events()) {
            self.link.tell(
                claim.ticket.events(),
                serde_json::to_vec(&Note { claim: id.clone(), number, event })?,
            );
        }

        let grade = running.wait()?;
        if grade.verdict == Verdict::JudgeError {
            received.check()?;
        }
        let worker = judge::Worker { name: self.presence.name.clone(), speed: self.presence.speed };
        Ok(Grade { worker: Some(worker), ..grade })
    }

    /// From memory, from the cache, or else from the queue.
    fn snapshot(&self, digest: Digest, cancel: &Cancel) -> Result<Received> {
        let known = lock(&self.snapshots).iter().find(|it| it.0 == digest).map(|it| it.1.clone());
        let received = match known.filter(|it| it.check().is_ok()) {
            Some(known) => known,
            None => {
                self.forget(digest);
                self.fetch(digest, cancel)?
            }
        };

        let mut kept = lock(&self.snapshots);
        kept.retain(|it| it.0 != digest);
        kept.push_front((digest, received.clone()));
        kept.truncate(SNAPSHOTS_KEPT);
        Ok(received)
    }

    fn fetch(&self, digest: Digest, cancel: &Cancel) -> Result<Received> {
        Received::new(digest, &self.engine.builder.cache, cancel, || {
            tracing::info!(%digest, "fetching a snapshot");
            self.link.download(digest, cancel)
        })
    }
}
