//! What only an admin does: see what needs attention, announce, and take the sources away.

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

use super::refusal::{Answer, require};
use super::{Gradebook, Regraded, Service, admin_only};
use crate::store::User;

const LONGEST_ANNOUNCEMENT: usize = 4000;

pub struct Health {
    pub waiting: usize,
    pub running: usize,
    pub slots: usize,
    pub sandbox: Level,
    /// With a queue.
    pub fleet: Option<Fleet>,
    pub verdicts: Vec<(Verdict, i64)>,
    /// Files that do not load, and tables of an assignment that are for nobody.
    pub faults: Vec<String>,
    pub last_fault: Option<(Timestamp, String)>,
    /// By problem, how many submissions were graded on an earlier version of it.
    pub outdated: BTreeMap<String, i64>,
    pub regrades: Vec<Regraded>,
}

impl Health {
    pub(crate) fn judge_errors(&self) -> i64 {
        self.verdicts.iter().find(|it| it.0 == Verdict::JudgeError).map_or(0, |it| it.1)
    }
}

impl Service {
    /// Whether the database answers.
    pub(crate) fn ping(&self) -> Answer<()> {
        Ok(self.store.submission(0).map(drop)?)
    }

    pub fn health(&self, user: &User) -> Answer<Health> {
        admin_only(user)?;
        let (shelf, people) = (self.library.shelf(), self.store.users()?);

        let mut faults = shelf.faults.clone();
        for course in &shelf.courses {
            faults.extend(course.entries(&people).1.iter().map(|name| {
                format!(
                    "in {}, the table for `{name}` fits no account, or one that has another",
                    course.id()
                )
            }));
        }

        let mut outdated = BTreeMap::new();
        for it in self.store.vintages()? {
            let partial = shelf.is_partial(it.assignment.as_deref());
            if shelf
                .problem(&it.problem)
                .is_some_and(|now| (&now.digest, partial) != (&it.snapshot, it.partial))
            {
                *outdated.entry(it.problem).or_default() += it.count;
            }
        }

        // What is in a queue and with no worker has not started.
        let ((unstarted, started), fleet) =
            (self.queue.counts(), self.engine.queue().map(|it| it.fleet()));
        let running = if fleet.is_some() { self.pending.running().min(started) } else { started };
        Ok(Health {
            waiting: unstarted + started - running,
            running,
            slots: fleet
                .as_ref()
                .map_or(self.engine.slots(), |it| it.workers.iter().map(|it| it.slots).sum()),
            sandbox: self.engine.level(),
            fleet,
            verdicts: self.store.verdict_counts()?,
            faults,
            last_fault: lock(&self.last_fault).clone(),
            outdated,
            regrades: self.store.regrades(i64::MAX, 10)?.into_iter().map(Into::into).collect(),
        })
    }

    pub(crate) fn announce(&self, user: &User, assignment: Option<&str>, text: &str) -> Answer<()> {
        admin_only(user)?;
        assignment.map(|id| self.library.shelf().course_for(user, id).map(drop)).transpose()?;
        require!(
            (1..=LONGEST_ANNOUNCEMENT).contains(&text.trim().chars().count()),
            Invalid,
            "write an announcement of 1 to {LONGEST_ANNOUNCEMENT} characters"
        );
        Ok(self.store.add_announcement(assignment, text.trim())?)
    }

    pub(crate) fn withdraw_announcement(&self, user: &User, id: i64) -> Answer<()> {
        admin_only(user)?;
        Ok(self.store.remove_announcement(id)?)
    }

    /// A zip of the submissions that count, as `NAME/PROBLEM/FILE`, which `batch` reads.
    pub(crate) fn sources(&self, user: &User, assignment: &str) -> Answer<File> {
        Ok(self.zipped(&self.gradebook(user, assignment)?)?)
    }

    fn zipped(&self, book: &Gradebook) -> Result<File> {
        let mut zip = zip::ZipWriter::new(tempfile::tempfile()?);
        for row in &book.rows {
            for (problem, mark) in book.problems.iter().zip(&row.marks) {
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
