//! The server's database: people, submissions and grades, in one SQLite file. All SQL is here.
//!
//! A write that has returned is on disk. Readers never wait for the writer, and another process may
//! use the file at the same time.

mod grades;
mod notices;
mod people;
mod submissions;

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row, TransactionBehavior};

pub use grades::Graded;
pub(crate) use grades::{Move, NewGrade, Regrade};
pub(crate) use notices::{Announcement, Freeze};
pub(crate) use people::NewUser;
pub use people::User;
pub(crate) use submissions::NewSubmission;
pub use submissions::{Change, Filter, Submission, SubmittedFile};

use tribunal_base::error::{Context, Result, ensure};
use tribunal_base::verdict::Verdict;
use tribunal_base::{files, lock};

const FILE: &str = "tribunal.db";
/// "Trib", in the file's header.
const APPLICATION: i32 = 0x5472_6962;
/// A released one never changes. The file's `user_version` counts those that it has had.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

type Sql<T> = rusqlite::Result<T>;

pub struct Store {
    path: PathBuf,
    writer: Mutex<Connection>,
    readers: Mutex<Vec<Connection>>,
}

impl Store {
    pub fn exists_in(folder: &Path) -> bool {
        folder.join(FILE).exists()
    }

    /// Makes the folder and the database if need be, for their owner's eyes only.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
        made.map_err(files::cannot_write(folder))?;
        if !path.exists() {
            let made = File::options().create(true).append(true).mode(0o600).open(&path);
            made.map_err(files::cannot_write(&path))?;
            files::sync_name(&path)?;
        }

        let opened = connect(&path).map_err(Into::into).and_then(migrated);
        let writer = opened.with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self { path, writer: Mutex::new(writer), readers: Mutex::default() })
    }

    /// Writes the database as it is at one moment into a new data folder, while others use it.
    pub fn copy_into(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE);
        let copy = File::options().create_new(true).write(true).mode(0o600).open(&path)?;
        self.read(|db| db.execute("VACUUM INTO ?", [path.to_string_lossy()]))?;
        Ok(copy.sync_all()?)
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        let idle = lock(&self.readers).pop();
        let db =
            idle.map_or_else(|| connect(&self.path), Ok).context("cannot open the database")?;

        let result = work(&db);
        lock(&self.readers).push(db);
        result.context("cannot read the database")
    }

    /// All of `work` or none.
    fn write<T>(&self, work: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        let mut db = lock(&self.writer);
        let written = db.transaction_with_behavior(TransactionBehavior::Immediate).and_then(|db| {
            let result = work(&db)?;
            db.commit().map(|()| result)
        });
        written.context("cannot write to the database")
    }
}

fn connect(path: &Path) -> Sql<Connection> {
    // SQLite would take a relative path that starts with `file:` for a URI.
    let db = Connection::open(Path::new(".").join(path))?;
    db.busy_timeout(Duration::from_secs(20))?;
    db.set_prepared_statement_cache_capacity(48);
    // With a write-ahead log, only FULL makes a commit outlast a power cut.
    db.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -1024;
        PRAGMA journal_size_limit = 16777216",
    )?;
    Ok(db)
}

fn migrated(mut db: Connection) -> Result<Connection> {
    let done = version(&db)?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    if done == MIGRATIONS.len() {
        return Ok(db);
    }

    // Another process may have been quicker.
    let change = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in &MIGRATIONS[version(&change)?..] {
        change.execute_batch(migration)?;
    }
    change.pragma_update(None, "application_id", APPLICATION)?;
    change.pragma_update(None, "user_version", MIGRATIONS.len() as i32)?;
    change.commit()?;
    Ok(db)
}

fn version(db: &Connection) -> Result<usize> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let (application, version, tables): (i32, u32, i64) =
        db.query_row(sql, [], |row| row.try_into())?;

    let version = version as usize;
    ensure!(
        application == APPLICATION || (tables == 0 && version == 0),
        Call,
        "it is another program's database; choose another folder"
    );
    ensure!(
        version <= MIGRATIONS.len(),
        Call,
        "a later release of Tribunal wrote it; use that one"
    );
    Ok(version)
}

fn execute(db: &Connection, sql: &str, params: impl Params) -> Sql<usize> {
    db.prepare_cached(sql)?.execute(params)
}

/// Returns the new row's id.
fn insert(db: &Connection, sql: &str, params: impl Params) -> Sql<i64> {
    db.prepare_cached(sql)?.insert(params)
}

fn one<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnOnce(&Row) -> Sql<T>,
) -> Sql<Option<T>> {
    db.prepare_cached(sql)?.query_row(params, read).optional()
}

fn all<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row) -> Sql<T>,
) -> Sql<Vec<T>> {
    db.prepare_cached(sql)?.query_map(params, read)?.collect()
}

/// A number that is greater than any before it.
fn tick(db: &Connection) -> Sql<i64> {
    db.prepare_cached("UPDATE clock SET tick = tick + 1 RETURNING tick")?
        .query_row([], |row| row.get(0))
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn time(row: &Row, column: usize) -> Sql<Timestamp> {
    let stored = row.get(column)?;
    Timestamp::from_millisecond(stored)
        .map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, stored))
}

/// A column that holds a verdict's code.
struct StoredVerdict(Verdict);

impl FromSql for StoredVerdict {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let verdict = String::column_result(value)?.try_into();
        verdict.map(Self).map_err(|_| FromSqlError::InvalidType)
    }
}

fn verdict(row: &Row, column: usize) -> Sql<Verdict> {
    row.get(column).map(|StoredVerdict(verdict)| verdict)
}
