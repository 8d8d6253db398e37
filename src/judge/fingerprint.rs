//! Names a problem by all in it that decides a grade, so that a saved grade can be trusted.

use anyhow::Result;

use super::Judge;
use crate::base::files::{self, Digest};
use crate::problem::{Case, MAX_CASE_SIZE};

impl Judge<'_> {
    /// Leaves out the limits, which depend on the submission's language.
    pub fn fingerprint(&self, cases: &[Case]) -> Result<String> {
        let (problem, mut digest) = (self.problem, Digest::default());
        let streams = [&problem.config.files.input, &problem.config.files.output];
        let streams = streams.map(|name| name.as_ref().map(|name| name.get_ref()));
        digest
            .add(format!("{} {} {:?} {streams:?}", problem.id, self.workshop.level, problem.rules));
        for group in &problem.config.groups {
            digest.add(format!(
                "{:?}",
                (group.name.get_ref(), group.points.get_ref(), group.score, &group.requires)
            ));
        }
        for it in self.checker.iter().chain(&self.interactor) {
            // A program's command names its place in the cache, which goes by its content.
            let command = it.program.command(&[], &it.limits);
            digest.add(format!("{:?}", (it.role, it.protocol, &it.args, it.max_points, command)));
        }
        for case in cases {
            digest.add(&case.name).add_stream(files::open(&case.input, MAX_CASE_SIZE)?)?;
            if case.has_answer {
                digest.add_stream(case.open_answer()?)?;
            }
        }
        Ok(digest.hex())
    }
}
