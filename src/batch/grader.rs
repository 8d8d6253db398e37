//! Marks one submission: takes its saved result if nothing has changed, and else submits a job.
//!
//! Whatever goes wrong with one submission becomes its JE, and stops nobody else.

use std::sync::Arc;

use super::programs::Assembled;
use super::saved::{self, ResultStore};
use super::{Handed, Mark, Settings, Status};
use crate::base::cancel::Cancel;
use crate::base::digest::{Digest, Hasher};
use crate::base::error::{Fault, Result};
use crate::base::files;
use crate::base::verdict::Verdict;
use crate::engine::{Engine, Job, Judge, Options};
use crate::judge::Grade;
use crate::problem::Problem;
use crate::program::Source;

/// One problem, ready for any number of submissions.
pub struct ProblemGrader<'a> {
    /// Shows early that the checker builds, and keeps it in the cache.
    judge: Judge,
    options: Options,
    settings: &'a Settings,
    /// Of all that decides a result, apart from the submission.
    hasher: Hasher,
}

struct Found {
    key: String,
    grade: Grade,
    is_new: bool,
}

impl<'a> ProblemGrader<'a> {
    /// `version` names this build of Tribunal.
    pub fn new(
        engine: &Arc<Engine>,
        problem: &Problem,
        settings: &'a Settings,
        version: Digest,
        cancel: &Cancel,
    ) -> Result<Self> {
        let snapshot = engine.snapshot(problem, &problem.cases_to_grade(&[])?, cancel)?;
        let counts_every_case =
            settings.grading.partial || !snapshot.groups.is_empty() || snapshot.may_give_points();
        let options = Options {
            fail_fast: settings.grading.fail_fast && !counts_every_case,
            ..settings.grading
        };
        let judge = Judge::new(engine, engine.client(cancel), snapshot)?;

        let mut hasher = Hasher::default();
        hasher.add(version).add(judge.fingerprint());
        hasher.add_value(&Options { hide_secret: false, ..options });
        Ok(Self { judge, options, settings, hasher })
    }

    pub fn case_names(&self) -> Vec<String> {
        self.judge.snapshot.cases.iter().map(|case| case.name.clone()).collect()
    }

    /// Fills in `mark`. Only cancelling and a failure to save are errors.
    pub fn mark(&self, mark: &mut Mark, saved: &ResultStore) -> Result<()> {
        let Some(program) = &mark.handed.program else { return Ok(()) };
        let Found { key, grade, is_new } = match self.find(&mark.handed, program, saved) {
            Ok(found) => found,
            Err(error) => {
                self.judge.client.cancel.check()?;
                mark.status = Status::JudgeError;
                mark.note = Some(error.worded(self.judge.engine.wording()));
                return Ok(());
            }
        };
        if is_new {
            saved.save(&key, &grade)?;
        }

        let failure = grade.smallest_failure().filter(|_| grade.verdict == Verdict::JudgeError);
        mark.note =
            failure.map(|it| format!("{}: {}", it.name, it.message.as_deref().unwrap_or("JE")));
        mark.status = if failure.is_some() { Status::JudgeError } else { Status::Graded };
        mark.verdict = Some(grade.verdict);
        mark.score = grade.score;
        mark.cases = grade.cases.iter().map(|case| case.verdict).collect();
        mark.is_new = is_new;
        mark.key = Some(key);
        Ok(())
    }

    fn find(
        &self,
        handed: &Handed,
        program: &Result<Assembled>,
        saved: &ResultStore,
    ) -> Result<Found> {
        let Judge { engine, client, snapshot, .. } = &self.judge;
        let label = handed.label();

        // Being no program at all is the student's compile error.
        let read = match program.clone().and_then(|program| self.read(handed, program)) {
            Err(error) if error.fault == Fault::NotAProgram => Err(error.to_string()),
            read => Ok(read?),
        };
        let mut hasher = self.hasher.clone();
        hasher.add(&label).add_value(&read.as_ref().map(|(_, fingerprint)| fingerprint));

        let whole = saved::key(&snapshot.id, hasher.finish());
        let hidden = saved::key(&snapshot.id, hasher.add("hidden").finish());
        let key = if self.options.hide_secret { hidden } else { whole.clone() };
        if let Some(grade) = self.reusable(&key, &whole, saved)? {
            return Ok(Found { key, grade, is_new: false });
        }

        let grade = match read {
            Ok((submission, _)) => {
                let job = Job { problem: snapshot.clone(), submission, options: self.options };
                engine.submit(job, &client.cancel)?.wait()?
            }
            Err(reason) => engine.refusal(snapshot, &label, &self.options, reason),
        };
        Ok(Found { key, grade, is_new: true })
    }

    /// The submission and its fingerprint.
    fn read(&self, handed: &Handed, program: Assembled) -> Result<(Source, Digest)> {
        let engine = &self.judge.engine;
        let mut extensions = handed.items.iter().map(|item| files::extension(&item.name));
        let language = extensions.find_map(|extension| {
            self.settings.languages.iter().find(|language| language.has_extension(&extension))
        });

        let mut source = Source::read(&program.path, &handed.label(), engine.languages())?;
        source.entry = program.entry.map(Into::into);
        source.lang = language.map(|language| language.id.clone());
        let fingerprint = engine.builder.fingerprint(&source)?;
        Ok((source, fingerprint))
    }

    /// The result under `key`. One with its secrets hidden can be made from the `whole` one.
    fn reusable(&self, key: &str, whole: &str, saved: &ResultStore) -> Result<Option<Grade>> {
        if self.settings.force {
            return Ok(None);
        }
        let load = |key| saved.load(key).filter(|grade| grade.verdict != Verdict::JudgeError);
        if let Some(grade) = load(key) {
            return Ok(Some(grade));
        }

        let Some(mut grade) = load(whole) else { return Ok(None) };
        for case in &mut grade.cases {
            case.hide_if_secret();
        }
        saved.save(key, &grade)?;
        Ok(Some(grade))
    }
}
