//! Replays a history, to measure what ordering and selecting tests would have achieved.
//!
//! [`Replay`] holds the settings. For each build in turn, it orders the tests by a [`Method`], scores
//! that order against the real outcomes, and only then lets the ranker learn from the build.

#[cfg(feature = "perceptron")]
mod folder_net;
mod method;
mod scores;

use faultwise_core::{InvalidSetting, Monitor, Progress, Seed, Silent};

pub use self::method::Method;
use self::scores::Failure;
pub use self::scores::{Recall, Saving, Scores};
use crate::ranker::assessment::Assessment;
use crate::result::Run;
use crate::{Goal, History, Outcome, RankerTraining};

/// A build with fewer tests is not scored, since their order hardly matters.
const MIN_SCORED_TESTS: usize = 5;

/// Orders the tests of each build in a history, using only the earlier builds, the build's change
/// and the names of its tests.
///
/// A build is scored if it comes after the warm-up, ran at least five tests, and had both a failure
/// and a pass. A failure is new if the test's previous run passed, or if it had none.
///
/// A build without paths is replayed as a change that touched no test file and no build file. A
/// [`Plan`](crate::Plan) for such a change would run every test.
#[derive(Clone, Debug, PartialEq)]
pub struct Replay {
    method: Method,
    training: RankerTraining,
    goals: Vec<Goal>,
    selected_only: bool,
    warm_up: f64,
    seed: Seed,
}

/// The reason why a history could not be replayed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ReplayError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[cfg(feature = "perceptron")]
    #[error(transparent)]
    Perceptron(#[from] crate::RiskError),
    #[error("the history has no builds")]
    NoBuilds,
    #[error("the replay was cancelled")]
    Cancelled,
}

/// The result of a [`Replay`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReplayResult<'a> {
    /// The number of builds that were learned from, but not scored.
    pub warm_up: usize,
    /// How early the order found failures.
    pub failures: Scores,
    /// How early the order found new failures.
    pub new_failures: Scores,
    /// What each goal would have saved and missed.
    pub savings: Vec<Saving>,
    history: &'a History,
    /// For each build, the indices of its runs in the chosen order.
    orders: Vec<Vec<u32>>,
}

impl ReplayResult<'_> {
    /// Returns each build's id, with its tests in the chosen order.
    pub fn orders(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
        self.history.builds.iter().zip(&self.orders).map(|(build, order)| {
            let name = |&row: &u32| self.history.tests.name(build.runs[row as usize].test);
            (build.id.as_str(), order.iter().map(name))
        })
    }

    fn score_order(&mut self, runs: &[Run], order: &[u32], failures: &[Failure]) {
        if failures.is_empty() {
            return;
        }
        let failed = |row: usize| runs[row].outcome == Outcome::Failed;
        let newly_failed =
            |row| failed(row) && failures.binary_search(&Failure { row, is_new: true }).is_ok();
        self.failures.add(runs, order, failed);
        self.new_failures.add(runs, order, newly_failed);
    }
}

impl Default for Replay {
    fn default() -> Self {
        Self {
            method: Method::default(),
            training: RankerTraining::default(),
            goals: Vec::new(),
            selected_only: false,
            warm_up: 0.3,
            seed: Seed::default(),
        }
    }
}

impl Replay {
    /// Creates a replay of the default ranker, without goals.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how the tests are ordered.
    #[must_use]
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Sets how the ranker is trained.
    #[must_use]
    pub fn training(self, training: RankerTraining) -> Self {
        Self { training, ..self }
    }

    /// Sets the goals for which a [`Saving`] is measured.
    #[must_use]
    pub fn goals(self, goals: impl IntoIterator<Item = Goal>) -> Self {
        Self { goals: goals.into_iter().collect(), ..self }
    }

    /// After the warm-up, shows the ranker only the results of the tests that the first goal selects,
    /// as in a project without full runs. By default it sees all results.
    #[must_use]
    pub fn selected_only(self, selected_only: bool) -> Self {
        Self { selected_only, ..self }
    }

    /// Sets the fraction of the builds that are learned from, but not scored. The default is 0.3.
    #[must_use]
    pub fn warm_up(self, share: f64) -> Self {
        Self { warm_up: share, ..self }
    }

    /// Sets the seed of the random order and of the perceptron's initial weights.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Replays `history`.
    ///
    /// # Errors
    /// A setting is out of range, or the history is empty.
    pub fn run<'a>(&self, history: &'a History) -> Result<ReplayResult<'a>, ReplayError> {
        self.run_with(history, &Silent)
    }

    /// Replays `history`, and reports the progress to `monitor`.
    ///
    /// # Errors
    /// As for [`run`](Self::run), or the monitor cancelled the work.
    pub fn run_with<'a>(
        &self,
        history: &'a History,
        monitor: &dyn Monitor,
    ) -> Result<ReplayResult<'a>, ReplayError> {
        InvalidSetting::probability("warm_up", self.warm_up)?;
        for goal in &self.goals {
            goal.validate()?;
        }
        let builds = &history.builds;
        if builds.is_empty() {
            return Err(ReplayError::NoBuilds);
        }
        let mut result = ReplayResult {
            warm_up: (builds.len() as f64 * self.warm_up + 1e-9) as usize,
            failures: Scores::default(),
            new_failures: Scores::default(),
            savings: self.goals.iter().map(|&goal| Saving { goal, ..Saving::default() }).collect(),
            history,
            orders: Vec::new(),
        };
        let mut ranker = self.training.untrained(history.tests.clone())?;
        let mut failed_last = vec![false; history.tests.len()];
        #[cfg(feature = "perceptron")]
        let mut net = folder_net::FolderNet::default();

        for (index, build) in builds.iter().enumerate() {
            let progress = Progress::new("builds", index as u64, Some(builds.len() as u64));
            progress.report_or(monitor, ReplayError::Cancelled)?;
            let seed = self.seed.derive(index as u64);
            let tests = build.runs.iter().map(|run| run.test).collect();
            let mut assessment =
                Assessment::new(&ranker.state, &ranker.names, &build.change, tests);
            if let Some(risks) = self.method.baseline_risks(&ranker, &assessment, seed) {
                assessment.set_risks(risks);
            }
            #[cfg(feature = "perceptron")]
            if self.method == Method::Perceptron {
                let risks = net.risks(&builds[..index], &build.change, &assessment.tests, seed)?;
                assessment.set_risks(risks);
            }
            let order = assessment.order(&ranker.names);

            // The outcomes of this build must not be read before this point.
            let failures = scored_failures(&build.runs, &mut failed_last);
            let mut visible_rows = None;
            if index >= result.warm_up {
                result.score_order(&build.runs, &order, &failures);
                for (goal_index, saving) in result.savings.iter_mut().enumerate() {
                    let selection = saving.goal.select(&ranker.state, &assessment, &order).ok();
                    saving.add(&build.runs, selection.as_deref(), &failures);
                    if goal_index == 0 && self.selected_only {
                        visible_rows = selection;
                    }
                }
            }
            if let Some(is_visible) = visible_rows {
                let rows = (0..build.runs.len()).filter(|&row| is_visible[row]);
                let runs: Vec<Run> = rows.map(|row| build.runs[row]).collect();
                ranker.learn_runs(&build.change, &runs, None);
            } else {
                ranker.learn_runs(&build.change, &build.runs, Some(assessment));
            }
            result.orders.push(order);
        }
        Ok(result)
    }
}

/// Returns the failures of a build, or none if the build cannot be scored. It also updates
/// `failed_last`, which says for each test whether its last run failed.
fn scored_failures(runs: &[Run], failed_last: &mut [bool]) -> Vec<Failure> {
    let mut failures = Vec::new();
    let mut run_count = 0;
    for (row, run) in runs.iter().enumerate() {
        if run.outcome == Outcome::Skipped {
            continue;
        }
        let failed = run.outcome == Outcome::Failed;
        if failed {
            failures.push(Failure { row, is_new: !failed_last[run.test as usize] });
        }
        failed_last[run.test as usize] = failed;
        run_count += 1;
    }
    if run_count >= MIN_SCORED_TESTS && failures.len() < run_count { failures } else { Vec::new() }
}
