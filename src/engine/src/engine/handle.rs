//! Starts a job on a thread of its own, and gives its events, its grade and a way to cancel it.
//!
//! No job outlives its handle: when that is gone, so are the job's programs and files.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Context, Result, bail};

use super::{Emit, Engine, Event, Job, Options, Reading, grading};
use crate::judge::Grade;
use crate::problem::Problem;

/// A running job. Dropping the handle cancels the job and waits for it to stop.
pub struct JobHandle {
    events: Receiver<Event>,
    cancel: Cancel,
    thread: Option<JoinHandle<Result<Grade>>>,
}

impl Engine {
    /// Grades the file or folder at `submission` on all of a problem's cases, and waits for the
    /// grade. To choose cases or options, follow the progress or cancel, use [`Self::submit`].
    pub fn grade(self: &Arc<Self>, problem: &Problem, submission: &Path) -> Result<Grade> {
        let cancel = Cancel::default();
        let snapshot = self.snapshot(problem, &problem.cases_to_grade(&[])?, &cancel)?;
        let source = self.read_submission(submission, problem, &mut Reading::default())?;
        self.submit(Job::new(snapshot, source, Options::default()), &cancel)?.wait()
    }

    /// Starts `job`, which is cancelled along with `parent`.
    pub fn submit(self: &Arc<Self>, job: Job, parent: &Cancel) -> Result<JobHandle> {
        let Some(queue) = self.queue().cloned() else { return self.submit_here(job, parent) };
        let languages = self.languages_of(&job)?;
        JobHandle::start(job, parent, move |job, emit, cancel| {
            queue.grade(job, &languages, emit, cancel)
        })
    }

    /// Like [`Self::submit`], but always grades on this machine, even if there is a queue.
    pub fn submit_here(self: &Arc<Self>, job: Job, parent: &Cancel) -> Result<JobHandle> {
        let engine = self.clone();
        JobHandle::start(job, parent, move |job, emit, cancel| {
            grading::grade(&engine, &engine.client_for(job.owner, cancel), job, emit)
        })
    }
}

impl JobHandle {
    fn start(
        job: Job,
        parent: &Cancel,
        grade: impl FnOnce(&Job, Emit, &Cancel) -> Result<Grade> + Send + 'static,
    ) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let cancel = parent.child();
        let span = tracing::info_span!("job", problem = job.problem.id, of = job.submission.name);

        let job_cancel = cancel.clone();
        let work = move || {
            // A failed send is ignored, since nobody has to listen to the events.
            let emit = move |event| drop(sender.send(event));
            span.in_scope(|| grade(&job, &emit, &job_cancel))
        };
        let thread = thread::Builder::new().spawn(work).context("cannot start a thread")?;
        Ok(Self { events, cancel, thread: Some(thread) })
    }

    /// Waits for each event in turn, and ends when the job does.
    pub fn events(&self) -> impl Iterator<Item = Event> + '_ {
        self.events.iter()
    }

    /// Stops the job's programs at once. Other jobs go on.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Waits for the job to end, and returns its grade.
    pub fn wait(mut self) -> Result<Grade> {
        match self.thread.take().map(JoinHandle::join) {
            Some(Ok(graded)) => graded,
            Some(Err(_)) | None => {
                bail!(Machine, "the grader had an internal error; please report this")
            }
        }
    }
}

impl Drop for JobHandle {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.cancel();
            let _ = thread.join();
        }
    }
}
