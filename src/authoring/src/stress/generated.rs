//! Makes a failure smaller where nothing but a generator knows what a valid input is: by asking it
//! for more.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tribunal_base::error::{Fault, Result};
use tribunal_engine::Retrials;
use tribunal_engine::inputs::{Generators, InputSampler};
use tribunal_shape::Random;

use super::{Runners, StressTest, TestedInput};

const DRAWS: usize = 100;
const LONGEST: Duration = Duration::from_secs(5);
/// Of the inputs that are kept to show what the generator makes.
const LARGEST_SAMPLE: u64 = 64 << 10;
const MAX_SAMPLES: usize = 30;

/// The shortest input that fails as `failure` does, and samples of the generator's work, that one
/// among them.
pub fn shortest_generated(
    test: &StressTest,
    seed: u64,
    mut failure: TestedInput,
) -> Result<(TestedInput, Vec<Vec<u8>>)> {
    let generators = Generators::new(test.open)?;
    let workers = test.open.client().workers(|| (test.runners(), generators.sampler(test.open)));
    let (longest, verdict) = (failure.input.len(), failure.result.verdict);
    let (deadline, retrials) = (Instant::now() + LONGEST, Retrials::new(true));

    let draw = |(runners, sampler): &mut (Runners, InputSampler), index: usize| {
        // The search itself counts its draws up from zero.
        let mut random = Random::new(seed, u64::MAX - index as u64);
        let Some(input) = sampler.draw(&mut random, usize::MAX, None, &mut runners.validator)?
        else {
            return Ok(None);
        };
        let tried = match (input.len() < longest).then(|| runners.try_input(&input, &retrials)) {
            Some(Err(error)) if error.fault != Fault::Machine => None,
            tried => tried.transpose()?,
        };
        Ok(Some((input, tried.map(|(result, _)| result))))
    };

    let mut samples = Vec::new();
    let ran = workers.in_order(DRAWS, draw, |drawn| {
        if let Some((input, result)) = drawn {
            if input.len() <= LARGEST_SAMPLE && samples.len() < MAX_SAMPLES {
                samples.extend(input.to_vec());
            }
            if let Some(result) =
                result.filter(|it| it.verdict == verdict && input.len() < failure.input.len())
            {
                failure = TestedInput { input, result };
            }
        }
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });

    // What was found stands, whatever a later seed or Ctrl-C does.
    if let Err(error) = ran
        && error.fault == Fault::Machine
    {
        return Err(error);
    }
    samples.push(failure.input.to_vec()?);
    Ok((failure, samples))
}
