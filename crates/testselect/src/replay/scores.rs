//! The measures of a replay.

use crate::Goal;
use crate::Outcome;
use crate::result::Run;

/// A failing run of a scored build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Failure {
    pub row: usize,
    /// Whether the test's previous run did not fail.
    pub is_new: bool,
}

/// How early an order found one kind of failure, over the builds that had such a failure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scores {
    apfdc_sum: f64,
    /// For each build, the fraction of its time that had passed when its first failing test ended.
    first_failure_times: Vec<f64>,
}

impl Scores {
    /// Returns the number of builds.
    pub fn builds(&self) -> usize {
        self.first_failure_times.len()
    }

    /// Returns the mean APFDc (cost-cognizant average percentage of faults detected). That is the
    /// fraction of a build's time that remains at the middle of a failing test. A random order has 0.5.
    pub fn apfdc(&self) -> Option<f64> {
        self.per_build(self.apfdc_sum)
    }

    /// Returns the fraction of the builds whose first failing test ended within this `share` of their
    /// time.
    pub fn caught_within(&self, share: f64) -> Option<f64> {
        let caught = self.first_failure_times.iter().filter(|&&time| time <= share + 1e-9).count();
        self.per_build(caught as f64)
    }

    fn per_build(&self, sum: f64) -> Option<f64> {
        (self.builds() > 0).then(|| sum / self.builds() as f64)
    }

    /// Scores the `order` of one build's `runs`. `is_failure` says which of them count as failures.
    pub(super) fn add(&mut self, runs: &[Run], order: &[u32], is_failure: impl Fn(usize) -> bool) {
        let total_seconds: f64 = runs.iter().map(seconds_spent).sum();
        let mut elapsed = 0.0;
        let mut remaining_sum = 0.0;
        let mut failure_count = 0;
        for &row in order {
            let share = seconds_spent(&runs[row as usize]) / total_seconds;
            elapsed += share;
            if is_failure(row as usize) {
                if failure_count == 0 {
                    self.first_failure_times.push(elapsed);
                }
                failure_count += 1;
                remaining_sum += 1.0 - elapsed + share / 2.0;
            }
        }
        self.apfdc_sum += remaining_sum / f64::from(failure_count.max(1));
    }
}

fn seconds_spent(run: &Run) -> f64 {
    if run.outcome == Outcome::Skipped { 0.0 } else { run.cost().into() }
}

/// How many failures or failing builds a selection caught.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recall {
    /// The number that the selection caught.
    pub caught: usize,
    /// The number that there were.
    pub total: usize,
}

impl Recall {
    /// Returns the fraction that was caught, if there was anything to catch.
    pub fn share(self) -> Option<f64> {
        (self.total > 0).then(|| self.caught as f64 / self.total as f64)
    }

    /// Returns the number that the selection missed.
    pub fn missed(self) -> usize {
        self.total - self.caught
    }

    fn add(&mut self, is_caught: bool) {
        self.caught += usize::from(is_caught);
        self.total += 1;
    }
}

/// What selecting tests for one goal would have saved and missed.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Saving {
    /// The goal.
    pub goal: Goal,
    /// The time of the tests that would have run, including those of passing builds.
    pub seconds: f64,
    /// The time of all tests.
    pub all_seconds: f64,
    /// The number of builds in which a [`Caution`](crate::Caution) would have run every test.
    pub full_builds: usize,
    /// The scored builds in which at least one failure would have been caught.
    pub builds: Recall,
    /// The scored builds with new failures in which at least one of those would have been caught.
    pub new_builds: Recall,
    /// The individual failures of scored builds that would have been caught.
    pub failures: Recall,
}

impl Saving {
    /// Returns the fraction of the test time that would have been spent.
    pub fn time_share(&self) -> Option<f64> {
        (self.all_seconds > 0.0).then(|| self.seconds / self.all_seconds)
    }

    /// Adds a build. `selection` says whether each row would have run, and is `None` if all would.
    pub(super) fn add(&mut self, runs: &[Run], selection: Option<&[bool]>, failures: &[Failure]) {
        let is_selected = |row: usize| selection.is_none_or(|selection| selection[row]);
        for (row, run) in runs.iter().enumerate() {
            self.all_seconds += seconds_spent(run);
            if is_selected(row) {
                self.seconds += seconds_spent(run);
            }
        }
        if selection.is_none() {
            self.full_builds += 1;
        }
        for failure in failures {
            self.failures.add(is_selected(failure.row));
        }
        if !failures.is_empty() {
            self.builds.add(failures.iter().any(|failure| is_selected(failure.row)));
        }
        if failures.iter().any(|failure| failure.is_new) {
            self.new_builds
                .add(failures.iter().any(|failure| failure.is_new && is_selected(failure.row)));
        }
    }
}
