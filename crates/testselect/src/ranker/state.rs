//! Everything that the ranker has learned from builds.

use serde::{Deserialize, Serialize};

use super::branches::Branches;
use super::calibration::Calibration;
use super::model::Model;
use super::past_changes::PastChanges;
use super::prior;
use super::test_stats::{BuildContext, TestStats};
use crate::names::NameIndex;
use crate::result::Run;

/// A test is overdue when it has been absent for between this many builds and twice as many.
const MIN_OVERDUE_BUILDS: u32 = 25;

/// The learned state, in which tests are identified by their ids in the catalog.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub build_count: u32,
    /// The statistics by test id. A test beyond the end has not been in any build.
    pub(super) test_stats: Vec<TestStats>,
    /// A cache that includes every test that is not overdue, so that a long history with many deleted
    /// tests need not be scanned for each build. It is filled on first use.
    #[serde(skip)]
    recent_tests: Option<Vec<u32>>,
    pub(super) past_changes: PastChanges,
    pub(super) branches: Branches,
    pub(super) model: Model,
    pub calibration: Calibration,
}

impl Default for State {
    fn default() -> Self {
        Self::new(&prior::WEIGHTS)
    }
}

impl State {
    pub(super) fn new(weights: &[f64]) -> Self {
        Self {
            build_count: 0,
            test_stats: Vec::new(),
            recent_tests: None,
            past_changes: PastChanges::default(),
            branches: Branches::default(),
            model: Model::new(weights.into()),
            calibration: Calibration::default(),
        }
    }

    pub(crate) fn stats(&self, test: u32) -> TestStats {
        self.test_stats.get(test as usize).copied().unwrap_or_default()
    }

    /// Returns whether a deserialized state can be used with a catalog of this size.
    pub(crate) fn is_valid(&self, test_count: usize) -> bool {
        self.test_stats.len() <= test_count
            && self.past_changes.is_valid(self.test_stats.len())
            && self.model.is_valid()
    }

    /// Whether a test has been absent for so many builds that it must run again. The limit differs
    /// by test, so that the tests do not all become overdue in the same build.
    pub(crate) fn is_overdue(&self, names: &NameIndex, test: u32) -> bool {
        let limit = MIN_OVERDUE_BUILDS + (names.hash(test) % u64::from(MIN_OVERDUE_BUILDS)) as u32;
        self.build_count.saturating_sub(self.stats(test).last_listed) >= limit
    }

    /// Returns the tests that are not overdue, sorted by id.
    pub(super) fn recent_tests(&mut self, names: &NameIndex) -> Vec<u32> {
        let mut tests = match self.recent_tests.take() {
            Some(tests) => tests,
            None => (0..self.test_stats.len() as u32).collect(),
        };
        tests.retain(|&test| !self.is_overdue(names, test));
        tests.sort_unstable();
        tests.dedup();
        self.recent_tests = Some(tests.clone());
        tests
    }

    /// Makes room for the statistics of this many tests.
    pub(super) fn grow_to(&mut self, test_count: usize) {
        if self.test_stats.len() < test_count {
            self.test_stats.resize(test_count, TestStats::default());
        }
    }

    /// Adds a build to the statistics of its tests.
    pub(super) fn add_runs(&mut self, runs: &[Run], context: BuildContext) {
        for &run in runs {
            let stats = &mut self.test_stats[run.test as usize];
            if let Some(recent_tests) = &mut self.recent_tests {
                let absent_builds = self.build_count.saturating_sub(stats.last_listed);
                if stats.last_listed == 0 || absent_builds >= MIN_OVERDUE_BUILDS {
                    recent_tests.push(run.test);
                }
            }
            stats.update(run, context);
        }
        self.build_count = context.number;
    }
}
