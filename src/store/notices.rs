//! What an admin has made known: announcements, and scoreboards that are frozen no longer.

use jiff::Timestamp;
use rusqlite::{Row, params};

use super::{Store, all, execute, now, one, time};
use crate::base::error::Result;

pub struct Announcement {
    pub id: i64,
    pub assignment: Option<String>,
    pub text: String,
    pub posted_at: Timestamp,
}

impl Store {
    /// The newest first.
    pub fn announcements(&self) -> Result<Vec<Announcement>> {
        let sql = "SELECT id, assignment, text, posted_at FROM announcements ORDER BY id DESC";
        let read = |row: &Row| {
            Ok(Announcement {
                id: row.get(0)?,
                assignment: row.get(1)?,
                text: row.get(2)?,
                posted_at: time(row, 3)?,
            })
        };
        self.read(|db| all(db, sql, [], read))
    }

    pub fn add_announcement(&self, assignment: Option<&str>, text: &str) -> Result<()> {
        let sql = "INSERT INTO announcements (assignment, text, posted_at) VALUES (?, ?, ?)";
        self.write(|db| execute(db, sql, params![assignment, text, now()]).map(drop))
    }

    pub fn remove_announcement(&self, id: i64) -> Result<()> {
        self.write(|db| execute(db, "DELETE FROM announcements WHERE id = ?", [id]).map(drop))
    }

    pub fn is_thawed(&self, assignment: &str, frozen_at: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 FROM thaws WHERE assignment = ? AND frozen_at = ?";
        let key = params![assignment, frozen_at.as_millisecond()];
        Ok(self.read(|db| one(db, sql, key, |_| Ok(())))?.is_some())
    }

    pub fn set_thawed(
        &self,
        assignment: &str,
        frozen_at: Timestamp,
        is_thawed: bool,
    ) -> Result<()> {
        let sql = if is_thawed {
            "REPLACE INTO thaws VALUES (?, ?)"
        } else {
            "DELETE FROM thaws WHERE assignment = ? AND frozen_at = ?"
        };
        self.write(|db| execute(db, sql, params![assignment, frozen_at.as_millisecond()]).map(drop))
    }
}
