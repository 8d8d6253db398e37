//! Runs a small program of our own in the sandbox, to learn whether something works there.

use std::time::Duration;

use tribunal_base::cache::Bucket;
use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::error::{Result, fault};
use tribunal_base::scheduler::Client;
use tribunal_base::text;
use tribunal_sandbox::Blob;

use super::compile::LIMITS;
use super::{Builder, Program, Runner, memory_check};

/// How long a success is trusted. A failure is never remembered, so a repair counts at once.
const VALIDITY: Duration = Duration::from_secs(600);

impl Builder {
    /// Fails unless Valgrind passes a program that does nothing.
    pub(super) fn check_valgrind(&self, client: &Client) -> Result<()> {
        let build = || {
            let mut program = self.command(&["true".into()], None)?;
            program.is_prebuilt = true;
            program.add_valgrind().map(|()| program)
        };
        let key = memory_check::valgrind()?.identity.finish();
        self.probe(key, client, build)?.map_err(|why| {
            fault!(
                MissingTool,
                "valgrind does not work in the sandbox ({why}); repair or update it"
            )
        })
    }

    /// `key` must change with whatever is tested. The inner error says how the program failed.
    pub(super) fn probe(
        &self,
        key: Digest,
        client: &Client,
        build: impl FnOnce() -> Result<Program>,
    ) -> Result<Result<(), String>> {
        let key = Hasher::default().add(key).add_value(&self.policy.level).finish();
        if self.cache.recall(Bucket::Tools, key, VALIDITY).is_some() {
            return Ok(Ok(()));
        }

        let (mut runner, input) = (Runner::new(&build()?, LIMITS), Blob::empty()?);
        runner.check_memory(Some(0));
        let (finished, ()) = client
            .with_slot(|slot| runner.run(slot, &runner.command(&[]), &input, &[], |_| Ok(())))?;
        if finished.outcome.succeeded() {
            self.cache.remember(Bucket::Tools, key, "works");
            return Ok(Ok(()));
        }

        let stderr = text::from_bytes(&finished.stderr);
        let last = stderr.lines().rfind(|line| line.contains(char::is_alphabetic));
        Ok(Err(last.map_or(finished.outcome.exit.to_string(), |line| text::fit(line.trim(), 200))))
    }
}
