//! Runs a person's program on their own input. Nothing is compared, and nothing is kept.

use std::sync::Arc;

use tokio::sync::oneshot;
use tribunal_base::error::{Error, Result};
use tribunal_base::lock;
use tribunal_base::scheduler::{Client, Owner};
use tribunal_base::verdict::Verdict;
use tribunal_engine::inputs::Validators;
use tribunal_engine::judge::CaseResult;
use tribunal_engine::problem::{CaseSetup, Overrides, Problem};
use tribunal_engine::{CaseData, Judge};
use tribunal_report::relay::Relay;
use tribunal_report::run::Ran;
use tribunal_sandbox::Blob;

use super::grading::Task;
use super::refusal::{Answer, Refusal, refusal, require};
use super::{Service, Upload, Version};
use crate::store::User;

/// Of each of its streams.
const KEPT: usize = 1 << 20;
const MAX_RUNS: usize = 4;
const ADMINS_RUNS: usize = 64;
const NAME: &str = "input";

impl Service {
    /// With a problem, it has that one's limits, driver and interactor, and is run as its first
    /// sample is. No secret case's arguments or files can reach it.
    pub fn run(
        &self,
        user: &User,
        problem: Option<&str>,
        upload: Upload,
        input: Vec<u8>,
    ) -> Answer<oneshot::Receiver<Answer<Ran>>> {
        upload.check_names()?;
        let version = problem.map(|name| self.problem(user, name)).transpose()?;
        let snapshot = match &version {
            Some(version) => version.snapshot.clone(),
            None => self.engine.snapshot(&Problem::loose("run"), &[], &self.cancel)?,
        };
        self.admit(user, &upload, &snapshot.drivers)?;
        // It runs on this machine, even with a queue.
        let here = self.engine.builder.fingerprint(&upload.source(), &snapshot.drivers);
        here.map_err(|error| Refusal::of_input(error, self.wording))?;

        // Each holds its input in memory.
        let token = lock(&self.trials).entry(user.id).or_default().clone();
        let most = if user.is_admin { ADMINS_RUNS } else { MAX_RUNS };
        require!(
            Arc::strong_count(&token) - 1 <= most,
            TooMany,
            "you have {most} runs under way; wait for one"
        );

        let owner = Owner::person(user.id);
        let (task, answer) = Task::errand(move |service| {
            let _token = token;
            let client = service.engine.client_for(owner, &service.cancel);
            let input = snapshot.cleaned(&input[..]).map_err(Error::from)?;
            if let Some(version) = version.as_ref().filter(|_| snapshot.interactor.is_some())
                && let Err(reason) = service.validate(version, &input, client.clone())?
            {
                return Err(refusal!(
                    Invalid,
                    "the input goes to the interactor, and is not valid: {reason}"
                ));
            }

            let sample = version.as_ref().and_then(|it| it.samples().next());
            let setup = sample.map(|it| CaseSetup { hint: None, ..it.setup.clone() });
            let mut judge = Judge::new(&service.engine, client, snapshot)?;
            judge.keeps_case_files = version.is_none();
            Ok(service.run_once(&judge, &upload, &input, &setup.unwrap_or_default())?)
        });
        self.queue.push_first(owner, task);
        Ok(answer)
    }

    fn validate(
        &self,
        version: &Version,
        input: &Blob,
        client: Client,
    ) -> Result<Result<(), String>> {
        let open = self.engine.open_for(&version.problem, client)?;
        let inspected = Validators::new(&open)?.validator(&open).inspect(input, None)?;
        Ok(inspected.map(drop))
    }

    fn run_once(
        &self,
        judge: &Judge,
        upload: &Upload,
        input: &Blob,
        setup: &CaseSetup,
    ) -> Result<Ran> {
        let new_relay = || Relay::keeping(KEPT, judge.snapshot.interactor.is_some());
        let source = upload.source();
        let build = judge.build(&source)?;

        let (mut result, relay) = match &build.program {
            Err(_) => (CaseResult::unmeasured(NAME, Verdict::CompileError, None), new_relay()),
            Ok(program) => judge.client.with_slot(|slot| {
                let (relay, mut runner) =
                    (new_relay(), judge.case_runner(program, &Overrides::default()));
                runner.show_to(relay.listener(), None);

                let (result, answer) =
                    runner.answer_with(slot, CaseData::new(NAME, input, None, setup))?;
                relay.show_files(&judge.snapshot, &answer)?;
                Ok((result, relay))
            })?,
        };

        super::grading::hide_failure(&mut result);
        Ok(Ran::new(&source.name, &build, self.engine.level(), result, relay.finish()))
    }
}
