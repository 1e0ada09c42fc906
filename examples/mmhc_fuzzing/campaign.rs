//! A campaign against the shop, steered by the planner.

use anyhow::Result;
use faultwise_examples::fuzzing::{ShopFuzzer, ShopTrial};
use faultwise_fuzzplan::{Log, Planning, Seed};

/// The paper's nodes A and B, and where the mutator works.
pub(crate) const CHOICES: [&str; 3] = ["generator", "mutator", "place"];
/// Its nodes D, E and F.
pub(crate) const HEALTH: [&str; 3] = ["availability", "integrity", "severity"];

/// Fuzzes a shop of its own for so many runs. Returns the log, and the number of distinct findings.
pub(crate) fn fuzz(runs: usize, seed: Seed) -> Result<(Log, usize)> {
    let mut fuzzer = ShopFuzzer::start(seed.derive(0))?;
    let add = |planning: Planning, (name, options)| planning.choice(name, options);
    let planning = fuzzer.choices().into_iter().fold(Planning::new(), add);
    let mut planner = planning.seed(seed.derive(1)).start()?;
    let mut log = Log::new(CHOICES, ["outcome"].into_iter().chain(HEALTH).chain(["signature"]))?;
    for _ in 0..runs {
        fuzzer.start_run();
        log.start_run();
        for _ in 0..ShopFuzzer::RUN {
            let trial = planner.ask();
            let result = fuzzer.try_options(trial.options().try_into()?)?;
            planner.tell(&trial, &result.signature)?;
            let [availability, integrity, severity] = grades(&result);
            let results = [result.outcome, availability, integrity, severity, &result.signature];
            log.push(planner.names(&trial), results)?;
        }
    }
    Ok((log, planner.findings()))
}

fn grades(ShopTrial { outcome, health, .. }: &ShopTrial) -> [&'static str; 3] {
    let (short, corrupted) = (health.sold_out > 0, health.bad_lines > 0);
    let severity = match (*outcome == "crash" || corrupted, short) {
        (true, _) => "high",
        (false, true) => "low",
        (false, false) => "none",
    };
    [
        if short { "sold out" } else { "full" },
        if corrupted { "corrupted" } else { "intact" },
        severity,
    ]
}
