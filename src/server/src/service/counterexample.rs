//! Looks for a small input on which a submission fails. It starts from a sample or from nothing,
//! and passes over any input that is a secret case's, however it is spaced.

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

use super::grading::Task;
use super::refusal::{Answer, refusal, require};
use super::{Service, Upload, Version};
use crate::store::{Graded, Submission, User};

/// For the search, and again for the shrinking.
const BUDGET: Duration = Duration::from_secs(10);
const LONGEST_LINE: usize = 6;
const LARGEST_SHOWN: usize = 1 << 20;
const EXPLAINABLE: [Verdict; 3] =
    [Verdict::WrongAnswer, Verdict::Presentation, Verdict::RuntimeError];

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Searched {
    /// How many inputs the search ran.
    pub tried: usize,
    /// Null if the submission passed them all.
    pub counterexample: Option<Found>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Found {
    #[serde(flatten)]
    pub smallest: Counterexample,
    /// The same as a failing case, with its diff.
    pub case: CaseResult,
}

impl Found {
    /// For showing beside the whole input.
    pub(crate) fn without_input(&self) -> CaseResult {
        let mut case = CaseResult { name: "this input".into(), ..self.case.clone() };
        case.evidence.iter_mut().for_each(|it| it.input_bytes = 0);
        case
    }
}

impl Service {
    /// The refusal says why there is no search for this one.
    fn searchable(&self, user: &User, submission: &Submission) -> Answer<(Arc<Version>, Graded)> {
        let (shelf, now) = (self.library.shelf(), Timestamp::now());
        let version = shelf.problem_for(user, &submission.problem)?;

        for course in shelf.courses_with(version.id()).filter(|_| !user.is_admin) {
            require!(
                course.assignment.config.counterexamples
                    || !course.phase(&self.terms_of(course, user)?, now).is_running(),
                Forbidden,
                "failing inputs are not searched for while {} runs",
                course.assignment.title
            );
        }

        let graded = submission.graded.clone().filter(|it| EXPLAINABLE.contains(&it.verdict));
        let graded = graded.ok_or(refusal!(
            Conflict,
            "only a WA, a PE or an RE has a failing input to look for"
        ))?;

        // Without a sample to be run as, an input would get a secret case's arguments and files.
        let config = &version.problem.config;
        require!(
            stress::can_shrink(&version.problem).is_ok()
                && (config.input.shape.is_some() || !config.input.generator.is_empty())
                && (config.cases.is_empty() || version.samples().next().is_some()),
            Conflict,
            "this problem has no way to make and answer new inputs"
        );

        // The search runs here, even with a queue.
        let (builder, drivers) = (&self.engine.builder, &version.snapshot.drivers);
        let reference =
            || builder.language_of(&version.problem.reference(&builder.languages)?, drivers);
        let installed = builder.installed();
        require!(
            reference().is_ok_and(|it| installed.contains(&it)),
            Conflict,
            "this server lacks the language of the problem's own solution"
        );
        Ok((version.clone(), graded))
    }

    /// The last search for this submission, if any. It is refused where a new one would be.
    pub(crate) fn last_search(&self, user: &User, id: i64) -> Answer<Option<Searched>> {
        let (version, graded) = self.searchable(user, &self.stored(user, id)?)?;
        // Its input may have become a secret case since.
        let stored = self.store.search_for(graded.id, &version.digest)?;
        Ok(stored.map(|it| serde_json::from_str(&it)).transpose().map_err(Error::from)?)
    }

    /// What has been found once is not searched for again.
    pub fn search(&self, user: &User, id: i64) -> Answer<oneshot::Receiver<Answer<Searched>>> {
        if let Some(known) = self.last_search(user, id)?.filter(|it| it.counterexample.is_some()) {
            let (sender, answer) = oneshot::channel();
            let _ = sender.send(Ok(known));
            return Ok(answer);
        }

        let submission = self.stored(user, id)?;
        let (version, graded) = self.searchable(user, &submission)?;
        let owner = Owner::person(user.id);
        require!(
            self.searches.load_of(owner) < 2,
            TooMany,
            "your earlier searches are still running; wait for them"
        );

        require!(
            self.searches.counts().0 < LONGEST_LINE,
            TooMany,
            "many people are searching just now; try again in a minute"
        );

        let (task, answer) = Task::errand(move |service| {
            let upload = Upload { files: service.store.files(id)?, language: submission.language };
            let searched = service.find_failure(&version, &upload, &graded, owner)?;
            service.cancel.check()?;

            let stored = serde_json::to_string(&searched).map_err(Error::from)?;
            service.store.keep_search(graded.id, &version.digest, &stored)?;
            Ok(searched)
        });
        self.searches.push(Some(owner), task);
        Ok(answer)
    }

    fn find_failure(
        &self,
        version: &Version,
        upload: &Upload,
        graded: &Graded,
        owner: Owner,
    ) -> Result<Searched> {
        let open =
            self.engine.open_for(&version.problem, self.engine.client_for(owner, &self.cancel))?;
        open.build_ahead(version.problem.config.input.generator.clone())?;
        let Ok(program) = open.judge.build(&upload.source())?.program else {
            bail!(Machine, "a submission to {} compiles no longer", version.id());
        };

        let public: Grade = serde_json::from_str(&self.store.document(graded.id, false)?)?;
        let failed = public.smallest_failure().filter(|it| EXPLAINABLE.contains(&it.verdict));
        let sample = failed.and_then(|failed| {
            Some((version.samples().find(|it| it.name == failed.name)?, failed))
        });

        let model = sample.map(|it| it.0).or(version.samples().next());
        let name = model.map_or("sample/input".into(), |it| it.name.clone());
        let mut test =
            StressTest::new(&open, &program, Programs::build(&open)?, Overrides::default(), name)?;
        test.withheld = secret_inputs(version)?;

        let mut start = None;
        if let Some((sample, result)) = sample {
            let input = sample.input.read(|it| Ok(version.snapshot.cleaned(it)?))?;
            start = Some(TestedInput { input, result: result.clone() })
                .filter(|it| test.confirm(it).is_ok());
        }

        let mut tried = 1;
        if start.is_none() {
            let search = stress::search(&test, RandomState::new().hash_one(()), BUDGET, &|_| ())?;
            search.fault.map_or(Ok(()), |(_, error)| Err(error))?;
            (start, tried) = (search.failure, search.tried);
        }
        let Some(start) = start else { return Ok(Searched { tried, counterexample: None }) };

        let (found, _) = stress::shrink(&test, start, BUDGET, &|_| ())?;
        let found = Some(found)
            .filter(|it| it.input.len() <= LARGEST_SHOWN)
            .map(|it| Found { case: it.case.clone(), smallest: it });
        Ok(Searched { tried, counterexample: found })
    }
}

/// One that is also a sample's is no secret.
fn secret_inputs(Version { snapshot, .. }: &Version) -> Result<HashSet<Digest>> {
    let (mut secret, mut public) = (HashSet::new(), HashSet::new());
    for case in &snapshot.cases {
        let cleaned = case.input.read(|it| Ok(snapshot.cleaned(it)?))?;
        let digests = if is_sample(&case.name) { &mut public } else { &mut secret };
        digests.insert(stress::words_digest(&cleaned)?);
    }
    Ok(&secret - &public)
}
