//! Reduces a failing input. Every candidate that is kept is valid and fails with the same verdict.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::lines::remove_lines_and_words;
use super::{Runners, StressTest, TestedInput};
use crate::base::cancel::Cancel;
use crate::base::digest::Digest;
use crate::base::error::{Error, Fault, Result, bail};
use crate::base::text;
use crate::base::verdict::Verdict;
use crate::engine::Retrials;
use crate::judge::Counterexample;
use crate::problem::Problem;
use crate::sandbox::Blob;
use crate::shape::{Input, Shape};

/// Keeps a slow program from spending the whole budget on a search that may gain nothing.
const LONGEST_WANDER: Duration = Duration::from_secs(6);

/// A smaller input must pass this many time limits, or it would fail only now and then.
const CLEARLY_SLOW: f64 = 1.5;

/// Says what to add when nothing tells a valid input from an invalid one.
pub fn can_shrink(problem: &Problem) -> Result<()> {
    if problem.shape.is_none() && problem.config.input.validator.is_empty() {
        bail!(
            Problem,
            "shrinking must keep the input valid; add a `shape` or a `validator` under [input] in {}'s problem.toml",
            problem.id
        );
    }
    problem.ensure_reference()
}

enum Stop {
    OutOfTime,
    Error(Error),
}

struct Reducer<'a> {
    runners: Runners<'a>,
    best: TestedInput,
    tried: HashSet<Digest>,
    cancel: &'a Cancel,
    deadline: Instant,
    /// While set, a failing candidate replaces the best only if it is shorter.
    is_wandering: bool,
    progress: &'a dyn Fn(u64),
}

/// Cancelling ends the shrinking and keeps the best so far. So does a fault, which is returned too.
pub fn shrink(
    test: &StressTest,
    failure: TestedInput,
    budget: Duration,
    progress: &dyn Fn(u64),
) -> Result<(Counterexample, Result<()>)> {
    let original_bytes = failure.input.len() as usize;
    let deadline = Instant::now() + budget;
    let mut reducer = Reducer {
        runners: test.runners(),
        best: failure,
        tried: HashSet::new(),
        cancel: test.open.cancel(),
        deadline,
        is_wandering: false,
        progress,
    };
    let first = reducer.best.result.clone();
    if first.verdict == Verdict::TimeLimit {
        let limits = reducer.runners.submission.limits();
        (limits.cpu, limits.wall) =
            (limits.cpu.mul_f64(CLEARLY_SLOW), limits.wall.mul_f64(CLEARLY_SLOW));
    }
    let values = reducer.runners.validator.values(&reducer.best.input)?;
    let has_rules = test.open.problem.shape.is_some() || !test.validators.is_empty();
    let ended = match test.open.problem.shape.as_ref().zip(values) {
        Some((shape, values)) => reducer.by_shape(shape, values),
        None if !has_rules => Err(Stop::OutOfTime),
        None => reducer.by_lines(),
    };
    let minimal = ended.is_ok();
    let fault = match ended {
        Err(Stop::Error(error)) if error.fault != Fault::Cancelled => Err(error),
        Err(Stop::Error(_) | Stop::OutOfTime) | Ok(()) => Ok(()),
    };
    let TestedInput { input, mut result } = reducer.best;
    if first.verdict == Verdict::TimeLimit {
        result.message = first.message;
    }
    let (input_bytes, evidence) = (input.to_vec()?, result.evidence.clone().unwrap_or_default());
    let found = Counterexample {
        verdict: result.verdict,
        input: text::from_bytes(&input_bytes),
        expected: evidence.expected,
        output: evidence.output,
        stderr: evidence.stderr,
        truncated: evidence.truncated.into_iter().filter(|name| name != "input").collect(),
        message: result.message.clone(),
        original_bytes,
        minimal,
        can_shrink: has_rules,
        case: result,
        input_bytes,
    };
    Ok((found, fault))
}

impl Reducer<'_> {
    fn by_shape(&mut self, shape: &Shape, values: Input) -> Result<(), Stop> {
        shape.shrink(values, &mut |candidate| self.offer(candidate))?;
        let (settled, deadline) = (self.best.input.len(), self.deadline);
        let Some(values) = self.best_values()? else { return Ok(()) };
        (self.is_wandering, self.deadline) = (true, deadline.min(Instant::now() + LONGEST_WANDER));
        if let Err(Stop::Error(error)) = shape.wander(values, &mut |text| self.offer(text)) {
            return Err(Stop::Error(error));
        }
        (self.is_wandering, self.deadline) = (false, deadline);
        self.tried.clear();
        match self.best_values()?.filter(|_| self.best.input.len() < settled) {
            Some(values) => shape.shrink(values, &mut |candidate| self.offer(candidate)),
            None => Ok(()),
        }
    }

    fn best_values(&self) -> Result<Option<Input>, Stop> {
        self.runners.validator.values(&self.best.input).map_err(Stop::Error)
    }

    fn offer(&mut self, candidate: Option<Vec<u8>>) -> Result<bool, Stop> {
        if Instant::now() >= self.deadline {
            return Err(Stop::OutOfTime);
        }
        let mut still_fails = || {
            self.cancel.check()?;
            let Some(text) = candidate.as_ref().filter(|text| self.tried.insert(Digest::of(text)))
            else {
                return Ok(false);
            };
            let input = Blob::copy_of(&text[..])?;
            if self.runners.validator.inspect(&input)?.is_err() {
                return Ok(false);
            }
            let (trial, _) = self.runners.try_input(input, &Retrials::new(false))?;
            let is_same = trial.result.verdict == self.best.result.verdict;
            if is_same && (!self.is_wandering || trial.input.len() < self.best.input.len()) {
                (self.progress)(trial.input.len());
                self.best = trial;
            }
            Ok(is_same)
        };
        still_fails().map_err(Stop::Error)
    }

    fn by_lines(&mut self) -> Result<(), Stop> {
        let text = self.best.input.to_vec().map_err(|error| Stop::Error(error.into()))?;
        remove_lines_and_words(text, &mut |candidate| self.offer(Some(candidate)))
    }
}
