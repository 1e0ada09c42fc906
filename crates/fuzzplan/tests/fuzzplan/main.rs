//! The tests of `faultwise-fuzzplan`.

mod explain;
mod logs;
mod plan;

use faultwise_core::Generator;
use faultwise_fuzzplan::{Log, Seed};

/// A log of the choices `a` and `b` and the results `goal` and `state`, from a process that gives each
/// trial's options, whether it hit, and the state.
fn simulate(
    trials: usize,
    seed: u64,
    mut process: impl FnMut(usize, &mut Generator) -> ([usize; 2], bool, usize),
) -> Log {
    let (mut log, mut rng) = (Log::new(["a", "b"], ["goal", "state"]).unwrap(), Seed(seed).rng());
    for trial in 0..trials {
        let (options, hit, state) = process(trial, &mut rng);
        let results = [if hit { "yes" } else { "no" }.into(), state.to_string()];
        log.push(options.map(|option| option.to_string()), results).unwrap();
    }
    log
}
