//! The tests of `faultwise-fuzzplan`.

mod explain;
mod logs;
mod plan;

use faultwise_core::Generator;
use faultwise_fuzzplan::{Log, Seed};

/// The options of `a` and `b`, whether the trial was a hit, and the value of `state`.
type SimulatedTrial = ([usize; 2], bool, usize);

/// Returns a log with the choices `a` and `b`, and the results `goal` and `state`. `process` is called
/// with the index of each trial.
fn simulate(
    trials: usize,
    seed: u64,
    mut process: impl FnMut(usize, &mut Generator) -> SimulatedTrial,
) -> Log {
    let mut log = Log::new(["a", "b"], ["goal", "state"]).unwrap();
    let mut rng = Seed(seed).rng();
    for trial in 0..trials {
        let (options, hit, state) = process(trial, &mut rng);
        let results = [if hit { "yes" } else { "no" }.into(), state.to_string()];
        log.push(options.map(|option| option.to_string()), results).unwrap();
    }
    log
}
