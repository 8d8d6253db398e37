//! Measures how fast this machine computes, so that unlike workers can be told of.

use std::hint::black_box;
use std::time::Instant;

/// It fits a processor's second cache.
const TABLE: usize = 1 << 15;
const STEPS: usize = 200_000;
/// Each is short, so that even on a busy machine some run undisturbed.
const ROUNDS: usize = 100;

/// Rounds in a second, going by the fastest.
pub(crate) fn measure() -> f64 {
    let mut table = vec![1u32; TABLE];
    let mut timed = || {
        let began = Instant::now();
        black_box(round(black_box(&mut table)));
        began.elapsed()
    };
    let fastest = (0..ROUNDS).map(|_| timed()).min().unwrap_or_default();
    (1.0 / fastest.as_secs_f64()).round()
}

/// Multiplies and reads memory, each step waiting for the last.
fn round(table: &mut [u32]) -> u64 {
    let mut state = 1u64;
    for _ in 0..STEPS {
        let place = &mut table[(state >> 40) as usize % TABLE];
        *place = place.wrapping_add((state % 1_000_003) as u32);
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(u64::from(*place) | 1);
    }
    state
}
