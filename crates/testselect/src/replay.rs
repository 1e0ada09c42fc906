//! Running a history again, to see what ordering and selecting would have done.

#[cfg(feature = "perceptron")]
mod folders;
mod method;
mod scores;

use faultwise_core::{InvalidSetting, Monitor, Progress, Seed, Silent};

pub use self::method::Method;
pub use self::scores::{Catch, Saving, Scores};
use crate::history::Run;
use crate::{Goal, History, Outcome, RankerTraining};

const MIN_SCORED_TESTS: usize = 5;

/// Orders each build of a history from the builds before it, its change and the names of its tests.
///
/// A build is scored if it comes after the warm-up, ran at least five tests, and had both a failure
/// and a pass. A failure is new if the test's previous run passed, or it had none.
#[derive(Clone, Debug, PartialEq)]
pub struct Replay {
    method: Method,
    training: RankerTraining,
    goals: Vec<Goal>,
    selected_only: bool,
    warm_up: f64,
    seed: Seed,
}

/// Why a history could not be replayed.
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

/// The outcome of a [`Replay`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Replayed<'a> {
    /// The number of builds that were only learned from.
    pub warm_up: usize,
    /// How soon failures came.
    pub failures: Scores,
    /// How soon new failures came.
    pub new_failures: Scores,
    /// What each goal would have saved and missed.
    pub savings: Vec<Saving>,
    history: &'a History,
    orders: Vec<Vec<u32>>,
}

impl Replayed<'_> {
    /// Each build's id, with its tests in the order that they were given.
    pub fn orders(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
        self.history.builds.iter().zip(&self.orders).map(|(build, order)| {
            let name = |&row: &u32| self.history.tests.name(build.runs[row as usize].test);
            (&*build.id, order.iter().map(name))
        })
    }
}

impl Default for Replay {
    fn default() -> Self {
        let (method, training, goals, seed) = Default::default();
        Self { method, training, goals, selected_only: false, warm_up: 0.3, seed }
    }
}

impl Replay {
    /// A replay of the default ranker, without goals.
    pub fn new() -> Self {
        Self::default()
    }

    /// The way to order tests.
    #[must_use]
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// How the ranker is trained.
    #[must_use]
    pub fn training(self, training: RankerTraining) -> Self {
        Self { training, ..self }
    }

    /// The goals to measure a [`Saving`] for.
    #[must_use]
    pub fn goals(self, goals: impl IntoIterator<Item = Goal>) -> Self {
        Self { goals: goals.into_iter().collect(), ..self }
    }

    /// Whether, after the warm-up, the ranker sees only the results of what the first goal selects,
    /// as where no full run follows. By default it sees all.
    #[must_use]
    pub fn selected_only(self, selected_only: bool) -> Self {
        Self { selected_only, ..self }
    }

    /// The share of the builds that are only learned from. The default is 0.3.
    #[must_use]
    pub fn warm_up(self, share: f64) -> Self {
        Self { warm_up: share, ..self }
    }

    /// The source of the random order and of the perceptron's first weights.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Replays `history`.
    ///
    /// # Errors
    /// A setting is out of range, or the history is empty.
    pub fn run<'a>(&self, history: &'a History) -> Result<Replayed<'a>, ReplayError> {
        self.run_with(history, &Silent)
    }

    /// Replays `history` while reporting to `monitor`.
    ///
    /// # Errors
    /// As for [`run`](Self::run), or the monitor stopped it.
    pub fn run_with<'a>(
        &self,
        history: &'a History,
        monitor: &dyn Monitor,
    ) -> Result<Replayed<'a>, ReplayError> {
        InvalidSetting::probability("warm_up", self.warm_up)?;
        self.goals.iter().try_for_each(|goal| goal.check())?;
        let builds = &history.builds;
        if builds.is_empty() {
            return Err(ReplayError::NoBuilds);
        }
        let mut replayed = Replayed {
            warm_up: (builds.len() as f64 * self.warm_up + 1e-9) as usize,
            failures: Scores::default(),
            new_failures: Scores::default(),
            savings: self.goals.iter().map(|&goal| Saving { goal, ..Saving::default() }).collect(),
            history,
            orders: Vec::new(),
        };
        let mut ranker = self.training.begin(history.tests.clone())?;
        let mut red = vec![false; history.tests.len()];
        #[cfg(feature = "perceptron")]
        let mut net = folders::FolderNet::default();

        for (number, build) in builds.iter().enumerate() {
            let progress = Progress::new("builds", number as u64, Some(builds.len() as u64));
            progress.report_or(monitor, ReplayError::Cancelled)?;
            let (change, runs, seed) =
                (&build.change, &build.runs, self.seed.derive(number as u64));
            let tests = runs.iter().map(|run| run.test).collect();
            let mut assessed = ranker.memory.assess(&ranker.names, change, tests);
            if let Some(risks) = self.method.simple_risks(&ranker, &assessed, seed) {
                assessed.set_risks(risks);
            }
            #[cfg(feature = "perceptron")]
            if self.method == Method::Perceptron {
                assessed.set_risks(net.risks(&builds[..number], change, &assessed.tests, seed)?);
            }
            let order = assessed.order(&ranker.names);

            // Only now are the build's outcomes looked at.
            let failing = scored_failures(runs, &mut red);
            let mut seen = None;
            if number >= replayed.warm_up {
                replayed.score(runs, &order, &failing);
                for (position, saving) in replayed.savings.iter_mut().enumerate() {
                    let chosen = saving.goal.select(&ranker.memory, change, &assessed, &order).ok();
                    saving.add(runs, chosen.as_deref(), &failing);
                    if position == 0 && self.selected_only {
                        seen = chosen;
                    }
                }
            }
            match seen {
                Some(seen) => {
                    let runs: Vec<Run> =
                        runs.iter().zip(seen).filter(|it| it.1).map(|it| *it.0).collect();
                    ranker.absorb(change, &runs, None);
                }
                None => ranker.absorb(change, runs, Some(assessed)),
            }
            replayed.orders.push(order);
        }
        Ok(replayed)
    }
}

impl Replayed<'_> {
    fn score(&mut self, runs: &[Run], order: &[u32], failing: &[(usize, bool)]) {
        if !failing.is_empty() {
            let fails = |row: usize| runs[row].outcome == Outcome::Failed;
            self.failures.add(runs, order, fails);
            let is_new = |row| fails(row) && failing.binary_search(&(row, true)).is_ok();
            self.new_failures.add(runs, order, is_new);
        }
    }
}

/// The failing rows, each with whether it is new, or none if the build cannot be scored. `red` holds
/// whether each test's last run failed, and is brought up to date.
fn scored_failures(runs: &[Run], red: &mut [bool]) -> Vec<(usize, bool)> {
    let (mut failing, mut ran) = (Vec::new(), 0);
    for (row, run) in runs.iter().enumerate().filter(|(_, run)| run.outcome != Outcome::Skipped) {
        let failed = run.outcome == Outcome::Failed;
        let was_red = std::mem::replace(&mut red[run.test as usize], failed);
        failing.extend(failed.then_some((row, !was_red)));
        ran += 1;
    }
    if ran >= MIN_SCORED_TESTS && failing.len() < ran { failing } else { Vec::new() }
}
