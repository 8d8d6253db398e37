//! The features that make an input worth keeping even if it catches no program: the bounds that it
//! reaches, its size, the reference's time on it, and its kind of answer.

use std::time::Duration;

use tribunal_engine::inputs::Reached;
use tribunal_engine::problem::Problem;

use crate::stress::{answer_kinds, answer_words};

/// How much of an answer is read.
pub(crate) const MAX_ANSWER_BYTES: usize = 64 << 10;
/// With at most this many kinds of answer, every kind should have a case, and a rare one several.
pub(crate) const FEW_KINDS: usize = 16;
pub(crate) const EXAMPLES_OF_A_KIND: usize = 3;
pub(crate) const EXAMPLES_OF_A_RARE_KIND: usize = 6;
/// A kind of answer is rare if fewer than one input in this many gives it.
pub(crate) const RARE: usize = 8;
/// How many cases should be close to the largest size.
pub(crate) const LARGE_CASES: usize = 4;
/// Below this, differences in time are noise.
const NOTICEABLE: Duration = Duration::from_millis(40);

#[derive(Clone, Default)]
pub(crate) struct Features {
    pub reached: Reached,
    pub bytes: u64,
    /// The reference's CPU time.
    pub cpu: Duration,
    /// The kinds of its answer, from [`answer_kinds`].
    pub kinds: Vec<String>,
    /// The smallest and the largest number in the answer.
    pub extremes: Option<[f64; 2]>,
}

/// A measure on which the most extreme input deserves a case.
#[derive(Clone, Copy)]
pub(crate) enum Record {
    Greatest,
    Least,
    Slowest,
}

impl Features {
    pub fn new(
        problem: &Problem,
        reached: Reached,
        bytes: u64,
        cpu: Duration,
        answer: Vec<u8>,
    ) -> Self {
        let answer = &answer_words(problem, answer);
        let text = String::from_utf8_lossy(answer);
        let numbers = || {
            text.split_whitespace()
                .filter_map(|word| word.parse::<f64>().ok())
                .filter(|number| number.is_finite())
        };
        let extremes = numbers().reduce(f64::min).zip(numbers().reduce(f64::max)).map(Into::into);

        let mut kinds = answer_kinds(answer);
        kinds.sort();
        kinds.dedup();
        Self { reached, bytes, cpu, kinds, extremes }
    }
}

/// Whether a kind of answer deserves a case however many kinds there are. Answers such as `0`, `-1`
/// and `IMPOSSIBLE` often come from a special branch of the code.
pub(crate) fn is_special(kind: &str) -> bool {
    ["0", "-1"].contains(&kind) || (!kind.is_empty() && kind.chars().all(char::is_alphabetic))
}

/// Maps a number to a coarse scale, on which each small integer is a step and then each doubling.
fn step(number: f64) -> f64 {
    if number.abs() < 32.0 {
        number.trunc()
    } else {
        number.signum() * (27.0 + number.abs().log2().floor())
    }
}

impl Record {
    pub(crate) const ALL: [Self; 3] = [Self::Greatest, Self::Least, Self::Slowest];

    /// Scores an input, where higher is more extreme. The score rises in coarse steps, so that a
    /// new record is a real improvement and the search comes to an end.
    pub fn score(self, features: &Features) -> f64 {
        match self {
            Self::Greatest => features.extremes.map_or(f64::MIN, |[_, max]| step(max)),
            Self::Least => features.extremes.map_or(f64::MIN, |[min, _]| -step(min)),
            Self::Slowest => features.cpu.div_duration_f64(NOTICEABLE).max(0.5).log(3.0).floor(),
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Greatest => "the greatest answer that was found",
            Self::Least => "the least answer that was found",
            Self::Slowest => "the reference's longest running time that was found",
        }
    }
}
