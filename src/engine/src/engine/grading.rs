//! The life of one job: build, judge each case, and add up.
//!
//! A fault of the judge may pass, so what fails is tried again before it becomes a JE. The job then
//! goes on from the case that it had reached, so each case is reported once.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tribunal_base::error::{Error, Fault, Result};
use tribunal_base::scheduler::Client;
use tribunal_base::verdict::Verdict;

use super::{CaseData, CaseRunner, Emit, Engine, Event, Job, Judge, Options, Retrials};
use crate::judge::{CaseResult, Grade, Heading, public_names};
use crate::problem::Snapshot;
use crate::program::{Language, Program};

/// How often a job builds again before it gives up on the cache.
const REBUILDS: usize = 8;
/// The pause before each further try after the judge has failed.
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

struct Grading<'a> {
    engine: &'a Arc<Engine>,
    client: &'a Client,
    job: &'a Job,
    emit: Emit<'a>,
    has_begun: bool,
    results: Vec<CaseResult>,
}

pub fn grade(engine: &Arc<Engine>, client: &Client, job: &Job, emit: Emit) -> Result<Grade> {
    let mut grading = Grading { engine, client, job, emit, has_begun: false, results: Vec::new() };

    emit(Event::Started);

    let (mut rebuilds, mut pauses) = (0, PAUSES.into_iter());
    loop {
        match grading.resume() {
            Err(error) if error.fault == Fault::LostBuild && rebuilds < REBUILDS => {
                tracing::warn!(%error, "building again");
                rebuilds += 1;
            }
            Err(error) => match pauses.next().filter(|_| error.fault == Fault::Machine) {
                Some(pause) => {
                    tracing::warn!(%error, "trying again");
                    client.cancel.sleep(pause)?;
                }
                None => return Err(error),
            },
            Ok(grade) => {
                tracing::info!(verdict = %grade.verdict, score = grade.score, "graded");
                return Ok(grade);
            }
        }
    }
}

impl Engine {
    /// The grade of something that is no program, for where that counts as a compile error.
    pub fn refusal(
        &self,
        problem: &Snapshot,
        name: &str,
        options: &Options,
        reason: String,
    ) -> Grade {
        let heading = self.heading(problem, name, &Language::executable(), options);
        let heading = Heading { compile_message: Some(reason), ..heading };
        options.shown(problem, Grade::total(problem, heading, Vec::new()))
    }

    /// The grade of a job that ended in an error, for where every job must have one.
    pub fn failure(&self, job: &Job, error: &Error) -> Grade {
        let Job { problem, submission, options, .. } = job;
        let mut grade = self.refusal(problem, &submission.name, options, String::new());

        let first = grade.cases.first().map_or("all", |case| &case.name);
        let failed =
            CaseResult::unmeasured(first, Verdict::JudgeError, Some(error.worded(self.wording())));
        grade.cases.splice(..grade.total.min(1), [failed]);

        let language = submission.lang.clone().unwrap_or(grade.language);
        Grade { verdict: Verdict::JudgeError, compile_message: None, language, ..grade }
    }

    fn heading(
        &self,
        problem: &Snapshot,
        name: &str,
        language: &Language,
        options: &Options,
    ) -> Heading {
        Heading {
            submission: name.to_owned(),
            language: language.id.clone(),
            sandbox: self.level(),
            limits: problem.limits.in_force(language, &options.limits),
            partial: options.partial,
            compile_message: None,
        }
    }
}

impl Grading<'_> {
    fn resume(&mut self) -> Result<Grade> {
        let Job { problem, submission, options, .. } = self.job;
        let judge = Judge::new(self.engine, self.client.clone(), problem.clone())?;
        let build = judge.build(submission)?;
        let mut heading = self.engine.heading(problem, &submission.name, &build.language, options);

        if !std::mem::replace(&mut self.has_begun, true) {
            let cases = options.case_names(problem);
            (self.emit)(Event::Began {
                language: build.language.name,
                limits: heading.limits,
                cases,
            });
        }

        match build.program {
            Ok(program) => self.judge_the_rest(&judge, &program)?,
            Err(message) => heading.compile_message = Some(message),
        }
        Ok(options
            .shown(problem, Grade::total(problem, heading, std::mem::take(&mut self.results))))
    }

    fn judge_the_rest(&mut self, judge: &Judge, program: &Program) -> Result<()> {
        let Self { engine, client, job: Job { problem, options, .. }, emit, results, .. } = self;
        let cases = &problem.cases[results.len()..];
        let retrials = Retrials::new(client.is_parallel(cases.len()));

        let span = tracing::Span::current();
        // A fault that has outlasted one case's tries is not waited out again for each of the others.
        let has_given_up = AtomicBool::new(false);
        let judge_one = |runner: &mut CaseRunner, index: usize| {
            let case = &cases[index];
            let _in_job = span.enter();
            let mut pauses = PAUSES.into_iter().take_while(|_| !has_given_up.load(Relaxed));
            loop {
                let judged = engine.inputs.lend(problem, &case.input, |input| {
                    retrials.judge(runner, index, CaseData::stored(case, input))
                });
                let result = CaseResult::or_judge_error(&case.name, judged)?;
                if result.verdict != Verdict::JudgeError {
                    return Ok(result);
                }
                let Some(pause) = pauses.next() else {
                    has_given_up.store(true, Relaxed);
                    return Ok(result);
                };
                tracing::warn!(case = case.name, message = result.message, "trying again");
                client.cancel.sleep(pause)?;
            }
        };

        let names = options.hide_secret.then(|| public_names(problem));
        let receive = |result: CaseResult| {
            let mut shown = result.clone();
            if let Some(names) = &names {
                let at = results.len();
                shown.hide_if_secret(&names[at], problem.cases[at].setup.hint.as_ref());
            }

            let is_last = options.fail_fast && result.verdict.is_failure();
            emit(Event::Judged(shown));
            results.push(result);
            if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };

        let workers = client.workers(|| judge.case_runner(program, &options.limits));
        workers.in_order(cases.len(), judge_one, receive)
    }
}
