//! What the site knows of each problem apart from its files: where it is, and who may use it.

use std::path::PathBuf;

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use tribunal_base::error::Result;

use super::events::{Change, Subject, log};
use super::{SqlResult, Store, execute, path_bytes, query_all, read_path, read_word, word};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Place {
    /// Only old submissions name it, and no folder has been found for it yet.
    #[default]
    Unknown,
    /// It is in the problems folder.
    Listed,
    /// An assignment's file led to it.
    Elsewhere,
    BuiltIn,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct ProblemRecord {
    pub key: i64,
    pub id: String,
    /// Its versions' digests are made under this id, so that a rename outdates no grade.
    pub first_id: String,
    pub place: Place,
    pub folder: Option<PathBuf>,
    /// What the file system knows the folder by, whatever its name.
    pub inode: Option<String>,
    /// These three describe the latest version that loaded.
    pub digest: Option<String>,
    pub title: Option<String>,
    pub max_score: Option<f64>,
    pub is_published: bool,
    pub is_gone: bool,
}

pub(super) fn set_published(
    db: &Connection,
    subject: &Subject,
    is_published: bool,
) -> SqlResult<()> {
    let sql = "UPDATE problems SET is_published = ? WHERE id = ?";
    execute(db, sql, params![is_published, subject.problem])?;
    log(db, subject, &Change::Published { is_published }).map(drop)
}

impl Store {
    pub(crate) fn problems(&self) -> Result<Vec<ProblemRecord>> {
        let read = |row: &Row| {
            Ok(ProblemRecord {
                key: row.get(0)?,
                id: row.get(1)?,
                first_id: row.get(2)?,
                place: read_word(row, 3)?,
                folder: read_path(row, 4)?,
                inode: row.get(5)?,
                digest: row.get(6)?,
                title: row.get(7)?,
                max_score: row.get(8)?,
                is_published: row.get(9)?,
                is_gone: row.get(10)?,
            })
        };
        self.read(|db| query_all(db, "SELECT * FROM problems ORDER BY id", [], read))
    }

    /// Stores what was found on disk. Each record comes with what it was before, unless it is new.
    pub(crate) fn save_problems(
        &self,
        changes: &[(Option<&ProblemRecord>, &ProblemRecord)],
    ) -> Result<()> {
        let sql = "INSERT INTO problems VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
            ON CONFLICT DO UPDATE SET (name, place, folder, inode, digest, title, max_score,
                is_published, is_gone) = (?2, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)";
        self.write(|db| {
            for (old, new) in changes {
                let ProblemRecord { key, id, first_id, inode, digest, title, max_score, .. } = new;
                let (place, folder) = (word(new.place), path_bytes(&new.folder));
                let (is_published, is_gone) = (new.is_published, new.is_gone);
                let row = params![
                    key,
                    id,
                    first_id,
                    place,
                    folder,
                    inode,
                    digest,
                    title,
                    max_score,
                    is_published,
                    is_gone
                ];
                execute(db, sql, row)?;

                let renamed = old.filter(|old| old.id != *id);
                let renamed = renamed
                    .map(|old| Change::ProblemRenamed { from: old.id.clone(), to: id.clone() });
                let edited = digest.clone().filter(|_| old.is_none_or(|old| old.digest != *digest));
                for change in renamed
                    .into_iter()
                    .chain(edited.map(|digest| Change::ProblemVersion { digest }))
                {
                    log(db, &Subject { problem: Some(*key), ..Subject::default() }, &change)?;
                }
            }
            Ok(())
        })
    }

    pub(crate) fn set_published(&self, subject: &Subject, is_published: bool) -> Result<()> {
        self.write(|db| set_published(db, subject, is_published))
    }

    /// Returns pairs of a problem and a course that owns it.
    pub(crate) fn owners(&self) -> Result<Vec<(i64, i64)>> {
        self.read(|db| query_all(db, "SELECT * FROM owners", [], |row| row.try_into()))
    }

    pub(crate) fn add_owner(&self, subject: &Subject, how: &str) -> Result<()> {
        self.write(|db| {
            execute(db, "REPLACE INTO owners VALUES (?, ?)", [subject.problem, subject.course])?;
            log(db, subject, &Change::ProblemEdited { how: how.into() }).map(drop)
        })
    }

    /// Whether a server has started on this database since it was made or migrated.
    pub(crate) fn has_started(&self) -> Result<bool> {
        self.read(|db| db.query_row("SELECT has_started FROM site", [], |row| row.get(0)))
    }

    pub(crate) fn set_started(&self) -> Result<()> {
        self.write(|db| execute(db, "UPDATE site SET has_started = 1", []).map(drop))
    }
}
