//! Grades submissions again, and reports which verdicts and marks changed as a result.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tribunal_base::lock;
use tribunal_base::verdict::Verdict;
use tribunal_course::assignment::standings::{Effort, Try};
use utoipa::ToSchema;

use super::error::{ServiceResult, require, service_error};
use super::library::{LibrarySnapshot, ServedAssignment};
use super::{Service, require_admin};
use crate::store::{ChangedGrade, Filter, Regrade, User};

/// Selects the submissions to regrade: those that match every field that is given.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RegradeScope {
    /// Only the server sets this, because the API has a separate route for a single submission.
    #[serde(skip)]
    pub submission: Option<i64>,
    pub problem: Option<String>,
    pub assignment: Option<String>,
    pub verdict: Option<Verdict>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Regrade)]
pub struct RegradeReport {
    pub id: i64,
    pub scope: String,
    pub user: String,
    #[schema(value_type = String, format = DateTime)]
    pub asked_at: Timestamp,
    pub total: i64,
    pub done: i64,
    /// The submissions whose verdict or score has changed so far.
    pub moved: Vec<GradeChange>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Moved)]
pub struct GradeChange {
    pub submission: i64,
    pub user: String,
    pub problem: String,
    pub assignment: Option<String>,
    pub before: Outcome,
    pub after: Outcome,
}

/// A submission's result before or after a regrade.
#[derive(Serialize, ToSchema)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The share of the problem's points, from 0 to 1.
    pub share: f64,
    /// The user's mark for this problem in the assignment, if there is one and it is settled.
    pub mark: Option<f64>,
}

impl From<Regrade> for RegradeReport {
    fn from(Regrade { id, user_name, scope, asked_at, total, done }: Regrade) -> Self {
        Self { id, scope, user: user_name, asked_at, total, done, moved: Vec::new() }
    }
}

impl Service {
    /// Starts a regrade and returns its id. Submissions that are still waiting for a grade are left
    /// alone.
    pub(crate) fn regrade(&self, user: &User, scope: &RegradeScope) -> ServiceResult<i64> {
        if let Some(id) = scope.submission {
            self.visible_submission(user, id)?;
        }
        require_admin(user)?;

        let library = self.library.refresh();
        let problem =
            scope.problem.as_ref().map(|name| library.visible_problem(user, name)).transpose()?;
        let assignment =
            scope.assignment.as_ref().map(|id| library.visible_assignment(user, id)).transpose()?;
        let filter = Filter {
            id: scope.submission,
            problem: problem.map(|version| version.id().into()),
            assignment: assignment.map(|assignment| assignment.id().into()),
            verdict: scope.verdict,
            ..Filter::default()
        };

        let parts = [
            filter.id.map(|id| format!("submission {id}")),
            filter.problem.as_ref().map(|id| format!("problem {id}")),
            filter.assignment.as_ref().map(|id| format!("assignment {id}")),
            filter.verdict.map(|verdict| format!("every {verdict}")),
        ];
        let description = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        require!(!description.is_empty(), Invalid, "name a problem, an assignment or a verdict");

        let _no_grade_meanwhile = lock(&self.grade_lock);
        let (regrade, mut ids) = self.store.add_regrade(user.id, &description, &filter)?;
        ids.sort_unstable();
        // A single submission takes the admin's own turn in the queue, since they are waiting for
        // it.
        ids.into_iter().for_each(|id| self.enqueue(id, filter.id.map(|_| user.id)));
        Ok(regrade)
    }

    pub(crate) fn regrade_report(&self, user: &User, id: i64) -> ServiceResult<RegradeReport> {
        require_admin(user)?;
        let found = self.store.regrades(id, 1)?.pop().filter(|regrade| regrade.id == id);
        let regrade = found.ok_or(service_error!(NotFound, "there is no regrade {id}"))?;

        let (library, people, changes) =
            (self.library.snapshot(), self.store.users()?, self.store.changed_grades(id)?);
        let entries = library
            .assignments
            .iter()
            .map(|assignment| (assignment.id(), assignment.student_entries(&people).0));
        let entries: HashMap<_, _> = entries.collect();

        let mut moved = Vec::new();
        let is_same_mark = |a: &ChangedGrade, b: &ChangedGrade| {
            (a.user, &a.assignment, &a.problem) == (b.user, &b.assignment, &b.problem)
        };
        for changes in changes.chunk_by(is_same_mark) {
            let mut marks = [None, None];
            if let Some(assignment) = assignment_of(&library, &changes[0]) {
                let entry = entries[assignment.id()].get(&changes[0].user).copied();
                marks = self.with_attempts(assignment, |attempts| {
                    let efforts = attempts.efforts(assignment, changes[0].user, entry);
                    let effort = efforts.iter().find(|effort| effort.problem == changes[0].problem);
                    [false, true].map(|is_later| mark_with(effort?, changes, is_later))
                })?;
            }

            let outcome = |(verdict, share), mark| Outcome { verdict, share, mark };
            moved.extend(changes.iter().map(|change| GradeChange {
                submission: change.submission,
                user: change.user_name.clone(),
                problem: change.problem.clone(),
                assignment: change.assignment.clone(),
                before: outcome(change.earlier, marks[0]),
                after: outcome(change.later, marks[1]),
            }));
        }
        Ok(RegradeReport { moved, ..regrade.into() })
    }
}

fn assignment_of<'s>(
    library: &'s LibrarySnapshot,
    change: &ChangedGrade,
) -> Option<&'s ServedAssignment> {
    library.assignment(change.assignment.as_ref()?)
}

/// Computes a mark with the changed submissions' results from before the regrade, or from after it.
fn mark_with(effort: &Effort, changes: &[ChangedGrade], is_later: bool) -> Option<f64> {
    let replaced = |original: &Try| {
        let Some(change) = changes.iter().find(|change| change.submission == original.id) else {
            return *original;
        };
        let (verdict, share) = if is_later { change.later } else { change.earlier };
        Try { verdict: Some(verdict), share, ..*original }
    };
    let tries: Vec<_> = effort.tries.iter().map(replaced).collect();
    Effort { tries: &tries, terms: effort.terms.clone(), ..*effort }.mark().standing.score()
}
