//! Explains a test's place in the order.
//!
//! The model is linear, so each group of features adds a known amount to a test's score. The reason
//! is the group that raises the score most, compared with the average test of the build.

use std::fmt;

use crate::ranker::assessment::{Assessment, Required};
use crate::ranker::features::{FeatureGroup, GROUP_COLUMNS, RUN_COUNT_COLUMN};
use crate::{Change, Ranker};

/// A group of features is given as a reason only if it raises the test's log odds by more than
/// this, which raises the odds by about a third.
const MIN_CONTRIBUTION: f64 = 0.3;

/// The strongest reason to run a test. `Display` gives a short phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the docs of the variants describe their fields")]
pub enum Reason {
    /// The test is not in the history. It always runs.
    New,
    /// The file at `path`, which seems to define the test, changed. The test always runs.
    Edited { path: String },
    /// The test file at `path` changed, and the test may use code from it. The test always runs.
    SharesCode { path: String },
    /// The test failed in its last run, or in its last run on this branch. It always runs.
    JustFailed,
    /// The test has not run for this many `builds`, or was skipped. It always runs.
    Overdue { builds: u32 },
    /// The test had this many `failures` in its `runs`, and has passed `since` times after the last.
    Failures { failures: u32, runs: u32, since: u32 },
    /// The test has had only this many `runs`.
    Young { runs: u32 },
    /// The test's name is similar to the changed `path`.
    NamedLike { path: String },
    /// The test broke when the same or similar files changed before.
    PastChanges,
    /// Other tests in its class, module or folder are at risk.
    Neighbours,
    /// There is no sign of risk, but the test takes less than half the average time.
    Quick,
    /// There is no sign of risk.
    Nothing,
}

impl Reason {
    /// Returns whether the test runs whatever the goal.
    pub fn always_runs(&self) -> bool {
        matches!(
            self,
            Self::New
                | Self::Edited { .. }
                | Self::SharesCode { .. }
                | Self::JustFailed
                | Self::Overdue { .. }
        )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New => f.write_str("new"),
            Self::Edited { path } => write!(f, "edited in {path}"),
            Self::SharesCode { path } => write!(f, "may share code with {path}"),
            Self::JustFailed => f.write_str("just failed"),
            Self::Overdue { builds: 1 } => f.write_str("did not run last time"),
            Self::Overdue { builds } => write!(f, "has not run for {builds} builds"),
            Self::Failures { failures, runs, since } => {
                write!(f, "failed {failures} of {runs} runs, the last {} ago", since + 1)
            }
            Self::Young { runs: 1 } => f.write_str("has run only once"),
            Self::Young { runs } => write!(f, "has run only {runs} times"),
            Self::NamedLike { path } => write!(f, "named like {path}"),
            Self::PastChanges => f.write_str("broke when such files changed"),
            Self::Neighbours => f.write_str("tests beside it are at risk"),
            Self::Quick => f.write_str("quick"),
            Self::Nothing => f.write_str("no sign of risk"),
        }
    }
}

/// Finds the reason for each row of an assessment.
pub(super) struct Explainer<'a> {
    ranker: &'a Ranker,
    change: &'a Change,
    assessment: &'a Assessment,
    feature_means: Vec<f64>,
    mean_seconds: f64,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(ranker: &'a Ranker, change: &'a Change, assessment: &'a Assessment) -> Self {
        let count = assessment.tests.len() as f64;
        let mut feature_means = vec![0.0; ranker.weights().len()];
        for row in &assessment.features.rows {
            for (mean, &value) in feature_means.iter_mut().zip(row) {
                *mean += f64::from(value) / count;
            }
        }
        let mean_seconds = assessment.total_seconds() / count;
        Self { ranker, change, assessment, feature_means, mean_seconds }
    }

    /// The strongest reason to run the test in this row of the assessment.
    pub(super) fn reason(&self, row: usize) -> Reason {
        let features = &self.assessment.features;
        let stats = self.ranker.state.stats(self.assessment.tests[row]);
        let path_or_nearest = |index: Option<u32>| {
            let index = index.unwrap_or(features.similarities[row].nearest_path);
            self.change.paths[index as usize].clone()
        };
        if let Some(required) = self.assessment.required[row] {
            return match required {
                Required::New => Reason::New,
                Required::Edited => {
                    Reason::Edited { path: path_or_nearest(features.defining_paths[row]) }
                }
                Required::SharesCode(path) => {
                    Reason::SharesCode { path: path_or_nearest(Some(path)) }
                }
                Required::JustFailed => Reason::JustFailed,
                Required::Overdue => Reason::Overdue {
                    builds: self.ranker.state.build_count.saturating_sub(stats.last_run),
                },
            };
        }
        match self.strongest_group(row) {
            Some(FeatureGroup::Failures) => Reason::Failures {
                failures: stats.failures,
                runs: stats.runs,
                since: stats.consecutive_passes,
            },
            Some(FeatureGroup::Age) => Reason::Young { runs: stats.runs },
            Some(FeatureGroup::Name) => {
                Reason::NamedLike { path: path_or_nearest(features.subject_paths[row]) }
            }
            Some(FeatureGroup::PastChanges) => Reason::PastChanges,
            Some(FeatureGroup::Neighbours) => Reason::Neighbours,
            None if f64::from(features.seconds[row]) < self.mean_seconds / 2.0 => Reason::Quick,
            None => Reason::Nothing,
        }
    }

    /// The group of features that raises this row's score most, if any raises it enough.
    fn strongest_group(&self, row: usize) -> Option<FeatureGroup> {
        let features = &self.assessment.features;
        let values = &features.rows[row];
        let above_mean = |column: usize| f64::from(values[column]) - self.feature_means[column];
        let mut strongest = None;
        let mut max_contribution = MIN_CONTRIBUTION;
        for (group, columns) in GROUP_COLUMNS {
            // A negative weight can raise a score for something that the test lacks. That would be a
            // confusing reason, so a group counts only if the test has its signal.
            let has_signal = match group {
                FeatureGroup::Failures => {
                    self.ranker.state.stats(self.assessment.tests[row]).failures > 0
                }
                FeatureGroup::Age => above_mean(RUN_COUNT_COLUMN) < 0.0,
                FeatureGroup::Name => {
                    features.subject_paths[row].is_some() || features.similarities[row].cosine > 0.0
                }
                FeatureGroup::PastChanges | FeatureGroup::Neighbours => {
                    values[columns.clone()].iter().any(|&value| value > 0.0)
                }
            };
            if !has_signal {
                continue;
            }
            let contribution =
                columns.map(|column| self.ranker.weights()[column] * above_mean(column)).sum();
            if contribution > max_contribution {
                max_contribution = contribution;
                strongest = Some(group);
            }
        }
        strongest
    }
}
