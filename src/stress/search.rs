//! Tries inputs in rounds. What a round tries depends only on the seed and on earlier rounds, so
//! a seed gives the same search for any number of jobs.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::corpus::{self, Corpus};
use super::{Runners, StressTest, TestedInput};
use crate::base::error::{Fault, Result, ensure};
use crate::engine::Retrials;
use crate::inputs::{Generators, InputSampler};
use crate::shape::{Input, Random};

const ROUND: usize = 128;
/// Larger inputs are not kept for mutation, which would slow the search.
const LARGEST_PARENT: u64 = 4 << 10;
/// A shape that gives nothing valid in so many draws never will.
const HOPELESS: usize = 8 * ROUND;

#[derive(Default)]
pub struct Search {
    /// Valid inputs that the submission ran on.
    pub tried: usize,
    pub failure: Option<TestedInput>,
}

enum Draw {
    Invalid,
    OutOfTime,
    Passed(Vec<String>, Option<Input>),
    Failed(Box<TestedInput>),
}

pub fn search(
    test: &StressTest,
    seed: u64,
    budget: Duration,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Search> {
    let (generators, client) = (Generators::new(test.open)?, test.open.client());
    let workers = client.workers(|| (test.runners(), generators.sampler(test.open)));
    let (deadline, retrials) = (Instant::now() + budget, Retrials::new(client.is_parallel(ROUND)));
    let (mut search, mut corpus, mut drawn) = (Search::default(), Corpus::default(), 0);
    let mut is_over = false;
    while !is_over && (search.tried > 0 || drawn < HOPELESS) {
        let task = |(runners, sampler): &mut (Runners, InputSampler), index: usize| {
            let number = drawn + index;
            if number > 0 && Instant::now() >= deadline {
                return Ok(Draw::OutOfTime);
            }
            let mut random = Random::new(seed, number as u64);
            let parent = corpus.pick(&mut random).filter(|_| random.one_in(2));
            let Some(input) = sampler.draw(&mut random, number, parent, &mut runners.validator)?
            else {
                return Ok(Draw::Invalid);
            };
            let (trial, answer) = runners.try_input(input, &retrials)?;
            if trial.result.verdict.is_failure() {
                return Ok(Draw::Failed(Box::new(trial)));
            }
            let values = if trial.input.len() <= LARGEST_PARENT {
                runners.validator.values(&trial.input)?
            } else {
                None
            };
            Ok(Draw::Passed(corpus::kinds_of(&answer.head(1024)?), values))
        };
        let mut passed = Vec::new();
        let ran = workers.in_order(ROUND, task, |draw| {
            search.tried += usize::from(matches!(draw, Draw::Passed(..) | Draw::Failed(_)));
            progress(search.tried);
            is_over = matches!(draw, Draw::OutOfTime | Draw::Failed(_));
            match draw {
                Draw::Passed(kinds, Some(values)) => passed.push((kinds, values)),
                Draw::Failed(trial) => search.failure = Some(*trial),
                Draw::Passed(_, None) | Draw::Invalid | Draw::OutOfTime => {}
            }
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        match ran {
            Err(error) if error.fault == Fault::Cancelled => {
                return Ok(search);
            }
            ran => ran?,
        }
        passed.into_iter().for_each(|(kinds, values)| corpus.record(kinds, values));
        drawn += ROUND;
    }
    ensure!(
        search.tried > 0,
        Problem,
        "no valid input could be drawn; loosen the shape's `require` lines and sizes, or add a `generator` under [input]"
    );
    Ok(search)
}
