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
    /// The kinds of its answer, and its values if it may be mutated.
    Passed(Vec<String>, Option<Input>),
    Failed(Box<TestedInput>),
}

/// What the draws of one round share. None of it changes until the round is over.
struct Round<'a> {
    seed: u64,
    /// The number of its first draw.
    first: usize,
    deadline: Instant,
    corpus: &'a Corpus,
    retrials: &'a Retrials,
}

pub fn search(
    test: &StressTest,
    seed: u64,
    budget: Duration,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Search> {
    let generators = Generators::new(test.open)?;
    let client = test.open.client();
    let workers = client.workers(|| (test.runners(), generators.sampler(test.open)));
    let deadline = Instant::now() + budget;
    let retrials = Retrials::new(client.is_parallel(ROUND));

    let mut search = Search::default();
    let mut corpus = Corpus::default();
    let mut drawn = 0;
    let mut is_over = false;
    while !is_over && (search.tried > 0 || drawn < HOPELESS) {
        let round = Round { seed, first: drawn, deadline, corpus: &corpus, retrials: &retrials };
        let task = |(runners, sampler): &mut (Runners, InputSampler), index: usize| {
            round.draw(index, runners, sampler)
        };

        let mut passed = Vec::new();
        let ran = workers.in_order(ROUND, task, |draw| {
            search.tried += usize::from(matches!(draw, Draw::Passed(..) | Draw::Failed(_)));
            progress(search.tried);

            is_over = matches!(draw, Draw::OutOfTime | Draw::Failed(_));
            match draw {
                Draw::Passed(kinds, Some(values)) => passed.push((kinds, values)),
                Draw::Failed(tested) => search.failure = Some(*tested),
                Draw::Passed(_, None) | Draw::Invalid | Draw::OutOfTime => {}
            }
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        match ran {
            Err(error) if error.fault == Fault::Cancelled => return Ok(search),
            ran => ran?,
        }

        for (kinds, values) in passed {
            corpus.record(kinds, values);
        }
        drawn += ROUND;
    }

    generators.sampler(test.open).ensure_any_was_valid()?;
    ensure!(
        search.tried > 0,
        Problem,
        "no valid input could be drawn; loosen the shape's `require` lines and sizes, or add a `generator` under [input]"
    );
    Ok(search)
}

impl Round<'_> {
    fn draw(
        &self,
        index: usize,
        runners: &mut Runners,
        sampler: &mut InputSampler,
    ) -> Result<Draw> {
        let number = self.first + index;
        if number > 0 && Instant::now() >= self.deadline {
            return Ok(Draw::OutOfTime);
        }

        let mut random = Random::new(self.seed, number as u64);
        let parent = self.corpus.pick(&mut random).filter(|_| random.one_in(2));
        let Some(input) = sampler.draw(&mut random, number, parent, &mut runners.validator)? else {
            return Ok(Draw::Invalid);
        };

        let (tested, answer) = runners.try_input(input, self.retrials)?;
        if tested.result.verdict.is_failure() {
            return Ok(Draw::Failed(Box::new(tested)));
        }

        let is_small = tested.input.len() <= LARGEST_PARENT;
        let values = if is_small { runners.validator.values(&tested.input)? } else { None };
        Ok(Draw::Passed(corpus::kinds_of(&answer.head(1024)?), values))
    }
}
