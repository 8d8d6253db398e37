//! Grades a JE again by itself, a few times, so that a fault which passes needs nobody's attention.
//!
//! The JE stays the submission's grade meanwhile, and only a real verdict replaces it. A problem that
//! has been edited since is left for an admin to regrade.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_base::verdict::Verdict;

use super::grading::{Task, basis};
use super::{Service, Upload};
use crate::store::Filter;

/// The wait before each further try.
const WAITS: [Duration; 3] =
    [Duration::from_secs(10), Duration::from_secs(60), Duration::from_secs(600)];
/// Only so many of the latest are tried again after a start.
const MAX_AT_START: usize = 1000;

/// When each is due, with the submission and the number of tries that it has had.
#[derive(Default)]
pub(crate) struct Retries(Mutex<BTreeSet<(Instant, i64, usize)>>);

impl Retries {
    pub(crate) fn plan(&self, submission: i64, tries: usize) {
        if let Some(wait) = WAITS.get(tries) {
            lock(&self.0).insert((Instant::now() + *wait, submission, tries));
        }
    }

    fn take_due(&self) -> Option<(Instant, i64, usize)> {
        let mut planned = lock(&self.0);
        planned.first().filter(|(due, ..)| *due <= Instant::now())?;
        planned.pop_first()
    }
}

impl Service {
    /// A start often follows a repair. With a queue, though, a stored JE may be of a job that ends
    /// the workers that take it.
    pub(super) fn retry_stored_failures(&self) -> Result<()> {
        if self.engine.queue().is_none() {
            let failed = Filter { verdict: Some(Verdict::JudgeError), ..Filter::default() };
            for submission in self.store.submissions(&failed, MAX_AT_START)? {
                self.retries.plan(submission.id, 0);
            }
        }
        Ok(())
    }

    /// Runs until it is cancelled.
    pub(super) fn queue_retries(&self) {
        while self.cancel.sleep(Duration::from_secs(1)).is_ok() {
            while let Some((_, id, tries)) = self.retries.take_due() {
                let retry = move |service: &Service| {
                    if let Err(error) = service.retry(id, tries + 1) {
                        service.note_fault(&error);
                    }
                };
                self.queue.push(None, Task::Errand(Box::new(retry)));
            }
        }
    }

    fn retry(&self, id: i64, tries: usize) -> Result<()> {
        let Some(submission) = self.store.submission(id)? else { return Ok(()) };
        let shelf = self.library.shelf_for(&submission.problem);
        let (digest, _) = basis(&shelf, &submission);
        let failed = submission.graded.as_ref().filter(|graded| {
            graded.verdict == Verdict::JudgeError && digest.is_some() && graded.snapshot == digest
        });
        let Some(failed) = failed else { return Ok(()) };

        let upload = Upload { files: self.store.files(id)?, language: submission.language.clone() };
        let (graded, may_heal) = self.grade(&shelf, &submission, &upload, None)?;
        self.cancel.check()?;
        if may_heal {
            self.retries.plan(id, tries);
        } else if graded.whole.verdict != Verdict::JudgeError {
            self.store_if_current(&shelf, &submission, &graded, Some(failed.id))?;
        }
        Ok(())
    }
}
