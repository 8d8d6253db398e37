//! Grades and regrades. A grade is never changed or removed: a later one takes its place.

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Row, params, params_from_iter};
use tribunal_base::error::Result;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::Grade;

use super::{Filter, Sql, Store, all, execute, insert, now, one, tick, time};

pub(super) const GRADED: &str = "grades.id, graded_at, grades.snapshot, grades.language,
    grades.verdict, score, max_score";

/// A grade, without its cases.
#[derive(Clone)]
pub struct Graded {
    pub id: i64,
    pub at: Timestamp,
    pub snapshot: Option<String>,
    pub language: String,
    pub verdict: Verdict,
    pub score: f64,
    pub max_score: f64,
}

pub(crate) struct NewGrade {
    pub whole: Grade,
    pub public: Grade,
    /// The digest of the snapshot, unless the problem was not to be had.
    pub snapshot: Option<String>,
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

/// A submission whose verdict or share a regrade changed.
pub(crate) struct Move {
    pub submission: i64,
    pub user: i64,
    pub user_name: String,
    pub problem: String,
    pub assignment: Option<String>,
    pub earlier: (Verdict, f64),
    pub later: (Verdict, f64),
}

/// The submissions that were graded alike.
pub(crate) struct Vintage {
    pub problem: String,
    pub assignment: Option<String>,
    pub snapshot: String,
    pub partial: bool,
    pub count: i64,
}

/// Reads the columns of [`GRADED`], which start at `at`.
pub(super) fn graded(row: &Row, at: usize) -> Sql<Graded> {
    Ok(Graded {
        id: row.get(at)?,
        at: time(row, at + 1)?,
        snapshot: row.get(at + 2)?,
        language: row.get(at + 3)?,
        verdict: super::verdict(row, at + 4)?,
        score: row.get(at + 5)?,
        max_score: row.get(at + 6)?,
    })
}

impl Store {
    /// Does nothing unless the submission waits for a grade, or still has the one that this
    /// `replaces`. So none counts twice.
    pub(crate) fn add_grade(
        &self,
        submission: i64,
        new: &NewGrade,
        replaces: Option<i64>,
    ) -> Result<()> {
        let NewGrade { whole, public, snapshot, partial } = new;
        let documents = (serde_json::to_string(public)?, serde_json::to_string(whole)?);
        let (verdict, share) = (whole.verdict.code(), whole.share());

        self.write(|db| {
            let sql = "SELECT regrade FROM submissions WHERE id = ? AND iif(verdict ISNULL, NULL, grade) IS ?"; let Some(regrade) = one(db, sql, params![submission, replaces], |row| row.get::<_, Option<i64>>(0))? else {
                return Ok(());
            };

            let Grade { language, score, max_score, .. } = whole;
            let sql = "INSERT INTO grades (submission, graded_at, snapshot, language, verdict, score,
                max_score, share) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
            let row = params![submission, now(), snapshot, language, verdict, score, max_score, share];
            let grade = insert(db, sql, row)?;
            execute(db, "INSERT INTO documents VALUES (?, ?, ?)", params![grade, documents.0, documents.1])?;

            let sql = "UPDATE submissions
                SET (grade, verdict, share, snapshot, partial, changed) = (?, ?, ?, ?, ?, ?) WHERE id = ?";
            execute(db, sql, params![grade, verdict, share, snapshot, partial, tick(db)?, submission])?;
            let sql = "UPDATE regraded SET later = ? WHERE regrade = ? AND submission = ?";
            execute(db, sql, params![grade, regrade, submission]).map(drop)
        })
    }

    /// A grade's JSON.
    pub fn document(&self, grade: i64, is_whole: bool) -> Result<String> {
        let column = if is_whole { "whole" } else { "public" };
        let sql = format!("SELECT {column} FROM documents WHERE grade = ?");
        self.read(|db| db.prepare_cached(&sql)?.query_row([grade], |row| row.get(0)))
    }

    /// The oldest first.
    pub(crate) fn grades_of(&self, submission: i64) -> Result<Vec<Graded>> {
        let sql = format!("SELECT {GRADED} FROM grades WHERE submission = ? ORDER BY id");
        self.read(|db| all(db, &sql, [submission], |row| graded(row, 0)))
    }

    pub(crate) fn vintages(&self) -> Result<Vec<Vintage>> {
        let sql = "SELECT problem, assignment, snapshot, partial, count(*) FROM submissions
            WHERE snapshot NOTNULL GROUP BY problem, assignment, snapshot, partial";
        let read = |row: &Row| {
            let (problem, assignment, snapshot, partial, count) = row.try_into()?;
            Ok(Vintage { problem, assignment, snapshot, partial, count })
        };
        self.read(|db| all(db, sql, [], read))
    }

    /// Makes the graded submissions that match wait again. Returns the regrade's id, and theirs.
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
            Ok((id, all(db, sql, [id, tick(db)?], |row| row.get(0))?))
        })
    }

    /// The newest first, from the one with the id `last`.
    pub(crate) fn regrades(&self, last: i64, most: i64) -> Result<Vec<Regrade>> {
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
                asked_at: time(row, 3)?,
                total: row.get(4)?,
                done: row.get(5)?,
            })
        };
        self.read(|db| all(db, sql, [last, most], read))
    }

    pub(crate) fn moves(&self, regrade: i64) -> Result<Vec<Move>> {
        let sql = "SELECT submissions.id, user, name, problem, assignment,
                old.verdict, old.share, new.verdict, new.share
            FROM regraded JOIN submissions ON submissions.id = regraded.submission
            JOIN users ON users.id = user
            JOIN grades old ON old.id = earlier JOIN grades new ON new.id = later
            WHERE regraded.regrade = ? AND (old.verdict, old.share) != (new.verdict, new.share)
            ORDER BY key, assignment, problem, submissions.id";
        let read = |row: &Row| {
            Ok(Move {
                submission: row.get(0)?,
                user: row.get(1)?,
                user_name: row.get(2)?,
                problem: row.get(3)?,
                assignment: row.get(4)?,
                earlier: (super::verdict(row, 5)?, row.get(6)?),
                later: (super::verdict(row, 7)?, row.get(8)?),
            })
        };
        self.read(|db| all(db, sql, [regrade], read))
    }

    /// The JSON of the last search for an input that shows this grade's failure.
    pub(crate) fn search_for(&self, grade: i64, snapshot: &str) -> Result<Option<String>> {
        let sql = "SELECT result FROM searches WHERE grade = ? AND snapshot = ?";
        self.read(|db| one(db, sql, params![grade, snapshot], |row| row.get(0)))
    }

    pub(crate) fn keep_search(&self, grade: i64, snapshot: &str, result: &str) -> Result<()> {
        let sql = "REPLACE INTO searches VALUES (?, ?, ?)";
        self.write(|db| execute(db, sql, params![grade, snapshot, result]).map(drop))
    }
}
