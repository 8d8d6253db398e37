//! Fetches a worker's jobs, one at a time, and only those whose languages the worker has.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use async_nats::jetstream::Message;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use futures_util::{StreamExt, TryStreamExt};
use tribunal_base::error::Result;
use tribunal_base::text;
use tribunal_base::units::Time;

use super::connection::Subscription;
use super::messages::{JOBS_STREAM, JobId, Requirements, WAKE, release};
use super::{Connection, Warn};

/// No wake-up is sent when a claim expires, so a worker also scans the stream this often.
const SCAN_INTERVAL: Duration = Duration::from_secs(1);
const DEFAULT_CLAIM_TIMEOUT: Duration = Duration::from_secs(10);
/// NATS deletes a consumer that no worker has used for this long.
const CONSUMER_EXPIRY: Duration = Duration::from_secs(7 * 24 * 3600);
/// How long one call of `next` waits for a wake-up.
const WAKE_UP_WAIT: Duration = Duration::from_millis(200);
/// How many unread wake-ups are kept while the worker is busy.
const MAX_WAKE_UPS: usize = 256;

pub(crate) struct JobFetcher<'a> {
    connection: &'a Connection,
    languages: &'a BTreeSet<String>,
    /// The claim timeout to set on any consumer that this worker creates.
    claim_timeout: Option<Duration>,
    warn: Warn,
    /// The last error that was warned about. It is cleared when the queue works again.
    last_error: Option<String>,

    consumers: HashMap<Requirements, PullConsumer>,
    /// The requirements for which a job may be waiting. They are tried in turn.
    candidates: VecDeque<Requirements>,
    last_scan: Option<Instant>,
    /// The subjects of the jobs that the last scan found, kept until their consumer has been
    /// checked.
    unchecked: HashMap<Requirements, HashSet<String>>,
    /// The consumers that seemed stuck when they were last checked.
    suspects: HashSet<Requirements>,
    /// The other releases that we have already warned about.
    refused_releases: HashSet<String>,
    wake_ups: Receiver<Requirements>,
    _subscription: Subscription,
}

impl<'a> JobFetcher<'a> {
    pub fn new(
        connection: &'a Connection,
        languages: &'a BTreeSet<String>,
        claim_timeout: Option<Duration>,
        warn: Warn,
    ) -> Result<Self> {
        let (sender, wake_ups) = mpsc::sync_channel(MAX_WAKE_UPS);
        let on_wake_up = move |message: async_nats::Message| {
            _ = sender.try_send(Requirements(text::from_bytes(&message.payload)))
        };
        let _subscription = connection.subscribe(WAKE.into(), on_wake_up)?;

        let (consumers, candidates, unchecked, suspects, refused_releases) = Default::default();
        Ok(Self {
            connection,
            languages,
            claim_timeout,
            warn,
            last_error: None,
            consumers,
            candidates,
            last_scan: None,
            unchecked,
            suspects,
            refused_releases,
            wake_ups,
            _subscription,
        })
    }

    /// Returns the next job and the timeout of its claim, or `None` after a short wait.
    pub fn next(&mut self) -> Option<(Message, JobId, Duration)> {
        self.try_next().unwrap_or_else(|error| {
            let message = error.to_string();
            if self.last_error.replace(message.clone()).is_none_or(|last| last != message) {
                (self.warn)(&format!("{message}; trying again"));
            }
            None
        })
    }

    fn try_next(&mut self) -> Result<Option<(Message, JobId, Duration)>> {
        let wait = if self.candidates.is_empty() { WAKE_UP_WAIT } else { Duration::ZERO };
        let woken: Vec<_> =
            self.wake_ups.recv_timeout(wait).into_iter().chain(self.wake_ups.try_iter()).collect();
        woken.into_iter().for_each(|requirements| self.consider(requirements));

        if self.last_scan.is_none_or(|at| at.elapsed() >= SCAN_INTERVAL) {
            self.last_scan = Some(Instant::now());
            self.scan()?;
            self.last_error.take_if(|_| self.candidates.is_empty());
        }

        while let Some(requirements) = self.candidates.pop_front() {
            let consumer = self
                .consumers
                .remove(&requirements)
                .map_or_else(|| self.consumer(&requirements), Ok)?;
            let message = self.connection.call(async {
                consumer.fetch().max_messages(1).messages().await?.next().await.transpose()
            })?;
            let timeout = consumer.cached_info().config.ack_wait;
            if message.is_none() && self.is_stuck(&requirements, &consumer)? {
                (self.warn)(&format!(
                    "the consumer {} passes jobs over; making it again",
                    requirements.0
                ));
                let jobs = self
                    .connection
                    .call(self.connection.jetstream.get_stream_no_info(JOBS_STREAM))?;
                self.connection.call(jobs.delete_consumer(&requirements.0))?;
                self.candidates.push_back(requirements);
                continue;
            }
            self.consumers.insert(requirements.clone(), consumer);

            if let Some((job_id, message)) =
                message.and_then(|message| Some((JobId::parse(&message.subject)?, message)))
            {
                self.candidates.push_back(requirements);
                return Ok(Some((message, job_id, timeout)));
            }
        }
        Ok(None)
    }

    /// Lists the subjects of the stored jobs that match `filter`, whether claimed or not.
    fn job_subjects(&self, filter: &str) -> Result<Vec<String>> {
        self.connection.call(async {
            let jobs = self.connection.jetstream.get_stream_no_info(JOBS_STREAM).await?;
            let subjects = jobs.info_with_subjects(filter).await?.map_ok(|(subject, _)| subject);
            Ok::<_, async_nats::Error>(subjects.try_collect().await?)
        })
    }

    fn scan(&mut self) -> Result<()> {
        let subjects = self
            .job_subjects(">")
            .or_else(|_| self.connection.create_streams().and_then(|()| self.job_subjects(">")))?;

        self.unchecked.clear();
        for subject in subjects {
            let Some(JobId { requirements, .. }) = JobId::parse(&subject) else { continue };
            self.unchecked.entry(requirements.clone()).or_default().insert(subject);
            self.consider(requirements);
        }
        self.suspects.retain(|requirements| self.unchecked.contains_key(requirements));
        Ok(())
    }

    /// Whether a consumer that just returned no job is skipping stored jobs.
    ///
    /// NATS never moves a consumer backwards. If the stream loses its messages and numbers new ones
    /// from the start, the consumer skips all those below its old position, and they are never
    /// delivered.
    fn is_stuck(&mut self, requirements: &Requirements, consumer: &PullConsumer) -> Result<bool> {
        let Some(before) = self.unchecked.remove(requirements) else { return Ok(false) };
        let state = self.connection.call(consumer.get_info())?;
        let jobs = self.connection.call(self.connection.jetstream.get_stream(JOBS_STREAM))?;
        let is_ahead = state.delivered.stream_sequence > jobs.cached_info().state.last_sequence;

        let after = self.job_subjects(&requirements.subject_filter())?;
        let still_stored = after.iter().filter(|subject| before.contains(*subject)).count();

        // A job stays in the stream for a moment after it is acknowledged, so the consumer must
        // look stuck twice in a row.
        let was_suspect = self.suspects.remove(requirements);
        let is_suspect = is_ahead || still_stored > state.num_ack_pending;
        if is_suspect && !was_suspect {
            self.suspects.insert(requirements.clone());
        }
        Ok(is_suspect && was_suspect)
    }

    /// Makes these requirements a candidate, if this worker meets them.
    fn consider(&mut self, requirements: Requirements) {
        let (theirs, ours) = (requirements.release(), release());
        if theirs != ours && self.refused_releases.insert(theirs.clone()) {
            let theirs = text::fit(&text::line(&theirs), 40);
            (self.warn)(&format!(
                "refusing the jobs of release {theirs}, because this worker runs release {ours}; run the same release everywhere"
            ));
        }
        if theirs == ours
            && requirements.languages().is_subset(self.languages)
            && !self.candidates.contains(&requirements)
        {
            self.candidates.push_back(requirements);
        }
    }

    /// Gets or creates the consumer for these requirements, which all workers share.
    fn consumer(&self, requirements: &Requirements) -> Result<PullConsumer> {
        let config = pull::Config {
            durable_name: Some(requirements.0.clone()),
            filter_subject: requirements.subject_filter(),
            ack_wait: self.claim_timeout.unwrap_or(DEFAULT_CLAIM_TIMEOUT),
            inactive_threshold: CONSUMER_EXPIRY,
            max_ack_pending: -1,
            ..Default::default()
        };
        let jobs =
            self.connection.call(self.connection.jetstream.get_stream_no_info(JOBS_STREAM))?;
        let consumer: PullConsumer =
            self.connection.call(jobs.get_or_create_consumer(&requirements.0, config))?;

        let timeout = consumer.cached_info().config.ack_wait;
        if self.claim_timeout.is_some_and(|wanted| wanted != timeout) {
            (self.warn)(&format!(
                "a claim lasts {}, because the NATS consumer {} was created with that timeout; delete the consumer to change it",
                Time(timeout),
                requirements.0
            ));
        }
        Ok(consumer)
    }
}
