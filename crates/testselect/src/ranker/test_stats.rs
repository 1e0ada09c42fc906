//! The running statistics of one test.

use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::result::Run;

/// The statistics of a test. Decaying values decay with each run of the test, not with each build.
///
/// A failure counts as less than 1 if the test is flaky. A new failure is one that follows a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TestStats {
    pub runs: u32,
    pub failures: u32,
    /// The number of the last build that ran the test, counted from 1.
    pub last_run: u32,
    /// The number of the last build that reported the test, even as skipped.
    pub last_listed: u32,
    pub consecutive_passes: u32,
    pub consecutive_failures: u32,
    /// Whether its last run made the build fail.
    pub failed_build: bool,
    /// Exponential moving averages of its failures, over about the last 2 runs (fast) and the last
    /// 10 (slow).
    pub fast_failure_rate: f32,
    pub slow_failure_rate: f32,
    /// Like `slow_failure_rate`, but minus the failure rate of all tests in the same builds. An
    /// outage that fails every test therefore does not raise it.
    pub excess_failure_rate: f32,
    /// The total number of new failures.
    pub new_failures: f32,
    /// Decaying counts of new failures, each divided by the number of new failures in its build.
    /// They cover about the last 10 runs (fast) and the last 1,000 (slow).
    pub fast_new_failures: f32,
    pub slow_new_failures: f32,
    /// Decaying counts of the runs that followed a failure, and of those among them that failed too.
    pub runs_after_failure: f32,
    pub failures_after_failure: f32,
    /// Decaying counts of the builds in which it both failed and passed, and in which it only failed.
    flaky_builds: f32,
    failed_builds: f32,
    /// A moving average of the logarithm of its duration, which one timeout does not distort much.
    pub log_seconds: f32,
}

/// What the statistics of one test need to know about the rest of the build.
#[derive(Clone, Copy, Debug)]
pub(super) struct BuildContext {
    /// The number of the build, counted from 1.
    pub number: u32,
    pub failure_rate: f32,
    pub new_failure_count: usize,
}

impl TestStats {
    pub(crate) fn failed_last(&self) -> bool {
        self.consecutive_failures > 0
    }

    /// Returns the probability that a failure of this test is a flake.
    pub(crate) fn flakiness(&self) -> f32 {
        self.flaky_builds / (self.flaky_builds + self.failed_builds + 1.0)
    }

    /// Adds one run of the test.
    pub(super) fn update(&mut self, run: Run, build: BuildContext) {
        self.last_listed = build.number;
        if run.outcome == Outcome::Skipped {
            return;
        }
        let failed = run.outcome == Outcome::Failed;
        let failure = if failed { 1.0 - self.flakiness() } else { 0.0 };
        self.fast_failure_rate = moving_average(self.fast_failure_rate, failure, 0.5);
        self.slow_failure_rate = moving_average(self.slow_failure_rate, failure, 0.1);
        self.excess_failure_rate =
            moving_average(self.excess_failure_rate, failure - build.failure_rate, 0.1);

        let new_failure = if self.failed_last() { 0.0 } else { failure };
        let share_of_new_failures = new_failure / build.new_failure_count.max(1) as f32;
        self.new_failures += new_failure;
        self.fast_new_failures = decay(self.fast_new_failures, 0.1) + share_of_new_failures;
        self.slow_new_failures = decay(self.slow_new_failures, 0.001) + share_of_new_failures;
        if self.failed_last() {
            self.runs_after_failure = decay(self.runs_after_failure, 0.1) + 1.0;
            self.failures_after_failure = decay(self.failures_after_failure, 0.1) + failure;
        }

        let flaked = matches!(run.outcome, Outcome::Flaky | Outcome::Mixed);
        self.flaky_builds = decay(self.flaky_builds, 0.01) + f32::from(flaked);
        self.failed_builds = decay(self.failed_builds, 0.01) + f32::from(failed);
        let duration_weight = if self.runs == 0 { 1.0 } else { 0.5 };
        self.log_seconds += duration_weight * (run.cost().ln() - self.log_seconds);

        self.runs = self.runs.saturating_add(1);
        if failed {
            self.failures = self.failures.saturating_add(1);
            self.consecutive_failures = self.consecutive_failures.saturating_add(1);
            self.consecutive_passes = 0;
        } else {
            self.consecutive_failures = 0;
            self.consecutive_passes = self.consecutive_passes.saturating_add(1);
        }
        self.failed_build = run.outcome.fails_build();
        self.last_run = build.number;
    }
}

fn moving_average(average: f32, value: f32, rate: f32) -> f32 {
    decay(average, rate) + rate * value
}

/// Reduces `value` by the fraction `rate`. Negligible values become 0, because arithmetic on
/// subnormal numbers is slow.
fn decay(value: f32, rate: f32) -> f32 {
    if value.abs() > 1e-6 { value * (1.0 - rate) } else { 0.0 }
}
