//! Everybody's marks in an assignment, each with whatever may make it wrong.

use std::collections::HashMap;

use jiff::Timestamp;
use tribunal_base::error::Result;
use tribunal_base::units::decimal;
use tribunal_course::assignment::standings::{Effort, LiveMark};
use tribunal_course::report::sheets::gradebook_of;

use super::library::Course;
use super::refusal::Answer;
use super::{Service, admin_only};
use crate::store::{Filter, User};

pub(crate) struct Gradebook {
    pub problems: Vec<String>,
    pub rows: Vec<MarkRow>,
}

pub(crate) struct MarkRow {
    pub user: User,
    pub marks: Vec<LiveMark>,
    /// Each with the id of its problem.
    pub doubts: Vec<(String, Doubt)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Doubt {
    /// One of their submissions was graded by an earlier version of the problem.
    Outdated,
    /// This submission was taken for practice, and would be in time by their deadline as it is now.
    Uncounted(i64),
}

/// What may bear on one person's mark for one problem, apart from the submissions that count.
#[derive(Default)]
struct Context {
    is_outdated: bool,
    /// Oldest first.
    practice: Vec<(i64, Timestamp)>,
}

impl MarkRow {
    /// `None` while one of the marks is unsettled.
    pub fn total(&self) -> Option<f64> {
        self.marks.iter().map(|it| it.standing.score()).sum()
    }

    fn note(&self) -> String {
        let words = |(problem, doubt): &(String, Doubt)| match doubt {
            Doubt::Outdated => format!("graded on an earlier version of {problem}"),
            Doubt::Uncounted(id) => {
                format!("submission {id} to {problem} was practice, but is now in time")
            }
        };
        self.doubts.iter().map(words).collect::<Vec<_>>().join("; ")
    }
}

impl Gradebook {
    pub fn csv(&self) -> Result<Vec<u8>> {
        let rows = self.rows.iter().map(|row| {
            let marks = row.marks.iter().map(|it| it.standing.to_string()).collect();
            let total = row.total().map_or(String::new(), |it| decimal(it, 2));
            (row.user.name.clone(), marks, total, row.note())
        });
        gradebook_of(self.problems.iter(), rows.collect())
    }
}

impl Context {
    fn doubts(&self, effort: &Effort, mark: &LiveMark) -> impl Iterator<Item = Doubt> + use<> {
        let could_rise = effort.decision.is_none_or(|it| it.score.is_none())
            && mark.standing.score().is_none_or(|it| it < effort.points);
        let in_time =
            self.practice.iter().rfind(|(_, at)| effort.terms.closes.is_none_or(|end| *at <= end));

        let uncounted = in_time.filter(|_| could_rise).map(|(id, _)| Doubt::Uncounted(*id));
        self.is_outdated.then_some(Doubt::Outdated).into_iter().chain(uncounted)
    }
}

impl Service {
    /// It has a row for everybody but the admins.
    pub(crate) fn gradebook(&self, user: &User, id: &str) -> Answer<Gradebook> {
        admin_only(user)?;
        let shelf = self.library.shelf();
        let course = shelf.course_for(user, id)?;

        let (contexts, people) = (self.contexts(course)?, self.store.users()?);
        let (entries, _) = course.entries(&people);
        let rows = self.with_ledger(course, |ledger| {
            let row = |user: User| {
                let (mut marks, mut doubts) = (Vec::new(), Vec::new());
                for effort in ledger.efforts(course, user.id, entries.get(&user.id).copied()) {
                    let mark = effort.mark();
                    if let Some(context) = contexts.get(&(user.id, effort.problem)) {
                        let found = context.doubts(&effort, &mark);
                        doubts.extend(found.map(|it| (effort.problem.into(), it)));
                    }
                    marks.push(mark);
                }
                MarkRow { user, marks, doubts }
            };
            people.into_iter().filter(|it| !it.is_admin).map(row).collect()
        })?;
        Ok(Gradebook { problems: course.problems.iter().map(|it| it.id().into()).collect(), rows })
    }

    /// By person and problem.
    fn contexts<'c>(&self, course: &'c Course) -> Result<HashMap<(i64, &'c str), Context>> {
        // Without `opens`, it may have closed before anybody's work counted.
        let start = self.with_ledger(course, |ledger| ledger.start(course))?;
        let start = start.into_iter().chain(course.assignment.terms(None).closes).min();

        let mut contexts: HashMap<_, Context> = HashMap::new();
        for version in &course.problems {
            let filter = Filter {
                problem: Some(version.id().into()),
                assignment: Some(course.id().into()),
                other_than: Some((version.digest.clone(), course.assignment.config.partial)),
                ..Filter::default()
            };
            for owner in self.store.owners_of_graded(&filter)? {
                contexts.entry((owner, version.id())).or_default().is_outdated = true;
            }

            let Some(start) = start else { continue };
            for (owner, id, at) in self.store.practice(version.id(), start)? {
                contexts.entry((owner, version.id())).or_default().practice.push((id, at));
            }
        }
        Ok(contexts)
    }
}
