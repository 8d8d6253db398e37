//! Searches for a small input on which a submission fails.
//!
//! The search starts from a failing sample if there is one, and otherwise from generated inputs. It
//! skips any input that equals a secret case's apart from whitespace.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tribunal_authoring::stress::{self, Programs, StressTest, TestedInput};
use tribunal_base::digest::Digest;
use tribunal_base::error::{Error, Result, bail};
use tribunal_base::scheduler::Owner;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::{CaseResult, Counterexample, Grade};
use tribunal_engine::problem::{Overrides, is_sample};
use utoipa::ToSchema;

use super::access::authorize;
use super::error::{ServiceResult, require, service_error};
use super::grading::Task;
use super::{Action, Actor, ProblemVersion, Resource, Service, Upload};
use crate::store::{GradeSummary, Submission};

/// The time allowed for the search, and the same again for shrinking what it finds.
const TIME_BUDGET: Duration = Duration::from_secs(10);
const MAX_QUEUED_SEARCHES: usize = 6;
const MAX_INPUT_BYTES: usize = 1 << 20;
const SEARCHABLE_VERDICTS: [Verdict; 3] =
    [Verdict::WrongAnswer, Verdict::Presentation, Verdict::RuntimeError];

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Searched)]
pub struct SearchResult {
    /// How many inputs the search ran.
    pub tried: usize,
    /// The failing input, or null if the submission passed every input that was tried.
    pub counterexample: Option<FailingInput>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Found)]
pub struct FailingInput {
    #[serde(flatten)]
    pub smallest: Counterexample,
    /// The same failure in the form of a case's result, with its diff.
    pub case: CaseResult,
}

impl Service {
    /// Returns the problem and the grade to search with, or an error that says why there can be no
    /// search.
    fn require_searchable(
        &self,
        user: &Actor,
        submission: &Submission,
    ) -> ServiceResult<(Arc<ProblemVersion>, String, GradeSummary)> {
        let (library, now) = (self.library.snapshot(), Timestamp::now());
        let problem = library.problem(submission.problem);
        let problem = problem.ok_or(service_error!(NotFound, "its problem is gone"))?;
        authorize(user, Action::See, Resource::Problem(problem))?;
        let (version, is_staff) =
            (problem.loaded()?, user.may(Action::Inspect, Resource::Problem(problem)));

        for assignment in library.visible_assignments(user).filter(|_| !is_staff) {
            if assignment.column_of(problem.key).is_some()
                && !assignment.definition.config.counterexamples
            {
                let terms = self.with_rules(assignment, |rules| rules.terms(user.id))?;
                require!(
                    !assignment.phase(&terms, now).is_running(),
                    Forbidden,
                    "failing inputs are not searched for while {} runs",
                    assignment.definition.title
                );
            }
        }

        // The staff may also look for a hole in the cases, with a submission that passes them.
        let grade = submission.grade_summary.clone().filter(|grade| {
            SEARCHABLE_VERDICTS.contains(&grade.verdict)
                || (is_staff && grade.verdict == Verdict::Accepted)
        });
        let grade = grade.ok_or(service_error!(
            Conflict,
            "only a WA, a PE or an RE has a failing input to look for"
        ))?;

        // New inputs are run with a sample's arguments and files. Without a sample, they would get
        // those of a secret case.
        let config = &version.problem.config;
        require!(
            stress::can_shrink(&version.problem).is_ok()
                && (config.input.shape.is_some() || !config.input.generator.is_empty())
                && (config.cases.is_empty() || version.samples().next().is_some()),
            Conflict,
            "this problem cannot generate new inputs and their answers, so there can be no search"
        );

        // The search runs on this machine even with a queue, so the reference must build here.
        let (builder, drivers) = (&self.engine.builder, &version.snapshot.drivers);
        let reference =
            || builder.language_of(&version.problem.reference(&builder.languages)?, drivers);
        let installed = builder.installed();
        require!(
            reference().is_ok_and(|language| installed.contains(&language)),
            Conflict,
            "this server lacks the language of the problem's own solution"
        );
        Ok((version.clone(), problem.digest.clone().unwrap_or_default(), grade))
    }

    /// Returns the last search for this submission, if any. It fails whenever a new search would.
    pub(crate) fn last_search(&self, user: &Actor, id: i64) -> ServiceResult<Option<SearchResult>> {
        let (_, digest, grade) =
            self.require_searchable(user, &self.visible_submission(user, id)?)?;
        // The result is tied to the problem's version, as its input may since have become a secret
        // case.
        let stored = self.store.saved_search(grade.id, &digest)?;
        Ok(stored.map(|json| serde_json::from_str(&json)).transpose().map_err(Error::from)?)
    }

    /// Queues a search. If a failing input has already been found, that one is returned instead.
    pub(crate) fn search(
        &self,
        user: &Actor,
        id: i64,
    ) -> ServiceResult<oneshot::Receiver<ServiceResult<SearchResult>>> {
        authorize(user, Action::TakePart, Resource::Site)?;
        if let Some(known) =
            self.last_search(user, id)?.filter(|last| last.counterexample.is_some())
        {
            let (sender, reply) = oneshot::channel();
            let _ = sender.send(Ok(known));
            return Ok(reply);
        }

        let submission = self.visible_submission(user, id)?;
        let (version, digest, grade) = self.require_searchable(user, &submission)?;
        let owner = Owner::person(user.id);
        require!(
            self.searches.load_of(owner) < 2,
            TooMany,
            "your earlier searches are still running; wait for them"
        );

        require!(
            self.searches.counts().0 < MAX_QUEUED_SEARCHES,
            TooMany,
            "many people are searching just now; try again in a minute"
        );

        let (task, reply) = Task::with_reply(move |service| {
            let upload = Upload { files: service.store.files(id)?, language: submission.language };
            let result = service.find_failure(&version, &upload, &grade, owner)?;
            service.cancel.check()?;

            let stored = serde_json::to_string(&result).map_err(Error::from)?;
            service.store.save_search(grade.id, &digest, &stored)?;
            Ok(result)
        });
        self.searches.push(Some(owner), task);
        Ok(reply)
    }

    fn find_failure(
        &self,
        version: &ProblemVersion,
        upload: &Upload,
        grade: &GradeSummary,
        owner: Owner,
    ) -> Result<SearchResult> {
        let open =
            self.engine.open_for(&version.problem, self.engine.client_for(owner, &self.cancel))?;
        open.build_ahead(version.problem.config.input.generator.clone())?;
        let Ok(program) = open.judge.build(&upload.source())?.program else {
            bail!(Machine, "a submission to {} no longer compiles", version.id());
        };

        let public: Grade = serde_json::from_str(&self.store.grade_json(grade.id, false)?)?;
        let failed =
            public.smallest_failure().filter(|case| SEARCHABLE_VERDICTS.contains(&case.verdict));
        let sample = failed.and_then(|failed| {
            Some((version.samples().find(|case| case.name == failed.name)?, failed))
        });

        let model = sample.map(|(case, _)| case).or(version.samples().next());
        let name = model.map_or("sample/input".into(), |case| case.name.clone());
        let mut test =
            StressTest::new(&open, &program, Programs::build(&open)?, Overrides::default(), name)?;
        test.withheld = secret_inputs(version)?;

        let mut start = None;
        if let Some((sample, result)) = sample {
            let input = sample.input.read(|reader| Ok(version.snapshot.cleaned(reader)?))?;
            start = Some(TestedInput { input, result: result.clone() })
                .filter(|start| test.confirm(start).is_ok());
        }

        let mut tried = 1;
        if start.is_none() {
            let search =
                stress::search(&test, RandomState::new().hash_one(()), TIME_BUDGET, &|_| ())?;
            search.fault.map_or(Ok(()), |(_, error)| Err(error))?;
            (start, tried) = (search.failure, search.tried);
        }
        let Some(start) = start else { return Ok(SearchResult { tried, counterexample: None }) };

        let (found, _) = stress::shrink(&test, start, TIME_BUDGET, &|_| ())?;
        let found = Some(found)
            .filter(|found| found.input.len() <= MAX_INPUT_BYTES)
            .map(|found| FailingInput { case: found.case.clone(), smallest: found });
        Ok(SearchResult { tried, counterexample: found })
    }
}

/// Returns the digests of the secret cases' inputs, except those that are also a sample's input.
fn secret_inputs(ProblemVersion { snapshot, .. }: &ProblemVersion) -> Result<HashSet<Digest>> {
    let (mut secret, mut public) = (HashSet::new(), HashSet::new());
    for case in &snapshot.cases {
        let cleaned = case.input.read(|reader| Ok(snapshot.cleaned(reader)?))?;
        let digests = if is_sample(&case.name) { &mut public } else { &mut secret };
        digests.insert(stress::words_digest(&cleaned)?);
    }
    Ok(&secret - &public)
}
