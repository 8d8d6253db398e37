//! Finds a smaller failing input when only a generator knows what is valid. Editing the input is
//! not safe then, so this runs the generator more times and keeps the shortest input that fails.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tribunal_base::error::{Fault, Result};
use tribunal_engine::Retrials;
use tribunal_engine::inputs::{Generators, InputSampler};
use tribunal_shape::Random;

use super::{Runners, StressTest, TestedInput};

const DRAWS: usize = 100;
const MAX_TIME: Duration = Duration::from_secs(5);
/// Limits on the generated inputs that are kept as samples.
const MAX_SAMPLE_BYTES: u64 = 64 << 10;
const MAX_SAMPLES: usize = 30;

/// Returns the shortest generated input that fails with the same verdict as `failure`. Also returns
/// samples of the generator's inputs, including that one, from which a shape can be guessed.
pub fn shortest_generated(
    test: &StressTest,
    seed: u64,
    mut failure: TestedInput,
) -> Result<(TestedInput, Vec<Vec<u8>>)> {
    let generators = Generators::new(test.open)?;
    let workers = test.open.client().workers(|| (test.runners(), generators.sampler(test.open)));
    let (longest, verdict) = (failure.input.len(), failure.result.verdict);
    let (deadline, retrials) = (Instant::now() + MAX_TIME, Retrials::new(true));

    let draw = |(runners, sampler): &mut (Runners, InputSampler), index: usize| {
        // The search counts its draws up from zero, so counting down avoids repeating them.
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
            if input.len() <= MAX_SAMPLE_BYTES && samples.len() < MAX_SAMPLES {
                samples.extend(input.to_vec());
            }
            if let Some(result) = result
                .filter(|result| result.verdict == verdict && input.len() < failure.input.len())
            {
                failure = TestedInput { input, result };
            }
        }
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });

    // Keep what was found, even if the generator failed on a later seed or the user pressed Ctrl-C.
    if let Err(error) = ran
        && error.fault == Fault::Machine
    {
        return Err(error);
    }
    samples.push(failure.input.to_vec()?);
    Ok((failure, samples))
}
