//! Who has an account, and who is asking.

use std::collections::HashMap;
use std::net::IpAddr;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use tribunal_base::text;
use tribunal_course::batch::Roster;
use unicode_normalization::UnicodeNormalization;

use super::refusal::{Answer, refusal, require};
use super::{Service, admin_only, secrets};
use crate::store::{NewUser, Store, User};

const LONGEST_NAME: usize = 64;
const PASSWORD_LENGTHS: std::ops::RangeInclusive<usize> = 10..=200;
const SESSION: SignedDuration = SignedDuration::from_hours(14 * 24);
const MAX_ENROLLED: usize = 10_000;

/// Manages accounts for one who may: an admin, or the owner of the data folder.
pub struct Accounts<'a>(pub &'a Store);

/// These are not kept, so they are shown once.
#[derive(Serialize)]
pub struct Credentials {
    pub name: String,
    pub full_name: Option<String>,
    pub admin: bool,
    pub password: String,
    pub token: String,
}

#[derive(Serialize)]
pub struct Enrolled {
    pub users: Vec<Credentials>,
    /// The names that had an account already.
    pub existing: Vec<String>,
    /// A sentence on each row that is nobody's.
    pub passed_over: Vec<String>,
}

/// Two names with the same key are one person's.
pub(super) fn key(name: &str) -> String {
    name.trim().nfkc().flat_map(char::to_lowercase).collect()
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "._-@+".contains(c)
}

impl Credentials {
    fn new(name: &str, full_name: Option<&str>, admin: bool) -> Answer<Self> {
        let name: String = name.trim().nfc().collect();
        require!(
            name.chars().count() <= LONGEST_NAME
                && name.starts_with(char::is_alphanumeric)
                && name.chars().all(is_in_name),
            Invalid,
            "`{}` cannot be a name; use up to {LONGEST_NAME} letters, digits and `._-@+`, as in `ann.lee`",
            text::fit(&text::line(&name), 80)
        );

        let full_name = full_name.map(|it| text::fit(&text::line(it.trim()), 120));
        Ok(Self {
            full_name: full_name.filter(|it| !it.is_empty() && *it != name),
            name,
            admin,
            password: secrets::new_password()?,
            token: secrets::new_token()?,
        })
    }

    fn stored(&self) -> Answer<NewUser<'_>> {
        Ok(NewUser {
            name: &self.name,
            key: key(&self.name),
            full_name: self.full_name.as_deref(),
            is_admin: self.admin,
            password_hash: secrets::password_hash(&self.password)?,
            is_password_single_use: false,
            token_hash: secrets::token_hash(&self.token),
        })
    }
}

impl Accounts<'_> {
    pub fn list(&self) -> Answer<Vec<User>> {
        Ok(self.0.users()?)
    }

    pub fn add(&self, name: &str, full_name: Option<&str>, is_admin: bool) -> Answer<Credentials> {
        let new = Credentials::new(name, full_name, is_admin)?;
        if let Some((User { name, is_removed, .. }, _)) = self.0.user_called(&key(name))? {
            let (state, effect) = match is_removed {
                true => ("was removed", "brings it back"),
                false => ("exists already", "gives it a new password"),
            };
            return Err(refusal!(Conflict, "the account {name} {state}; resetting it {effect}"));
        }

        self.0.add_users(&[new.stored()?])?;
        Ok(new)
    }

    /// Adds all who are new, or nobody.
    pub fn enrol(&self, roster: &Roster) -> Answer<Enrolled> {
        require!(
            roster.people.len() <= MAX_ENROLLED,
            TooLarge,
            "the roster lists over {MAX_ENROLLED} people; split it"
        );

        let passed_over = roster.passed_over.clone();
        let mut enrolled = Enrolled { users: Vec::new(), existing: Vec::new(), passed_over };
        let mut rows = HashMap::new();
        for person in &roster.people {
            let words = person.login.split(|c| !is_in_name(c)).filter(|it| !it.is_empty());
            let (name, row) = (words.collect::<Vec<_>>().join("-"), person.line);
            if let Some(first) = rows.insert(key(&name), row) {
                return Err(refusal!(
                    Invalid,
                    "rows {first} and {row} of the roster would both be called {name}; add a column `username`"
                ));
            }

            match self.0.user_called(&key(&name))? {
                Some((user, _)) => enrolled.existing.push(user.name),
                None => enrolled.users.push(
                    Credentials::new(&name, Some(&*person.name), false).map_err(|it| {
                        refusal!(Invalid, "in row {row} of the roster, {}", it.message)
                    })?,
                ),
            }
        }

        let stored: Answer<Vec<_>> = enrolled.users.iter().map(Credentials::stored).collect();
        self.0.add_users(&stored?)?;
        Ok(enrolled)
    }

    pub fn reset(&self, name: &str) -> Answer<Credentials> {
        let user = self.find(name)?;
        let new = Credentials::new(&user.name, user.full_name.as_deref(), user.is_admin)?;
        let stored = new.stored()?;
        self.0.reset_user(user.id, &stored.password_hash, &stored.token_hash)?;
        Ok(new)
    }

    pub fn remove(&self, name: &str) -> Answer<User> {
        let user = self.find(name)?;
        self.0.remove_user(user.id)?;
        Ok(user)
    }

    /// Adds an admin if there is none. A service's output goes into a log that others may read, so
    /// the password is good for one sign-in.
    pub fn first_admin(&self) -> Answer<Option<Credentials>> {
        if self.list()?.iter().any(|it| it.is_admin) {
            return Ok(None);
        }

        let mut name = "admin".to_owned();
        for number in 2.. {
            if self.0.user_called(&name)?.is_none() {
                break;
            }
            name = format!("admin{number}");
        }
        let new = Credentials::new(&name, None, true)?;
        self.0.add_users(&[NewUser { is_password_single_use: true, ..new.stored()? }])?;
        Ok(Some(new))
    }

    fn find(&self, name: &str) -> Answer<User> {
        if let Some((user, _)) = self.0.user_called(&key(name))? {
            return Ok(user);
        }
        let hint = text::suggestion(name, self.list()?.iter().map(|it| it.name.as_str()));
        Err(refusal!(NotFound, "no account is called `{}`{hint}", text::line(name)))
    }
}

impl Service {
    pub(crate) fn accounts_for(&self, user: &User) -> Answer<Accounts<'_>> {
        admin_only(user).map(|()| self.accounts())
    }

    pub(crate) fn remove_account(&self, user: &User, name: &str) -> Answer<User> {
        let accounts = self.accounts_for(user)?;
        require!(key(name) != key(&user.name), Conflict, "you cannot remove your own account");
        accounts.remove(name)
    }

    pub(crate) fn token_holder(&self, token: &str) -> Answer<User> {
        let holder = self.store.holder_of(&secrets::token_hash(token), false)?;
        holder.ok_or(refusal!(
            Unauthenticated,
            "this token is not valid; make one on your account's page"
        ))
    }

    pub(crate) fn session_holder(&self, session: &str) -> Answer<Option<User>> {
        Ok(self.store.holder_of(&secrets::token_hash(session), true)?)
    }

    /// Returns a new session, and how long it lasts.
    pub(crate) fn sign_in(
        &self,
        name: &str,
        password: &str,
        from: IpAddr,
    ) -> Answer<(String, SignedDuration)> {
        let wrong = || refusal!(Unauthenticated, "the name or the password is wrong");
        let (user, hash) = self.check_password(name, password, from)?.ok_or_else(wrong)?;

        let session = secrets::new_token()?;
        let until = Timestamp::now() + SESSION;
        if !self.store.add_session(user.id, &hash, &secrets::token_hash(&session), until)? {
            return Err(wrong());
        }
        Ok((session, SESSION))
    }

    pub(crate) fn sign_out(&self, session: &str) -> Answer<()> {
        Ok(self.store.end_session(&secrets::token_hash(session))?)
    }

    /// Their token and their other sessions end.
    pub(crate) fn change_password(
        &self,
        user: &User,
        session: &str,
        [old, new]: [&str; 2],
        from: IpAddr,
    ) -> Answer<()> {
        let (least, most) = PASSWORD_LENGTHS.into_inner();
        require!(
            PASSWORD_LENGTHS.contains(&new.chars().count()),
            Invalid,
            "give a new password of {least} to {most} characters"
        );
        require!(
            !user.has_password || self.check_password(&user.name, old, from)?.is_some(),
            Forbidden,
            "the current password is wrong"
        );

        let hash = secrets::password_hash(new)?;
        Ok(self.store.change_password(user.id, &hash, &secrets::token_hash(session))?)
    }

    /// Their earlier one ends.
    pub(crate) fn new_token(&self, user: &User) -> Answer<String> {
        let token = secrets::new_token()?;
        self.store.replace_token(user.id, &secrets::token_hash(&token))?;
        Ok(token)
    }

    fn check_password(
        &self,
        name: &str,
        password: &str,
        from: IpAddr,
    ) -> Answer<Option<(User, String)>> {
        let found = self.store.user_called(&key(name))?.filter(|(user, _)| !user.is_removed);
        let is_right = || secrets::is_password(password, found.as_ref().map(|it| it.1.as_str()));
        let is_right = self.throttle.attempt(&key(name), from, is_right)?;
        Ok(found.filter(|_| is_right))
    }
}
