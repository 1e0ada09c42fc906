//! The linear forecasters. *Persistence* predicts that the last value stays. *Autoregression*
//! predicts the change from the latest differences between consecutive values, and is fitted by
//! solving the normal equations.

use faultwise_core::ndarray::Array2;
use faultwise_core::{InvalidSetting, Learner, Monitor, Progress, Silent};
use faultwise_math::factor::Cholesky;
use faultwise_math::vector::dot;

use super::error::ForecastError;
use super::model::{FittedModel, Forecaster, differences};
use super::task::Task;

const MAX_LAGS: usize = 4096;
/// This share of the inputs' variance is added to the diagonal, so that the equations can be solved even
/// for a series that repeats itself exactly.
const RIDGE: f64 = 1e-9;

/// Forecasts that nothing changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Persistence;

impl Learner<Task<'_>> for Persistence {
    type Model = Forecaster;
    type Error = ForecastError;

    fn fit(&self, task: &Task<'_>) -> Result<Forecaster, ForecastError> {
        self.fit_with(task, &Silent)
    }

    /// Reports once, before it starts.
    fn fit_with(
        &self,
        task: &Task<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Forecaster, ForecastError> {
        Progress::new("forecasters", 0, Some(1)).report_or(monitor, ForecastError::Cancelled)?;
        task.count_examples(1, 1)?;
        let rule = FittedModel::Linear { drift: 0.0, weights: Vec::new() };
        Ok(Forecaster::new("persistence", task.horizon, rule))
    }
}

/// Fits the change over the horizon, by least squares, to a constant and the latest differences.
/// Differences let it follow a leak beyond the levels that it has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Autoregression {
    lags: usize,
}

impl Autoregression {
    /// Creates a forecaster that uses this many past differences, up to 4,096. With 0, it fits a steady drift.
    pub fn new(lags: usize) -> Self {
        Self { lags }
    }
}

impl Learner<Task<'_>> for Autoregression {
    type Model = Forecaster;
    type Error = ForecastError;

    fn fit(&self, task: &Task<'_>) -> Result<Forecaster, ForecastError> {
        self.fit_with(task, &Silent)
    }

    /// Reports once, before it starts.
    fn fit_with(
        &self,
        task: &Task<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Forecaster, ForecastError> {
        Progress::new("forecasters", 0, Some(1)).report_or(monitor, ForecastError::Cancelled)?;
        let lags = self.lags;
        let values = task.values;
        InvalidSetting::at_most("lags", lags, MAX_LAGS)?;
        let rows = task.count_examples(lags + 1, 2 * lags + 1)?;
        let steps: Vec<f64> = differences(values).collect();
        let changes: Vec<f64> =
            (lags..lags + rows).map(|last| values[last + task.horizon] - values[last]).collect();
        let mean = |values: &[f64]| values.iter().sum::<f64>() / rows as f64;

        let column = |lag: usize| &steps[lag..lag + rows];
        let means: Vec<f64> = (0..lags).map(|lag| mean(column(lag))).collect();
        let mean_change = mean(&changes);

        // Each column is the one before it, shifted by a row. So each entry of the covariance matrix follows
        // from the previous one on its diagonal, by updating the two ends of the dot product.
        let mut products = Array2::zeros((lags, lags));
        for gap in 0..lags {
            let mut product = dot(column(0), column(gap));
            for lag in 0..lags - gap {
                products[[lag + gap, lag]] = product - rows as f64 * means[lag] * means[lag + gap];
                product +=
                    steps[lag + rows] * steps[lag + gap + rows] - steps[lag] * steps[lag + gap];
            }
        }
        let covariance = |lag| dot(column(lag), &changes) - rows as f64 * means[lag] * mean_change;
        let mut weights: Vec<f64> = (0..lags).map(covariance).collect();
        if lags > 0 {
            let ridge = RIDGE * dot(&steps, &steps) + f64::MIN_POSITIVE;
            products.diag_mut().mapv_inplace(|variance| variance + ridge);
            let factor = Cholesky::new(products.view());
            factor.map_err(|cause| ForecastError::Fitting(cause.into()))?.solve(&mut weights);
        }
        let drift = mean_change - dot(&weights, &means);
        let name = if lags == 0 { "drift".into() } else { format!("AR({lags})") };
        Ok(Forecaster::new(name, task.horizon, FittedModel::Linear { drift, weights }))
    }
}
