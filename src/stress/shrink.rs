//! Reduces a failing input. Every candidate that is kept is valid and fails with the same verdict.

use std::collections::HashSet;
use std::ops::Range;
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
        None => reducer.remove_lines_and_words(),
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

    /// Without a shape, counts are unknown, so a removal is also tried with each number that could
    /// be the count of what was removed lowered to match.
    fn remove_lines_and_words(&mut self) -> Result<(), Stop> {
        let mut text = self.best.input.to_vec().map_err(|error| Stop::Error(error.into()))?;
        loop {
            let before = text.len();
            self.remove_pieces(&mut text, 0, b'\n')?;
            let mut line = 0;
            while line < text.len() {
                self.remove_pieces(&mut text, line, b' ')?;
                line = line_at(&text, line.min(text.len())).end + 1;
            }
            if text.len() >= before {
                return Ok(());
            }
        }
    }

    /// Removes runs of the text's lines, or of the words of the line at byte `from`.
    fn remove_pieces(
        &mut self,
        text: &mut Vec<u8>,
        from: usize,
        separator: u8,
    ) -> Result<(), Stop> {
        // A count above may get shorter, so the line is found again by its number.
        let number = memchr::memchr_iter(b'\n', &text[..from]).count();
        let starts = |text: &[u8]| {
            let start = number
                .checked_sub(1)
                .map_or(Some(0), |before| Some(memchr::memchr_iter(b'\n', text).nth(before)? + 1));
            let start = start.unwrap_or(text.len());
            let end = if separator == b' ' {
                line_at(text, start).end
            } else {
                text.len().saturating_sub(1)
            };
            let inner = memchr::memchr_iter(separator, &text[start..end.max(start)])
                .map(|at| start + at + 1);
            [start].into_iter().chain(inner).chain([text.len().min(end + 1)]).collect::<Vec<_>>()
        };
        chunks(
            text,
            |text| starts(text).len() - 1,
            |text, range| {
                let starts = starts(text);
                let mut cut = starts[range.start]..starts[range.end];
                if separator == b' ' && range.end == starts.len() - 1 && !cut.is_empty() {
                    // The last word takes the space before it, and leaves the line's end.
                    cut = cut.start - usize::from(range.start > 0)..cut.end - 1;
                }
                let fewer = [&text[..cut.start], &text[cut.end..]].concat();
                let recounted = counts_before(&fewer, cut.start).into_iter().filter_map(|place| {
                    let count =
                        str::from_utf8(&fewer[place.clone()]).ok()?.parse::<usize>().ok()?;
                    let lowered = count.checked_sub(range.len())?.to_string();
                    Some([&fewer[..place.start], lowered.as_bytes(), &fewer[place.end..]].concat())
                });
                for candidate in [fewer.clone()].into_iter().chain(recounted) {
                    if candidate.len() < text.len() && self.offer(Some(candidate.clone()))? {
                        *text = candidate;
                        break;
                    }
                }
                Ok(())
            },
        )
    }
}

/// The line that holds byte `at`, without its end.
fn line_at(text: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
    start..memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len)
}

/// The first words of the two lines at the top, and of the two that lead up to byte `end`.
fn counts_before(text: &[u8], end: usize) -> Vec<Range<usize>> {
    let (top, near) = (line_at(text, 0), line_at(text, end.saturating_sub(1)));
    let second = line_at(text, text.len().min(top.end + 1));
    let mut places = Vec::new();
    for line in [top, second, line_at(text, near.start.saturating_sub(1)), near] {
        let mut start = line.start;
        for word in text[line].split(|&byte| byte == b' ').take(3) {
            places.extend((start < end).then_some(start..start + word.len()));
            start += word.len() + 1;
        }
    }
    places
}
