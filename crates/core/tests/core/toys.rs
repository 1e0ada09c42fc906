//! A learner and an optimizer as a user would write them, each with flaws that can be switched on.

use std::sync::atomic::{AtomicU64, Ordering};

use faultwise_core::ndarray::{Array1, ArrayView2};
use faultwise_core::{
    Bounded, BoxError, DataError, Dataset, Learner, Minimum, Monitor, Objective, Optimizer,
    Predictor, Progress, Rows, Seed, Silent, Stop, Table, check_finite,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Flaw {
    #[default]
    None,
    Unrepeatable,
    DependsOnThreads,
    LosesStateOnReload,
    AssumesLayout,
    AcceptsNan,
    IgnoresTargetCount,
    IgnoresWeights,
    IgnoresPositiveWeights,
    IgnoresMonitor,
    LeavesTheSpace,
    Miscounts,
}

static CALLS: AtomicU64 = AtomicU64::new(0);

/// Fits `target = slope * input` on the first column, shrunk by `penalty`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ridge {
    pub(crate) penalty: f64,
    pub(crate) flaw: Flaw,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Line {
    slope: f64,
    columns: usize,
    #[serde(skip)]
    offset: f64,
}

impl<X: Table<Cell = f64> + Rows> Learner<Dataset<X, Array1<f64>>> for Ridge {
    type Model = Line;
    type Error = BoxError;

    fn fit(&self, data: &Dataset<X, Array1<f64>>) -> Result<Line, BoxError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(
        &self,
        data: &Dataset<X, Array1<f64>>,
        monitor: &dyn Monitor,
    ) -> Result<Line, BoxError> {
        if self.flaw != Flaw::IgnoresMonitor {
            Progress::new("steps", 0, None).report_or(monitor, "cancelled")?;
        }
        let inputs = data.inputs.table();
        if self.flaw != Flaw::AcceptsNan {
            check_finite("inputs", inputs)?;
        }
        if self.flaw != Flaw::IgnoresTargetCount {
            data.check_rows()?;
        }
        DataError::all_cells("penalties", [self.penalty].table(), "positive", |cell| cell >= 0.0)?;
        let x = inputs.column(0);
        let weighted_x = Array1::from_shape_fn(x.len(), |row| match (&data.weights, self.flaw) {
            (None, _) | (_, Flaw::IgnoresWeights) => x[row],
            (Some(weights), Flaw::IgnoresPositiveWeights) => x[row] * f64::from(weights[row] > 0.0),
            (Some(weights), _) => x[row] * weights[row],
        });
        let product: f64 = weighted_x.iter().zip(&data.targets).map(|(x, y)| x * y).sum();
        let disturbance = match self.flaw {
            Flaw::Unrepeatable => CALLS.fetch_add(1, Ordering::Relaxed) as f64,
            Flaw::DependsOnThreads => rayon::current_num_threads() as f64,
            Flaw::AssumesLayout => inputs.as_slice().unwrap()[0],
            _ => 0.0,
        };
        let slope = product / ((&weighted_x * &x).sum() + self.penalty) + disturbance;
        Ok(Line {
            slope,
            columns: inputs.ncols(),
            offset: (self.flaw == Flaw::LosesStateOnReload).into(),
        })
    }
}

impl<X: Table<Cell = f64>> Predictor<X> for Line {
    type Output = Array1<f64>;
    type Error = DataError;

    fn predict(&self, inputs: X) -> Result<Array1<f64>, DataError> {
        let inputs: ArrayView2<'_, f64> = inputs.table();
        check_finite("inputs", inputs)?;
        DataError::same_columns("inputs", self.columns, inputs.ncols())?;
        Ok(&inputs.column(0) * self.slope + self.offset)
    }
}

/// Returns the best of 200 random points.
#[derive(Default)]
pub(crate) struct RandomSearch(pub(crate) Flaw);

impl Optimizer<Bounded<'_>> for RandomSearch {
    type Point = Vec<f64>;
    type Error = &'static str;

    fn minimize(&self, problem: &Bounded<'_>) -> Result<Minimum<Vec<f64>>, &'static str> {
        let seed =
            if self.0 == Flaw::Unrepeatable { CALLS.fetch_add(1, Ordering::Relaxed) } else { 0 };
        let mut rng = Seed(seed).rng();
        let tried = (0..200).map(|_| {
            let mut point = problem.space().sample(&mut rng);
            point[0] += f64::from(self.0 == Flaw::LeavesTheSpace);
            (problem.value(&point), point)
        });
        let valid = tried.filter(|(value, _)| self.0 == Flaw::AcceptsNan || !value.is_nan());
        let (value, point) =
            valid.min_by(|a, b| a.0.total_cmp(&b.0)).ok_or("no point had a value")?;
        Ok(Minimum::new(
            point,
            value,
            200 + u64::from(self.0 == Flaw::Miscounts),
            Stop::Evaluations,
        ))
    }
}
