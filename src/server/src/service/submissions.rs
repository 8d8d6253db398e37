//! Who sees which submission, and how much of its grade.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tribunal_base::error::Error;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::Grade;
use utoipa::{IntoParams, ToSchema};

use super::refusal::{Answer, refusal, require};
use super::{Progress, Service, Status, accounts};
use crate::store::{Filter, Graded, Submission, SubmittedFile, User};

const PAGE: usize = 50;
const LARGEST_PAGE: usize = 200;
/// A page of grades ends early once it has so many bytes.
const MAX_LISTED: usize = 4 << 20;

/// A submission, with no more of its grade than the person who asked may see.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Submission)]
pub struct Seen {
    pub id: i64,
    pub user: String,
    pub problem: String,
    pub assignment: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub submitted_at: Timestamp,
    pub status: Status,
    /// Why no worker can take it, while that is so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting: Option<String>,
    /// Says so if its problem has an assignment that it does not count for. Lists leave it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Null unless it is done.
    pub grade: Option<Grade>,
    #[serde(skip)]
    pub graded: Option<Graded>,
}

/// An empty text asks for nothing, as a form sends it.
#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Query {
    pub problem: Option<String>,
    pub user: Option<String>,
    pub assignment: Option<String>,
    /// A code, such as `WA`.
    pub verdict: Option<String>,
    /// Only those with a lower id.
    pub before: Option<i64>,
    /// The most on a page: 50, unless given.
    #[param(minimum = 1, maximum = 200)]
    pub limit: Option<usize>,
}

pub struct Listing {
    pub submissions: Vec<Seen>,
    /// What asks for the next page.
    pub next: Option<Query>,
}

impl Service {
    /// Another person's is not found.
    pub(super) fn stored(&self, user: &User, id: i64) -> Answer<Submission> {
        let found = self.store.submission(id)?.filter(|it| user.is_admin || it.user == user.id);
        found.ok_or(refusal!(NotFound, "you have no submission {id}"))
    }

    /// Without its grade.
    fn seen(&self, submission: Submission) -> Seen {
        let (status, waiting) = match submission.graded {
            Some(_) => (Status::Done, None),
            None => self.pending.status(submission.id),
        };
        let Submission { id, user_name, problem, assignment, submitted_at, graded, .. } =
            submission;
        Seen {
            id,
            user: user_name,
            problem,
            assignment,
            submitted_at,
            status,
            waiting,
            note: None,
            grade: None,
            graded,
        }
    }

    /// Returns the size of the grade's JSON.
    fn add_grade(&self, user: &User, seen: &mut Seen) -> Answer<usize> {
        let Some(graded) = &seen.graded else { return Ok(0) };
        let document = self.store.document(graded.id, user.is_admin)?;
        let grade: &mut Grade =
            seen.grade.insert(serde_json::from_str(&document).map_err(Error::from)?);
        // A version 1 database has them in the solver's copy too.
        if !user.is_admin {
            grade.hide_measurements();
        }
        Ok(document.len())
    }

    pub fn submission(&self, user: &User, id: i64) -> Answer<Seen> {
        let mut seen = self.seen(self.stored(user, id)?);
        self.add_grade(user, &mut seen)?;

        let shelf = self.library.shelf();
        let missed = shelf.courses_with(&seen.problem).find(|it| it.has_opened(seen.submitted_at));
        let missed = missed.filter(|_| seen.assignment.is_none());
        seen.note = missed.map(|it| {
            format!(
                "this is practice: it came while {} was not running, and earns nothing there",
                it.id()
            )
        });
        Ok(seen)
    }

    /// With its progress, unless it is done or is just being queued.
    pub fn watch(&self, user: &User, id: i64) -> Answer<(Seen, Option<Progress>)> {
        self.stored(user, id)?;
        let progress = self.pending.watch(id, user.is_admin);
        let seen = self.submission(user, id)?;

        let progress = progress.filter(|_| seen.status != Status::Done);
        Ok((seen, progress))
    }

    pub fn status(&self, user: &User, id: i64) -> Answer<Status> {
        Ok(self.seen(self.stored(user, id)?).status)
    }

    pub fn files(&self, user: &User, id: i64) -> Answer<Vec<SubmittedFile>> {
        Ok(self.store.files(self.stored(user, id)?.id)?)
    }

    /// Every grade that it has had, the oldest first.
    pub(crate) fn history(&self, user: &User, id: i64) -> Answer<Vec<Graded>> {
        Ok(self.store.grades_of(self.stored(user, id)?.id)?)
    }

    /// A solver's list has only their own. No grade is filled in.
    pub fn submissions(&self, user: &User, query: &Query) -> Answer<Listing> {
        let given = |text: &Option<String>| {
            text.as_deref().map(str::trim).filter(|it| !it.is_empty()).map(String::from)
        };
        let verdict = given(&query.verdict).map(Verdict::try_from).transpose();
        let verdict = verdict
            .map_err(|_| refusal!(Invalid, "give a verdict's code, such as AC, WA or JE"))?;
        let limit = query.limit.unwrap_or(PAGE);
        require!(
            (1..=LARGEST_PAGE).contains(&limit),
            Invalid,
            "give a limit of 1 to {LARGEST_PAGE}"
        );

        let mut filter = Filter {
            before: query.before,
            user: (!user.is_admin).then_some(user.id),
            problem: given(&query.problem),
            assignment: given(&query.assignment),
            verdict,
            ..Filter::default()
        };
        if let Some(name) = given(&query.user) {
            let named = self.store.user_called(&accounts::key(&name))?.map(|(it, _)| it.id);
            filter.user = named.filter(|id| user.is_admin || *id == user.id);
            if filter.user.is_none() {
                return Ok(Listing { submissions: Vec::new(), next: None });
            }
        }

        let found = self.store.submissions(&filter, limit + 1)?;
        let submissions = found.into_iter().map(|it| self.seen(it)).collect();
        let mut listing = Listing { submissions, next: None };
        listing.end_after(limit, query);
        Ok(listing)
    }

    pub(crate) fn submissions_with_grades(&self, user: &User, query: &Query) -> Answer<Listing> {
        let mut listing = self.submissions(user, query)?;
        let (mut count, mut size) = (0, 0);
        while count < listing.submissions.len() && size < MAX_LISTED {
            size += self.add_grade(user, &mut listing.submissions[count])?;
            count += 1;
        }

        listing.end_after(count, query);
        Ok(listing)
    }
}

impl Listing {
    fn end_after(&mut self, count: usize, query: &Query) {
        if self.submissions.len() > count {
            self.submissions.truncate(count);
            self.next =
                Some(Query { before: self.submissions.last().map(|it| it.id), ..query.clone() });
        }
    }
}
