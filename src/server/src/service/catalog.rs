//! Which problems, assignments and languages a person sees.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use tribunal_base::text;
use tribunal_course::assignment::{Counts, Scoreboard, Terms};
use tribunal_engine::judge::whole_if_possible;
use tribunal_engine::program::{Language, Languages};
use utoipa::ToSchema;

use super::library::{Course, Shelf};
use super::refusal::{Answer, refusal};
use super::{Service, Version};
use crate::store::{Announcement, User};

pub struct ProblemView {
    pub version: Arc<Version>,
    /// Whether only an admin sees it yet.
    pub is_hidden: bool,
    /// Whether this person has solved it, and their best share, if they have tried.
    pub progress: Option<(bool, f64)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Only an admin sees it.
    Unopened,
    Open,
    /// It is past its deadline, and still takes submissions.
    Late,
    Closed,
}

/// With the deadlines of the person who asks.
#[derive(Serialize, ToSchema)]
#[schema(as = Assignment)]
pub struct AssignmentView {
    pub id: String,
    pub title: String,
    pub status: Phase,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub opens: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub due: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub closes: Option<Timestamp>,
    /// Empty if all are allowed.
    pub languages: Vec<String>,
    pub counts: Counts,
    #[serde(serialize_with = "whole_if_possible")]
    pub late_percent_per_day: f64,
    /// Work within so long of `due` is not late.
    pub grace_seconds: i64,
    pub scoreboard: Scoreboard,
    pub counterexamples: bool,
    pub problems: Vec<Exercise>,
}

#[derive(Serialize, ToSchema)]
pub struct Exercise {
    pub id: String,
    pub title: String,
    #[serde(serialize_with = "whole_if_possible")]
    pub points: f64,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Language)]
pub struct LanguageView {
    pub id: String,
    pub name: String,
    pub extensions: Vec<String>,
    /// Null when the server itself does not have it.
    pub version: Option<String>,
    pub works: bool,
}

impl Phase {
    pub(crate) fn is_running(self) -> bool {
        matches!(self, Self::Open | Self::Late)
    }
}

impl Course {
    pub(super) fn has_opened(&self, now: Timestamp) -> bool {
        self.assignment.config.opens.is_none_or(|opens| opens.instant <= now)
    }

    pub(super) fn phase(&self, terms: &Terms, now: Timestamp) -> Phase {
        if !self.has_opened(now) {
            Phase::Unopened
        } else if terms.closes.is_some_and(|closes| now > closes) {
            Phase::Closed
        } else if terms.due.is_some_and(|due| now.duration_since(due) > terms.late.grace.0) {
            Phase::Late
        } else {
            Phase::Open
        }
    }
}

impl Shelf {
    /// A problem that belongs to assignments is hidden until one of them opens.
    fn is_hidden(&self, problem: &str, now: Timestamp) -> bool {
        self.courses_with(problem).map(|it| it.has_opened(now)).max() == Some(false)
    }

    fn problems_for(&self, user: &User) -> impl Iterator<Item = &Arc<Version>> {
        let (now, is_admin) = (Timestamp::now(), user.is_admin);
        self.problems.iter().filter(move |it| is_admin || !self.is_hidden(it.id(), now))
    }

    /// By its id or an alias.
    pub(super) fn problem_for(&self, user: &User, name: &str) -> Answer<&Arc<Version>> {
        let lower = name.to_lowercase();
        let is_called = |it: &&Arc<Version>| {
            [&it.problem.id]
                .into_iter()
                .chain(&it.problem.config.aliases)
                .any(|it| it.to_lowercase() == lower)
        };

        let exact = self.problems_for(user).find(|it| it.id() == name);
        let loose: Vec<_> = self.problems_for(user).filter(is_called).collect();
        match (exact, &loose[..]) {
            (Some(found), _) | (None, &[found]) => Ok(found),
            _ => {
                let name = text::fit(name, 100);
                let hint = text::suggestion(&name, self.problems_for(user).map(|it| it.id()));
                Err(refusal!(NotFound, "no problem has the id `{name}`{hint}"))
            }
        }
    }

    pub(super) fn courses_for(&self, user: &User) -> impl Iterator<Item = &Course> {
        let (now, is_admin) = (Timestamp::now(), user.is_admin);
        self.courses.iter().filter(move |it| is_admin || it.has_opened(now))
    }

    pub(super) fn course_for(&self, user: &User, id: &str) -> Answer<&Course> {
        let found = self.courses_for(user).find(|it| it.id() == id);
        found.ok_or_else(|| refusal!(NotFound, "no assignment has the id `{}`", text::fit(id, 100)))
    }
}

impl Service {
    pub fn problems(&self, user: &User) -> Answer<Vec<ProblemView>> {
        let (shelf, now) = (self.library.shelf(), Timestamp::now());
        let progress = self.store.progress_of(user.id)?.into_iter();
        let progress: HashMap<_, _> =
            progress.map(|(id, is_solved, best)| (id, (is_solved, best))).collect();

        let view = |version: &Arc<Version>| ProblemView {
            version: version.clone(),
            is_hidden: shelf.is_hidden(version.id(), now),
            progress: progress.get(version.id()).copied(),
        };
        Ok(shelf.problems_for(user).map(view).collect())
    }

    pub fn problem(&self, user: &User, name: &str) -> Answer<Arc<Version>> {
        self.library.shelf().problem_for(user, name).cloned()
    }

    pub fn assignments(&self, user: &User) -> Answer<Vec<AssignmentView>> {
        self.library.shelf().courses_for(user).map(|it| self.view_of(it, user)).collect()
    }

    pub fn assignment(&self, user: &User, id: &str) -> Answer<AssignmentView> {
        self.view_of(self.library.shelf().course_for(user, id)?, user)
    }

    fn view_of(&self, course: &Course, user: &User) -> Answer<AssignmentView> {
        let (config, terms) = (&course.assignment.config, self.terms_of(course, user)?);
        let exercise = |(at, it): (usize, &Arc<Version>)| Exercise {
            id: it.id().into(),
            title: it.title().into(),
            points: course.points(at),
        };

        Ok(AssignmentView {
            id: course.id().into(),
            title: course.assignment.title.clone(),
            status: course.phase(&terms, Timestamp::now()),
            opens: config.opens.map(|it| it.instant),
            due: terms.due,
            closes: terms.closes,
            languages: course.languages.iter().map(|it| it.id.clone()).collect(),
            counts: terms.counts,
            late_percent_per_day: terms.late.percent_per_day,
            grace_seconds: terms.late.grace.0.as_secs(),
            scoreboard: config.scoreboard,
            counterexamples: config.counterexamples,
            problems: course.problems.iter().enumerate().map(exercise).collect(),
        })
    }

    /// Those for everybody, and those of the assignments that this person sees.
    pub(crate) fn announcements(&self, user: &User) -> Answer<Vec<Announcement>> {
        let (shelf, mut all) = (self.library.shelf(), self.store.announcements()?);
        all.retain(|it| {
            user.is_admin
                || it.assignment.as_ref().is_none_or(|id| shelf.course_for(user, id).is_ok())
        });
        Ok(all)
    }

    pub(crate) fn known_languages(&self) -> &Languages {
        self.engine.languages()
    }

    /// The ids of those that this machine or a worker has.
    fn installed(&self) -> BTreeSet<String> {
        let workers = self.engine.queue().into_iter().flat_map(|it| it.fleet().workers);
        workers.flat_map(|it| it.languages).chain(self.engine.builder.installed()).collect()
    }

    /// The first call asks each toolchain here for its version.
    pub fn languages(&self) -> Vec<LanguageView> {
        let (all, installed) = (self.engine.languages().all(), self.installed());
        let versions = self
            .versions
            .get_or_init(|| all.iter().map(|it| self.engine.builder.version(it).ok()).collect());

        let view = |(language, version): (&Language, &Option<String>)| LanguageView {
            id: language.id.clone(),
            name: language.name.clone(),
            extensions: language.extensions.clone(),
            version: version.clone(),
            works: installed.contains(&language.id),
        };
        all.iter().zip(versions).map(view).collect()
    }

    /// Those to offer for a problem, each under its name once. `allowed` is an assignment's.
    pub(crate) fn languages_for(&self, problem: &Version, allowed: &[String]) -> Vec<&Language> {
        let (languages, drivers) = (self.engine.languages(), &problem.snapshot.drivers);
        let listed = languages.all().iter().filter(|it| allowed.contains(&it.id));
        let is_allowed = |language: &&Language| {
            allowed.is_empty() || listed.clone().any(|it| it.extensions == language.extensions)
        };

        let mut offered: Vec<_> =
            listed.clone().chain(languages.all().iter().filter(is_allowed)).collect();
        let installed = self.installed();
        offered.retain(|it| !it.extensions.is_empty() && installed.contains(&it.id));
        offered.retain(|it| drivers.is_empty() || drivers.of(it, languages).is_some());
        offered.sort_by_key(|it| &it.name);
        offered.dedup_by_key(|it| &it.name);
        offered
    }
}
