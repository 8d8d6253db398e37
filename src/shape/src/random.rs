//! Random choices that are the same for a seed on every machine.
//!
//! Only raw words are taken from ChaCha8. Ranges and shuffles are computed here, so that a change
//! in a library's sampling cannot change what a seed generates.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// A seeded source of random choices, which are the same on every machine.
#[derive(Debug)]
pub struct Random(ChaCha8Rng);

impl Random {
    /// Each `draw` number gives an independent stream for the same seed, so the inputs of a search
    /// can be generated in any order and on any thread.
    pub fn new(seed: u64, draw: u64) -> Self {
        let mut stream = ChaCha8Rng::seed_from_u64(seed);
        stream.set_stream(draw);
        Self(stream)
    }

    /// Returns a number from 0 to `count - 1`, or 0 if `count` is 0.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    /// Returns true with a probability of `1 / count`.
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// Returns a number from `low` to `high` inclusive. `low` must not exceed `high`.
    pub fn between(&mut self, low: i128, high: i128) -> i128 {
        let width = high.abs_diff(low) + 1;
        if let Ok(width) = u32::try_from(width) {
            return low + self.below(width as usize) as i128;
        }

        let bits = u128::from(self.0.next_u64()) << 64 | u128::from(self.0.next_u64());
        low + (bits % width) as i128
    }

    /// Returns a number from 0 to `max`, with every order of magnitude about equally likely.
    pub fn spread(&mut self, max: i128) -> i128 {
        let bits = self.below(129 - max.leading_zeros() as usize);
        self.between((1i128 << bits >> 1).min(max), ((1i128 << bits) - 1).min(max))
    }

    /// Returns one of the items. Panics if there are none.
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
