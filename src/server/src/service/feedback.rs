//! Decides how much of a grade somebody sees, and narrows the grade to that.

use jiff::Timestamp;
use tribunal_base::error::Result;
use tribunal_course::assignment::{Feedback, Reveal};
use tribunal_engine::judge::Grade;

use super::grading::hide_judge_error;
use super::library::LibrarySnapshot;
use super::{Action, Actor, Resource, Service};
use crate::store::Role;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exposure {
    /// Everything, as the staff see it.
    Full,
    /// Every case in full, but nothing about the judge's own failures or its machines.
    Revealed,
    /// No secret, and only as much as the assignment's `feedback` allows.
    Limited(Feedback),
}

impl Service {
    /// The rules go by the problem and not by the submission, or a student could get round them by
    /// sending the same program to another assignment.
    pub(super) fn exposure(
        &self,
        library: &LibrarySnapshot,
        actor: &Actor,
        problem: i64,
    ) -> Result<Exposure> {
        if library
            .problem(problem)
            .is_some_and(|problem| actor.may(Action::Inspect, Resource::Problem(problem)))
        {
            return Ok(Exposure::Full);
        }

        let now = Timestamp::now();
        let (mut feedback, mut is_promised, mut is_over_everywhere) =
            (Feedback::Cases, false, true);
        for assignment in library.assignments_with(problem) {
            let is_over = self.with_rules(assignment, |rules| rules.is_over(now))?;
            is_over_everywhere &= is_over;
            if actor.role_in(&assignment.course) == Some(Role::Student)
                && assignment.has_opened(now)
            {
                let config = &assignment.definition.config;
                is_promised |= config.reveal == Reveal::AfterClose;
                feedback = if is_over { feedback } else { feedback.min(config.feedback()) };
            }
        }
        Ok(if is_promised && is_over_everywhere {
            Exposure::Revealed
        } else {
            Exposure::Limited(feedback)
        })
    }

    /// Loads as much of a grade as `exposure` allows. Returns the size of its JSON too.
    pub(super) fn load_grade(&self, grade: i64, exposure: Exposure) -> Result<(Grade, usize)> {
        let json = self.store.grade_json(grade, !matches!(exposure, Exposure::Limited(_)))?;
        let mut grade: Grade = serde_json::from_str(&json)?;
        match exposure {
            Exposure::Full => {}
            Exposure::Revealed => {
                grade.worker = None;
                grade.cases.iter_mut().for_each(hide_judge_error);
            }
            // In a version 1 database, the solver's copy still has the secret cases' measurements.
            Exposure::Limited(Feedback::Cases) => grade.hide_measurements(),
            Exposure::Limited(feedback) => {
                (grade.cases, grade.cpu_ms, grade.memory_kib) = (Vec::new(), None, None);
                if feedback == Feedback::Verdict {
                    (grade.groups, grade.passed, grade.total) = (Vec::new(), 0, 0);
                }
            }
        }
        Ok((grade, json.len()))
    }
}
