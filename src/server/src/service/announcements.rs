//! What a course's staff tell all its members.

use super::error::{ServiceResult, require};
use super::{Action, Actor, Resource, Service, checked_text};
use crate::store::Announcement;

impl Service {
    /// Lists the announcements of the actor's courses, or of one of them, newest first. Those of an
    /// assignment that the actor cannot see are left out.
    pub(crate) fn announcements(
        &self,
        actor: &Actor,
        course: Option<&str>,
    ) -> ServiceResult<Vec<Announcement>> {
        let (library, mut all) = (self.library.snapshot(), self.store.announcements()?);
        let wanted = course.map(|id| library.find_course(actor, Action::See, id)).transpose()?;
        all.retain(|announcement| {
            let Some(course) = library.course(announcement.course) else { return false };
            let is_wanted = match wanted {
                Some(wanted) => wanted.key == course.key,
                None => !course.is_archived && actor.role_in(course).is_some(),
            };
            let is_visible = |key| {
                let assignment = library.assignment(key);
                assignment.is_some_and(|assignment| {
                    actor.may(Action::See, Resource::Assignment(assignment))
                })
            };
            is_wanted
                && (announcement.assignment.is_none_or(is_visible)
                    || actor.may(Action::Inspect, Resource::Course(course)))
        });
        Ok(all)
    }

    pub(crate) fn announce(
        &self,
        actor: &Actor,
        course: &str,
        assignment: Option<&str>,
        text: &str,
    ) -> ServiceResult<()> {
        let library = self.library.snapshot();
        let course = library.find_course(actor, Action::Mark, course)?;
        let assignment =
            assignment.map(|id| library.find_assignment(actor, Action::Mark, id)).transpose()?;
        let (course, assignment) =
            assignment.map_or((course.key, None), |own| (own.course.key, Some(own.key)));
        let text = checked_text("an announcement", text)?;
        Ok(self.store.add_announcement(course, assignment, &text)?)
    }

    pub(crate) fn withdraw_announcement(
        &self,
        actor: &Actor,
        course: &str,
        id: i64,
    ) -> ServiceResult<()> {
        let library = self.library.snapshot();
        let course = library.find_course(actor, Action::Mark, course)?;
        let mut all = self.store.announcements()?.into_iter();
        let is_own =
            all.any(|announcement| (announcement.id, announcement.course) == (id, course.key));
        require!(is_own, NotFound, "this announcement has been withdrawn already");
        Ok(self.store.remove_announcement(id)?)
    }
}
