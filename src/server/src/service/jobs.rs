//! Long work that a teacher starts from a page and watches, such as an import or `harden`.
//!
//! A job takes its turn in the grading queue. It is kept only in memory: each changes its files all or
//! nothing, so after a restart it is simply asked for again.

use std::sync::Mutex;

use tokio::sync::watch;
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Result, fault};
use tribunal_base::lock;
use tribunal_base::scheduler::{Client, Owner};
use tribunal_course::assignment::Standing;

use super::error::{ServiceError, ServiceResult, require, service_error};
use super::grading::Task;
use super::{Actor, Service, new_token};

/// How many jobs one person may have under way.
const MAX_RUNNING: usize = 32;
/// How many of one person's finished jobs can still be read.
const MAX_KEPT: usize = 20;

/// The jobs, oldest first.
#[derive(Default)]
pub(super) struct Jobs(Mutex<Vec<JobView>>);

#[derive(Clone)]
pub(crate) struct JobView {
    /// This is random, so that an address from before a restart leads to no other job.
    pub id: String,
    pub title: String,
    /// The id of the problem that it works on, if any.
    pub problem: Option<String>,
    pub state: watch::Receiver<JobState>,
    author: i64,
    cancel: Cancel,
}

#[derive(Clone)]
pub(crate) enum JobState {
    Queued,
    /// What it is doing, and how many steps of how many it has done, if it counts them.
    Running(String, Option<(usize, usize)>),
    Done(ServiceResult<JobReport>),
}

#[derive(Clone, Default)]
pub(crate) struct JobReport {
    /// What the command would print.
    pub text: String,
    /// What it would print as JSON.
    pub json: serde_json::Value,
    /// If it found that `regen` has something to write, whether that was with `force`.
    pub regen_would_write: Option<bool>,
    /// The ids of the problems that it made.
    pub new_problems: Vec<String>,
    pub forecast: Option<Forecast>,
}

pub(super) struct NewJob {
    pub title: String,
    pub problem: Option<String>,
    /// Whether asking again while it runs means the same job, as with a double click.
    pub is_shared: bool,
}

/// What a job's work is given.
pub(super) struct Running<'a> {
    pub client: Client,
    pub owner: Owner,
    pub cancel: &'a Cancel,
    state: &'a watch::Sender<JobState>,
}

/// What a regrade would change.
#[derive(Clone, Default)]
pub(crate) struct Forecast {
    /// How many submissions were graded on an earlier version, and so were tried.
    pub tried: usize,
    pub moves: Vec<MarkMove>,
}

#[derive(Clone)]
pub(crate) struct MarkMove {
    pub assignment: String,
    pub student: String,
    /// The points for the cases, since those are all that a regrade changes.
    pub before: Standing,
    pub after: Standing,
}

impl Running<'_> {
    pub fn say(&self, doing: &str) {
        self.state.send_replace(JobState::Running(doing.into(), None));
    }

    /// Counts one more of `total` steps as done.
    pub fn step(&self, total: usize) {
        self.state.send_modify(|state| {
            if let JobState::Running(_, steps) = state {
                *steps = Some((steps.map_or(1, |(done, _)| done + 1).min(total), total));
            }
        });
    }
}

impl JobReport {
    /// Takes a command's text, without its colours.
    pub(super) fn new(text: &str) -> Self {
        Self { text: anstream::adapter::strip_str(text).to_string(), ..Self::default() }
    }
}

impl JobView {
    /// A job whose thread has panicked never says that it is done, but its channel closes.
    pub fn state(&self) -> JobState {
        let has_ended = self.state.has_changed().is_err();
        match self.state.borrow().clone() {
            JobState::Queued | JobState::Running(..) if has_ended => {
                JobState::Done(Err(fault!(Machine, "a job ended without a result").into()))
            }
            state @ (JobState::Queued | JobState::Running(..) | JobState::Done(_)) => state,
        }
    }

    fn is_done(&self) -> bool {
        self.state.has_changed().is_err() || matches!(*self.state.borrow(), JobState::Done(_))
    }

    pub async fn result(mut self) -> ServiceResult<JobReport> {
        loop {
            if let JobState::Done(result) = self.state() {
                return result;
            }
            let _ = self.state.changed().await;
        }
    }
}

impl Service {
    pub(super) fn start_job(
        &self,
        actor: &Actor,
        NewJob { title, problem, is_shared }: NewJob,
        work: impl FnOnce(&Service, &Running) -> Result<JobReport> + Send + 'static,
    ) -> ServiceResult<JobView> {
        let mut jobs = lock(&self.jobs.0);
        let running = || jobs.iter().filter(|job| job.author == actor.id && !job.is_done());
        if let Some(same) =
            running().find(|job| is_shared && (&job.title, &job.problem) == (&title, &problem))
        {
            return Ok(same.clone());
        }
        require!(
            running().count() < MAX_RUNNING,
            TooMany,
            "you have {MAX_RUNNING} jobs under way; wait for one"
        );

        let is_finished = |job: &JobView| job.author == actor.id && job.is_done();
        let mut surplus =
            jobs.iter().filter(|job| is_finished(job)).count().saturating_sub(MAX_KEPT);
        jobs.retain(|job| {
            let is_dropped = surplus > 0 && is_finished(job);
            surplus -= usize::from(is_dropped);
            !is_dropped
        });

        let ((sender, state), cancel) = (watch::channel(JobState::Queued), self.cancel.child());
        let job = JobView {
            id: new_token()?,
            title,
            problem,
            state,
            author: actor.id,
            cancel: cancel.clone(),
        };
        jobs.push(job.clone());

        let owner = Owner::person(actor.id);
        let run = move |service: &Service| {
            let client = service.engine.client_for(owner, &cancel);
            let running = Running { client, owner, cancel: &cancel, state: &sender };
            running.say("starting");
            let result = cancel.check().and_then(|()| work(service, &running));
            // Whoever hears that it is done must find its changes served.
            service.library.refresh();

            let result = result.map_err(|error| match cancel.is_cancelled() {
                true => service_error!(Conflict, "it was stopped"),
                false => ServiceError::for_teacher(error, service.settings.wording),
            });
            result
                .as_ref()
                .err()
                .and_then(|error| error.cause.as_ref())
                .inspect(|cause| service.report_fault(cause));
            sender.send_replace(JobState::Done(result));
        };
        self.queue.push(Some(owner), Task::Closure(Box::new(run)));
        Ok(job)
    }

    /// Finds one of the actor's own jobs.
    pub(crate) fn job(&self, actor: &Actor, id: &str) -> ServiceResult<JobView> {
        let jobs = lock(&self.jobs.0);
        let job = jobs
            .iter()
            .find(|job| job.id == id && job.author == actor.id && actor.preview.is_none());
        job.cloned().ok_or(service_error!(
            NotFound,
            "you have no such job; jobs are forgotten when the server restarts, so look at the problem's page"
        ))
    }

    pub(crate) fn stop_job(&self, actor: &Actor, id: &str) -> ServiceResult<JobView> {
        self.job(actor, id).inspect(|job| job.cancel.cancel())
    }
}
