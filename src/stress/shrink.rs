//! Reduces a failing input. Every candidate that is kept is valid and fails with the same verdict.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::{Bench, Duel, Trial};
use crate::error::Interrupted;
use crate::files::Digest;
use crate::judge::{Counterexample, Retrials};
use crate::problem::Problem;
use crate::sandbox::Blob;
use crate::shape::{Input, Shape, chunks};
use crate::verdict::Verdict;
use crate::{interrupt, text};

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

/// Ctrl-C ends the shrinking and keeps the best so far.
pub fn shrink(
    duel: &Duel,
    failure: Trial,
    budget: Duration,
    progress: &dyn Fn(u64),
) -> Result<Counterexample> {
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
        None => reducer.remove_lines_and_words(),
    };
    let minimal = match ended {
        Ok(()) => true,
        Err(Stop::Error(error)) if !error.is::<Interrupted>() => return Err(error),
        Err(_) => false,
    };
    let Trial { input, mut result } = reducer.best;
    if first.verdict == Verdict::TimeLimit {
        result.message = first.message;
    }
    let (input_bytes, evidence) = (input.to_vec()?, result.evidence.clone().unwrap_or_default());
    Ok(Counterexample {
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
    })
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

    /// Without a shape, counts are unknown, so a removal is also tried with each number that could
    /// be the count of what was removed lowered to match.
    fn remove_lines_and_words(&mut self) -> Result<(), Stop> {
        let text = self.best.input.to_vec().map_err(|error| Stop::Error(error.into()))?;
        let lines = text.strip_suffix(b"\n").unwrap_or(&text).split(|&byte| byte == b'\n');
        let mut lines: Lines =
            lines.map(|line| line.split(|&byte| byte == b' ').map(Vec::from).collect()).collect();
        loop {
            let before = self.best.input.len();
            chunks(&mut lines, Vec::len, |lines, range| {
                let mut fewer = lines.clone();
                fewer.drain(range.clone());
                self.offer_with_counts(lines, fewer, range.start, range.len())
            })?;
            for at in 0..lines.len() {
                chunks(
                    &mut lines,
                    |lines| lines[at].len(),
                    |lines, range| {
                        let mut fewer = lines.clone();
                        fewer[at].drain(range.clone());
                        self.offer_with_counts(
                            lines,
                            fewer,
                            at + usize::from(range.start > 0),
                            range.len(),
                        )
                    },
                )?;
            }
            if self.best.input.len() >= before {
                return Ok(());
            }
        }
    }

    /// Counts are looked for at the top of the input and just above line `below`.
    fn offer_with_counts(
        &mut self,
        kept: &mut Lines,
        fewer: Lines,
        below: usize,
        removed: usize,
    ) -> Result<(), Stop> {
        let mut rows: Vec<_> = (0..below.min(2)).chain(below.saturating_sub(2)..below).collect();
        rows.sort_unstable();
        rows.dedup();
        let places = rows
            .into_iter()
            .flat_map(|row| (0..fewer[row].len().min(3)).map(move |column| (row, column)));
        let recounted = places.filter_map(|(row, column)| {
            let count = str::from_utf8(&fewer[row][column])
                .ok()?
                .parse::<usize>()
                .ok()?
                .checked_sub(removed)?;
            let mut lines = fewer.clone();
            lines[row][column] = count.to_string().into_bytes();
            Some(lines)
        });
        for lines in [fewer.clone()].into_iter().chain(recounted) {
            if self.offer(Some(
                lines.iter().flat_map(|line| [line.join(&b' '), b"\n".into()].concat()).collect(),
            ))? {
                *kept = lines;
                break;
            }
        }
        Ok(())
    }
}

/// The words of each line.
type Lines = Vec<Vec<Vec<u8>>>;
