//! Runs the targets on inputs that the reference has answered.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::Instant;

use tribunal_base::error::Result;
use tribunal_engine::CaseData;
use tribunal_sandbox::Blob;

use super::{Candidate, Drawn, Search};
use crate::harden::is_past;
use crate::harden::target::Failure;

/// By the number of an input: each target that fails on it, and how.
type Failures = HashMap<usize, Vec<(usize, Failure)>>;

impl Search<'_> {
    /// For each input, the targets that fail on it. They stand even if the work ended in an error.
    pub(super) fn try_targets(
        &mut self,
        targets: &[usize],
        inputs: &[&Drawn],
        deadline: Option<Instant>,
    ) -> (Failures, Result<()>) {
        let run = |(): &mut (), at: usize| {
            let target = &self.targets[targets[at]];
            let mut runner = self.open.reference_runner(&target.program);
            let (mut tried, mut failures) = (0, Vec::new());

            for (number, Drawn { input, answer, traits, .. }) in
                inputs.iter().enumerate().take_while(|_| !is_past(deadline))
            {
                let case = CaseData::new("a new input", input, Some(&answer.output), &answer.setup);
                let failure = target.try_on(&mut runner, case, traits.cpu, self.baseline.limit)?;
                let is_enough =
                    failure.as_ref().is_some_and(|it| it.is_costly() || target.is_given());

                tried += 1;
                failures.extend(failure.map(|it| (number, it)));
                if is_enough {
                    break;
                }
            }
            Ok((targets[at], tried, failures))
        };

        let mut ran = Vec::new();
        let outcome = self.open.client().workers(|| ()).in_order(targets.len(), run, |one| {
            ran.push(one);
            ControlFlow::Continue(())
        });

        let mut by_input: HashMap<_, Vec<_>> = HashMap::new();
        for (target, tried, failures) in ran {
            self.targets[target].tried += tried;
            for (input, failure) in failures {
                by_input.entry(input).or_default().push((target, failure));
            }
        }
        (by_input, outcome)
    }

    /// Runs the targets that none of the `chosen` candidates is known to catch on all of them.
    pub(crate) fn try_the_rest(
        &mut self,
        chosen: &[usize],
        deadline: Option<Instant>,
    ) -> Result<()> {
        let mut drawer = self.drawer();
        let mut inputs = Vec::new();
        for &number in chosen {
            let Candidate { input, group, .. } = &self.pool[number];
            let drawn = self.answered(&mut drawer, Blob::copy_of(&input[..])?, group)?;
            inputs.extend(drawn.and_then(Result::ok).map(|drawn| (number, drawn)));
        }

        let is_free =
            |at: &usize| !chosen.iter().any(|it| self.targets[*at].failures.contains_key(it));
        let free: Vec<_> = (0..self.targets.len()).filter(is_free).collect();
        let (failures, outcome) =
            self.try_targets(&free, &inputs.iter().map(|it| &it.1).collect::<Vec<_>>(), deadline);
        for (at, caught) in failures {
            for (target, failure) in caught {
                self.targets[target].failures.insert(inputs[at].0, failure);
            }
        }
        outcome
    }
}
