//! Random choices that are the same for a seed on every machine.
//!
//! Only raw words are taken from ChaCha8. Ranges and shuffles are worked out here, so that no
//! library's sampling can change what a seed gives.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub struct Random(ChaCha8Rng);

impl Random {
    /// The stream of choices for draw number `draw` of a search.
    pub fn new(seed: u64, draw: u64) -> Self {
        let mut stream = ChaCha8Rng::seed_from_u64(seed);
        stream.set_stream(draw);
        Self(stream)
    }

    /// From 0 to `count - 1`; 0 when there is nothing to choose from.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn between(&mut self, low: i128, high: i128) -> i128 {
        let width = high.abs_diff(low) + 1;
        if let Ok(width) = u32::try_from(width) {
            return low + self.below(width as usize) as i128;
        }

        let bits = u128::from(self.0.next_u64()) << 64 | u128::from(self.0.next_u64());
        low + (bits % width) as i128
    }

    /// From 0 to `most`, with each number of digits about as likely as another.
    pub fn spread(&mut self, most: i128) -> i128 {
        let bits = self.below(129 - most.leading_zeros() as usize);
        self.between((1i128 << bits >> 1).min(most), ((1i128 << bits) - 1).min(most))
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
