//! What is notable about an input, apart from the programs that it catches.

use std::time::Duration;

use tribunal_engine::inputs::Reached;

use crate::stress::kinds_of;

/// Of an answer, for its extremes.
pub(crate) const ANSWER_READ: usize = 64 << 10;
/// Where there are only so many kinds of answer, each is wanted, and a rare one several times.
pub(crate) const FEW_KINDS: usize = 16;
pub(crate) const EXAMPLES_OF_A_KIND: usize = 3;
pub(crate) const EXAMPLES_OF_A_RARE_KIND: usize = 6;
/// An answer is rare if fewer than one input in so many gives it.
pub(crate) const RARE: usize = 8;
/// How many cases should be nearly as large as any.
pub(crate) const LARGE_CASES: usize = 4;
/// Below this, differences in time are noise.
const NOTICEABLE: Duration = Duration::from_millis(40);

#[derive(Clone, Default)]
pub(crate) struct Traits {
    pub reached: Reached,
    pub bytes: u64,
    /// The reference's.
    pub cpu: Duration,
    pub kinds: Vec<String>,
    /// The least and the greatest number in the answer.
    pub extremes: Option<[f64; 2]>,
}

/// Ways in which one input can outdo all others.
#[derive(Clone, Copy)]
pub(crate) enum Record {
    Greatest,
    Least,
    Slowest,
}

impl Traits {
    pub fn new(reached: Reached, bytes: u64, cpu: Duration, answer: &[u8]) -> Self {
        let text = String::from_utf8_lossy(answer);
        let numbers = || {
            text.split_whitespace()
                .filter_map(|it| it.parse::<f64>().ok())
                .filter(|it| it.is_finite())
        };
        let extremes = numbers().reduce(f64::min).zip(numbers().reduce(f64::max)).map(Into::into);

        let mut kinds = kinds_of(answer);
        kinds.sort();
        kinds.dedup();
        Self { reached, bytes, cpu, kinds, extremes }
    }
}

/// A kind of answer that is wanted however many there are, since it often needs code of its own.
pub(crate) fn is_special(kind: &str) -> bool {
    ["0", "-1"].contains(&kind) || (!kind.is_empty() && kind.chars().all(char::is_alphabetic))
}

/// Small numbers each count, and larger ones only when they double.
fn step(number: f64) -> f64 {
    if number.abs() < 32.0 {
        number.trunc()
    } else {
        number.signum() * (27.0 + number.abs().log2().floor())
    }
}

impl Record {
    pub(crate) const ALL: [Self; 3] = [Self::Greatest, Self::Least, Self::Slowest];

    /// It rises in steps, so that beating it means something, and so that the search comes to an end.
    pub fn of(self, traits: &Traits) -> f64 {
        match self {
            Self::Greatest => traits.extremes.map_or(f64::MIN, |it| step(it[1])),
            Self::Least => traits.extremes.map_or(f64::MIN, |it| -step(it[0])),
            Self::Slowest => traits.cpu.div_duration_f64(NOTICEABLE).max(0.5).log(3.0).floor(),
        }
    }

    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Greatest => "the greatest answer that was found",
            Self::Least => "the least answer that was found",
            Self::Slowest => "the slowest that was found for the reference",
        }
    }
}
