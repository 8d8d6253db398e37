//! Submissions and their files, and the queries that list them.

use jiff::Timestamp;
use rusqlite::{Row, params, params_from_iter};
use tribunal_base::error::Result;
use tribunal_base::verdict::Verdict;

use super::grades::{GradeSummary, SUMMARY_COLUMNS, read_summary};
use super::{
    Filter, SqlResult, Store, execute, insert, next_tick, query_all, query_one, read_time,
};

#[derive(Clone)]
pub struct Submission {
    pub id: i64,
    pub user: i64,
    pub user_name: String,
    pub problem: String,
    pub assignment: Option<String>,
    /// The language's id, or `None` if the files determine it.
    pub language: Option<String>,
    pub submitted_at: Timestamp,
    /// `None` while the submission waits for its first grade or for a regrade.
    pub grade_summary: Option<GradeSummary>,
}

/// One file of a submission. Its name may include folders.
#[derive(Clone)]
pub struct SubmittedFile {
    pub name: String,
    pub content: Vec<u8>,
}

pub(crate) struct NewSubmission<'a> {
    pub user: i64,
    pub problem: &'a str,
    pub assignment: Option<&'a str>,
    pub language: Option<&'a str>,
    pub files: &'a [SubmittedFile],
    pub submitted_at: Timestamp,
    pub idempotency_key: Option<&'a str>,
    pub request_digest: &'a str,
}

/// The current state of a submission, as far as marks depend on it.
pub struct SubmissionUpdate<'a> {
    pub tick: i64,
    pub id: i64,
    pub user: i64,
    pub problem: &'a str,
    pub submitted_at: Timestamp,
    pub verdict: Option<Verdict>,
    pub share: f64,
}

fn read_submission(row: &Row) -> SqlResult<Submission> {
    let is_graded: bool = row.get(7)?;
    Ok(Submission {
        id: row.get(0)?,
        user: row.get(1)?,
        user_name: row.get(2)?,
        problem: row.get(3)?,
        assignment: row.get(4)?,
        language: row.get(5)?,
        submitted_at: read_time(row, 6)?,
        grade_summary: is_graded.then(|| read_summary(row, 8)).transpose()?,
    })
}

impl Store {
    /// Stores a submission and returns its id, or `None` if the user has used the idempotency key
    /// before.
    pub(crate) fn add_submission(&self, new: &NewSubmission) -> Result<Option<i64>> {
        self.write(|db| {
            let sql = "SELECT 1 FROM submissions WHERE user = ? AND idempotency_key = ?";
            if query_one(db, sql, params![new.user, new.idempotency_key], |_| Ok(()))?.is_some() {
                return Ok(None);
            }

            let id = insert(
                db,
                "INSERT INTO submissions (user, problem, assignment, language, submitted_at,
                    idempotency_key, request_digest, changed) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    new.user,
                    new.problem,
                    new.assignment,
                    new.language,
                    new.submitted_at.as_millisecond(),
                    new.idempotency_key,
                    new.request_digest,
                    next_tick(db)?
                ],
            )?;
            for file in new.files {
                execute(
                    db,
                    "INSERT INTO files VALUES (?, ?, ?)",
                    params![id, file.name, file.content],
                )?;
            }
            Ok(Some(id))
        })
    }

    /// Returns the sizes in bytes of the files that a user has submitted since a moment, and of
    /// their grades.
    pub(crate) fn bytes_stored(&self, user: i64, since: Timestamp) -> Result<(i64, i64)> {
        let sql = "SELECT
                coalesce(sum((SELECT sum(length(content)) FROM files WHERE submission = submissions.id)), 0),
                coalesce(sum((SELECT octet_length(public) + octet_length(whole) FROM documents
                    WHERE documents.grade = submissions.grade)), 0)
            FROM submissions INDEXED BY submissions_by_user WHERE user = ? AND submitted_at > ?";
        let values = [user, since.as_millisecond()];
        self.read(|db| db.prepare_cached(sql)?.query_row(values, |row| row.try_into()))
    }

    /// Finds the submission with an idempotency key. Returns its id and the digest of its request.
    pub(crate) fn submission_with_key(
        &self,
        user: i64,
        key: &str,
    ) -> Result<Option<(i64, String)>> {
        let sql =
            "SELECT id, request_digest FROM submissions WHERE user = ? AND idempotency_key = ?";
        self.read(|db| query_one(db, sql, params![user, key], |row| row.try_into()))
    }

    pub(crate) fn submission(&self, id: i64) -> Result<Option<Submission>> {
        Ok(self.submissions(&Filter { id: Some(id), ..Filter::default() }, 1)?.pop())
    }

    /// Lists the submissions that match, newest first.
    pub(crate) fn submissions(&self, filter: &Filter, limit: usize) -> Result<Vec<Submission>> {
        let (condition, mut values) = filter.sql();
        values.push((limit as i64).into());

        // SQLite has no statistics and may choose a worse index. One user's rows are the fewest.
        let index = match (filter.id, filter.user) {
            (None, Some(_)) => "INDEXED BY submissions_by_user",
            _ => "",
        };
        let sql = format!(
            "SELECT submissions.id, user, name, problem, assignment, submissions.language,
                submitted_at, submissions.verdict NOTNULL, {SUMMARY_COLUMNS}
            FROM submissions {index} CROSS JOIN users ON users.id = user
            LEFT JOIN grades ON grades.id = grade
            WHERE {condition} ORDER BY submissions.id DESC LIMIT ?"
        );
        self.read(|db| query_all(db, &sql, params_from_iter(values), read_submission))
    }

    /// Returns the ids of the users who have a graded submission that matches.
    pub(crate) fn owners_of_graded(&self, filter: &Filter) -> Result<Vec<i64>> {
        let (condition, values) = filter.sql();
        let sql = format!(
            "SELECT DISTINCT user FROM submissions INDEXED BY submissions_by_version
            WHERE snapshot NOTNULL AND {condition}"
        );
        self.read(|db| query_all(db, &sql, params_from_iter(values), |row| row.get(0)))
    }

    /// Returns the user, id and time of each submission to a problem outside any assignment, oldest
    /// first.
    pub(crate) fn practice_submissions(
        &self,
        problem: &str,
        since: Timestamp,
    ) -> Result<Vec<(i64, i64, Timestamp)>> {
        let sql = "SELECT user, id, submitted_at FROM submissions INDEXED BY submissions_by_version
            WHERE problem = ? AND assignment ISNULL AND submitted_at >= ? ORDER BY id";
        let read = |row: &Row| Ok((row.get(0)?, row.get(1)?, read_time(row, 2)?));
        self.read(|db| query_all(db, sql, params![problem, since.as_millisecond()], read))
    }

    pub(crate) fn files(&self, submission: i64) -> Result<Vec<SubmittedFile>> {
        let sql = "SELECT name, content FROM files WHERE submission = ? ORDER BY rowid";
        let file = |row: &Row| Ok(SubmittedFile { name: row.get(0)?, content: row.get(1)? });
        self.read(|db| query_all(db, sql, [submission], file))
    }

    /// Returns the id of each submission that waits for a grade, oldest first, with its user's id
    /// unless it is being regraded.
    pub(crate) fn ungraded(&self) -> Result<Vec<(i64, Option<i64>)>> {
        let sql = "SELECT id, iif(regrade ISNULL, user, NULL) FROM submissions
            WHERE verdict ISNULL ORDER BY id";
        self.read(|db| query_all(db, sql, [], |row| row.try_into()))
    }

    /// Returns the assignments of the latest 1,000 submissions, leaving out those made before
    /// `since`.
    pub(crate) fn recent_assignments(&self, since: Timestamp) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT assignment FROM (SELECT * FROM submissions ORDER BY id DESC LIMIT 1000)
            WHERE assignment NOTNULL AND submitted_at > ?";
        self.read(|db| query_all(db, sql, [since.as_millisecond()], |row| row.get(0)))
    }

    /// Returns each problem that a user has tried, whether they solved it, and their best share of
    /// its points.
    pub(crate) fn progress_by_problem(&self, user: i64) -> Result<Vec<(String, bool, f64)>> {
        let sql = "SELECT problem, max(verdict IS 'AC'), coalesce(max(share), 0) FROM submissions
            WHERE user = ? GROUP BY problem";
        self.read(|db| query_all(db, sql, [user], |row| row.try_into()))
    }

    /// Counts the submissions that have each verdict.
    pub(crate) fn verdict_counts(&self) -> Result<Vec<(Verdict, i64)>> {
        let sql =
            "SELECT verdict, count(*) FROM submissions WHERE verdict NOTNULL GROUP BY verdict";
        self.read(|db| {
            query_all(db, sql, [], |row| Ok((super::read_verdict(row, 0)?, row.get(1)?)))
        })
    }

    /// Visits the assignment's submissions that have changed since a tick, in the order of their
    /// changes.
    pub(crate) fn updates_since(
        &self,
        assignment: &str,
        since: i64,
        mut visit: impl FnMut(SubmissionUpdate),
    ) -> Result<()> {
        let sql = "SELECT changed, id, user, problem, submitted_at, verdict, coalesce(share, 0)
            FROM submissions WHERE assignment = ? AND changed > ? ORDER BY changed";
        let read = |row: &Row| {
            visit(SubmissionUpdate {
                tick: row.get(0)?,
                id: row.get(1)?,
                user: row.get(2)?,
                problem: row.get_ref(3)?.as_str()?,
                submitted_at: read_time(row, 4)?,
                verdict: row.get::<_, Option<super::StoredVerdict>>(5)?.map(|stored| stored.0),
                share: row.get(6)?,
            });
            Ok(())
        };
        self.read(|db| query_all(db, sql, params![assignment, since], read)).map(drop)
    }
}
