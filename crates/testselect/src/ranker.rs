//! The default ranker, which learns online from one build at a time.
//!
//! [`Ranker`] holds the catalog of tests, an index of their names, and the learned [`State`]. For a
//! change, [`features`] describes each test by 25 numbers, [`model`] turns those into risks, and
//! [`assessment`] adds the rules for the tests that must run.
//!
//! After a build, [`Ranker::learn`] first updates the model and the [`calibration`] with the features
//! as they were before the build. Only then does it add the build to the statistics that the features
//! are computed from: [`test_stats`], [`past_changes`] and [`branches`].

pub(crate) mod assessment;
mod branches;
mod calibration;
pub(crate) mod features;
mod model;
mod past_changes;
mod prior;
pub(crate) mod state;
mod test_stats;

use faultwise_core::{InvalidSetting, Learner, Monitor, Progress, Silent};
use serde::{Deserialize, Serialize};

use self::assessment::Assessment;
use self::state::State;
use self::test_stats::BuildContext;
use crate::catalog::Catalog;
use crate::caution::MIN_BUILDS;
use crate::names::NameIndex;
use crate::result::Run;
use crate::{Change, History, Outcome, TestResult};

/// The fraction of a build's training weight that is reserved for its newly failing tests. The rest
/// is shared among all its failing tests.
const NEW_FAILURE_WEIGHT: f64 = 0.1;
/// The failure of a test that is flakier than this is not attributed to the changed files.
const MAX_ATTRIBUTED_FLAKINESS: f32 = 0.5;
/// A build counts as having run the whole suite if, for every this many tests that it ran, at most
/// one recently seen test is absent.
const RUNS_PER_ABSENT_TEST: usize = 20;

/// Why a [`Ranker`] could not be fitted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TrainingError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("training was cancelled")]
    Cancelled,
}

/// Fits a [`Ranker`] to a [`History`].
#[derive(Clone, Debug, PartialEq)]
pub struct RankerTraining {
    start_weights: Vec<f64>,
}

impl Default for RankerTraining {
    fn default() -> Self {
        Self { start_weights: prior::WEIGHTS.into() }
    }
}

impl RankerTraining {
    /// Starts from weights that were learned on six public projects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts from other [`weights`](Ranker::weights), such as those of a related project.
    #[must_use]
    pub fn start_weights(self, weights: impl Into<Vec<f64>>) -> Self {
        Self { start_weights: weights.into() }
    }

    /// Returns a ranker that knows the names of `tests`, but has not learned from any build.
    pub(crate) fn untrained(&self, tests: Catalog) -> Result<Ranker, InvalidSetting> {
        let count = self.start_weights.len();
        let expected = format_args!("{} numbers", model::FEATURE_COUNT);
        InvalidSetting::require(
            "start_weights",
            count as f64,
            count == model::FEATURE_COUNT,
            expected,
        )?;
        for &weight in &self.start_weights {
            InvalidSetting::require("start_weights", weight, weight.abs() <= 100.0, "within ±100")?;
        }
        Ok(Ranker::from_parts(tests, State::new(&self.start_weights)))
    }
}

impl Learner<History> for RankerTraining {
    type Model = Ranker;
    type Error = TrainingError;

    fn fit(&self, history: &History) -> Result<Ranker, TrainingError> {
        self.fit_with(history, &Silent)
    }

    /// Reports each build.
    fn fit_with(&self, history: &History, monitor: &dyn Monitor) -> Result<Ranker, TrainingError> {
        let mut ranker = self.untrained(history.tests.clone())?;
        let total = Some(history.builds.len() as u64);
        for (done, build) in (0..).zip(&history.builds) {
            Progress::new("builds", done, total).report_or(monitor, TrainingError::Cancelled)?;
            ranker.learn_runs(&build.change, &build.runs, None);
        }
        Ok(ranker)
    }
}

/// Predicts which tests a change is likely to break, and makes [`Plan`](crate::Plan)s.
///
/// It learns from each test's failures, from what broke when similar files changed, from the
/// similarity of names, and from durations. Its serialized form is a cache that is valid for one
/// release only, so keep the history too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "SavedRanker")]
pub struct Ranker {
    pub(crate) tests: Catalog,
    pub(crate) state: State,
    #[serde(skip)]
    pub(crate) names: NameIndex,
}

#[derive(Deserialize)]
struct SavedRanker {
    tests: Catalog,
    state: State,
}

impl TryFrom<SavedRanker> for Ranker {
    type Error = &'static str;

    fn try_from(saved: SavedRanker) -> Result<Self, Self::Error> {
        if !saved.state.is_valid(saved.tests.len()) {
            return Err("the ranker's state does not match its list of tests");
        }
        Ok(Self::from_parts(saved.tests, saved.state))
    }
}

impl Ranker {
    /// Creates a ranker that has not seen any build.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn from_parts(tests: Catalog, state: State) -> Self {
        let mut names = NameIndex::default();
        names.extend(&tests);
        Self { tests, state, names }
    }

    /// Learns from one more build. A test that is not in `results` did not run.
    pub fn learn(&mut self, change: &Change, results: &[TestResult]) {
        let has_moved = |result: &TestResult| {
            self.tests
                .find(&result.name)
                .is_some_and(|test| self.tests.has_moved(test, &result.file))
        };
        // The index can only append tests, so it is rebuilt if the file of a known test has changed.
        if self.tests.respell(results).iter().any(has_moved) {
            self.names = NameIndex::default();
        }
        let runs = self.tests.add_results(results);
        self.names.extend(&self.tests);
        self.learn_runs(change, &runs, None);
    }

    /// Returns the number of builds that the ranker has learned from.
    pub fn build_count(&self) -> usize {
        self.state.build_count as usize
    }

    /// Returns the weight of each feature. Their number and meaning may change between releases.
    pub fn weights(&self) -> &[f64] {
        &self.state.model.weights
    }

    /// Learns from a build whose tests are already indexed. A caller that has assessed exactly these
    /// tests passes the result, to save computing it again.
    pub(crate) fn learn_runs(
        &mut self,
        change: &Change,
        runs: &[Run],
        assessment: Option<Assessment>,
    ) {
        let Some(last_run) = runs.last() else { return };
        self.state.grow_to(last_run.test as usize + 1);
        let tests: Vec<u32> = runs.iter().map(|run| run.test).collect();
        let failing_rows: Vec<usize> =
            (0..runs.len()).filter(|&row| runs[row].outcome == Outcome::Failed).collect();
        let mut newly_failing: Vec<u32> = failing_rows.iter().map(|&row| tests[row]).collect();
        newly_failing.retain(|&test| !self.state.stats(test).failed_last());
        let new_failure_count = newly_failing.len();

        // Only a build with both failures and passes shows that one order is better than another.
        if !failing_rows.is_empty() && runs.iter().any(|run| run.outcome == Outcome::Passed) {
            let assessment = assessment.unwrap_or_else(|| {
                Assessment::new(&self.state, &self.names, change, tests.clone())
            });
            self.update_model(&assessment, &failing_rows, new_failure_count);
            if self.looks_selected(change, &tests) {
                self.state.calibration.skip_build();
            } else if self.state.build_count >= MIN_BUILDS {
                self.state.calibration.add(assessment.cutoff_to_catch(&failing_rows));
            }
        }

        let mut named_after_change = Vec::new();
        for (&test, path) in tests.iter().zip(self.names.subject_paths(&change.paths, &tests)) {
            if path.is_some() {
                named_after_change.push(test);
            }
        }
        let state = &mut self.state;
        newly_failing.retain(|&test| state.stats(test).flakiness() < MAX_ATTRIBUTED_FLAKINESS);
        state.past_changes.add(&change.paths, &newly_failing, &named_after_change);
        state.branches.update(&change.branch, runs, |test| self.names.is_suite(test));
        let context = BuildContext {
            number: state.build_count.saturating_add(1),
            failure_rate: failing_rows.len() as f32 / runs.len() as f32,
            new_failure_count,
        };
        state.add_runs(runs, context);
    }

    /// Trains the model on one build, whose failures share a total weight of at most 1.
    fn update_model(
        &mut self,
        assessment: &Assessment,
        failing_rows: &[usize],
        new_failure_count: usize,
    ) {
        let mut failures = Vec::with_capacity(failing_rows.len());
        for &row in failing_rows {
            let stats = self.state.stats(assessment.tests[row]);
            let mut weight = (1.0 - NEW_FAILURE_WEIGHT) / failing_rows.len() as f64;
            if !stats.failed_last() {
                weight += NEW_FAILURE_WEIGHT / new_failure_count as f64;
            }
            failures.push((row, weight * f64::from(1.0 - stats.flakiness())));
        }
        self.state.model.update(&assessment.features.rows, &failures);
    }

    /// Returns whether a build that ran only the tests `ran` seems to have left out the low-risk
    /// ones. Such a build never shows a failure among the tests that it left out. Calibrating the
    /// confidence on it would therefore select ever fewer tests.
    fn looks_selected(&mut self, change: &Change, ran: &[u32]) -> bool {
        let mut absent = self.state.recent_tests(&self.names);
        absent.retain(|&test| {
            ran.binary_search(&test).is_err()
                && self.state.stats(test).runs > 0
                && !self.names.is_suite(test)
        });
        if RUNS_PER_ABSENT_TEST * absent.len() <= ran.len() {
            return false;
        }
        let assessment = Assessment::new(&self.state, &self.names, change, [ran, &absent].concat());
        let (ran_lifts, absent_lifts) = assessment.lifts.split_at(ran.len());
        let mut optional_lifts: Vec<f32> = (0..ran.len())
            .filter(|&row| assessment.required[row].is_none())
            .map(|row| ran_lifts[row])
            .collect();
        if optional_lifts.is_empty() {
            return true;
        }
        let middle = (optional_lifts.len() - 1) / 2;
        let median = *optional_lifts.select_nth_unstable_by(middle, f32::total_cmp).1;
        // If the tests were absent for a reason other than selection, about half of them would have
        // a higher risk per second than the median test that ran. If under a fifth do, that is
        // taken as evidence of selection.
        let above_median = absent_lifts.iter().filter(|&&lift| lift > median).count();
        5 * above_median < absent.len()
    }
}
