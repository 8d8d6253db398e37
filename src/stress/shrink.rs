//! Reduces a failing input. Every candidate that is kept is valid and fails with the same verdict.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::lines::remove_lines_and_words;
use super::{Bench, Duel, Trial};
use crate::base::error::Interrupted;
use crate::base::files::Digest;
use crate::base::verdict::Verdict;
use crate::base::{interrupt, text};
use crate::judge::{Counterexample, Retrials};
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
            "shrinking must keep the input valid; add a `shape` or a `validator` under [input] in {}'s problem.toml",
            problem.id
        );
    }
    problem.reference().map(drop)
}

enum Stop {
    OutOfTime,
    Error(anyhow::Error),
}

struct Reducer<'a> {
    bench: Bench<'a>,
    best: Trial,
    tried: HashSet<String>,
    deadline: Instant,
    /// While set, a failing candidate replaces the best only if it is shorter.
    is_wandering: bool,
    progress: &'a dyn Fn(u64),
}

/// Ctrl-C ends the shrinking and keeps the best so far. So does a fault, which is returned too.
pub fn shrink(
    duel: &Duel,
    failure: Trial,
    budget: Duration,
    progress: &dyn Fn(u64),
) -> Result<(Counterexample, Result<()>)> {
    let original_bytes = failure.input.len() as usize;
    let deadline = Instant::now() + budget;
    let mut reducer = Reducer {
        bench: duel.bench(),
        best: failure,
        tried: HashSet::new(),
        deadline,
        is_wandering: false,
        progress,
    };
    let first = reducer.best.result.clone();
    if first.verdict == Verdict::TimeLimit {
        let limits = reducer.bench.submission.limits();
        (limits.cpu, limits.wall) =
            (limits.cpu.mul_f64(CLEARLY_SLOW), limits.wall.mul_f64(CLEARLY_SLOW));
    }
    let values = reducer.bench.inspector.values(&reducer.best.input)?;
    let has_rules = duel.judge.problem.shape.is_some() || !duel.validators.is_empty();
    let ended = match duel.judge.problem.shape.as_ref().zip(values) {
        Some((shape, values)) => reducer.by_shape(shape, values),
        None if !has_rules => Err(Stop::OutOfTime),
        None => reducer.by_lines(),
    };
    let minimal = ended.is_ok();
    let fault = match ended {
        Err(Stop::Error(error)) if !error.is::<Interrupted>() => Err(error),
        _ => Ok(()),
    };
    let Trial { input, mut result } = reducer.best;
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
        self.bench.inspector.values(&self.best.input).map_err(Stop::Error)
    }

    fn offer(&mut self, candidate: Option<Vec<u8>>) -> Result<bool, Stop> {
        if Instant::now() >= self.deadline {
            return Err(Stop::OutOfTime);
        }
        let mut still_fails = || {
            interrupt::check()?;
            let Some(text) = candidate
                .as_ref()
                .filter(|text| self.tried.insert(Digest::default().add(text).hex()))
            else {
                return Ok(false);
            };
            let input = Blob::copy_of(&text[..])?;
            if self.bench.inspector.inspect(&input)?.is_err() {
                return Ok(false);
            }
            let (trial, _) = self.bench.try_input(input, &Retrials::new(false))?;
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
