//! The threads that take work from the queue, and the life of a submission there.
//!
//! A submission leaves the queue only with a stored grade, made on the problem as it then is. What
//! keeps it from being judged becomes its JE.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use tokio::sync::oneshot;

use super::library::Shelf;
use super::{Answer, Service, Upload};
use crate::base::error::{Fault, Result, fault};
use crate::base::lock;
use crate::base::verdict::Verdict;
use crate::engine::{Event, Job, Options};
use crate::judge::{CaseResult, Grade, public_names};
use crate::problem::Problem;
use crate::scheduler::Turns;
use crate::store::{NewGrade, Submission};

/// Of a job that the machine has failed.
const TRIES: usize = 3;
const PAUSE: Duration = Duration::from_secs(1);

pub enum Task {
    Grade(i64),
    /// Something that a person is waiting for, and that need not outlast the server.
    Errand(Box<dyn FnOnce(&Service) + Send>),
}

impl Task {
    /// It is not done if nobody waits any more.
    pub fn errand<T: Send + 'static>(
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
fn basis(shelf: &Shelf, submission: &Submission) -> (Option<String>, bool) {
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
        self.queue.push(person, Task::Grade(id));
    }

    pub(super) fn work(&self, turns: &Turns<Task>) {
        while let Ok((task, _turn)) = turns.next(&self.cancel) {
            let done = catch_unwind(AssertUnwindSafe(|| match task {
                Task::Grade(id) => drop(self.settle(id)),
                Task::Errand(errand) => errand(self),
            }));
            if done.is_err() {
                self.note_fault(&fault!(Machine, "the server failed inside; please report this"));
            }
        }
    }

    /// Fails only on cancelling, and the submission is then graded after the next start.
    fn settle(&self, id: i64) -> Result<()> {
        let read = || Ok((self.store.submission(id)?, self.store.files(id)?));
        let (Some(submission), files) = self.persist(read)? else { return Ok(()) };
        let upload = Upload { files, language: submission.language.clone() };

        loop {
            let shelf = self.library.shelf_for(&submission.problem);
            let graded = self.persist(|| self.grade(&shelf, &submission, &upload))?;

            let is_stored = self.persist(|| {
                let _no_regrade_meanwhile = lock(&self.settling);
                if basis(&self.library.shelf(), &submission) != basis(&shelf, &submission) {
                    return Ok(false);
                }
                self.store.add_grade(id, &graded)?;
                self.pending.remove(id);
                Ok(true)
            });
            if is_stored? {
                return Ok(());
            }
        }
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

    fn grade(&self, shelf: &Shelf, submission: &Submission, upload: &Upload) -> Result<NewGrade> {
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
        };

        let graded = match digest {
            Some(_) => self.judge_patiently(submission.id, &job),
            None => Err(fault!(Problem, "the problem is not served now; restore it, and regrade")),
        };
        let whole = graded.unwrap_or_else(|error| self.engine.failure(&job, &error));

        let mut public = whole.clone();
        public.hide_secrets(&job.problem);
        public.cases.iter_mut().for_each(hide_failure);
        Ok(NewGrade { whole, public, snapshot: digest, partial })
    }

    fn judge_patiently(&self, id: i64, job: &Job) -> Result<Grade> {
        for _ in 1..TRIES {
            match self.judge(id, job) {
                Err(error) if error.fault == Fault::Machine => self.note_fault(&error),
                graded => return graded,
            }
            self.cancel.sleep(PAUSE)?;
        }
        self.judge(id, job)
    }

    fn judge(&self, id: i64, job: &Job) -> Result<Grade> {
        self.pending.begin(id);
        let running = self.engine.submit(job.clone(), &self.cancel)?;

        let problem = &job.problem;
        let mut cases = problem.cases.iter().zip(public_names(problem));
        for event in running.events() {
            let Event::Judged(whole) = event else { continue };
            let Some((case, name)) = cases.next() else { break };

            let mut public = whole.clone();
            public.hide_if_secret(case, &name);
            hide_failure(&mut public);
            self.pending.report(id, public, whole);
        }
        running.wait()
    }
}
