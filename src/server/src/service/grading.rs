//! The threads that take work from the queue, and the life of a submission there.
//!
//! A submission leaves the queue only with a stored grade, made on the problem as it then is. What
//! keeps it from being judged becomes its JE.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{Builder, Scope};
use std::time::Duration;

use tokio::sync::oneshot;
use tribunal_base::error::{Detail, Error, Fault, Result, fault};
use tribunal_base::lock;
use tribunal_base::scheduler::{Owner, Turns};
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::{CaseResult, Grade};
use tribunal_engine::problem::Problem;
use tribunal_engine::{Event, Job, Options};

use super::library::Shelf;
use super::{Answer, Service, Upload};
use crate::store::{NewGrade, Submission};

const PAUSE: Duration = Duration::from_secs(1);

pub(crate) enum Task {
    /// A submission, and who is waiting for it.
    Grade(i64, Option<Owner>),
    /// Something that a person is waiting for, and that need not outlast the server.
    Errand(Box<dyn FnOnce(&Service) + Send>),
}

impl Task {
    /// It is not done if nobody waits any more.
    pub(crate) fn errand<T: Send + 'static>(
        work: impl FnOnce(&Service) -> Answer<T> + Send + 'static,
    ) -> (Self, oneshot::Receiver<Answer<T>>) {
        let (sender, answer) = oneshot::channel();
        let errand = move |service: &Service| {
            if !sender.is_closed() {
                let _ = sender.send(work(service));
            }
        };
        (Self::Errand(Box::new(errand)), answer)
    }
}

/// The snapshot's digest and the scoring, which together decide a submission's grade.
pub(super) fn basis(shelf: &Shelf, submission: &Submission) -> (Option<String>, bool) {
    let digest = shelf.problem(&submission.problem).map(|it| it.digest.clone());
    (digest, shelf.is_partial(submission.assignment.as_deref()))
}

/// Why the judge failed is for an admin: it may quote a path or a checker.
pub(super) fn hide_failure(case: &mut CaseResult) {
    if case.verdict == Verdict::JudgeError {
        case.message = Some("the judge failed, which is no fault of the submission".into());
        case.evidence = None;
    }
}

impl Service {
    pub(super) fn enqueue(&self, id: i64, person: Option<i64>) {
        self.pending.add(id);
        let owner = person.map(Owner::person);
        self.queue.push(owner, Task::Grade(id, owner));
    }

    /// Gives each task a thread when its turn comes. `room` tasks fill the slots.
    pub(super) fn dispatch<'s>(
        &'s self,
        turns: &'s Turns<Task>,
        room: impl Fn() -> usize,
        scope: &'s Scope<'s, '_>,
    ) {
        while let Ok((task, turn)) = turns.next(&room, &self.cancel) {
            let again = if let Task::Grade(id, _) = task { Some(id) } else { None };
            let work = move || {
                self.perform(task);
                drop(turn);
            };
            if let Err(error) = Builder::new().spawn_scoped(scope, work) {
                self.note_fault(&Error::from(error).context("cannot start a thread"));
                again.inspect(|&id| self.enqueue(id, None));
                let _ = self.cancel.sleep(PAUSE);
            }
        }
    }

    fn perform(&self, task: Task) {
        let done = catch_unwind(AssertUnwindSafe(|| match task {
            Task::Grade(id, owner) => drop(self.settle(id, owner)),
            Task::Errand(errand) => errand(self),
        }));
        if done.is_err() {
            self.note_fault(&fault!(Machine, "the server failed inside; please report this"));
        }
    }

    /// Fails only on cancelling, and the submission is then graded after the next start.
    fn settle(&self, id: i64, owner: Option<Owner>) -> Result<()> {
        let read = || Ok((self.store.submission(id)?, self.store.files(id)?));
        let (Some(submission), files) = self.persist(read)? else { return Ok(()) };
        let upload = Upload { files, language: submission.language.clone() };

        loop {
            let shelf = self.library.shelf_for(&submission.problem);
            let (graded, may_heal) =
                self.persist(|| self.grade(&shelf, &submission, &upload, owner))?;
            if self.persist(|| self.store_if_current(&shelf, &submission, &graded, None))? {
                if may_heal {
                    self.retries.plan(id, 0);
                }
                return Ok(());
            }
        }
    }

    /// Returns false, and stores nothing, if the problem has changed since `shelf` was taken.
    pub(super) fn store_if_current(
        &self,
        shelf: &Shelf,
        submission: &Submission,
        graded: &NewGrade,
        replaces: Option<i64>,
    ) -> Result<bool> {
        let _no_regrade_meanwhile = lock(&self.settling);
        if basis(&self.library.shelf(), submission) != basis(shelf, submission) {
            return Ok(false);
        }
        self.store.add_grade(submission.id, graded, replaces)?;
        if replaces.is_none() {
            self.pending.remove(submission.id);
        }
        Ok(true)
    }

    /// Tries until it works, as a full disk may have room later.
    fn persist<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            // The signal that ends the server may have ended the submission's program too.
            self.cancel.check()?;
            match attempt() {
                Ok(done) => return Ok(done),
                Err(error) => self.note_fault(&error),
            }
            self.cancel.sleep(PAUSE)?;
        }
    }

    /// Also returns whether it is a JE that is worth another try later.
    pub(super) fn grade(
        &self,
        shelf: &Shelf,
        submission: &Submission,
        upload: &Upload,
        owner: Option<Owner>,
    ) -> Result<(NewGrade, bool)> {
        let (digest, partial) = basis(shelf, submission);
        let problem = match shelf.problem(&submission.problem) {
            Some(version) => version.snapshot.clone(),
            None => {
                self.engine.snapshot(&Problem::loose(&submission.problem), &[], &self.cancel)?
            }
        };
        let job = Job {
            problem,
            submission: upload.source(),
            options: Options { partial, ..Options::default() },
            owner: owner.unwrap_or_default(),
        };

        let graded = match digest {
            Some(_) => self.judge(submission.id, &job),
            None => Err(fault!(Problem, "the problem is not served now; restore it, and regrade")),
        };
        let is_final =
            graded.as_ref().is_err_and(|error| error.detail() == Some(&Detail::RetriesExhausted));
        let whole = graded.unwrap_or_else(|error| {
            if error.fault == Fault::Machine {
                self.note_fault(&error);
            }
            self.engine.failure(&job, &error)
        });
        let may_heal = whole.verdict == Verdict::JudgeError && !is_final;

        let mut public = Grade { worker: None, ..whole.clone() };
        public.hide_secrets(&job.problem);
        public.cases.iter_mut().for_each(hide_failure);
        Ok((NewGrade { whole, public, snapshot: digest, partial }, may_heal))
    }

    fn judge(&self, id: i64, job: &Job) -> Result<Grade> {
        let running = self.engine.submit(job.clone(), &self.cancel)?;
        let mut next = 0;
        for event in running.events() {
            match event {
                Event::Waiting(reason) => self.pending.explain(id, reason),
                Event::Started => {
                    self.pending.begin(id);
                    next = 0;
                }
                // What is hidden must not depend on another machine's order of events.
                Event::Judged(case)
                    if job.problem.cases.get(next).is_some_and(|it| it.name == case.name) =>
                {
                    self.pending.report(id, case);
                    next += 1;
                }
                Event::Began { .. } | Event::Judged(_) => {}
            }
        }
        running.wait()
    }
}
