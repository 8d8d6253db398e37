//! An assignment's scoreboard, and its freeze.

use jiff::Timestamp;
use serde::Serialize;
use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_course::assignment::Scoreboard;
use tribunal_course::assignment::standings::{Contest, Row};
use utoipa::ToSchema;

use super::library::Course;
use super::refusal::{Answer, refusal, require};
use super::{Service, admin_only};
use crate::store::{Freeze, User};

#[derive(Serialize, ToSchema)]
#[schema(as = Standings)]
pub(crate) struct Board {
    /// Whether these rows hide the verdicts of the latest submissions. An admin's never do.
    pub frozen: bool,
    pub rows: Vec<Row>,
    /// Once it has begun, even if it is thawed.
    #[serde(skip)]
    pub freeze: Option<Freeze>,
}

impl Course {
    /// When the file says that it freezes, and all of that rule but the assignment's end.
    fn freeze_rule(&self) -> Option<(Timestamp, String)> {
        let config = &self.assignment.config;
        let stated =
            Timestamp::from_millisecond(self.assignment.freezes()?.as_millisecond()).ok()?;
        let opens = config.opens.map(|it| it.instant).unwrap_or_default();
        Some((stated, format!("{opens} {}", config.freeze?.0)))
    }
}

impl Service {
    /// A freeze that has begun is stored, so that extending the contest does not lift it.
    pub(super) fn freeze_of(&self, course: &Course) -> Result<Option<Freeze>> {
        let Some((stated, rule)) = course.freeze_rule() else { return Ok(None) };
        let _no_thaw_meanwhile = lock(&self.freezing);

        // After a thaw, a new end is a new contest.
        let stored = self.store.freeze(course.id(), &rule)?;
        if let Some(freeze) = stored.filter(|it| it.thawed_for.is_none_or(|it| it == stated)) {
            return Ok(Some(Freeze { since: freeze.since.min(stated), ..freeze }));
        }

        let begun =
            (stated <= Timestamp::now()).then_some(Freeze { since: stated, thawed_for: None });
        if let Some(Err(error)) = begun.map(|it| self.store.set_freeze(course.id(), &rule, it)) {
            self.note_fault(&error);
        }
        Ok(begun)
    }

    pub(crate) fn set_thawed(&self, user: &User, id: &str, is_thawed: bool) -> Answer<()> {
        admin_only(user)?;
        let shelf = self.library.shelf();
        let course = shelf.course_for(user, id)?;
        let begun = self.freeze_of(course)?.zip(course.freeze_rule());
        let (freeze, (stated, rule)) =
            begun.ok_or(refusal!(Conflict, "the scoreboard of {id} has not frozen"))?;

        let _no_freeze_meanwhile = lock(&self.freezing);
        Ok(self.store.set_freeze(
            id,
            &rule,
            Freeze { thawed_for: is_thawed.then_some(stated), ..freeze },
        )?)
    }

    pub(crate) fn scoreboard(&self, user: &User, id: &str) -> Answer<Board> {
        let shelf = self.library.shelf();
        let course = shelf.course_for(user, id)?;
        let config = &course.assignment.config;
        require!(config.scoreboard != Scoreboard::None, NotFound, "{id} has no scoreboard");

        let freeze = self.freeze_of(course)?;
        let frozen_at =
            freeze.filter(|it| it.thawed_for.is_none() && !user.is_admin).map(|it| it.since);

        let people = self.store.users()?;
        let (entries, _) = course.entries(&people);
        let rows = self.with_ledger(course, |ledger| {
            let start = ledger.start(course).unwrap_or_default();
            let solvers = people.iter().filter(|it| !it.is_admin);
            let efforts = solvers
                .map(|it| (&*it.name, ledger.efforts(course, it.id, entries.get(&it.id).copied())));
            Contest { kind: config.scoreboard, start, frozen_at }.rows(efforts)
        })?;
        Ok(Board { frozen: frozen_at.is_some(), rows, freeze })
    }
}
