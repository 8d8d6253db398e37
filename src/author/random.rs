//! Draws varied, valid and distinct cases for `add --random`.

use std::collections::HashSet;

use super::add::{Adder, NewCase, Prepared, stored_inputs};
use super::input_digest;
use crate::base::error::{Result, ensure};
use crate::engine::OpenProblem;
use crate::inputs::Generators;
use crate::shape::Random;

/// Draws for each case wanted, before the search gives up.
const DRAWS_EACH: usize = 200;
/// Passes over so many inputs whose answers were seen, since most random inputs are alike.
const DULL_ANSWERS_SKIPPED: usize = 12;

pub fn draw(
    open: &OpenProblem,
    adder: &mut Adder,
    count: usize,
    seed: u64,
    progress: &dyn Fn(),
) -> Result<Vec<Prepared>> {
    let mut sampler = Generators::new(open)?.sampler(open);
    let mut inputs: HashSet<_> = stored_inputs(open.problem)?.into_keys().collect();
    let (mut answers, mut cases) = (HashSet::new(), Vec::new());
    let (mut draws, mut dull) = (0.., Vec::new());
    while cases.len() < count {
        for number in draws.by_ref().take(DRAWS_EACH) {
            open.cancel().check()?;
            let mut random = Random::new(seed, number);
            let Some(input) = sampler.draw(&mut random, usize::MAX, None, &mut adder.validator)?
            else {
                continue;
            };
            let digest = input_digest(open.problem, &input)?;
            if input.len() > 0 && !inputs.contains(&digest) {
                let case = adder.prepare(NewCase {
                    origin: format!("seed {seed}, draw {number}"),
                    input,
                    expected: None,
                })?;
                let is_new = answers.insert(input_digest(open.problem, &case.answer)?);
                dull.push((digest, case));
                if is_new || dull.len() == DULL_ANSWERS_SKIPPED {
                    break;
                }
            }
        }
        let found = cases.len();
        ensure!(
            !dull.is_empty(),
            Problem,
            "only {found} new valid inputs turned up, so none was added; ask for fewer, or widen the shape"
        );
        let (digest, case) = dull.pop().expect("just checked");
        dull.clear();
        inputs.insert(digest);
        cases.push(case);
        progress();
    }
    Ok(cases)
}
