//! Tries inputs in rounds. What a round tries depends only on the seed and on earlier rounds, so
//! a seed gives the same search for any number of jobs.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tribunal_base::error::{Error, Fault, Result, ensure};
use tribunal_engine::Retrials;
use tribunal_engine::inputs::{Generators, InputSampler};
use tribunal_sandbox::Blob;
use tribunal_shape::{Input, Random, Shape};

use super::ceiling::{Ceiling, Measure};
use super::corpus::{self, Corpus};
use super::{Runners, Skip, StressTest, TestedInput};

const ROUND: usize = 128;
/// A shape that gives nothing valid in so many draws never will.
const HOPELESS: usize = 8 * ROUND;

#[derive(Default)]
pub struct Search {
    /// Valid inputs that the submission ran on.
    pub tried: usize,
    /// Those that were too much for the reference, and those that it crashed on under a guess.
    pub too_large: usize,
    pub doubtful: usize,
    pub warnings: Vec<String>,
    pub failure: Option<TestedInput>,
    /// The input on which the problem's side failed, and how.
    pub fault: Option<(Blob, Error)>,
}

enum Draw {
    Invalid,
    OutOfTime,
    /// The kinds of its answer, and its values if it may be mutated.
    Passed(Measure, Vec<String>, Option<Input>),
    Failed(Box<TestedInput>),
    /// With the time that it took.
    Skipped(Skip, Measure, Duration, Box<(Blob, Error)>),
    Faulted(Box<(Blob, Error)>),
}

/// What the draws of one round share. None of it changes until the round is over.
struct Round<'a> {
    shape: Option<&'a Shape>,
    seed: u64,
    /// The number of its first draw.
    first: usize,
    deadline: Instant,
    corpus: &'a Corpus,
    ceiling: &'a Ceiling,
    retrials: &'a Retrials,
}

pub fn search(
    test: &StressTest,
    seed: u64,
    budget: Duration,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Search> {
    let generators = Generators::new(test.open)?;
    let (warnings, has_one_input) = generators.examine(test.open)?;
    let client = test.open.client();
    let workers = client.workers(|| (test.runners(), generators.sampler(test.open)));
    let retrials = Retrials::new(client.is_parallel(ROUND));

    // Waiting for the reference in vain may double the budget.
    let mut deadline = Instant::now() + if has_one_input { Duration::ZERO } else { budget };
    let latest = deadline + budget;

    let mut search = Search { warnings, ..Search::default() };
    let (mut corpus, mut ceiling) = (Corpus::default(), Ceiling::new());
    let mut last_skipped = None;
    let mut drawn = 0;
    let mut is_over = false;
    while !is_over && (search.tried > 0 || drawn < HOPELESS) {
        let shape = test.open.problem.shape.as_ref();
        let round = Round {
            shape,
            seed,
            first: drawn,
            deadline,
            corpus: &corpus,
            ceiling: &ceiling,
            retrials: &retrials,
        };
        let task = |(runners, sampler): &mut (Runners, InputSampler), index: usize| {
            round.draw(index, runners, sampler)
        };

        let mut draws = Vec::new();
        let mut tried = search.tried;
        let ran = workers.in_order(ROUND, task, |draw| {
            tried += usize::from(matches!(draw, Draw::Passed(..) | Draw::Failed(_)));
            progress(tried);

            let goes_on = matches!(
                draw,
                Draw::Passed(..) | Draw::Invalid | Draw::Skipped(Skip::Doubtful, ..)
            );
            draws.push(draw);
            if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        search.tried = tried;
        match ran {
            Err(error) if error.fault == Fault::Cancelled => return Ok(search),
            ran => ran?,
        }

        drawn += draws.len();
        for draw in draws {
            is_over = matches!(draw, Draw::OutOfTime | Draw::Failed(_) | Draw::Faulted(_));
            match draw {
                Draw::Passed(measure, kinds, values) => {
                    ceiling.answered(measure);
                    if let Some(values) = values {
                        corpus.record(kinds, values);
                    }
                }
                Draw::Skipped(Skip::TooLarge, measure, took, fault) => {
                    ceiling.skipped(measure);
                    deadline = latest.min(deadline + took);
                    search.too_large += 1;
                    last_skipped = Some(*fault);
                }
                Draw::Skipped(Skip::Doubtful, .., fault) => {
                    search.doubtful += 1;
                    last_skipped = Some(*fault);
                }
                Draw::Failed(tested) => search.failure = Some(*tested),
                Draw::Faulted(fault) => search.fault = Some(*fault),
                Draw::Invalid | Draw::OutOfTime => {}
            }
        }
    }

    // A reference that answers nothing is more than slow.
    search.fault = search.fault.or(last_skipped.filter(|_| search.tried == 0));
    generators.sampler(test.open).ensure_any_was_valid()?;
    ensure!(
        search.tried > 0 || search.fault.is_some(),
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
        let (number, began) = (self.first + index, Instant::now());
        if number > 0 && began >= self.deadline {
            return Ok(Draw::OutOfTime);
        }

        let mut random = Random::new(self.seed, number as u64);
        let parent = self.corpus.pick(&mut random).filter(|_| random.one_in(2));
        sampler.ceiling = self.ceiling.extent;
        let input = sampler.draw(&mut random, number, parent, &mut runners.validator)?;
        let Some(input) = input.filter(|it| self.ceiling.allows(it.len())) else {
            return Ok(Draw::Invalid);
        };

        if runners.is_withheld(&input)? {
            return Ok(Draw::Invalid);
        }

        let values = runners.validator.values(&input)?;
        let extent = self.shape.zip(values.as_ref()).map(|(shape, values)| shape.extent(values));
        let measure = Measure { bytes: input.len(), extent: extent.unwrap_or_default() };

        Ok(match runners.try_input(&input, self.retrials) {
            Ok((result, _)) if result.verdict.is_failure() => {
                Draw::Failed(Box::new(TestedInput { input, result }))
            }
            Ok((_, answer)) => {
                let values = values.filter(|_| input.len() <= Corpus::LARGEST_PARENT);
                Draw::Passed(measure, corpus::kinds_of(&answer.head(1024)?), values)
            }
            Err(error) if error.fault != Fault::ProblemProgram => return Err(error),
            Err(error) => match runners.skip(&error) {
                Some(skip) => {
                    Draw::Skipped(skip, measure, began.elapsed(), Box::new((input, error)))
                }
                None => Draw::Faulted(Box::new((input, error))),
            },
        })
    }
}
