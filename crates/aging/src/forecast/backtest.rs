//! Choosing a forecaster by its error on the series' own past (walk-forward validation).

use std::fmt;
use std::sync::Arc;

use faultwise_core::{Learner, Monitor, Progress, Seed, Silent, all_or_first_error};
use rayon::prelude::*;

use super::autoregression::{Autoregression, Persistence};
use super::error::ForecastError;
use super::model::Forecaster;
use super::task::Task;

/// The later half of the values is forecast in this many parts, each from all that came before it.
const FOLDS: usize = 3;
/// The numbers of past differences with which autoregression is tried.
const LAGS: [usize; 5] = [0, 4, 32, 128, 256];

/// A forecasting method that takes part in a backtest.
pub(super) type Candidate =
    Arc<dyn for<'a> Learner<Task<'a>, Model = Forecaster, Error = ForecastError> + Send + Sync>;

/// Fits whichever of its candidates has the lowest squared error on the later half of the values, when
/// it is trained only on earlier ones. On a tie the first wins.
#[derive(Clone)]
pub struct Backtest {
    candidates: Vec<Candidate>,
}

impl Default for Backtest {
    fn default() -> Self {
        Self::seeded(Seed::default())
    }
}

impl Backtest {
    /// Chooses among persistence, autoregression with 0, 4, 32, 128 and 256 lags and, with the feature
    /// `networks`, a net on differences. One for which the series is too short is skipped.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates the same backtest as [`new`](Self::new), with a seed for the neural net.
    pub fn seeded(
        #[cfg_attr(not(feature = "networks"), expect(unused))] seed: impl Into<Seed>,
    ) -> Self {
        let linear = Self::only(Persistence).or_autoregression();
        #[cfg(feature = "networks")]
        let linear = linear.or(super::Network::on_differences().seed(seed));
        linear
    }

    /// Creates a backtest with a single candidate.
    pub fn only<L>(learner: L) -> Self
    where
        L: for<'a> Learner<Task<'a>, Model = Forecaster, Error = ForecastError>
            + Send
            + Sync
            + 'static,
    {
        Self { candidates: vec![Arc::new(learner)] }
    }

    /// Adds a candidate.
    #[must_use]
    pub fn or<L>(mut self, learner: L) -> Self
    where
        L: for<'a> Learner<Task<'a>, Model = Forecaster, Error = ForecastError>
            + Send
            + Sync
            + 'static,
    {
        self.candidates.push(Arc::new(learner));
        self
    }

    /// Adds a candidate for each of the [`LAGS`].
    pub(super) fn or_autoregression(mut self) -> Self {
        for lags in LAGS {
            self = self.or(Autoregression::new(lags));
        }
        self
    }

    /// The best candidate, with its errors.
    pub(super) fn choose(
        &self,
        task: &Task<'_>,
        monitor: &dyn Monitor,
    ) -> Result<(&Candidate, Vec<f64>), ForecastError> {
        let mut tried = Vec::new();
        let mut too_short = None;
        for (done, candidate) in (0..).zip(&self.candidates) {
            let progress = Progress::new("forecasters", done, Some(self.candidates.len() as u64));
            progress.report_or(monitor, ForecastError::Cancelled)?;
            // The candidate's own reports repeat this one, so that it can be cancelled while it trains.
            match errors(candidate, task, &|_: &Progress<'_>| monitor.report(&progress)) {
                Ok(errors) => tried.push((candidate, errors)),
                Err(ForecastError::TooShort { needed, .. }) => {
                    too_short = too_short.or(Some(needed.saturating_mul(2)));
                }
                Err(error) => return Err(error),
            }
        }
        let best = tried
            .into_iter()
            .min_by(|a, b| root_mean_square(&a.1).total_cmp(&root_mean_square(&b.1)));
        best.ok_or(ForecastError::TooShort {
            found: task.values.len(),
            needed: too_short.unwrap_or(0),
        })
    }
}

/// The actual value minus the forecast, for each value of the later half.
pub(super) fn errors(
    candidate: &Candidate,
    task: &Task<'_>,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>, ForecastError> {
    task.count_examples(1, 1)?;
    let Task { values, horizon } = *task;
    let fold_start = |fold: usize| values.len() * (FOLDS + fold) / (2 * FOLDS);
    let of_fold = |fold: usize| -> Result<Vec<f64>, ForecastError> {
        let start = fold_start(fold);
        let end = fold_start(fold + 1);
        let model = candidate.fit_with(&Task::new(&values[..start], horizon), monitor)?;
        let forecasts = model.replay(&values[..end], start)?;
        Ok(values[start..end]
            .iter()
            .zip(forecasts)
            .map(|(value, forecast)| value - forecast)
            .collect())
    };
    Ok(all_or_first_error((0..FOLDS).into_par_iter().map(of_fold))?.concat())
}

pub(super) fn root_mean_square(errors: &[f64]) -> f64 {
    (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt()
}

impl fmt::Debug for Backtest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backtest").field("candidates", &self.candidates.len()).finish()
    }
}

impl Learner<Task<'_>> for Backtest {
    type Model = Forecaster;
    type Error = ForecastError;

    fn fit(&self, task: &Task<'_>) -> Result<Forecaster, ForecastError> {
        self.fit_with(task, &Silent)
    }

    /// Reports each candidate, and then the training of the best. Cancelling is an error.
    fn fit_with(
        &self,
        task: &Task<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Forecaster, ForecastError> {
        self.choose(task, monitor)?.0.fit_with(task, monitor)
    }
}
