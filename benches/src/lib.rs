//! Code that the benchmarks share. They are timed by the same rule as other libraries are in
//! `peers/harness.py`.

use std::hint::black_box;

use cpu_time::ProcessTime;

const BUDGET_SECONDS: f64 = 2.0;
const MAX_CALLS: usize = 20;

/// The minimum CPU time of up to 20 calls, or of as many as two seconds allow, and the last result.
pub fn min_time<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let mut times = Vec::new();
    loop {
        let before = ProcessTime::now();
        let result = black_box(work());
        times.push(before.elapsed().as_secs_f64());
        if times.len() >= MAX_CALLS || times.iter().sum::<f64>() >= BUDGET_SECONDS {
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
