//! Accounts, and the hashes by which their passwords, sessions and tokens are known.

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use tribunal_base::error::Result;

use super::{Sql, Store, all, execute, insert, now, one};

const USER: &str = "users.id, name, full_name, is_admin, is_removed, password_hash != ''";
/// Of one person. Signing in once more ends the oldest.
const MAX_SESSIONS: i64 = 100;

#[derive(Clone, Serialize)]
pub struct User {
    #[serde(skip)]
    pub id: i64,
    pub name: String,
    pub full_name: Option<String>,
    #[serde(rename = "admin")]
    pub is_admin: bool,
    #[serde(skip)]
    pub is_removed: bool,
    /// False once a password for a single use is spent, until they set another.
    #[serde(skip)]
    pub has_password: bool,
}

pub(crate) struct NewUser<'a> {
    pub name: &'a str,
    pub key: String,
    pub full_name: Option<&'a str>,
    pub is_admin: bool,
    pub password_hash: String,
    pub is_password_single_use: bool,
    pub token_hash: String,
}

fn user(row: &Row) -> Sql<User> {
    Ok(User {
        id: row.get(0)?,
        name: row.get(1)?,
        full_name: row.get(2)?,
        is_admin: row.get(3)?,
        is_removed: row.get(4)?,
        has_password: row.get(5)?,
    })
}

fn add_token(db: &Connection, user: i64, hash: &str, expires_at: Option<i64>) -> Sql<()> {
    execute(db, "INSERT INTO tokens VALUES (?, ?, ?)", params![hash, user, expires_at]).map(drop)
}

impl Store {
    pub(crate) fn add_users(&self, users: &[NewUser]) -> Result<()> {
        let sql = "INSERT INTO users (name, key, full_name, is_admin, password_hash, is_password_single_use)
            VALUES (?, ?, ?, ?, ?, ?)";
        self.write(|db| {
            users.iter().try_for_each(|it| {
                let row = params![
                    it.name,
                    it.key,
                    it.full_name,
                    it.is_admin,
                    it.password_hash,
                    it.is_password_single_use
                ];
                add_token(db, insert(db, sql, row)?, &it.token_hash, None)
            })
        })
    }

    /// All but those who were removed.
    pub fn users(&self) -> Result<Vec<User>> {
        let sql = format!("SELECT {USER} FROM users WHERE NOT is_removed ORDER BY key");
        self.read(|db| all(db, &sql, [], user))
    }

    /// Removed or not, and with the hash of their password.
    pub(crate) fn user_called(&self, key: &str) -> Result<Option<(User, String)>> {
        let sql = format!("SELECT {USER}, password_hash FROM users WHERE key = ?");
        self.read(|db| one(db, &sql, [key], |row| Ok((user(row)?, row.get(6)?))))
    }

    pub(crate) fn holder_of(&self, hash: &str, is_session: bool) -> Result<Option<User>> {
        let sql = format!(
            "SELECT {USER} FROM tokens JOIN users ON users.id = user
            WHERE hash = ? AND NOT is_removed AND iif(?, expires_at > ?, expires_at IS NULL)"
        );
        self.read(|db| one(db, &sql, params![hash, is_session, now()], user))
    }

    /// Returns false, and adds none, if the password has changed or was spent since it was checked.
    pub(crate) fn add_session(
        &self,
        user: i64,
        password_hash: &str,
        hash: &str,
        until: Timestamp,
    ) -> Result<bool> {
        self.write(|db| {
            let sql = "DELETE FROM tokens WHERE user = ?1 AND (expires_at < ?2 OR hash IN (
                SELECT hash FROM tokens WHERE user = ?1 AND expires_at NOTNULL
                ORDER BY expires_at DESC LIMIT -1 OFFSET ?3))";
            execute(db, sql, [user, now(), MAX_SESSIONS - 1])?;

            let sql =
                "INSERT INTO tokens SELECT ?, id, ? FROM users WHERE id = ? AND password_hash = ?";
            let added =
                execute(db, sql, params![hash, until.as_millisecond(), user, password_hash])?;
            let sql = "UPDATE users SET password_hash = '' WHERE id = ? AND is_password_single_use";
            execute(db, sql, [user]).map(|_| added > 0)
        })
    }

    pub(crate) fn end_session(&self, hash: &str) -> Result<()> {
        self.write(|db| execute(db, "DELETE FROM tokens WHERE hash = ?", [hash]).map(drop))
    }

    pub(crate) fn replace_token(&self, user: i64, hash: &str) -> Result<()> {
        self.write(|db| {
            execute(db, "DELETE FROM tokens WHERE user = ? AND expires_at IS NULL", [user])?;
            add_token(db, user, hash, None)
        })
    }

    /// Ends their token, and every session but one.
    pub(crate) fn change_password(
        &self,
        user: i64,
        password_hash: &str,
        session: &str,
    ) -> Result<()> {
        self.write(|db| {
            execute(db, "DELETE FROM tokens WHERE user = ? AND hash != ?", params![user, session])?;
            let sql = "UPDATE users SET password_hash = ?, is_password_single_use = 0 WHERE id = ?";
            execute(db, sql, params![password_hash, user]).map(drop)
        })
    }

    /// Ends all that let them in before. One who was removed is back.
    pub(crate) fn reset_user(
        &self,
        user: i64,
        password_hash: &str,
        token_hash: &str,
    ) -> Result<()> {
        self.write(|db| {
            execute(db, "DELETE FROM tokens WHERE user = ?", [user])?;
            let sql =
                "UPDATE users SET password_hash = ?, is_password_single_use = 0, is_removed = 0
                WHERE id = ?";
            execute(db, sql, params![password_hash, user])?;
            add_token(db, user, token_hash, None)
        })
    }

    /// Their submissions stay.
    pub(crate) fn remove_user(&self, user: i64) -> Result<()> {
        self.write(|db| {
            execute(db, "DELETE FROM tokens WHERE user = ?", [user])?;
            execute(db, "UPDATE users SET is_removed = 1 WHERE id = ?", [user]).map(drop)
        })
    }
}
