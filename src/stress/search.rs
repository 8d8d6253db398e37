//! Tries inputs in rounds. What a round tries depends only on the seed and on earlier rounds, so
//! a seed gives the same search for any number of jobs.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::corpus::{self, Corpus};
use super::{Bench, Duel, Trial};
use crate::base::error::Interrupted;
use crate::base::parallel;
use crate::inputs::{Source, Spring};
use crate::judge::Retrials;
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
    pub failure: Option<Trial>,
    pub interrupted: bool,
}

enum Draw {
    Invalid,
    OutOfTime,
    Passed(Vec<String>, Option<Input>),
    Failed(Box<Trial>),
}

pub fn search(
    duel: &Duel,
    seed: u64,
    budget: Duration,
    jobs: usize,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Search> {
    let source = Source::new(duel.judge)?;
    let mut workers: Vec<_> =
        (0..jobs.min(ROUND)).map(|_| (duel.bench(), source.spring(duel.judge))).collect();
    let (deadline, retrials) = (Instant::now() + budget, Retrials::new(jobs > 1));
    let (mut search, mut corpus, mut drawn) = (Search::default(), Corpus::default(), 0);
    let mut is_over = false;
    while !is_over && (search.tried > 0 || drawn < HOPELESS) {
        let task = |(bench, spring): &mut (Bench, Spring), index: usize| {
            let number = drawn + index;
            if number > 0 && Instant::now() >= deadline {
                return Ok(Draw::OutOfTime);
            }
            let mut random = Random::new(seed, number as u64);
            let parent = corpus.pick(&mut random).filter(|_| random.one_in(2));
            let Some(input) = spring.draw(&mut random, number, parent, &mut bench.inspector)?
            else {
                return Ok(Draw::Invalid);
            };
            let (trial, answer) = bench.try_input(input, &retrials)?;
            if trial.result.verdict.is_failure() {
                return Ok(Draw::Failed(Box::new(trial)));
            }
            let values = if trial.input.len() <= LARGEST_PARENT {
                bench.inspector.values(&trial.input)?
            } else {
                None
            };
            Ok(Draw::Passed(corpus::kinds_of(&answer.head(1024)?), values))
        };
        let mut passed = Vec::new();
        let ran = parallel::in_order_with(&mut workers, ROUND, task, |_, draw| {
            search.tried += usize::from(matches!(draw, Draw::Passed(..) | Draw::Failed(_)));
            progress(search.tried);
            is_over = matches!(draw, Draw::OutOfTime | Draw::Failed(_));
            match draw {
                Draw::Passed(kinds, Some(values)) => passed.push((kinds, values)),
                Draw::Failed(trial) => search.failure = Some(*trial),
                _ => {}
            }
            Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        });
        match ran {
            Err(error) if error.is::<Interrupted>() => {
                return Ok(Search { interrupted: true, ..search });
            }
            ran => ran?,
        }
        passed.into_iter().for_each(|(kinds, values)| corpus.record(kinds, values));
        drawn += ROUND;
    }
    ensure!(
        search.tried > 0,
        "no valid input could be drawn; loosen the shape's `require` lines and sizes, or add a `generator` under [input]"
    );
    Ok(search)
}
