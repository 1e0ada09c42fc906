//! What a replay measures.

use crate::Goal;
use crate::history::{Outcome, Run};

/// How soon an order reached one kind of failure, over the builds that had one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scores {
    area: f64,
    /// For each build, the share of its time that had passed when its first failure ended.
    firsts: Vec<f64>,
}

impl Scores {
    /// The number of builds.
    pub fn builds(&self) -> usize {
        self.firsts.len()
    }

    /// The mean APFDc: the share of a build's time that is left at the middle of a failing test.
    /// A random order has 0.5.
    pub fn apfdc(&self) -> Option<f64> {
        self.mean_of(self.area)
    }

    /// The share of the builds whose first failure ended within this `share` of their time.
    pub fn caught_within(&self, share: f64) -> Option<f64> {
        self.mean_of(self.firsts.iter().filter(|&&first| first <= share + 1e-9).count() as f64)
    }

    fn mean_of(&self, sum: f64) -> Option<f64> {
        (!self.firsts.is_empty()).then(|| sum / self.firsts.len() as f64)
    }

    pub(super) fn add(&mut self, runs: &[Run], order: &[u32], counts: impl Fn(usize) -> bool) {
        let total: f64 = runs.iter().map(charge).sum();
        let (mut end, mut area, mut found) = (0.0, 0.0, 0);
        for row in order.iter().map(|&row| row as usize) {
            let share = charge(&runs[row]) / total;
            end += share;
            if counts(row) {
                area += 1.0 - end + share / 2.0;
                found += 1;
                self.firsts.extend((found == 1).then_some(end));
            }
        }
        self.area += area / f64::from(found.max(1));
    }
}

fn charge(run: &Run) -> f64 {
    if run.outcome == Outcome::Skipped { 0.0 } else { run.cost().into() }
}

/// How many of something a selection caught.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Catch {
    /// Those that it caught.
    pub caught: usize,
    /// All that there were.
    pub of: usize,
}

impl Catch {
    /// The share that was caught, if there was anything to catch.
    pub fn share(self) -> Option<f64> {
        (self.of > 0).then(|| self.caught as f64 / self.of as f64)
    }

    fn add(&mut self, caught: bool) {
        self.caught += usize::from(caught);
        self.of += 1;
    }
}

/// What selecting for one goal would have saved and missed.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Saving {
    /// The goal.
    pub goal: Goal,
    /// The time of the tests that would have run, in passing builds too.
    pub seconds: f64,
    /// The time of all tests.
    pub all_seconds: f64,
    /// The builds in which everything would have run, for a [`Caution`](crate::Caution).
    pub full_builds: usize,
    /// Scored builds that would still have failed.
    pub builds: Catch,
    /// Scored builds with a new failure, of which one would have been seen.
    pub new_builds: Catch,
    /// Single failures in scored builds.
    pub failures: Catch,
}

impl Saving {
    /// The share of the test time that would have been spent.
    pub fn time_share(&self) -> Option<f64> {
        (self.all_seconds > 0.0).then(|| self.seconds / self.all_seconds)
    }

    /// Adds a build, with its failing rows and whether each is new. `chosen` is `None` for all.
    pub(super) fn add(&mut self, runs: &[Run], chosen: Option<&[bool]>, failing: &[(usize, bool)]) {
        let ran = |row: usize| chosen.is_none_or(|chosen| chosen[row]);
        for (row, run) in runs.iter().enumerate() {
            self.all_seconds += charge(run);
            self.seconds += f64::from(ran(row)) * charge(run);
        }
        self.full_builds += usize::from(chosen.is_none());
        failing.iter().for_each(|&(row, _)| self.failures.add(ran(row)));
        for (catch, only_new) in [(&mut self.builds, false), (&mut self.new_builds, true)] {
            let mut rows = failing.iter().filter(|(_, new)| *new || !only_new).peekable();
            if rows.peek().is_some() {
                catch.add(rows.any(|&(row, _)| ran(row)));
            }
        }
    }
}
