//! What people handed in, and the ways of listing it.

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Row, params, params_from_iter};
use tribunal_base::error::Result;
use tribunal_base::verdict::Verdict;

use super::grades::{GRADED, Graded, graded};
use super::{Sql, Store, all, execute, insert, one, tick, time};

#[derive(Clone)]
pub struct Submission {
    pub id: i64,
    pub user: i64,
    pub user_name: String,
    pub problem: String,
    pub assignment: Option<String>,
    /// Where the files are not to decide.
    pub language: Option<String>,
    pub submitted_at: Timestamp,
    /// `None` while it waits for a grade, or for another.
    pub graded: Option<Graded>,
}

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

/// A submission matches if it agrees with all that is given.
#[derive(Clone, Default)]
pub struct Filter {
    pub id: Option<i64>,
    pub before: Option<i64>,
    pub user: Option<i64>,
    pub problem: Option<String>,
    pub assignment: Option<String>,
    pub verdict: Option<Verdict>,
    /// A snapshot and an option that it was not graded with.
    pub other_than: Option<(String, bool)>,
}

/// What a mark needs of a submission.
pub struct Change<'a> {
    pub tick: i64,
    pub id: i64,
    pub user: i64,
    pub problem: &'a str,
    pub submitted_at: Timestamp,
    pub verdict: Option<Verdict>,
    pub share: f64,
}

impl Filter {
    /// A condition on the table `submissions`, and the values for its question marks.
    pub(super) fn sql(&self) -> (String, Vec<Value>) {
        let (snapshot, partial) = self.other_than.clone().unzip();
        let terms: [(&str, Option<Value>); 7] = [
            ("submissions.id = ?", self.id.map(Into::into)),
            ("submissions.id < ?", self.before.map(Into::into)),
            ("submissions.user = ?", self.user.map(Into::into)),
            ("submissions.problem = ?", self.problem.clone().map(Into::into)),
            ("submissions.assignment = ?", self.assignment.clone().map(Into::into)),
            ("submissions.verdict = ?", self.verdict.map(|it| it.to_string().into())),
            ("(submissions.snapshot, partial) IS NOT (?, ?)", snapshot.map(Into::into)),
        ];

        let given = terms.into_iter().filter_map(|(term, value)| Some((term, value?)));
        let (mut terms, mut values): (Vec<_>, Vec<_>) = given.unzip();
        terms.push("1");
        values.extend(partial.map(Value::from));
        (terms.join(" AND "), values)
    }
}

fn submission(row: &Row) -> Sql<Submission> {
    let is_graded: bool = row.get(7)?;
    Ok(Submission {
        id: row.get(0)?,
        user: row.get(1)?,
        user_name: row.get(2)?,
        problem: row.get(3)?,
        assignment: row.get(4)?,
        language: row.get(5)?,
        submitted_at: time(row, 6)?,
        graded: is_graded.then(|| graded(row, 8)).transpose()?,
    })
}

impl Store {
    /// `None` if this person has used the idempotency key before.
    pub(crate) fn add_submission(&self, new: &NewSubmission) -> Result<Option<i64>> {
        self.write(|db| {
            let sql = "SELECT 1 FROM submissions WHERE user = ? AND idempotency_key = ?";
            if one(db, sql, params![new.user, new.idempotency_key], |_| Ok(()))?.is_some() {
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
                    tick(db)?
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

    /// The bytes of the files that a person has submitted since a moment, and of their grades.
    pub(crate) fn bytes_stored(&self, user: i64, since: Timestamp) -> Result<(i64, i64)> {
        let sql = "SELECT
                coalesce(sum((SELECT sum(length(content)) FROM files WHERE submission = submissions.id)), 0),
                coalesce(sum((SELECT octet_length(public) + octet_length(whole) FROM documents
                    WHERE documents.grade = submissions.grade)), 0)
            FROM submissions INDEXED BY submissions_by_user WHERE user = ? AND submitted_at > ?";
        let values = [user, since.as_millisecond()];
        self.read(|db| db.prepare_cached(sql)?.query_row(values, |row| row.try_into()))
    }

    /// Its id, and the digest of the request that made it.
    pub(crate) fn submission_with_key(
        &self,
        user: i64,
        key: &str,
    ) -> Result<Option<(i64, String)>> {
        let sql =
            "SELECT id, request_digest FROM submissions WHERE user = ? AND idempotency_key = ?";
        self.read(|db| one(db, sql, params![user, key], |row| row.try_into()))
    }

    pub fn submission(&self, id: i64) -> Result<Option<Submission>> {
        Ok(self.submissions(&Filter { id: Some(id), ..Filter::default() }, 1)?.pop())
    }

    /// The newest first.
    pub fn submissions(&self, filter: &Filter, most: usize) -> Result<Vec<Submission>> {
        let (condition, mut values) = filter.sql();
        values.push((most as i64).into());

        // Knowing no sizes, SQLite may take another index, and one person's are the fewest.
        let index = match (filter.id, filter.user) {
            (None, Some(_)) => "INDEXED BY submissions_by_user",
            _ => "",
        };
        let sql = format!(
            "SELECT submissions.id, user, name, problem, assignment, submissions.language,
                submitted_at, submissions.verdict NOTNULL, {GRADED}
            FROM submissions {index} CROSS JOIN users ON users.id = user
            LEFT JOIN grades ON grades.id = grade
            WHERE {condition} ORDER BY submissions.id DESC LIMIT ?"
        );
        self.read(|db| all(db, &sql, params_from_iter(values), submission))
    }

    pub(crate) fn owners_of_graded(&self, filter: &Filter) -> Result<Vec<i64>> {
        let (condition, values) = filter.sql();
        let sql = format!(
            "SELECT DISTINCT user FROM submissions INDEXED BY submissions_by_version
            WHERE snapshot NOTNULL AND {condition}"
        );
        self.read(|db| all(db, &sql, params_from_iter(values), |row| row.get(0)))
    }

    /// The owner, id and time of each that is part of no assignment, oldest first.
    pub(crate) fn practice(
        &self,
        problem: &str,
        since: Timestamp,
    ) -> Result<Vec<(i64, i64, Timestamp)>> {
        let sql = "SELECT user, id, submitted_at FROM submissions INDEXED BY submissions_by_version
            WHERE problem = ? AND assignment ISNULL AND submitted_at >= ? ORDER BY id";
        let read = |row: &Row| Ok((row.get(0)?, row.get(1)?, time(row, 2)?));
        self.read(|db| all(db, sql, params![problem, since.as_millisecond()], read))
    }

    pub fn files(&self, submission: i64) -> Result<Vec<SubmittedFile>> {
        let sql = "SELECT name, content FROM files WHERE submission = ? ORDER BY rowid";
        let file = |row: &Row| Ok(SubmittedFile { name: row.get(0)?, content: row.get(1)? });
        self.read(|db| all(db, sql, [submission], file))
    }

    /// Those that wait for a grade, oldest first, each with its owner unless it is a regrade.
    pub(crate) fn ungraded(&self) -> Result<Vec<(i64, Option<i64>)>> {
        let sql = "SELECT id, iif(regrade ISNULL, user, NULL) FROM submissions
            WHERE verdict ISNULL ORDER BY id";
        self.read(|db| all(db, sql, [], |row| row.try_into()))
    }

    /// Those that the latest submissions since a moment were for.
    pub(crate) fn recent_assignments(&self, since: Timestamp) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT assignment FROM (SELECT * FROM submissions ORDER BY id DESC LIMIT 1000)
            WHERE assignment NOTNULL AND submitted_at > ?";
        self.read(|db| all(db, sql, [since.as_millisecond()], |row| row.get(0)))
    }

    /// For each problem that they have tried: whether they solved it, and their best share.
    pub(crate) fn progress_of(&self, user: i64) -> Result<Vec<(String, bool, f64)>> {
        let sql = "SELECT problem, max(verdict IS 'AC'), coalesce(max(share), 0) FROM submissions
            WHERE user = ? GROUP BY problem";
        self.read(|db| all(db, sql, [user], |row| row.try_into()))
    }

    /// How many have each verdict.
    pub(crate) fn verdict_counts(&self) -> Result<Vec<(Verdict, i64)>> {
        let sql =
            "SELECT verdict, count(*) FROM submissions WHERE verdict NOTNULL GROUP BY verdict";
        self.read(|db| all(db, sql, [], |row| Ok((super::verdict(row, 0)?, row.get(1)?))))
    }

    /// Hands over an assignment's submissions that have changed since a tick, in the order of that.
    pub fn changes(
        &self,
        assignment: &str,
        since: i64,
        mut take: impl FnMut(Change),
    ) -> Result<()> {
        let sql = "SELECT changed, id, user, problem, submitted_at, verdict, coalesce(share, 0)
            FROM submissions WHERE assignment = ? AND changed > ? ORDER BY changed";
        let read = |row: &Row| {
            take(Change {
                tick: row.get(0)?,
                id: row.get(1)?,
                user: row.get(2)?,
                problem: row.get_ref(3)?.as_str()?,
                submitted_at: time(row, 4)?,
                verdict: row.get::<_, Option<super::StoredVerdict>>(5)?.map(|stored| stored.0),
                share: row.get(6)?,
            });
            Ok(())
        };
        self.read(|db| all(db, sql, params![assignment, since], read)).map(drop)
    }
}
