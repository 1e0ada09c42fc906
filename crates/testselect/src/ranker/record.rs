//! What is remembered of each test.

use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::history::Run;

/// Counts that fade do so with each run of the test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub runs: u32,
    pub failures: u32,
    /// The number of the last build that ran it, counted from 1.
    pub last_run: u32,
    /// And of the last that listed it, if only as skipped.
    pub last_listed: u32,
    /// The runs since its last failure, or all of them.
    pub passes_in_a_row: u32,
    pub failures_in_a_row: u32,
    /// Whether its last run turned a build red.
    pub red: bool,
    /// Moving failure rates, quick and slow.
    pub rates: [f32; 2],
    /// The slow rate, less that of the tests that ran beside it. An outage leaves this alone.
    pub excess: f32,
    /// Failures that followed a pass.
    pub onsets: f32,
    /// The same with each build's onsets sharing a count of one, fading quickly and slowly.
    pub lone_onsets: [f32; 2],
    /// Fading counts of the runs after a failure, and of those among them that failed too.
    pub retries: f32,
    pub relapses: f32,
    /// Fading counts of the builds in which it both failed and passed, and in which it only failed.
    flakes: f32,
    solid: f32,
    /// A moving mean of the logarithm of its time, which one time-out does not upset.
    pub log_seconds: f32,
}

/// What a test's record needs to know of the rest of a build.
#[derive(Clone, Copy, Debug)]
pub(super) struct Company {
    pub build: u32,
    pub failing_share: f32,
    pub onsets: usize,
}

impl Record {
    pub(crate) fn failed_last(&self) -> bool {
        self.failures_in_a_row > 0
    }

    /// The chance that a failure of this test would be a flake.
    pub(crate) fn flakiness(&self) -> f32 {
        self.flakes / (self.flakes + self.solid + 1.0)
    }

    pub(super) fn update(&mut self, run: Run, company: Company) {
        self.last_listed = company.build;
        if run.outcome == Outcome::Skipped {
            return;
        }
        let failed = run.outcome == Outcome::Failed;
        let evidence = if failed { 1.0 - self.flakiness() } else { 0.0 };
        let onset = if self.failed_last() { 0.0 } else { evidence };
        for (rate, speed) in self.rates.iter_mut().zip([0.5, 0.1]) {
            *rate = faded(*rate, speed) + speed * evidence;
        }
        self.excess = faded(self.excess, 0.1) + 0.1 * (evidence - company.failing_share);
        self.onsets += onset;
        for (count, speed) in self.lone_onsets.iter_mut().zip([0.1, 0.001]) {
            *count = faded(*count, speed) + onset / company.onsets.max(1) as f32;
        }
        if self.failed_last() {
            self.retries = faded(self.retries, 0.1) + 1.0;
            self.relapses = faded(self.relapses, 0.1) + evidence;
        }
        let flaked = matches!(run.outcome, Outcome::Flaky | Outcome::Mixed);
        self.flakes = faded(self.flakes, 0.01) + f32::from(flaked);
        self.solid = faded(self.solid, 0.01) + f32::from(failed);
        let speed = if self.runs == 0 { 1.0 } else { 0.5 };
        self.log_seconds += speed * (run.cost().ln() - self.log_seconds);

        self.runs = self.runs.saturating_add(1);
        self.failures = self.failures.saturating_add(failed.into());
        self.failures_in_a_row = if failed { self.failures_in_a_row.saturating_add(1) } else { 0 };
        self.passes_in_a_row = if failed { 0 } else { self.passes_in_a_row.saturating_add(1) };
        (self.red, self.last_run) = (run.outcome.is_red(), company.build);
    }
}

/// Flushes what is negligible, because arithmetic on subnormal numbers is slow.
fn faded(count: f32, speed: f32) -> f32 {
    if count.abs() > 1e-6 { count * (1.0 - speed) } else { 0.0 }
}
