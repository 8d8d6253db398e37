//! Computes an assignment's marks from the current state of its submissions.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_course::assignment::standings::{Effort, Try};
use tribunal_course::assignment::{StudentEntry, Terms};
use tribunal_course::batch::squashed;

use super::error::ServiceResult;
use super::library::ServedAssignment;
use super::{MarkRow, ProblemVersion, Service, accounts};
use crate::store::{SubmissionUpdate, User};

/// One assignment's submissions, cached in memory and brought up to date before each use.
#[derive(Default)]
pub(crate) struct AttemptCache {
    /// The database's tick at the last update that was applied.
    tick: i64,
    /// When the first submission arrived.
    first: Option<Timestamp>,
    /// The submissions by problem and then by user, oldest first.
    tries: HashMap<String, HashMap<i64, Vec<Try>>>,
}

impl AttemptCache {
    fn apply(&mut self, update: SubmissionUpdate) {
        let SubmissionUpdate { tick, id, user, problem, submitted_at: at, verdict, share } = update;
        (self.tick, self.first) = (tick, Some(self.first.map_or(at, |first| first.min(at))));

        let tries = self.tries.entry(problem.into()).or_default().entry(user).or_default();
        let new = Try { id, at, verdict, share };
        match tries.binary_search_by_key(&(at, id), |attempt| (attempt.at, attempt.id)) {
            Ok(index) => tries[index] = new,
            Err(index) => tries.insert(index, new),
        }
    }

    /// Returns when the assignment began: its `opens`, or else the time of its first submission.
    pub(super) fn start(&self, assignment: &ServedAssignment) -> Option<Timestamp> {
        assignment.definition.config.opens.map(|opens| opens.instant).or(self.first)
    }

    /// Returns what a user has done on each of the assignment's problems.
    pub(super) fn efforts<'a>(
        &'a self,
        assignment: &'a ServedAssignment,
        user: i64,
        entry: Option<&'a StudentEntry>,
    ) -> Vec<Effort<'a>> {
        let terms = assignment.definition.terms(entry);
        let effort = |(index, version): (usize, &'a Arc<ProblemVersion>)| Effort {
            problem: version.id(),
            points: assignment.points(index),
            terms: terms.clone(),

            decision: entry
                .and_then(|entry| assignment.definition.decision(entry, index, &version.problem)),
            tries: self
                .tries
                .get(version.id())
                .and_then(|by_user| by_user.get(&user))
                .map_or(&[], |tries| tries),
        };
        assignment.problems.iter().enumerate().map(effort).collect()
    }
}

impl ServedAssignment {
    /// Matches the file's `[students]` tables to accounts. Returns each user's table, and the names
    /// of the tables that match nobody. A table matches the account named by its `id` or its name,
    /// or else the only account with that full name.
    pub(super) fn student_entries(
        &self,
        people: &[User],
    ) -> (HashMap<i64, &StudentEntry>, Vec<&str>) {
        let (mut found, mut unknown) = (HashMap::new(), Vec::new());
        let students = &self.definition.config.students;
        if students.is_empty() {
            return (found, unknown);
        }

        let by_key: HashMap<_, _> =
            people.iter().map(|user| (accounts::name_key(&user.name), user.id)).collect();
        let mut by_full_name: HashMap<_, Vec<_>> = HashMap::new();
        for person in people {
            // A full name that only repeats the login must not be matched loosely.
            let name = person.full_name.as_ref().filter(|name| **name != person.name);
            if let Some(name) = name {
                by_full_name.entry(squashed(name)).or_default().push(person.id);
            }
        }

        for (name, entry) in students {
            let named = entry
                .id
                .iter()
                .chain([name])
                .find_map(|name| by_key.get(&accounts::name_key(name)));
            let namesakes = by_full_name.get(&squashed(name)).filter(|ids| ids.len() == 1);
            match named.or(namesakes.map(|ids| &ids[0])).filter(|id| !found.contains_key(id)) {
                Some(&id) => _ = found.insert(id, entry),
                None => unknown.push(name.as_str()),
            }
        }
        (found, unknown)
    }
}

impl Service {
    fn student_entry<'c>(
        &self,
        assignment: &'c ServedAssignment,
        user: &User,
    ) -> Result<Option<&'c StudentEntry>> {
        if assignment.definition.config.students.is_empty() {
            return Ok(None);
        }
        Ok(assignment.student_entries(&self.store.users()?).0.remove(&user.id))
    }

    /// Returns the deadlines and late rules that apply to a user, including any extension.
    pub(super) fn terms_for(&self, assignment: &ServedAssignment, user: &User) -> Result<Terms> {
        Ok(assignment.definition.terms(self.student_entry(assignment, user)?))
    }

    pub(super) fn with_attempts<T>(
        &self,
        assignment: &ServedAssignment,
        read: impl FnOnce(&AttemptCache) -> T,
    ) -> Result<T> {
        let mut attempt_caches = lock(&self.attempt_caches);
        let attempts = attempt_caches.entry(assignment.id().into()).or_default();

        // A regrade gives many submissions the same tick, so a failed read must not advance ours.
        let since = attempts.tick;
        let changed =
            self.store.updates_since(assignment.id(), since, |update| attempts.apply(update));
        changed.inspect_err(|_| attempts.tick = since)?;
        Ok(read(attempts))
    }

    /// Fills the caches at startup, so that the first visitor need not wait for that.
    pub(super) fn prepare_marks(&self) {
        for assignment in &self.library.snapshot().assignments {
            let _ = self.with_attempts(assignment, |_| ());
        }
    }

    /// Returns the user's own mark for each of the assignment's problems.
    pub(crate) fn own_marks(&self, user: &User, id: &str) -> ServiceResult<MarkRow> {
        let library = self.library.snapshot();
        let assignment = library.visible_assignment(user, id)?;
        let entry = self.student_entry(assignment, user)?;

        let marks = |cache: &AttemptCache| {
            cache.efforts(assignment, user.id, entry).iter().map(Effort::mark).collect()
        };
        Ok(MarkRow {
            user: user.clone(),
            marks: self.with_attempts(assignment, marks)?,
            warnings: Vec::new(),
        })
    }
}
