//! Turns a confidence into a cutoff, by conformal prediction.
//!
//! A test's *lift* is its share of the build's risk divided by its share of the time. A *cutoff* is
//! the lift below which tests are left out, and a *full run* is a build that left none out.
//!
//! Each failing full run was ranked before its outcomes were known, so it shows the highest cutoff
//! that would still have run a failing test. The cutoff for a confidence is a quantile of those
//! cutoffs: for 95%, the one that would have missed about 5% of the builds.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::Caution;

/// The number of failing builds whose cutoffs are remembered.
const MAX_BUILDS: usize = 1000;
/// The quantile is taken over just enough recent builds that the cutoff misses about this many of
/// them, which is 100 builds at a confidence of 95%. The ranker improves over time, so older builds
/// would make it select more tests than it needs.
const EXPECTED_MISSES: f64 = 5.0;
/// After this many consecutive failing builds that left tests out, every test runs.
const MAX_SKIPPED_BUILDS: u32 = 9;

/// Selects the tests that have at least `min_lift`, and those that start within the first
/// `time_share` of the total time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cutoff {
    pub min_lift: f32,
    pub time_share: f32,
}

/// What recent failing builds show about the cutoff that is needed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calibration {
    /// For each recent failing full run, the tightest cutoff that would have caught it.
    cutoffs: VecDeque<Cutoff>,
    /// The number of failing builds that left tests out since the last failing full run.
    skipped_builds: u32,
}

impl Calibration {
    pub(super) fn add(&mut self, cutoff: Cutoff) {
        self.cutoffs.push_back(cutoff);
        if self.cutoffs.len() > MAX_BUILDS {
            self.cutoffs.pop_front();
        }
        self.skipped_builds = 0;
    }

    /// Counts a failing build that cannot be used, because it left tests out.
    pub(super) fn skip_build(&mut self) {
        self.skipped_builds = self.skipped_builds.saturating_add(1);
    }

    /// Returns the cutoff for `confidence`, or the reason why no cutoff can be trusted.
    pub(crate) fn cutoff(&self, confidence: f64) -> Result<Cutoff, Caution> {
        let miss_rate = 1.0 - confidence;
        let recent = self.cutoffs.iter().rev().take((EXPECTED_MISSES / miss_rate).round() as usize);
        let rank = (((recent.len() + 1) as f64 * miss_rate + 1e-9) as usize).min(recent.len());
        if rank == 0 {
            return Err(Caution::FewFailures(self.cutoffs.len()));
        }
        if self.skipped_builds >= MAX_SKIPPED_BUILDS {
            return Err(Caution::Unchecked);
        }
        // If most failing builds only repeat a failure, the quantile would select only the tests
        // that must run anyway. So the cutoff is capped at 1, and a test with more than the average
        // risk per second always runs.
        let lifts = recent.clone().map(|cutoff| cutoff.min_lift).collect();
        let min_lift = nth_smallest(lifts, rank - 1).min(1.0);
        // A ranker that sees only the tests that it selected becomes overconfident. That distorts
        // lifts but not shares of time, so until the next failing full run, tests are also selected
        // by `time_share`.
        let mut time_share = 0.0;
        if self.skipped_builds > 0 {
            let count = recent.len();
            time_share =
                nth_smallest(recent.map(|cutoff| cutoff.time_share).collect(), count - rank);
        }
        Ok(Cutoff { min_lift, time_share })
    }
}

fn nth_smallest(mut values: Vec<f32>, index: usize) -> f32 {
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}
