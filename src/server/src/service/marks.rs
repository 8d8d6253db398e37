//! An assignment's marks, from the submissions as they are now.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_course::assignment::standings::{Effort, Try};
use tribunal_course::assignment::{StudentEntry, Terms};
use tribunal_course::batch::squashed;

use super::library::Course;
use super::refusal::Answer;
use super::{MarkRow, Service, Version, accounts};
use crate::store::{Change, User};

/// One assignment's submissions, kept in memory and brought up to date before each use.
#[derive(Default)]
pub(crate) struct Ledger {
    tick: i64,
    /// When the first submission came.
    first: Option<Timestamp>,
    /// By problem and then by person, in the order of time.
    tries: HashMap<String, HashMap<i64, Vec<Try>>>,
}

impl Ledger {
    fn take(&mut self, change: Change) {
        let Change { tick, id, user, problem, submitted_at: at, verdict, share } = change;
        (self.tick, self.first) = (tick, Some(self.first.map_or(at, |first| first.min(at))));

        let tries = self.tries.entry(problem.into()).or_default().entry(user).or_default();
        let new = Try { id, at, verdict, share };
        match tries.binary_search_by_key(&(at, id), |it| (it.at, it.id)) {
            Ok(place) => tries[place] = new,
            Err(place) => tries.insert(place, new),
        }
    }

    /// When the assignment began, if that is known.
    pub(super) fn start(&self, course: &Course) -> Option<Timestamp> {
        course.assignment.config.opens.map(|it| it.instant).or(self.first)
    }

    pub(super) fn efforts<'a>(
        &'a self,
        course: &'a Course,
        user: i64,
        entry: Option<&'a StudentEntry>,
    ) -> Vec<Effort<'a>> {
        let terms = course.assignment.terms(entry);
        let effort = |(at, version): (usize, &'a Arc<Version>)| Effort {
            problem: version.id(),
            points: course.points(at),
            terms: terms.clone(),

            decision: entry.and_then(|it| course.assignment.decision(it, at, &version.problem)),
            tries: self.tries.get(version.id()).and_then(|it| it.get(&user)).map_or(&[], |it| it),
        };
        course.problems.iter().enumerate().map(effort).collect()
    }
}

impl Course {
    /// Each person's table in the file, and the names of the tables that are for nobody. A table is
    /// for the account of its name or its `id`, or else for the only one with that full name.
    pub(super) fn entries(&self, people: &[User]) -> (HashMap<i64, &StudentEntry>, Vec<&str>) {
        let (mut found, mut unknown) = (HashMap::new(), Vec::new());
        let students = &self.assignment.config.students;
        if students.is_empty() {
            return (found, unknown);
        }

        let by_key: HashMap<_, _> =
            people.iter().map(|it| (accounts::key(&it.name), it.id)).collect();
        let mut by_full_name: HashMap<_, Vec<_>> = HashMap::new();
        for person in people {
            // A full name that only repeats the login is no name, and is not matched loosely.
            let name = person.full_name.as_ref().filter(|name| **name != person.name);
            if let Some(name) = name {
                by_full_name.entry(squashed(name)).or_default().push(person.id);
            }
        }

        for (name, entry) in students {
            let named = entry.id.iter().chain([name]).find_map(|it| by_key.get(&accounts::key(it)));
            let called = by_full_name.get(&squashed(name)).filter(|it| it.len() == 1);
            match named.or(called.map(|it| &it[0])).filter(|id| !found.contains_key(id)) {
                Some(&id) => _ = found.insert(id, entry),
                None => unknown.push(name.as_str()),
            }
        }
        (found, unknown)
    }
}

impl Service {
    fn entry_of<'c>(&self, course: &'c Course, user: &User) -> Result<Option<&'c StudentEntry>> {
        if course.assignment.config.students.is_empty() {
            return Ok(None);
        }
        Ok(course.entries(&self.store.users()?).0.remove(&user.id))
    }

    pub(super) fn terms_of(&self, course: &Course, user: &User) -> Result<Terms> {
        Ok(course.assignment.terms(self.entry_of(course, user)?))
    }

    pub(super) fn with_ledger<T>(
        &self,
        course: &Course,
        read: impl FnOnce(&Ledger) -> T,
    ) -> Result<T> {
        let mut ledgers = lock(&self.ledgers);
        let ledger = ledgers.entry(course.id().into()).or_default();

        // A regrade gives many submissions one tick, so a read that fails must count for nothing.
        let since = ledger.tick;
        let changed = self.store.changes(course.id(), since, |change| ledger.take(change));
        changed.inspect_err(|_| ledger.tick = since)?;
        Ok(read(ledger))
    }

    /// So that the first visitor need not wait for every submission to be read.
    pub(super) fn prepare_marks(&self) {
        for course in &self.library.shelf().courses {
            let _ = self.with_ledger(course, |_| ());
        }
    }

    /// One for each of the assignment's problems.
    pub(crate) fn own_marks(&self, user: &User, id: &str) -> Answer<MarkRow> {
        let shelf = self.library.shelf();
        let course = shelf.course_for(user, id)?;
        let entry = self.entry_of(course, user)?;

        let marks =
            |it: &Ledger| it.efforts(course, user.id, entry).iter().map(Effort::mark).collect();
        Ok(MarkRow {
            user: user.clone(),
            marks: self.with_ledger(course, marks)?,
            doubts: Vec::new(),
        })
    }
}
