//! The random order of coordinate descent.

use faultwise_core::Generator;
use rand::{Rng, RngExt};

/// The number of runs that take turns.
const INTERLEAVED_RUNS: usize = 4;
/// With fewer runs than this, the order would not be random enough.
const MIN_RUNS: usize = 512;
const MAX_RUN_LENGTH: usize = 32;

/// Shuffles by Fisher and Yates's method. Unlike rand's own shuffle, this takes no division, and its
/// result will not change between releases.
pub(super) fn shuffle<T>(items: &mut [T], rng: &mut Generator) {
    for last in (1..items.len()).rev() {
        let other = ((rng.next_u64() >> 32) * (last as u64 + 1)) >> 32;
        items.swap(last, other as usize);
    }
}

/// Sets `order` to a shuffle of `rows` that keeps runs of neighbours close together, because memory
/// delivers those much faster. Several runs take turns, in case the rows are sorted by class.
pub(super) fn shuffle_runs(rows: &[u32], order: &mut Vec<u32>, rng: &mut Generator) {
    order.clear();
    let run_length = (rows.len() / MIN_RUNS).min(MAX_RUN_LENGTH);
    if run_length < 4 {
        order.extend(rows);
        shuffle(order, rng);
        return;
    }
    let (first, rest) = rows.split_at(rng.random_range(0..run_length));
    let mut runs: Vec<&[u32]> = rest.chunks(run_length).chain([first]).collect();
    shuffle(&mut runs, rng);
    for group in runs.chunks(INTERLEAVED_RUNS) {
        for position in 0..run_length {
            for run in group {
                if let Some(&row) = run.get(position) {
                    order.push(row);
                }
            }
        }
    }
}
