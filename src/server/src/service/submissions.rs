//! Decides who may see which submission, and how much of its grade.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tribunal_base::error::Error;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::Grade;
use utoipa::{IntoParams, ToSchema};

use super::error::{ServiceResult, require, service_error};
use super::{ProgressWatcher, Service, Status, accounts};
use crate::store::{Filter, GradeSummary, Submission, SubmittedFile, User};

const DEFAULT_PAGE_SIZE: usize = 50;
const MAX_PAGE_SIZE: usize = 200;
/// A page of submissions ends early once its grades add up to this many bytes.
const MAX_PAGE_BYTES: usize = 4 << 20;

/// A submission, with only as much of its grade as the user who asked may see.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Submission)]
pub struct SubmissionView {
    pub id: i64,
    pub user: String,
    pub problem: String,
    pub assignment: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub submitted_at: Timestamp,
    pub status: Status,
    /// Why no worker can take the submission, for as long as that is so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting: Option<String>,
    /// Explains that the submission does not count for its problem's assignment. Lists leave this
    /// out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The grade, or null until the status is `done`.
    pub grade: Option<Grade>,
    #[serde(skip)]
    pub grade_summary: Option<GradeSummary>,
}

/// The filters of a list of submissions. An empty string means no filter, since forms send those.
#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SubmissionQuery {
    pub problem: Option<String>,
    pub user: Option<String>,
    pub assignment: Option<String>,
    /// A verdict's code, such as `WA`.
    pub verdict: Option<String>,
    /// Lists only submissions with a lower id than this.
    pub before: Option<i64>,
    /// The most submissions on one page. The default is 50.
    #[param(minimum = 1, maximum = 200)]
    pub limit: Option<usize>,
}

pub struct Listing {
    pub submissions: Vec<SubmissionView>,
    /// The query for the next page, if there is one.
    pub next: Option<SubmissionQuery>,
}

impl Service {
    /// Finds a submission that the user may see. Another solver's is reported as not found.
    pub(super) fn visible_submission(&self, user: &User, id: i64) -> ServiceResult<Submission> {
        let found = self
            .store
            .submission(id)?
            .filter(|submission| user.is_admin || submission.user == user.id);
        found.ok_or(service_error!(NotFound, "you have no submission {id}"))
    }

    /// Makes a submission's view, without loading its grade.
    fn submission_view(&self, submission: Submission) -> SubmissionView {
        let (status, waiting) = match submission.grade_summary {
            Some(_) => (Status::Done, None),
            None => self.pending.status(submission.id),
        };
        let Submission { id, user_name, problem, assignment, submitted_at, grade_summary, .. } =
            submission;
        SubmissionView {
            id,
            user: user_name,
            problem,
            assignment,
            submitted_at,
            status,
            waiting,
            note: None,
            grade: None,
            grade_summary,
        }
    }

    /// Loads as much of the grade as the user may see into `view`, and returns the size of its
    /// JSON.
    fn load_grade(&self, user: &User, view: &mut SubmissionView) -> ServiceResult<usize> {
        let Some(grade_summary) = &view.grade_summary else { return Ok(0) };
        let json = self.store.grade_json(grade_summary.id, user.is_admin)?;
        let grade: &mut Grade =
            view.grade.insert(serde_json::from_str(&json).map_err(Error::from)?);
        // In a version 1 database, the solver's copy still has the secret cases' measurements.
        if !user.is_admin {
            grade.hide_measurements();
        }
        Ok(json.len())
    }

    pub(crate) fn submission(&self, user: &User, id: i64) -> ServiceResult<SubmissionView> {
        let mut view = self.submission_view(self.visible_submission(user, id)?);
        self.load_grade(user, &mut view)?;

        let library = self.library.snapshot();
        let missed = library
            .assignments_with(&view.problem)
            .find(|assignment| assignment.has_opened(view.submitted_at));
        let missed = missed.filter(|_| view.assignment.is_none());
        view.note = missed.map(|assignment| {
            format!(
                "this is practice: it came while {} was not running, and earns nothing there",
                assignment.id()
            )
        });
        Ok(view)
    }

    /// Returns a submission and a watcher of its progress. There is no watcher if it is already
    /// graded, or is not yet queued.
    pub(crate) fn watch(
        &self,
        user: &User,
        id: i64,
    ) -> ServiceResult<(SubmissionView, Option<ProgressWatcher>)> {
        self.visible_submission(user, id)?;
        let progress = self.pending.watch(id, user.is_admin);
        let view = self.submission(user, id)?;

        let progress = progress.filter(|_| view.status != Status::Done);
        Ok((view, progress))
    }

    pub(crate) fn status(&self, user: &User, id: i64) -> ServiceResult<Status> {
        Ok(self.submission_view(self.visible_submission(user, id)?).status)
    }

    pub(crate) fn files(&self, user: &User, id: i64) -> ServiceResult<Vec<SubmittedFile>> {
        Ok(self.store.files(self.visible_submission(user, id)?.id)?)
    }

    /// Lists every grade that a submission has had, oldest first.
    pub(crate) fn history(&self, user: &User, id: i64) -> ServiceResult<Vec<GradeSummary>> {
        Ok(self.store.grade_history(self.visible_submission(user, id)?.id)?)
    }

    /// Lists one page of submissions, without their grades. A solver sees only their own.
    pub(crate) fn submissions(
        &self,
        user: &User,
        query: &SubmissionQuery,
    ) -> ServiceResult<Listing> {
        let non_empty = |text: &Option<String>| {
            text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(String::from)
        };
        let verdict = non_empty(&query.verdict).map(Verdict::try_from).transpose();
        let verdict = verdict
            .map_err(|_| service_error!(Invalid, "give a verdict's code, such as AC, WA or JE"))?;
        let limit = query.limit.unwrap_or(DEFAULT_PAGE_SIZE);
        require!(
            (1..=MAX_PAGE_SIZE).contains(&limit),
            Invalid,
            "give a limit of 1 to {MAX_PAGE_SIZE}"
        );

        let mut filter = Filter {
            before: query.before,
            user: (!user.is_admin).then_some(user.id),
            problem: non_empty(&query.problem),
            assignment: non_empty(&query.assignment),
            verdict,
            ..Filter::default()
        };
        if let Some(name) = non_empty(&query.user) {
            let named =
                self.store.find_user(&accounts::name_key(&name))?.map(|(found, _)| found.id);
            filter.user = named.filter(|id| user.is_admin || *id == user.id);
            if filter.user.is_none() {
                return Ok(Listing { submissions: Vec::new(), next: None });
            }
        }

        let found = self.store.submissions(&filter, limit + 1)?;
        let submissions =
            found.into_iter().map(|submission| self.submission_view(submission)).collect();
        let mut listing = Listing { submissions, next: None };
        listing.truncate_page(limit, query);
        Ok(listing)
    }

    pub(crate) fn submissions_with_grades(
        &self,
        user: &User,
        query: &SubmissionQuery,
    ) -> ServiceResult<Listing> {
        let mut listing = self.submissions(user, query)?;
        let (mut count, mut size) = (0, 0);
        while count < listing.submissions.len() && size < MAX_PAGE_BYTES {
            size += self.load_grade(user, &mut listing.submissions[count])?;
            count += 1;
        }

        listing.truncate_page(count, query);
        Ok(listing)
    }
}

impl Listing {
    fn truncate_page(&mut self, count: usize, query: &SubmissionQuery) {
        if self.submissions.len() > count {
            self.submissions.truncate(count);
            self.next = Some(SubmissionQuery {
                before: self.submissions.last().map(|last| last.id),
                ..query.clone()
            });
        }
    }
}
