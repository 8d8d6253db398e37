//! Everybody's marks in an assignment, with warnings about marks that may be wrong.

use std::collections::HashMap;

use jiff::Timestamp;
use tribunal_base::error::Result;
use tribunal_base::units::decimal;
use tribunal_course::assignment::standings::{Effort, LiveMark};
use tribunal_course::report::sheets::gradebook_of;

use super::error::ServiceResult;
use super::library::ServedAssignment;
use super::{Service, require_admin};
use crate::store::{Filter, User};

pub(crate) struct Gradebook {
    pub problems: Vec<String>,
    pub rows: Vec<MarkRow>,
}

pub(crate) struct MarkRow {
    pub user: User,
    pub marks: Vec<LiveMark>,
    /// The warnings about this row, each with the id of its problem.
    pub warnings: Vec<(String, MarkWarning)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MarkWarning {
    /// One of the user's submissions was graded on an earlier version of the problem.
    Outdated,
    /// This submission was accepted as practice, but would be in time under the user's current
    /// deadline.
    Uncounted(i64),
}

/// What may affect one user's mark for one problem, apart from the submissions that count.
#[derive(Default)]
struct MarkContext {
    is_outdated: bool,
    /// The ids and times of the user's practice submissions, oldest first.
    practice: Vec<(i64, Timestamp)>,
}

impl MarkRow {
    /// Adds up the marks. Returns `None` while one of them is unsettled.
    pub fn total(&self) -> Option<f64> {
        self.marks.iter().map(|mark| mark.standing.score()).sum()
    }

    fn note(&self) -> String {
        let describe = |(problem, warning): &(String, MarkWarning)| match warning {
            MarkWarning::Outdated => format!("graded on an earlier version of {problem}"),
            MarkWarning::Uncounted(id) => {
                format!("submission {id} to {problem} was practice, but is now in time")
            }
        };
        self.warnings.iter().map(describe).collect::<Vec<_>>().join("; ")
    }
}

impl Gradebook {
    pub fn csv(&self) -> Result<Vec<u8>> {
        let rows = self.rows.iter().map(|row| {
            let marks = row.marks.iter().map(|mark| mark.standing.to_string()).collect();
            let total = row.total().map_or(String::new(), |total| decimal(total, 2));
            (row.user.name.clone(), marks, total, row.note())
        });
        gradebook_of(self.problems.iter(), rows.collect())
    }
}

impl MarkContext {
    fn warnings(
        &self,
        effort: &Effort,
        mark: &LiveMark,
    ) -> impl Iterator<Item = MarkWarning> + use<> {
        let could_rise = effort.decision.is_none_or(|decision| decision.score.is_none())
            && mark.standing.score().is_none_or(|score| score < effort.points);
        let in_time =
            self.practice.iter().rfind(|(_, at)| effort.terms.closes.is_none_or(|end| *at <= end));

        let uncounted = in_time.filter(|_| could_rise).map(|(id, _)| MarkWarning::Uncounted(*id));
        self.is_outdated.then_some(MarkWarning::Outdated).into_iter().chain(uncounted)
    }
}

impl Service {
    /// Builds an assignment's gradebook, with a row for every user who is not an admin.
    pub(crate) fn gradebook(&self, user: &User, id: &str) -> ServiceResult<Gradebook> {
        require_admin(user)?;
        let library = self.library.snapshot();
        let assignment = library.visible_assignment(user, id)?;

        let (contexts, people) = (self.mark_contexts(assignment)?, self.store.users()?);
        let (entries, _) = assignment.student_entries(&people);
        let rows = self.with_attempts(assignment, |attempts| {
            let row = |user: User| {
                let (mut marks, mut warnings) = (Vec::new(), Vec::new());
                for effort in attempts.efforts(assignment, user.id, entries.get(&user.id).copied())
                {
                    let mark = effort.mark();
                    if let Some(context) = contexts.get(&(user.id, effort.problem)) {
                        let found = context.warnings(&effort, &mark);
                        warnings.extend(found.map(|warning| (effort.problem.into(), warning)));
                    }
                    marks.push(mark);
                }
                MarkRow { user, marks, warnings }
            };
            people.into_iter().filter(|user| !user.is_admin).map(row).collect()
        })?;
        Ok(Gradebook {
            problems: assignment.problems.iter().map(|version| version.id().into()).collect(),
            rows,
        })
    }

    /// Collects the context of each mark, keyed by the user's id and the problem's id.
    fn mark_contexts<'c>(
        &self,
        assignment: &'c ServedAssignment,
    ) -> Result<HashMap<(i64, &'c str), MarkContext>> {
        // An assignment without `opens` may have closed before any submission counted for it.
        let start = self.with_attempts(assignment, |attempts| attempts.start(assignment))?;
        let start = start.into_iter().chain(assignment.definition.terms(None).closes).min();

        let mut contexts: HashMap<_, MarkContext> = HashMap::new();
        for version in &assignment.problems {
            let filter = Filter {
                problem: Some(version.id().into()),
                assignment: Some(assignment.id().into()),
                not_graded_with: Some((
                    version.digest.clone(),
                    assignment.definition.config.partial,
                )),
                ..Filter::default()
            };
            for owner in self.store.owners_of_graded(&filter)? {
                contexts.entry((owner, version.id())).or_default().is_outdated = true;
            }

            let Some(start) = start else { continue };
            for (owner, id, at) in self.store.practice_submissions(version.id(), start)? {
                contexts.entry((owner, version.id())).or_default().practice.push((id, at));
            }
        }
        Ok(contexts)
    }
}
