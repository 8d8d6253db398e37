//! One job, from sending it to its outcome.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use async_nats::{HeaderMap, Message};
use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_engine::pack::Order;
use tribunal_engine::{Emit, Event, Job};

use super::{Doubt, Submitter};
use crate::claim::WANTS_EVENTS;
use crate::messages::{HURRY, JOBS, Needs, Note, Outcome, RESULTS, Ticket, WAKE};

/// How often it looks up from waiting, and how often it asks whether the queue still has the job.
pub(crate) const GLANCE: Duration = Duration::from_millis(250);
const CHECK: Duration = Duration::from_secs(2);
/// A person's job that no worker has begun by then is waiting behind other people's.
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Errand<'a> {
    submitter: &'a Submitter,
    job: &'a Job,
    needs: &'a Needs,
    emit: Emit<'a>,
    cancel: &'a Cancel,

    order: Vec<u8>,
    snapshot: Digest,
    doubt: Option<Doubt>,
    /// When it was last stored in the queue, under the present ticket.
    sent: Option<Instant>,
    payload: Vec<u8>,
    /// Whether the queue has failed since, which makes live workers look lost.
    was_disturbed: bool,
    /// The claim whose events are passed on, and the number of its next one.
    following: Option<(String, usize)>,

    /// What the queue last did wrong, and why it was last said to wait.
    trouble: Option<String>,
    explained: Option<String>,
}

impl<'a> Errand<'a> {
    pub fn new(
        submitter: &'a Submitter,
        job: &'a Job,
        needs: &'a Needs,
        emit: Emit<'a>,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let order = Order::of(job);
        Ok(Self {
            submitter,
            job,
            needs,
            emit,
            cancel,
            snapshot: order.snapshot,
            order: order.pack()?,
            doubt: None,
            sent: None,
            payload: Vec::new(),
            was_disturbed: false,
            following: None,
            trouble: None,
            explained: None,
        })
    }

    /// Sends the job under a new ticket, so that no outcome of an earlier one is taken for its own.
    pub fn run(&mut self) -> Result<Outcome> {
        let Submitter { heard, link, .. } = self.submitter;
        let (ticket, (sender, mail)) = (self.submitter.ticket(self.needs), mpsc::channel());
        (self.sent, self.was_disturbed, self.following) = (None, false, None);

        lock(&heard.mail).insert(ticket.number, sender);
        let outcome = self.wait(&ticket, &mail);
        lock(&heard.mail).remove(&ticket.number);

        if let (Ok(Outcome::Incomplete), Some(since)) = (&outcome, self.sent) {
            self.doubt = Some(Doubt { since, is_proven: true });
        }
        if outcome.is_err() && self.sent.is_some() {
            let _ = link.withdraw(JOBS, &ticket.job());
        }
        link.discard(&std::mem::take(&mut self.payload));

        match outcome {
            Ok(Outcome::Deadly) if self.was_disturbed => Ok(Outcome::Incomplete),
            outcome => outcome,
        }
    }

    fn wait(&mut self, ticket: &Ticket, mail: &mpsc::Receiver<Message>) -> Result<Outcome> {
        let mut next_check = Instant::now();
        loop {
            self.cancel.check()?;
            if Instant::now() >= next_check {
                match self.tend(ticket) {
                    Ok(Some(payload)) => return self.outcome(&payload),
                    Ok(None) => self.trouble = None,
                    Err(error) if error.is_queue_outage() => {
                        self.trouble = Some(error.to_string());
                        self.was_disturbed |= self.sent.is_some();
                    }
                    Err(error) => return Err(error),
                }
                next_check = Instant::now() + CHECK;
            }

            match mail.recv_timeout(GLANCE) {
                Ok(message) if *message.subject == ticket.result() => {
                    return self.outcome(&message.payload);
                }
                Ok(message) => self.pass_on(&message.payload),
                Err(_) => {
                    self.explain();
                    self.hurry();
                }
            }
        }
    }

    /// Asks the full workers to take a person's only job too, so that it gets turns at their slots.
    fn hurry(&self) {
        let (Submitter { link, heard, .. }, owner) = (self.submitter, self.job.owner);
        let is_waiting =
            self.following.is_none() && self.sent.is_some_and(|at| at.elapsed() > PATIENCE);
        if is_waiting && owner.is_interactive && heard.gate.count_inside(owner) == 1 {
            link.tell(HURRY.into(), self.needs.0.clone().into());
        }
    }

    /// Sees to it that the queue has the job, or else returns its result.
    fn tend(&mut self, ticket: &Ticket) -> Result<Option<Vec<u8>>> {
        let link = &self.submitter.link;
        if let Some(since) = self.sent {
            // In this order, as a job leaves the queue only after its result is there.
            if link.stored(JOBS, &ticket.job())?.is_some() {
                return Ok(None);
            }
            if let Some((_, result)) = link.stored(RESULTS, &ticket.result())? {
                return Ok(Some(result));
            }
            tracing::warn!("the queue has lost a job; sending it again");
            self.doubt = Some(Doubt { since, is_proven: false });
        }

        if self.send(ticket).is_err() {
            link.prepare()?;
            self.send(ticket)?;
        }
        self.sent = Some(Instant::now());
        Ok(None)
    }

    fn send(&mut self, ticket: &Ticket) -> Result<()> {
        let Submitter { link, wants_events, .. } = self.submitter;
        self.submitter.provide(&self.job.problem, self.snapshot, self.doubt, self.cancel)?;

        let mut headers = HeaderMap::new();
        headers.insert(WANTS_EVENTS, wants_events.to_string());
        link.discard(&std::mem::take(&mut self.payload));
        self.payload = link.wrap(&self.order, self.cancel)?;
        link.store(ticket.job(), headers, self.payload.clone())?;
        link.tell(WAKE.into(), self.needs.0.clone().into());
        Ok(())
    }

    fn outcome(&mut self, payload: &[u8]) -> Result<Outcome> {
        if let Some(warning) = tribunal_engine::Queue::fleet(self.submitter).unevenness() {
            self.submitter.say_once(&warning);
        }
        self.say_why(None);

        let bytes = self.submitter.link.unwrap(payload, self.cancel);
        self.submitter.link.discard(payload);
        match bytes {
            Err(error) if error.is_queue_outage() => {
                // The snapshot is in no doubt for that.
                self.sent = None;
                self.cancel.check().map(|()| Outcome::Incomplete)
            }
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }

    /// Follows the worker that started last, until one of its events is lost.
    fn pass_on(&mut self, payload: &[u8]) {
        let Ok(Note { claim, number, event }) = serde_json::from_slice(payload) else { return };
        if number == 0
            || self.following.as_ref().is_some_and(|it| (&it.0, it.1) == (&claim, number))
        {
            self.say_why(None);
            self.following = Some((claim, number + 1));
            (self.emit)(event);
        }
    }

    pub(crate) fn explain(&mut self) {
        self.say_why(self.submitter.obstacle(self.needs, self.trouble.as_ref()));
    }

    fn say_why(&mut self, reason: Option<String>) {
        if reason == self.explained {
            return;
        }
        let warning = |reason: &String| format!("waiting: {reason}");

        if let Some(over) = &self.explained {
            lock(&self.submitter.said).remove(&warning(over));
        }
        reason.as_ref().inspect(|it| self.submitter.say_once(&warning(it)));
        self.explained.clone_from(&reason);
        (self.emit)(Event::Waiting(reason));
    }
}
