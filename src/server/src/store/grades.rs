//! Grades and regrades. A grade is never changed or removed; a later one supersedes it.

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Row, params, params_from_iter};
use tribunal_base::error::Result;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::Grade;

use super::{
    Filter, SqlResult, Store, execute, insert, next_tick, now, query_all, query_one, read_time,
};

pub(super) const SUMMARY_COLUMNS: &str = "grades.id, graded_at, grades.snapshot, grades.language,
    grades.verdict, score, max_score";

/// A grade without its cases.
#[derive(Clone)]
pub struct GradeSummary {
    pub id: i64,
    pub at: Timestamp,
    pub snapshot: Option<String>,
    pub language: String,
    pub verdict: Verdict,
    pub score: f64,
    pub max_score: f64,
}

pub(crate) struct NewGrade {
    /// The grade as an admin sees it.
    pub full: Grade,
    /// The grade as its solver sees it, with the secrets removed.
    pub public: Grade,
    /// The digest of the problem's snapshot, or `None` if the problem was not being served.
    pub snapshot: Option<String>,
    /// Whether it was scored by the share of cases passed.
    pub partial: bool,
}

pub(crate) struct Regrade {
    pub id: i64,
    pub user_name: String,
    pub scope: String,
    pub asked_at: Timestamp,
    pub total: i64,
    pub done: i64,
}

/// A submission whose verdict or share of the points was changed by a regrade.
pub(crate) struct ChangedGrade {
    pub submission: i64,
    pub user: i64,
    pub user_name: String,
    pub problem: String,
    pub assignment: Option<String>,
    pub earlier: (Verdict, f64),
    pub later: (Verdict, f64),
}

/// How many submissions were graded with one version of a problem and one way of scoring.
pub(crate) struct VersionCount {
    pub problem: String,
    pub assignment: Option<String>,
    pub snapshot: String,
    pub partial: bool,
    pub count: i64,
}

/// Reads the [`SUMMARY_COLUMNS`] of a row, which start at the index `first`.
pub(super) fn read_summary(row: &Row, first: usize) -> SqlResult<GradeSummary> {
    Ok(GradeSummary {
        id: row.get(first)?,
        at: read_time(row, first + 1)?,
        snapshot: row.get(first + 2)?,
        language: row.get(first + 3)?,
        verdict: super::read_verdict(row, first + 4)?,
        score: row.get(first + 5)?,
        max_score: row.get(first + 6)?,
    })
}

impl Store {
    /// Stores a submission's grade. It does nothing unless the submission is waiting for a grade or
    /// still has the one that this `replaces`, so no grade is ever counted twice.
    pub(crate) fn add_grade(
        &self,
        submission: i64,
        new: &NewGrade,
        replaces: Option<i64>,
    ) -> Result<()> {
        let NewGrade { full, public, snapshot, partial } = new;
        let documents = (serde_json::to_string(public)?, serde_json::to_string(full)?);
        let (verdict, share) = (full.verdict.code(), full.share());

        self.write(|db| {
            let sql = "SELECT regrade FROM submissions
                WHERE id = ? AND iif(verdict ISNULL, NULL, grade) IS ?";
            let Some(regrade) = query_one(db, sql, params![submission, replaces], |row| row.get::<_, Option<i64>>(0))? else {
                return Ok(());
            };

            let Grade { language, score, max_score, .. } = full;
            let sql = "INSERT INTO grades (submission, graded_at, snapshot, language, verdict, score,
                max_score, share) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
            let row = params![submission, now(), snapshot, language, verdict, score, max_score, share];
            let grade = insert(db, sql, row)?;
            execute(db, "INSERT INTO documents VALUES (?, ?, ?)", params![grade, documents.0, documents.1])?;

            let sql = "UPDATE submissions
                SET (grade, verdict, share, snapshot, partial, changed) = (?, ?, ?, ?, ?, ?) WHERE id = ?";
            execute(db, sql, params![grade, verdict, share, snapshot, partial, next_tick(db)?, submission])?;
            let sql = "UPDATE regraded SET later = ? WHERE regrade = ? AND submission = ?";
            execute(db, sql, params![grade, regrade, submission]).map(drop)
        })
    }

    /// Returns a grade's JSON, either in full or as its solver may see it.
    pub(crate) fn grade_json(&self, grade: i64, is_full: bool) -> Result<String> {
        let column = if is_full { "whole" } else { "public" };
        let sql = format!("SELECT {column} FROM documents WHERE grade = ?");
        self.read(|db| db.prepare_cached(&sql)?.query_row([grade], |row| row.get(0)))
    }

    /// Returns every grade that a submission has had, oldest first.
    pub(crate) fn grade_history(&self, submission: i64) -> Result<Vec<GradeSummary>> {
        let sql = format!("SELECT {SUMMARY_COLUMNS} FROM grades WHERE submission = ? ORDER BY id");
        self.read(|db| query_all(db, &sql, [submission], |row| read_summary(row, 0)))
    }

    pub(crate) fn version_counts(&self) -> Result<Vec<VersionCount>> {
        let sql = "SELECT problem, assignment, snapshot, partial, count(*) FROM submissions
            WHERE snapshot NOTNULL GROUP BY problem, assignment, snapshot, partial";
        let read = |row: &Row| {
            let (problem, assignment, snapshot, partial, count) = row.try_into()?;
            Ok(VersionCount { problem, assignment, snapshot, partial, count })
        };
        self.read(|db| query_all(db, sql, [], read))
    }

    /// Marks the graded submissions that match as waiting again. Returns the regrade's id and the
    /// submissions' ids.
    pub(crate) fn add_regrade(
        &self,
        user: i64,
        scope: &str,
        filter: &Filter,
    ) -> Result<(i64, Vec<i64>)> {
        let (condition, values) = filter.sql();
        self.write(|db| {
            let sql = "INSERT INTO regrades (user, scope, asked_at) VALUES (?, ?, ?)";
            let id = insert(db, sql, params![user, scope, now()])?;

            let sql = format!(
                "INSERT INTO regraded SELECT ?, id, grade, NULL FROM submissions
                WHERE verdict NOTNULL AND {condition}"
            );
            execute(db, &sql, params_from_iter([Value::from(id)].into_iter().chain(values)))?;

            let sql = "UPDATE submissions
                SET (regrade, changed, verdict, share, snapshot) = (?1, ?2, NULL, NULL, NULL)
                WHERE id IN (SELECT submission FROM regraded WHERE regrade = ?1) RETURNING id";
            Ok((id, query_all(db, sql, [id, next_tick(db)?], |row| row.get(0))?))
        })
    }

    /// Lists regrades, newest first, starting at the id `last`.
    pub(crate) fn regrades(&self, last: i64, limit: i64) -> Result<Vec<Regrade>> {
        let sql = "SELECT regrades.id, name, scope, asked_at,
                (SELECT count(*) FROM regraded WHERE regrade = regrades.id),
                (SELECT count(later) FROM regraded WHERE regrade = regrades.id)
            FROM regrades JOIN users ON users.id = user
            WHERE regrades.id <= ? ORDER BY regrades.id DESC LIMIT ?";
        let read = |row: &Row| {
            Ok(Regrade {
                id: row.get(0)?,
                user_name: row.get(1)?,
                scope: row.get(2)?,
                asked_at: read_time(row, 3)?,
                total: row.get(4)?,
                done: row.get(5)?,
            })
        };
        self.read(|db| query_all(db, sql, [last, limit], read))
    }

    pub(crate) fn changed_grades(&self, regrade: i64) -> Result<Vec<ChangedGrade>> {
        let sql = "SELECT submissions.id, user, name, problem, assignment,
                old.verdict, old.share, new.verdict, new.share
            FROM regraded JOIN submissions ON submissions.id = regraded.submission
            JOIN users ON users.id = user
            JOIN grades old ON old.id = earlier JOIN grades new ON new.id = later
            WHERE regraded.regrade = ? AND (old.verdict, old.share) != (new.verdict, new.share)
            ORDER BY key, assignment, problem, submissions.id";
        let read = |row: &Row| {
            Ok(ChangedGrade {
                submission: row.get(0)?,
                user: row.get(1)?,
                user_name: row.get(2)?,
                problem: row.get(3)?,
                assignment: row.get(4)?,
                earlier: (super::read_verdict(row, 5)?, row.get(6)?),
                later: (super::read_verdict(row, 7)?, row.get(8)?),
            })
        };
        self.read(|db| query_all(db, sql, [regrade], read))
    }

    /// Returns the JSON of the last counterexample search for this grade on this version of the
    /// problem.
    pub(crate) fn saved_search(&self, grade: i64, snapshot: &str) -> Result<Option<String>> {
        let sql = "SELECT result FROM searches WHERE grade = ? AND snapshot = ?";
        self.read(|db| query_one(db, sql, params![grade, snapshot], |row| row.get(0)))
    }

    pub(crate) fn save_search(&self, grade: i64, snapshot: &str, result: &str) -> Result<()> {
        let sql = "REPLACE INTO searches VALUES (?, ?, ?)";
        self.write(|db| execute(db, sql, params![grade, snapshot, result]).map(drop))
    }
}
