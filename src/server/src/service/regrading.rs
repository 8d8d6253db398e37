//! Grades submissions again, and tells which verdicts and marks that has moved.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tribunal_base::lock;
use tribunal_base::verdict::Verdict;
use tribunal_course::assignment::standings::{Effort, Try};
use utoipa::ToSchema;

use super::library::{Course, Shelf};
use super::refusal::{Answer, refusal, require};
use super::{Service, admin_only};
use crate::store::{Filter, Move, Regrade, User};

/// The submissions that agree with all that is given.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RegradeScope {
    /// The API has a route of its own for one.
    #[serde(skip)]
    pub submission: Option<i64>,
    pub problem: Option<String>,
    pub assignment: Option<String>,
    pub verdict: Option<Verdict>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Regrade)]
pub struct Regraded {
    pub id: i64,
    pub scope: String,
    pub user: String,
    #[schema(value_type = String, format = DateTime)]
    pub asked_at: Timestamp,
    pub total: i64,
    pub done: i64,
    /// Those whose verdict or score has changed so far.
    pub moved: Vec<Moved>,
}

#[derive(Serialize, ToSchema)]
pub struct Moved {
    pub submission: i64,
    pub user: String,
    pub problem: String,
    pub assignment: Option<String>,
    pub before: Outcome,
    pub after: Outcome,
}

#[derive(Serialize, ToSchema)]
pub struct Outcome {
    pub verdict: Verdict,
    /// Of the problem's points, from 0 to 1.
    pub share: f64,
    /// The person's mark for this problem in the assignment, if there is one and it is settled.
    pub mark: Option<f64>,
}

impl From<Regrade> for Regraded {
    fn from(Regrade { id, user_name, scope, asked_at, total, done }: Regrade) -> Self {
        Self { id, scope, user: user_name, asked_at, total, done, moved: Vec::new() }
    }
}

impl Service {
    /// Returns the regrade's id. What still waits for a grade is left to get it.
    pub(crate) fn regrade(&self, user: &User, scope: &RegradeScope) -> Answer<i64> {
        if let Some(id) = scope.submission {
            self.stored(user, id)?;
        }
        admin_only(user)?;

        let shelf = self.library.refresh();
        let problem = scope.problem.as_ref().map(|it| shelf.problem_for(user, it)).transpose()?;
        let course = scope.assignment.as_ref().map(|it| shelf.course_for(user, it)).transpose()?;
        let filter = Filter {
            id: scope.submission,
            problem: problem.map(|it| it.id().into()),
            assignment: course.map(|it| it.id().into()),
            verdict: scope.verdict,
            ..Filter::default()
        };

        let parts = [
            filter.id.map(|it| format!("submission {it}")),
            filter.problem.as_ref().map(|it| format!("problem {it}")),
            filter.assignment.as_ref().map(|it| format!("assignment {it}")),
            filter.verdict.map(|it| format!("every {it}")),
        ];
        let words = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        require!(!words.is_empty(), Invalid, "name a problem, an assignment or a verdict");

        let _no_grade_meanwhile = lock(&self.settling);
        let (regrade, mut ids) = self.store.add_regrade(user.id, &words, &filter)?;
        ids.sort_unstable();
        // Somebody is waiting for a single one.
        ids.into_iter().for_each(|id| self.enqueue(id, filter.id.map(|_| user.id)));
        Ok(regrade)
    }

    pub(crate) fn regraded(&self, user: &User, id: i64) -> Answer<Regraded> {
        admin_only(user)?;
        let found = self.store.regrades(id, 1)?.pop().filter(|it| it.id == id);
        let regrade = found.ok_or(refusal!(NotFound, "there is no regrade {id}"))?;

        let (shelf, people, moves) =
            (self.library.shelf(), self.store.users()?, self.store.moves(id)?);
        let entries = shelf.courses.iter().map(|it| (it.id(), it.entries(&people).0));
        let entries: HashMap<_, _> = entries.collect();

        let mut moved = Vec::new();
        let is_one_mark = |a: &Move, b: &Move| {
            (a.user, &a.assignment, &a.problem) == (b.user, &b.assignment, &b.problem)
        };
        for moves in moves.chunk_by(is_one_mark) {
            let mut marks = [None, None];
            if let Some(course) = course_of(&shelf, &moves[0]) {
                let entry = entries[course.id()].get(&moves[0].user).copied();
                marks = self.with_ledger(course, |ledger| {
                    let efforts = ledger.efforts(course, moves[0].user, entry);
                    let effort = efforts.iter().find(|it| it.problem == moves[0].problem);
                    [false, true].map(|is_later| mark_with(effort?, moves, is_later))
                })?;
            }

            let outcome = |(verdict, share), mark| Outcome { verdict, share, mark };
            moved.extend(moves.iter().map(|it| Moved {
                submission: it.submission,
                user: it.user_name.clone(),
                problem: it.problem.clone(),
                assignment: it.assignment.clone(),
                before: outcome(it.earlier, marks[0]),
                after: outcome(it.later, marks[1]),
            }));
        }
        Ok(Regraded { moved, ..regrade.into() })
    }
}

fn course_of<'s>(shelf: &'s Shelf, moved: &Move) -> Option<&'s Course> {
    shelf.course(moved.assignment.as_ref()?)
}

/// The mark, with the submissions that moved as they were before or after.
fn mark_with(effort: &Effort, moves: &[Move], is_later: bool) -> Option<f64> {
    let replaced = |original: &Try| {
        let Some(moved) = moves.iter().find(|it| it.submission == original.id) else {
            return *original;
        };
        let (verdict, share) = if is_later { moved.later } else { moved.earlier };
        Try { verdict: Some(verdict), share, ..*original }
    };
    let tries: Vec<_> = effort.tries.iter().map(replaced).collect();
    Effort { tries: &tries, terms: effort.terms.clone(), ..*effort }.mark().standing.score()
}
