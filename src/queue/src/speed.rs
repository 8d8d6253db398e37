//! Measures how fast this machine computes, so that we can warn when workers differ in speed.

use std::hint::black_box;
use std::time::Instant;

/// The table is small enough for a processor's L2 cache.
const TABLE_LEN: usize = 1 << 15;
const STEPS: usize = 200_000;
/// There are many short rounds, so that some run undisturbed even on a busy machine.
const ROUNDS: usize = 100;

/// Returns rounds per second, at the pace of the fastest round.
pub(crate) fn measure() -> f64 {
    let mut table = vec![1u32; TABLE_LEN];
    let mut timed = || {
        let began = Instant::now();
        black_box(round(black_box(&mut table)));
        began.elapsed()
    };
    let fastest = (0..ROUNDS).map(|_| timed()).min().unwrap_or_default();
    (1.0 / fastest.as_secs_f64()).round()
}

/// Does arithmetic and reads memory. Each step depends on the last, so none can overlap.
fn round(table: &mut [u32]) -> u64 {
    let mut state = 1u64;
    for _ in 0..STEPS {
        let entry = &mut table[(state >> 40) as usize % TABLE_LEN];
        *entry = entry.wrapping_add((state % 1_000_003) as u32);
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(u64::from(*entry) | 1);
    }
    state
}
