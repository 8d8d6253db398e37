//! Finds a worker its next job. It asks for one at a time, and only for those that it can do.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use async_nats::jetstream::Message;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use futures_util::{StreamExt, TryStreamExt};
use tribunal_base::error::Result;
use tribunal_base::text;
use tribunal_base::units::Time;

use super::link::Listening;
use super::messages::{JOBS, Needs, Ticket, WAKE, release};
use super::{Complain, Link};

/// Nothing wakes a worker for a job whose claim has run out, so it also looks this often.
const SURVEY: Duration = Duration::from_secs(1);
const CLAIM: Duration = Duration::from_secs(10);
/// When no worker has asked it for a job.
const CONSUMERS_LAST: Duration = Duration::from_secs(7 * 24 * 3600);
const GLANCE: Duration = Duration::from_millis(200);
/// Of wake-up calls that nobody has read, as the worker is busy.
const MAX_CALLS: usize = 256;

pub(crate) struct Intake<'a> {
    link: &'a Link,
    languages: &'a BTreeSet<String>,
    /// For a consumer that this worker is the first to make.
    claim: Option<Duration>,
    complain: Complain,
    /// What was last said of the queue, until it works again.
    trouble: Option<String>,

    consumers: HashMap<Needs, PullConsumer>,
    /// Those for which a job may be waiting. They take turns.
    likely: VecDeque<Needs>,
    surveyed: Option<Instant>,
    /// The subjects of the jobs that the last survey found, until their consumer has been checked.
    unchecked: HashMap<Needs, HashSet<String>>,
    /// The consumers that seemed stuck when they were last checked.
    suspects: HashSet<Needs>,
    refused: HashSet<String>,
    calls: Receiver<Needs>,
    _listening: Listening,
}

impl<'a> Intake<'a> {
    pub fn new(
        link: &'a Link,
        languages: &'a BTreeSet<String>,
        claim: Option<Duration>,
        complain: Complain,
    ) -> Result<Self> {
        let (caller, calls) = mpsc::sync_channel(MAX_CALLS);
        let call = move |it: async_nats::Message| {
            _ = caller.try_send(Needs(text::from_bytes(&it.payload)))
        };
        let _listening = link.listen(WAKE.into(), call)?;

        let (consumers, likely, unchecked, suspects, refused) = Default::default();
        Ok(Self {
            link,
            languages,
            claim,
            complain,
            trouble: None,
            consumers,
            likely,
            surveyed: None,
            unchecked,
            suspects,
            refused,
            calls,
            _listening,
        })
    }

    /// With how long a claim on it lasts. `None` after a short wait.
    pub fn next(&mut self) -> Option<(Message, Ticket, Duration)> {
        self.look().unwrap_or_else(|error| {
            let trouble = error.to_string();
            if self.trouble.replace(trouble.clone()).is_none_or(|last| last != trouble) {
                (self.complain)(&format!("{trouble}; trying again"));
            }
            None
        })
    }

    fn look(&mut self) -> Result<Option<(Message, Ticket, Duration)>> {
        let wait = if self.likely.is_empty() { GLANCE } else { Duration::ZERO };
        let called: Vec<_> =
            self.calls.recv_timeout(wait).into_iter().chain(self.calls.try_iter()).collect();
        called.into_iter().for_each(|needs| self.consider(needs));

        if self.surveyed.is_none_or(|at| at.elapsed() >= SURVEY) {
            self.surveyed = Some(Instant::now());
            self.survey()?;
            self.trouble.take_if(|_| self.likely.is_empty());
        }

        while let Some(needs) = self.likely.pop_front() {
            let consumer =
                self.consumers.remove(&needs).map_or_else(|| self.consumer(&needs), Ok)?;
            let message = self.link.call(async {
                consumer.fetch().max_messages(1).messages().await?.next().await.transpose()
            })?;
            let length = consumer.cached_info().config.ack_wait;
            if message.is_none() && self.is_stuck(&needs, &consumer)? {
                (self.complain)(&format!(
                    "the consumer {} passes jobs over; making it again",
                    needs.0
                ));
                let jobs = self.link.call(self.link.jetstream.get_stream_no_info(JOBS))?;
                self.link.call(jobs.delete_consumer(&needs.0))?;
                self.likely.push_back(needs);
                continue;
            }
            self.consumers.insert(needs.clone(), consumer);

            if let Some((ticket, message)) =
                message.and_then(|it| Some((Ticket::of(&it.subject)?, it)))
            {
                self.likely.push_back(needs);
                return Ok(Some((message, ticket, length)));
            }
        }
        Ok(None)
    }

    /// The subjects of the stored jobs that match, claimed or not.
    fn jobs(&self, filter: &str) -> Result<Vec<String>> {
        self.link.call(async {
            let jobs = self.link.jetstream.get_stream_no_info(JOBS).await?;
            let subjects = jobs.info_with_subjects(filter).await?.map_ok(|(subject, _)| subject);
            Ok::<_, async_nats::Error>(subjects.try_collect().await?)
        })
    }

    fn survey(&mut self) -> Result<()> {
        let subjects =
            self.jobs(">").or_else(|_| self.link.prepare().and_then(|()| self.jobs(">")))?;

        self.unchecked.clear();
        for subject in subjects {
            let Some(Ticket { needs, .. }) = Ticket::of(&subject) else { continue };
            self.unchecked.entry(needs.clone()).or_default().insert(subject);
            self.consider(needs);
        }
        self.suspects.retain(|needs| self.unchecked.contains_key(needs));
        Ok(())
    }

    /// For a consumer that has just had no job to give. NATS never moves one backwards. So if the
    /// stream has lost its messages and numbers them afresh, the consumer passes over all below its
    /// old place, and those are then neither delivered nor claimed.
    fn is_stuck(&mut self, needs: &Needs, consumer: &PullConsumer) -> Result<bool> {
        let Some(before) = self.unchecked.remove(needs) else { return Ok(false) };
        let state = self.link.call(consumer.get_info())?;
        let jobs = self.link.call(self.link.jetstream.get_stream(JOBS))?;
        let is_ahead = state.delivered.stream_sequence > jobs.cached_info().state.last_sequence;

        let after = self.jobs(&needs.subjects())?;
        let throughout = after.iter().filter(|subject| before.contains(*subject)).count();

        // A job leaves the stream a moment after it is acknowledged, so one look is not enough.
        let was_suspect = self.suspects.remove(needs);
        let is_suspect = is_ahead || throughout > state.num_ack_pending;
        if is_suspect && !was_suspect {
            self.suspects.insert(needs.clone());
        }
        Ok(is_suspect && was_suspect)
    }

    fn consider(&mut self, needs: Needs) {
        let (theirs, ours) = (needs.release(), release());
        if theirs != ours && self.refused.insert(theirs.clone()) {
            let theirs = text::fit(&text::line(&theirs), 40);
            (self.complain)(&format!(
                "refusing the jobs of release {theirs}, as this worker is of {ours}; run one release everywhere"
            ));
        }
        if theirs == ours
            && needs.languages().is_subset(self.languages)
            && !self.likely.contains(&needs)
        {
            self.likely.push_back(needs);
        }
    }

    /// All workers share it.
    fn consumer(&self, needs: &Needs) -> Result<PullConsumer> {
        let config = pull::Config {
            durable_name: Some(needs.0.clone()),
            filter_subject: needs.subjects(),
            ack_wait: self.claim.unwrap_or(CLAIM),
            inactive_threshold: CONSUMERS_LAST,
            max_ack_pending: -1,
            ..Default::default()
        };
        let jobs = self.link.call(self.link.jetstream.get_stream_no_info(JOBS))?;
        let consumer: PullConsumer =
            self.link.call(jobs.get_or_create_consumer(&needs.0, config))?;

        let length = consumer.cached_info().config.ack_wait;
        if self.claim.is_some_and(|wanted| wanted != length) {
            (self.complain)(&format!(
                "a claim lasts {}, as the consumer {} was made so; delete it to change that",
                Time(length),
                needs.0
            ));
        }
        Ok(consumer)
    }
}
