//! Tells a broken toolchain from a wrong program, by building and running one that is known to be
//! right. The compiler always runs for it: a cached build proves nothing about today's.

use std::time::{Duration, Instant};

use tribunal_base::cache::Bucket;
use tribunal_base::error::{Result, fault};
use tribunal_base::scheduler::Client;
use tribunal_base::units::{GIB, MIB};
use tribunal_base::{lock, text};
use tribunal_sandbox::{Blob, Limits};

use super::compile::LIMITS;
use super::unit::CompileUnit;
use super::{Builder, Language, Runner};

/// A toolchain can break at any time, so a pass is trusted only for this many times as long as the
/// test took.
const VALIDITY_FACTOR: u32 = 10;

impl Builder {
    pub(crate) fn self_test(&self, language: &Language, client: &Client) -> Result<()> {
        let Some(unit) = CompileUnit::self_test(language)? else { return Ok(()) };
        let began = Instant::now();
        let is_fresh = |(at, took): &(Instant, Duration)| at.elapsed() < *took * VALIDITY_FACTOR;
        let key = (language.id.clone(), language.is_debugging);
        if lock(&self.self_tests_passed).get(&key).is_some_and(is_fresh) {
            return Ok(());
        }

        let broken = |what: String| {
            fault!(
                Machine,
                "{} fails its self-test at the `{}` sandbox level; repair the toolchain, or list the \
                 folders that it needs under `read` in languages.toml:\n{}",
                language.name,
                self.policy.level,
                what.trim_end()
            )
        };
        if self.cache.get(Bucket::Builds, self.build_key(&unit)?).is_some() {
            self.run_compiler(&unit, client, None, None)?.map_err(broken)?;
        }
        let program = self.compile_unchecked(&unit, client)?.map_err(broken)?;

        let mut runner = Runner::new(&program, Limits { memory: GIB, output: MIB, ..LIMITS });
        let input = Blob::copy_of(&b"41\n"[..])?;
        let (finished, output) = client.with_slot(|slot| {
            runner.run(slot, &runner.command(&[]), &input, &[], |output| {
                let mut bytes = Vec::new();
                output.read_to_end(&mut bytes)?;
                Ok(bytes)
            })
        })?;
        if !finished.outcome.succeeded() || output.trim_ascii() != b"42" {
            let printed = [output, finished.stderr].concat();
            return Err(broken(text::from_bytes(text::head(&printed, 2000))));
        }

        lock(&self.self_tests_passed).insert(key, (Instant::now(), began.elapsed()));
        Ok(())
    }
}
