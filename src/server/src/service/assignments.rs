//! Making, editing and removing assignments in the browser.
//!
//! Their terms are stored as the text of an `assignment.toml`, so one parser checks every assignment,
//! however it was made.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use tribunal_base::error::{Error, Result};
use tribunal_course::assignment::Assignment;

use super::access::authorize;
use super::error::{ServiceError, ServiceResult, require, service_error};
use super::library::{LibrarySnapshot, ServedAssignment, ServedProblem};
use super::{Action, Actor, AssignmentView, Resource, Service, Upload, check_id, free_id};
use crate::store::{Change, Course, NewTerms, StarterFile, Subject, SubmittedFile};

/// New terms for an assignment.
#[derive(Default)]
pub(crate) struct TermsEdit {
    /// `None` makes a new assignment, with an id from its title.
    pub id: Option<String>,
    /// `None` means the assignment's own course, or for a new one the default course.
    pub course: Option<String>,
    /// The keys of `assignment.toml`.
    pub keys: toml::Table,
    /// New starter files, by the problem's id in `keys`. Other problems keep theirs.
    pub starter: HashMap<String, Vec<SubmittedFile>>,
    /// The revision that was edited. If there is a later one, nothing is saved.
    pub revision: Option<i64>,
    pub reason: Option<String>,
}

/// An assignment's terms, ready to be edited.
pub(crate) struct TermsDraft {
    pub view: AssignmentView,
    pub definition: Arc<Assignment>,
    pub keys: toml::Table,
    pub revision: i64,
    /// The file that it is edited in, if any, and whether the server's command line names that.
    pub file: Option<(PathBuf, bool)>,
}

impl ServedAssignment {
    pub(super) fn subject(&self, actor: &Actor) -> Subject {
        Subject {
            author: Some(actor.id),
            course: Some(self.course.key),
            assignment: Some(self.key),
            ..Subject::default()
        }
    }

    fn require_unnamed(&self) -> ServiceResult<()> {
        require!(
            !self.is_named_at_start,
            Conflict,
            "the server was started with the file of {}; start it without that, and try again",
            self.id()
        );
        Ok(())
    }
}

impl Service {
    pub(crate) fn terms_draft(&self, actor: &Actor, id: &str) -> ServiceResult<TermsDraft> {
        let library = self.library.snapshot();
        let assignment = library.find_assignment(actor, Action::Teach, id)?;
        Ok(TermsDraft {
            view: self.assignment_view(assignment, actor, 0)?,
            definition: assignment.definition.clone(),
            keys: assignment.detached_terms(None)?,
            revision: assignment.revision,
            file: assignment.file.clone().map(|file| (file, assignment.is_named_at_start)),
        })
    }

    /// Makes an assignment or replaces its terms, and returns its id.
    pub(crate) fn save_assignment(&self, actor: &Actor, edit: TermsEdit) -> ServiceResult<String> {
        authorize(actor, Action::Teach, Resource::Site)?;
        // One of its problems may have been made a moment ago.
        self.library.refresh();
        self.library.change(|library| {
            let id = edit.id.as_deref();
            let old = library.visible_assignments(actor).find(|old| Some(old.id()) == id);
            let course = edit.course.as_deref().or(old.map(|old| old.course.id.as_str()));
            let course = library.find_course(actor, Action::Teach, course.unwrap_or("default"))?;

            let (key, id) = match old {
                Some(old) => check_editable(old, course, edit.revision)
                    .map(|()| (Some(old.key), old.id().into()))?,
                None => place_for_new(library, course, &edit)?,
            };
            let terms =
                NewTerms { key, ..self.checked_terms(library, actor, course, old, id, edit)? };
            self.store.save_assignment(course.key, &terms)?;
            Ok(terms.id)
        })
    }

    fn checked_terms(
        &self,
        library: &LibrarySnapshot,
        actor: &Actor,
        course: &Course,
        old: Option<&ServedAssignment>,
        id: String,
        mut edit: TermsEdit,
    ) -> ServiceResult<NewTerms> {
        let invalid = |error| ServiceError::for_teacher(error, self.settings.wording);
        edit.keys.entry("timezone").or_insert(course.timezone.clone().into());
        let text = toml::to_string(&edit.keys).map_err(Error::from)?;
        let terms = Assignment::parse_untrusted(id.clone(), text.clone()).map_err(invalid)?;
        terms.languages(self.engine.languages()).map_err(invalid)?;

        let find = |id: &str| {
            let kept =
                old.into_iter().flat_map(|old| &old.problems).find(|problem| problem.id == id);
            kept.map_or_else(|| assignable(library, actor, id), Ok)
        };
        let problems = terms.config.problems.iter().map(|entry| find(&entry.id));
        let problems = problems.collect::<ServiceResult<Vec<_>>>()?;
        let names: Vec<_> = problems.iter().map(|problem| problem.names()).collect();
        terms.check_problems(&Vec::from_iter(&names)).map_err(invalid)?;

        let earlier =
            old.map(|old| self.store.starter_files(old.key)).transpose()?.unwrap_or_default();
        let mut starter = Vec::new();
        for (entry, problem) in
            terms.config.problems.iter().zip(problems.iter().map(|problem| problem.key))
        {
            let Some(files) = edit.starter.remove(&entry.id) else {
                starter.extend(earlier.iter().filter(|file| file.problem == problem).cloned());
                continue;
            };
            let upload = Upload { files, language: None };
            (!upload.files.is_empty()).then(|| upload.check_names()).transpose()?;
            let files = upload.files.into_iter();
            starter.extend(files.map(|SubmittedFile { name, content }| StarterFile {
                problem,
                name,
                content,
            }));
        }

        let problems = problems.iter().map(|problem| problem.key).collect();
        let (author, reason) = (Some(actor.id), edit.reason);
        Ok(NewTerms { key: None, id, file: None, text, problems, starter, author, reason })
    }

    /// Stops reading an assignment's file, so that it can be edited in the browser.
    pub(crate) fn detach_from_file(&self, actor: &Actor, id: &str) -> ServiceResult<()> {
        self.library.change(|library| {
            let assignment = library.find_assignment(actor, Action::Teach, id)?;
            assignment.require_unnamed()?;
            let keys = assignment.detached_terms(None)?;
            Ok(self.rewrite_terms(actor, assignment, &keys, "its file is no longer read")?)
        })
    }

    /// Writes down each problem's points, so that a later change to the problem cannot rescale a mark.
    pub(super) fn fix_points(&self, actor: &Actor, assignment: &ServedAssignment) -> Result<()> {
        if assignment.definition.config.problems.iter().all(|entry| entry.points.is_some()) {
            return Ok(());
        }
        let mut keys = assignment.detached_terms(None)?;
        let entries =
            keys.get_mut("problems").and_then(toml::Value::as_array_mut).into_iter().flatten();
        for (column, entry) in entries.filter_map(toml::Value::as_table_mut).enumerate() {
            entry.insert("points".into(), assignment.scheme(column).points.into());
        }
        self.rewrite_terms(actor, assignment, &keys, "the course is archived with these points")
    }

    /// Stores the same terms in other words.
    fn rewrite_terms(
        &self,
        actor: &Actor,
        assignment: &ServedAssignment,
        keys: &toml::Table,
        reason: &str,
    ) -> Result<()> {
        let terms = NewTerms {
            key: Some(assignment.key),
            id: assignment.id().into(),
            file: None,
            text: toml::to_string(keys)?,
            problems: assignment.problems.iter().map(|problem| problem.key).collect(),
            starter: self.store.starter_files(assignment.key)?,
            author: Some(actor.id),
            reason: Some(reason.into()),
        };
        self.store.save_assignment(assignment.course.key, &terms).map(drop)
    }

    /// Removes an assignment. Its submissions and decisions are kept, so it can be brought back.
    pub(crate) fn remove_assignment(&self, actor: &Actor, id: &str) -> ServiceResult<()> {
        self.library.change(|library| {
            let assignment = library.find_assignment(actor, Action::Teach, id)?;
            assignment.require_unnamed()?;

            // Removing an exam before its day must not open the problems that it held back. But a
            // teacher may not take other people's off the site in this way.
            let held =
                assignment.problems.iter().filter(|_| !assignment.has_opened(Timestamp::now()));
            let is_own = |problem: &ServedProblem| {
                actor.is_admin
                    || problem.owners.iter().any(|owner| owner.key == assignment.course.key)
            };
            let held = held
                .filter(|problem| problem.is_published && !problem.is_built_in && is_own(problem));
            let drafts: Vec<_> = held.map(|problem| problem.key).collect();
            Ok(self.store.set_removed(&assignment.subject(actor), true, &drafts)?)
        })
    }

    /// Lists the ids of a course's removed assignments.
    pub(crate) fn removed_assignments(
        &self,
        actor: &Actor,
        course: &str,
    ) -> ServiceResult<Vec<String>> {
        let library = self.library.snapshot();
        let course = library.find_course(actor, Action::Keep, course)?;
        let removed = library
            .dormant
            .iter()
            .filter(|record| record.is_removed && record.course == course.key);
        Ok(removed.map(|record| record.id.clone()).collect())
    }

    pub(crate) fn restore_assignment(
        &self,
        actor: &Actor,
        course: &str,
        id: &str,
    ) -> ServiceResult<()> {
        self.library.change(|library| {
            let course = library.find_course(actor, Action::Teach, course)?.key;
            let mut removed = library.dormant.iter().filter(|record| record.is_removed);
            let record = removed.find(|record| (record.course, record.id.as_str()) == (course, id));
            let record =
                record.ok_or(service_error!(NotFound, "no such assignment was removed"))?;

            let (author, course, assignment) = (Some(actor.id), Some(course), Some(record.key));
            let subject = Subject { author, course, assignment, ..Subject::default() };
            Ok(self.store.set_removed(&subject, false, &[])?)
        })
    }

    /// Settles the marks after a problem was replaced: the work on the problem with the key `former`
    /// is for the problem `now`. With `None`, that problem has left the assignment on purpose.
    pub(crate) fn settle_problem(
        &self,
        actor: &Actor,
        id: &str,
        former: i64,
        now: Option<&str>,
    ) -> ServiceResult<()> {
        self.library.change(|library| {
            let assignment = library.find_assignment(actor, Action::Teach, id)?;
            let is_stray =
                self.with_book(assignment, |book| book.strays.concat().contains(&former))?;
            let is_gone = assignment
                .problems
                .iter()
                .any(|problem| problem.key == former && problem.is_gone());
            require!(
                is_stray || (is_gone && now.is_some()),
                Conflict,
                "this has been settled already"
            );

            let subject = |problem| Subject { problem: Some(problem), ..assignment.subject(actor) };
            let Some(now) = now else {
                return Ok(self
                    .store
                    .log(&subject(former), &Change::ProblemWithdrawn)
                    .map(drop)?);
            };
            let own = assignment
                .problems
                .iter()
                .find(|problem| problem.id == now && problem.key != former);
            require!(
                own.is_some() == is_stray,
                Invalid,
                "choose one of the problems that are offered"
            );
            let problem = own.map_or_else(|| assignable(library, actor, now), Ok)?;
            Ok(self.store.replace_problem(&subject(problem.key), former)?)
        })
    }
}

fn assignable<'l>(
    library: &'l LibrarySnapshot,
    actor: &Actor,
    id: &str,
) -> ServiceResult<&'l Arc<ServedProblem>> {
    let problem = library.find_problem(actor, Action::See, id);
    let problem = problem.map_err(|error| service_error!(Invalid, "{}", error.message))?;
    authorize(actor, Action::Assign, Resource::Problem(problem))?;
    problem.loaded().map(|_| problem)
}

fn check_editable(
    old: &ServedAssignment,
    course: &Course,
    revision: Option<i64>,
) -> ServiceResult<()> {
    let id = old.id();
    require!(old.course.key == course.key, Conflict, "the id {id} is taken; choose another");
    require!(
        old.file.is_none(),
        Conflict,
        "{id} is edited in its file on the server, and not here"
    );
    require!(
        revision.is_none_or(|revision| revision == old.revision),
        Conflict,
        "somebody has changed {id} since you opened it, so nothing was saved; compare in another tab, and save again to replace their version"
    );
    Ok(())
}

/// Returns the key and the id for an assignment that is not being served. One that was removed from
/// the same course comes back with its submissions.
fn place_for_new(
    library: &LibrarySnapshot,
    course: &Course,
    edit: &TermsEdit,
) -> ServiceResult<(Option<i64>, String)> {
    let taken = library.assignment_ids();
    let Some(id) = edit.id.clone() else {
        let title = edit.keys.get("title").and_then(toml::Value::as_str).unwrap_or_default();
        // Students could not tell the two apart, and a form that is sent twice must not make both.
        let mut others = library.assignments_in(course.key);
        require!(
            others.all(|other| other.definition.title != title),
            Conflict,
            "the course has an assignment with this title already; choose another"
        );
        return Ok((None, free_id(&format!("{} {title}", course.id), |id| taken.contains(id))));
    };

    check_id(&id)?;
    let dormant =
        library.dormant.iter().find(|record| record.id == id && record.course == course.key);
    require!(
        dormant.is_some() || !taken.contains(&id),
        Conflict,
        "the id {id} is taken; choose another"
    );
    Ok((dormant.map(|record| record.key), id))
}
