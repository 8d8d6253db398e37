//! A worker's hold on one job. It is renewed while the worker lives; if it runs out, NATS gives the
//! job to another.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_nats::jetstream::{self, AckKind};
use tokio::task::AbortHandle;
use tribunal_base::cancel::Cancel;
use tribunal_base::error::Result;
use tribunal_base::lock;

use super::Link;
use super::messages::{Outcome, RESULTS, Ticket, WAKE};

pub(crate) const WANTS_EVENTS: &str = "Tribunal-Events";
/// How many workers a job had ended before it was handed back.
const DEATHS: &str = "Tribunal-Deaths";

pub(crate) struct Claim<'a> {
    link: &'a Link,
    message: jetstream::Message,
    pub ticket: Ticket,
    /// Cancelled when the claim has run out.
    pub cancel: Cancel,

    length: Duration,
    renewed: Arc<Mutex<Instant>>,
    renewing: AbortHandle,
}

impl<'a> Claim<'a> {
    pub fn new(
        link: &'a Link,
        message: jetstream::Message,
        ticket: Ticket,
        length: Duration,
        parent: &Cancel,
    ) -> Self {
        let (cancel, renewed) = (parent.child(), Arc::new(Mutex::new(Instant::now())));

        let (own, token, last) = (message.clone(), cancel.clone(), renewed.clone());
        let renewing = link.runtime.spawn(async move {
            loop {
                tokio::time::sleep(length / 5).await;
                if lock(&last).elapsed() > length {
                    return token.cancel();
                }
                *lock(&last) = Instant::now();
                let _ = tokio::time::timeout(length / 5, own.ack_with(AckKind::Progress)).await;
            }
        });
        Self { link, message, ticket, cancel, length, renewed, renewing: renewing.abort_handle() }
    }

    fn header(&self, name: &str) -> Option<&str> {
        Some(self.message.headers.as_ref()?.get(name)?.as_str())
    }

    pub(crate) fn payload(&self) -> &[u8] {
        &self.message.payload
    }

    pub(crate) fn wants_events(&self) -> bool {
        self.header(WANTS_EVENTS) == Some("true")
    }

    /// How many workers have let their claim on it run out.
    pub(crate) fn deaths(&self) -> i64 {
        let earlier = self.header(DEATHS).and_then(|it| it.parse().ok()).unwrap_or(0);
        earlier + self.message.info().map_or(0, |it| it.delivered - 1)
    }

    /// Whether this process was stopped for so long that the job is another's by now.
    pub(crate) fn has_run_out(&self) -> bool {
        lock(&self.renewed).elapsed() > self.length
    }

    /// An earlier worker may have been lost between storing the result and saying so.
    pub(crate) fn has_result(&self) -> bool {
        self.deaths() > 0
            && self.link.stored(RESULTS, &self.ticket.result()).is_ok_and(|it| it.is_some())
    }

    pub fn finish(&self, outcome: &Outcome) -> Result<()> {
        let payload = self.link.wrap(&serde_json::to_vec(outcome)?, &self.cancel)?;
        self.link.store(self.ticket.result(), Default::default(), payload)?;
        self.acknowledge()
    }

    pub(crate) fn acknowledge(&self) -> Result<()> {
        self.link.call(self.message.ack())
    }

    /// As a new message, since NATS would count a refused one as one more worker lost.
    pub(crate) fn hand_back(&self) -> Result<()> {
        let mut headers = self.message.headers.clone().unwrap_or_default();
        headers.insert(DEATHS, self.deaths().to_string());
        self.link.store(self.ticket.job(), headers, self.payload().into())?;

        self.link.tell(WAKE.into(), self.ticket.needs.0.clone().into());
        self.acknowledge()
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.renewing.abort();
    }
}
