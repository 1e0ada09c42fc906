//! Assesses the tests of one build before it runs: each test's risk, and whether it must run
//! regardless of the budget or confidence.

use super::calibration::Cutoff;
use super::features::Features;
use super::model::normalize;
use super::state::State;
use crate::file_kind::FileKind;
use crate::names::NameIndex;
use crate::{Caution, Change};

/// The reason why a test runs whatever the goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Required {
    New,
    Edited,
    /// It may share code with the changed path that has this index.
    SharesCode(u32),
    JustFailed,
    Overdue,
}

/// What the ranker concludes before a build. Each list has one entry, or row, for each of `tests`.
#[derive(Debug)]
pub(crate) struct Assessment {
    pub tests: Vec<u32>,
    pub features: Features,
    pub required: Vec<Option<Required>>,
    /// A reason to run every test, if the changed files or the last build give one.
    pub caution: Option<Caution>,
    /// Each test's share of the build's risk. The shares sum to 1.
    pub risks: Vec<f32>,
    /// Each test's share of the risk divided by its share of the time. The average test has 1.
    pub lifts: Vec<f32>,
}

impl Assessment {
    pub(crate) fn new(state: &State, names: &NameIndex, change: &Change, tests: Vec<u32>) -> Self {
        let features = Features::compute(state, names, &change.paths, &tests);
        let related_paths = names.related_paths(&change.paths, &tests);
        let failing_on_branch = state.branches.failing_on(&change.branch);
        let mut risks = state.model.risks(&features.rows);
        let mut required = Vec::with_capacity(tests.len());
        for (row, &test) in tests.iter().enumerate() {
            let stats = state.stats(test);
            risks[row] *= 1.0 - stats.flakiness();
            required.push(if stats.last_listed == 0 {
                Some(Required::New)
            } else if stats.failed_build || failing_on_branch.binary_search(&test).is_ok() {
                Some(Required::JustFailed)
            } else if features.defining_paths[row].is_some() {
                Some(Required::Edited)
            } else if let Some(path) = related_paths[row] {
                Some(Required::SharesCode(path))
            } else if stats.last_run < stats.last_listed || state.is_overdue(names, test) {
                // A test that was skipped last time may have been enabled since.
                Some(Required::Overdue)
            } else {
                None
            });
        }
        let caution = caution_for_paths(names, &change.paths, &tests)
            .or_else(|| caution_for_suites(state, names, failing_on_branch));
        let mut assessment =
            Self { tests, features, required, caution, risks: Vec::new(), lifts: Vec::new() };
        assessment.set_risks(risks);
        assessment
    }

    /// Replaces the risks. They must be positive, but may have any scale.
    pub(crate) fn set_risks(&mut self, mut risks: Vec<f32>) {
        normalize(&mut risks);
        let total_seconds = self.total_seconds() as f32;
        let pairs = risks.iter().zip(&self.features.seconds);
        self.lifts = pairs.map(|(risk, seconds)| risk * total_seconds / seconds).collect();
        self.risks = risks;
    }

    pub(crate) fn total_seconds(&self) -> f64 {
        self.features.seconds.iter().copied().map(f64::from).sum()
    }

    /// Returns the rows in order of decreasing risk per second.
    pub(crate) fn order(&self, names: &NameIndex) -> Vec<u32> {
        // Positive floats sort like their bits, so the inverted bits put the highest lift first.
        // The low half of the key is the hash of the name, which breaks ties.
        let mut keyed_rows: Vec<(u64, u32)> = Vec::with_capacity(self.tests.len());
        for (row, (lift, &test)) in self.lifts.iter().zip(&self.tests).enumerate() {
            let key = (u64::from(!lift.to_bits()) << 32) | (names.hash(test) >> 32);
            keyed_rows.push((key, row as u32));
        }
        keyed_rows.sort_unstable_by_key(|&(key, _)| key);
        keyed_rows.into_iter().map(|(_, row)| row).collect()
    }

    /// Returns the tightest cutoff that selects at least one of the failing rows.
    pub(super) fn cutoff_to_catch(&self, failing_rows: &[usize]) -> Cutoff {
        let mut min_lift: f32 = 0.0;
        for &row in failing_rows {
            let always_runs = self.caution.is_some() || self.required[row].is_some();
            min_lift = min_lift.max(if always_runs { f32::MAX } else { self.lifts[row] });
        }
        let mut selected_seconds = 0.0;
        for (&lift, seconds) in self.lifts.iter().zip(&self.features.seconds) {
            if lift >= min_lift {
                selected_seconds += seconds;
            }
        }
        Cutoff { min_lift, time_share: selected_seconds / self.total_seconds() as f32 }
    }
}

/// Looks for a changed build file, or a changed test file whose tests cannot be identified.
fn caution_for_paths(names: &NameIndex, paths: &[String], tests: &[u32]) -> Option<Caution> {
    let mut test_files = Vec::new();
    for path in paths {
        match FileKind::from_path(path) {
            FileKind::Build => return Some(Caution::BuildFile(path.clone())),
            FileKind::TestCode | FileKind::TestData => test_files.push(path.as_str()),
            FileKind::Source | FileKind::Document => {}
        }
    }
    let untraced = names.find_untraced(&test_files, tests)?;
    Some(Caution::UntracedTestFile(untraced.into()))
}

/// Looks for a suite with unknown tests that failed in the last build, or in the last on this branch.
fn caution_for_suites(
    state: &State,
    names: &NameIndex,
    failing_on_branch: &[u32],
) -> Option<Caution> {
    let (_, suite) = names.suites().iter().find(|(id, _)| {
        let stats = state.stats(*id);
        (stats.failed_build && stats.last_run == state.build_count)
            || failing_on_branch.contains(id)
    })?;
    Some(Caution::SuiteFailed(suite.clone()))
}
