//! Which problems, assignments and languages a user sees.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use tribunal_base::text;
use tribunal_course::assignment::{Counts, Scoreboard, Terms};
use tribunal_engine::judge::whole_if_possible;
use tribunal_engine::program::{Language, Languages};
use utoipa::ToSchema;

use super::error::{ServiceResult, service_error};
use super::library::{LibrarySnapshot, ServedAssignment};
use super::{ProblemVersion, Service};
use crate::store::{Announcement, User};

/// A problem in a user's list.
pub struct ProblemView {
    pub version: Arc<ProblemVersion>,
    /// Whether the problem is still hidden from solvers.
    pub is_hidden: bool,
    /// If the user has tried the problem: whether they solved it, and their best share of its
    /// points.
    pub progress: Option<(bool, f64)>,
}

/// Where an assignment stands in time, for one user.
#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// The assignment has not opened, so only an admin sees it.
    Unopened,
    Open,
    /// The deadline has passed, but submissions are still accepted.
    Late,
    Closed,
}

/// An assignment, with the deadlines that apply to the user who asks.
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
    /// The ids of the allowed languages. Empty means that all are allowed.
    pub languages: Vec<String>,
    pub counts: Counts,
    #[serde(serialize_with = "whole_if_possible")]
    pub late_percent_per_day: f64,
    /// Work that arrives within this many seconds after `due` is not late.
    pub grace_seconds: i64,
    pub scoreboard: Scoreboard,
    pub counterexamples: bool,
    pub problems: Vec<AssignmentProblem>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Exercise)]
pub struct AssignmentProblem {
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
    /// The toolchain's version, or null if it is not installed on the server itself.
    pub version: Option<String>,
    pub works: bool,
}

impl Phase {
    pub(crate) fn is_running(self) -> bool {
        matches!(self, Self::Open | Self::Late)
    }
}

impl ServedAssignment {
    pub(super) fn has_opened(&self, now: Timestamp) -> bool {
        self.definition.config.opens.is_none_or(|opens| opens.instant <= now)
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

impl LibrarySnapshot {
    /// A problem that belongs to assignments is hidden until one of them opens.
    fn is_hidden(&self, problem: &str, now: Timestamp) -> bool {
        self.assignments_with(problem).map(|assignment| assignment.has_opened(now)).max()
            == Some(false)
    }

    fn visible_problems(&self, user: &User) -> impl Iterator<Item = &Arc<ProblemVersion>> {
        let (now, is_admin) = (Timestamp::now(), user.is_admin);
        self.problems.iter().filter(move |version| is_admin || !self.is_hidden(version.id(), now))
    }

    /// Finds a problem that the user may see, by its id or an alias.
    pub(super) fn visible_problem(
        &self,
        user: &User,
        name: &str,
    ) -> ServiceResult<&Arc<ProblemVersion>> {
        let lower = name.to_lowercase();
        let matches_name = |version: &&Arc<ProblemVersion>| {
            [&version.problem.id]
                .into_iter()
                .chain(&version.problem.config.aliases)
                .any(|candidate| candidate.to_lowercase() == lower)
        };

        let exact = self.visible_problems(user).find(|version| version.id() == name);
        let loose: Vec<_> = self.visible_problems(user).filter(matches_name).collect();
        match (exact, &loose[..]) {
            (Some(found), _) | (None, &[found]) => Ok(found),
            _ => {
                let name = text::fit(name, 100);
                let hint = text::suggestion(
                    &name,
                    self.visible_problems(user).map(|version| version.id()),
                );
                Err(service_error!(NotFound, "no problem has the id `{name}`{hint}"))
            }
        }
    }

    pub(super) fn visible_assignments(
        &self,
        user: &User,
    ) -> impl Iterator<Item = &ServedAssignment> {
        let (now, is_admin) = (Timestamp::now(), user.is_admin);
        self.assignments.iter().filter(move |assignment| is_admin || assignment.has_opened(now))
    }

    /// Finds an assignment that the user may see. One that has not opened is reported as not found.
    pub(super) fn visible_assignment(
        &self,
        user: &User,
        id: &str,
    ) -> ServiceResult<&ServedAssignment> {
        let found = self.visible_assignments(user).find(|assignment| assignment.id() == id);
        found.ok_or_else(|| {
            service_error!(NotFound, "no assignment has the id `{}`", text::fit(id, 100))
        })
    }
}

impl Service {
    pub(crate) fn problems(&self, user: &User) -> ServiceResult<Vec<ProblemView>> {
        let (library, now) = (self.library.snapshot(), Timestamp::now());
        let progress = self.store.progress_by_problem(user.id)?.into_iter();
        let progress: HashMap<_, _> =
            progress.map(|(id, is_solved, best)| (id, (is_solved, best))).collect();

        let view = |version: &Arc<ProblemVersion>| ProblemView {
            version: version.clone(),
            is_hidden: library.is_hidden(version.id(), now),
            progress: progress.get(version.id()).copied(),
        };
        Ok(library.visible_problems(user).map(view).collect())
    }

    pub(crate) fn problem(&self, user: &User, name: &str) -> ServiceResult<Arc<ProblemVersion>> {
        self.library.snapshot().visible_problem(user, name).cloned()
    }

    pub(crate) fn assignments(&self, user: &User) -> ServiceResult<Vec<AssignmentView>> {
        self.library
            .snapshot()
            .visible_assignments(user)
            .map(|assignment| self.assignment_view(assignment, user))
            .collect()
    }

    pub(crate) fn assignment(&self, user: &User, id: &str) -> ServiceResult<AssignmentView> {
        self.assignment_view(self.library.snapshot().visible_assignment(user, id)?, user)
    }

    fn assignment_view(
        &self,
        assignment: &ServedAssignment,
        user: &User,
    ) -> ServiceResult<AssignmentView> {
        let (config, terms) = (&assignment.definition.config, self.terms_for(assignment, user)?);
        let exercise = |(index, version): (usize, &Arc<ProblemVersion>)| AssignmentProblem {
            id: version.id().into(),
            title: version.title().into(),
            points: assignment.points(index),
        };

        Ok(AssignmentView {
            id: assignment.id().into(),
            title: assignment.definition.title.clone(),
            status: assignment.phase(&terms, Timestamp::now()),
            opens: config.opens.map(|opens| opens.instant),
            due: terms.due,
            closes: terms.closes,
            languages: assignment.languages.iter().map(|language| language.id.clone()).collect(),
            counts: terms.counts,
            late_percent_per_day: terms.late.percent_per_day,
            grace_seconds: terms.late.grace.0.as_secs(),
            scoreboard: config.scoreboard,
            counterexamples: config.counterexamples,
            problems: assignment.problems.iter().enumerate().map(exercise).collect(),
        })
    }

    /// Lists the announcements for everybody, and those of the assignments that the user may see.
    pub(crate) fn announcements(&self, user: &User) -> ServiceResult<Vec<Announcement>> {
        let (library, mut all) = (self.library.snapshot(), self.store.announcements()?);
        all.retain(|announcement| {
            user.is_admin
                || announcement
                    .assignment
                    .as_ref()
                    .is_none_or(|id| library.visible_assignment(user, id).is_ok())
        });
        Ok(all)
    }

    pub(crate) fn known_languages(&self) -> &Languages {
        self.engine.languages()
    }

    /// Returns the ids of the languages that this machine or a worker has.
    fn installed_languages(&self) -> BTreeSet<String> {
        let workers = self.engine.queue().into_iter().flat_map(|queue| queue.fleet().workers);
        workers.flat_map(|worker| worker.languages).chain(self.engine.builder.installed()).collect()
    }

    /// Lists every language. The first call is slow, as it asks each local toolchain for its
    /// version.
    pub(crate) fn languages(&self) -> Vec<LanguageView> {
        let (all, installed) = (self.engine.languages().all(), self.installed_languages());
        let toolchain_versions = self.toolchain_versions.get_or_init(|| {
            all.iter().map(|language| self.engine.builder.version(language).ok()).collect()
        });

        let view = |(language, version): (&Language, &Option<String>)| LanguageView {
            id: language.id.clone(),
            name: language.name.clone(),
            extensions: language.extensions.clone(),
            version: version.clone(),
            works: installed.contains(&language.id),
        };
        all.iter().zip(toolchain_versions).map(view).collect()
    }

    /// Lists the languages to offer for a problem, one for each display name. `allowed` holds an
    /// assignment's language ids, and is empty if all are allowed.
    pub(crate) fn languages_for(
        &self,
        problem: &ProblemVersion,
        allowed: &[String],
    ) -> Vec<&Language> {
        let (languages, drivers) = (self.engine.languages(), &problem.snapshot.drivers);
        let listed = languages.all().iter().filter(|language| allowed.contains(&language.id));
        let is_allowed = |language: &&Language| {
            allowed.is_empty()
                || listed.clone().any(|other| other.extensions == language.extensions)
        };

        let mut offered: Vec<_> =
            listed.clone().chain(languages.all().iter().filter(is_allowed)).collect();
        let installed = self.installed_languages();
        offered
            .retain(|language| !language.extensions.is_empty() && installed.contains(&language.id));
        offered.retain(|language| drivers.is_empty() || drivers.of(language, languages).is_some());
        offered.sort_by_key(|language| &language.name);
        offered.dedup_by_key(|language| &language.name);
        offered
    }
}
