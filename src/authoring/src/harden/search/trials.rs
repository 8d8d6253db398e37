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

/// For the index of each input, the targets that fail on it and how.
type Failures = HashMap<usize, Vec<(usize, Failure)>>;

impl Search<'_> {
    /// Runs the targets on the inputs. The failures found are returned even if the work ends in an
    /// error.
    pub(super) fn try_targets(
        &mut self,
        targets: &[usize],
        inputs: &[&Drawn],
        deadline: Option<Instant>,
    ) -> (Failures, Result<()>) {
        let run = |(): &mut (), index: usize| {
            let target = &self.targets[targets[index]];
            let mut runner = self.open.reference_runner(&target.program);
            let (mut tried, mut failures) = (0, Vec::new());

            for (number, Drawn { input, answer, features, .. }) in
                inputs.iter().enumerate().take_while(|_| !is_past(deadline))
            {
                let case = CaseData::new("a new input", input, Some(&answer.output), &answer.setup);
                let failure =
                    target.try_on(&mut runner, case, features.cpu, self.baseline.limit)?;
                let is_enough = failure
                    .as_ref()
                    .is_some_and(|failure| failure.is_costly() || target.is_given());

                tried += 1;
                failures.extend(failure.map(|failure| (number, failure)));
                if is_enough {
                    break;
                }
            }
            Ok((targets[index], tried, failures))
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

    /// Runs each target that no `chosen` candidate is known to catch on all of those candidates.
    /// The search tried it on only some of them.
    pub(crate) fn try_uncaught_targets(
        &mut self,
        chosen: &[usize],
        deadline: Option<Instant>,
    ) -> Result<()> {
        let mut worker = self.worker();
        let mut inputs = Vec::new();
        for &number in chosen {
            let Candidate { input, group, .. } = &self.pool[number];
            let drawn = self.run_reference(&mut worker, Blob::copy_of(&input[..])?, group)?;
            inputs.extend(drawn.and_then(Result::ok).map(|drawn| (number, drawn)));
        }

        let is_uncaught = |index: &usize| {
            !chosen.iter().any(|number| self.targets[*index].failures.contains_key(number))
        };
        let uncaught: Vec<_> = (0..self.targets.len()).filter(is_uncaught).collect();
        let (failures, outcome) = self.try_targets(
            &uncaught,
            &inputs.iter().map(|(_, drawn)| drawn).collect::<Vec<_>>(),
            deadline,
        );
        for (index, caught) in failures {
            for (target, failure) in caught {
                self.targets[target].failures.insert(inputs[index].0, failure);
            }
        }
        outcome
    }
}
