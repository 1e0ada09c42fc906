//! Code that the benchmarks share with the Rust peers. `peers/harness.py` times the other peers by
//! the same rule.

use std::hint::black_box;

use cpu_time::ProcessTime;

const BUDGET_SECONDS: f64 = 2.0;
const MIN_RUNS: usize = 2;
const MAX_RUNS: usize = 20;

/// The number of single-row predictions in one run.
pub const CALLS: usize = 2_000;

/// Returns the least CPU time of `work`, and its last result.
///
/// One warm-up is not counted. Then 2 to 20 runs follow, until they add up to two seconds.
pub fn min_time<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    black_box(work());
    let mut times = Vec::new();
    loop {
        let before = ProcessTime::now();
        let result = black_box(work());
        times.push(before.elapsed().as_secs_f64());
        let spent: f64 = times.iter().sum();
        if times.len() >= MAX_RUNS || (times.len() >= MIN_RUNS && spent >= BUDGET_SECONDS) {
            return (times.into_iter().fold(f64::INFINITY, f64::min), result);
        }
    }
}

/// The program's arguments, without the flag that `cargo bench` adds.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

/// Prints a measurement as `peers/harness.py` reads it.
pub fn report(seconds: f64, quality: f64) {
    println!("{seconds:e},{quality:e}");
}
