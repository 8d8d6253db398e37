//! Operations for admins: the server's health, announcements, and downloading the sources.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, Write};

use jiff::Timestamp;
use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_base::verdict::Verdict;
use tribunal_engine::Fleet;
use tribunal_sandbox::Level;
use zip::write::SimpleFileOptions;

use super::error::{ServiceResult, require};
use super::{Gradebook, RegradeReport, Service, require_admin};
use crate::store::User;

const MAX_ANNOUNCEMENT_CHARS: usize = 4000;

/// The state of the server, for the admin's page and for metrics.
pub struct Health {
    pub waiting: usize,
    pub running: usize,
    pub slots: usize,
    pub sandbox: Level,
    /// The connected workers, if grading goes through a queue.
    pub fleet: Option<Fleet>,
    pub verdicts: Vec<(Verdict, i64)>,
    /// Files that do not load, and `[students]` tables of an assignment that match no account.
    pub faults: Vec<String>,
    pub last_fault: Option<(Timestamp, String)>,
    /// For each problem, how many submissions were graded on an earlier version of it.
    pub outdated: BTreeMap<String, i64>,
    pub regrades: Vec<RegradeReport>,
}

impl Health {
    pub(crate) fn judge_errors(&self) -> i64 {
        self.verdicts
            .iter()
            .find(|(verdict, _)| *verdict == Verdict::JudgeError)
            .map_or(0, |(_, count)| *count)
    }
}

impl Service {
    /// Checks that the database can be read.
    pub(crate) fn ping(&self) -> ServiceResult<()> {
        Ok(self.store.submission(0).map(drop)?)
    }

    pub(crate) fn health(&self, user: &User) -> ServiceResult<Health> {
        require_admin(user)?;
        let (library, people) = (self.library.snapshot(), self.store.users()?);

        let mut faults = library.faults.clone();
        for assignment in &library.assignments {
            faults.extend(assignment.student_entries(&people).1.iter().map(|name| {
                format!(
                    "in {}, the table for `{name}` matches no account, or matches one that already has a table",
                    assignment.id()
                )
            }));
        }

        let mut outdated = BTreeMap::new();
        for group in self.store.version_counts()? {
            let partial = library.is_partial(group.assignment.as_deref());
            if library.problem(&group.problem).is_some_and(|current| {
                (&current.digest, partial) != (&group.snapshot, group.partial)
            }) {
                *outdated.entry(group.problem).or_default() += group.count;
            }
        }

        // A job that was sent to the queue counts as waiting until a worker takes it.
        let ((unstarted, started), fleet) =
            (self.queue.counts(), self.engine.queue().map(|queue| queue.fleet()));
        let running = if fleet.is_some() { self.pending.running().min(started) } else { started };
        Ok(Health {
            waiting: unstarted + started - running,
            running,
            slots: fleet.as_ref().map_or(self.engine.slots(), |fleet| {
                fleet.workers.iter().map(|worker| worker.slots).sum()
            }),
            sandbox: self.engine.level(),
            fleet,
            verdicts: self.store.verdict_counts()?,
            faults,
            last_fault: lock(&self.last_fault).clone(),
            outdated,
            regrades: self.store.regrades(i64::MAX, 10)?.into_iter().map(Into::into).collect(),
        })
    }

    pub(crate) fn announce(
        &self,
        user: &User,
        assignment: Option<&str>,
        text: &str,
    ) -> ServiceResult<()> {
        require_admin(user)?;
        assignment
            .map(|id| self.library.snapshot().visible_assignment(user, id).map(drop))
            .transpose()?;
        require!(
            (1..=MAX_ANNOUNCEMENT_CHARS).contains(&text.trim().chars().count()),
            Invalid,
            "write an announcement of 1 to {MAX_ANNOUNCEMENT_CHARS} characters"
        );
        Ok(self.store.add_announcement(assignment, text.trim())?)
    }

    pub(crate) fn withdraw_announcement(&self, user: &User, id: i64) -> ServiceResult<()> {
        require_admin(user)?;
        Ok(self.store.remove_announcement(id)?)
    }

    /// Makes a zip of the submissions that count, laid out as `NAME/PROBLEM/FILE`, which `batch`
    /// can read.
    pub(crate) fn sources(&self, user: &User, assignment: &str) -> ServiceResult<File> {
        Ok(self.zip_sources(&self.gradebook(user, assignment)?)?)
    }

    fn zip_sources(&self, gradebook: &Gradebook) -> Result<File> {
        let mut zip = zip::ZipWriter::new(tempfile::tempfile()?);
        for row in &gradebook.rows {
            for (problem, mark) in gradebook.problems.iter().zip(&row.marks) {
                let Some(counted) = mark.counted else { continue };
                for file in self.store.files(counted.id)? {
                    let name = format!("{}/{problem}/{}", row.user.name, file.name);
                    zip.start_file(name, SimpleFileOptions::default())?;
                    zip.write_all(&file.content)?;
                }
            }
        }

        let mut file = zip.finish()?;
        file.rewind()?;
        Ok(file)
    }
}
