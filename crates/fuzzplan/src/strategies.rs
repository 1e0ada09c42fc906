//! Proptest strategies for valid inputs.

use std::ops::RangeInclusive;

pub use faultwise_core::strategies::seeded;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{Log, Planning};

/// Generates settings whose number of choices lies in this range. Each has one to twelve options.
pub fn planning(choices: RangeInclusive<usize>) -> impl Strategy<Value = Planning> {
    (vec(1..=12_usize, choices), 0.0..=1.0, any::<u64>()).prop_map(|(sizes, exploration, seed)| {
        let mut planning = Planning::new().exploration(exploration).seed(seed);
        for (index, size) in sizes.into_iter().enumerate() {
            planning = planning.choice(format!("choice {index}"), 0..size);
        }
        planning
    })
}

/// Generates a log of one or more runs, whose number of trials lies in this range. Its choices are
/// `generator` and `mutator`. Its results are `outcome` (`ok`, `error` or `crash`) and `millis`, a number.
pub fn log(trials: RangeInclusive<usize>) -> impl Strategy<Value = Log> {
    let trial = (0..3_usize, 0..4_usize, 0..5_usize, 0..1000_u32, proptest::bool::weighted(0.02));
    vec(trial, trials).prop_filter_map("a log needs columns", |trials| {
        let mut log = Log::new(["generator", "mutator"], ["outcome", "millis"]).ok()?;
        for (generator, mutator, noise, millis, starts_run) in trials {
            if starts_run {
                log.start_run();
            }
            let options = [
                ["random", "grammar", "corpus"][generator],
                ["none", "flip", "cut", "splice"][mutator],
            ];
            let outcome = ["ok", "error", "crash"][(mutator + noise) / 3];
            log.push(options, [outcome, &millis.to_string()]).ok()?;
        }
        Some(log)
    })
}
