//! Runs a fuzzing campaign against the example shop, steered by the planner of faultwise-fuzzplan.

use anyhow::Result;
use faultwise_examples::fuzzing::{ShopFuzzer, ShopTrial};
use faultwise_fuzzplan::{Log, Planning, Seed};

/// The columns of the log that the planner chooses: the paper's nodes A and B, and the part of the
/// text that the mutator changes.
pub(crate) const CHOICES: [&str; 3] = ["generator", "mutator", "place"];
/// The columns of the log that describe the shop's state: the paper's nodes D, E and F.
pub(crate) const HEALTH: [&str; 3] = ["availability", "integrity", "severity"];

/// Starts a shop and fuzzes it for this many runs. Returns the log and the number of distinct findings.
pub(crate) fn fuzz(runs: usize, seed: Seed) -> Result<(Log, usize)> {
    let mut fuzzer = ShopFuzzer::start(seed.derive(0))?;
    let mut planning = Planning::new().seed(seed.derive(1));
    for (name, options) in fuzzer.choices() {
        planning = planning.choice(name, options);
    }
    let mut planner = planning.start()?;
    let mut log = Log::new(CHOICES, ["outcome"].into_iter().chain(HEALTH).chain(["signature"]))?;
    for _ in 0..runs {
        fuzzer.start_run();
        log.start_run();
        for _ in 0..ShopFuzzer::TRIALS_PER_RUN {
            let trial = planner.ask();
            let result = fuzzer.run_trial(trial.options().try_into()?)?;
            planner.tell(&trial, &result.signature)?;
            let [availability, integrity, severity] = health_values(&result);
            let results = [result.outcome, availability, integrity, severity, &result.signature];
            log.push(planner.names(&trial), results)?;
        }
    }
    Ok((log, planner.findings()))
}

/// Returns the values of the [`HEALTH`] columns after a trial.
fn health_values(ShopTrial { outcome, health, .. }: &ShopTrial) -> [&'static str; 3] {
    let is_sold_out = health.sold_out > 0;
    let is_corrupted = health.bad_lines > 0;
    let severity = if *outcome == "crash" || is_corrupted {
        "high"
    } else if is_sold_out {
        "low"
    } else {
        "none"
    };
    [
        if is_sold_out { "sold out" } else { "full" },
        if is_corrupted { "corrupted" } else { "intact" },
        severity,
    ]
}
