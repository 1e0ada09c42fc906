//! What the linear learners share: their settings, and the way from a caller's inputs to a model.

use std::any::Any;
use std::borrow::Cow;

use faultwise_core::{DataError, InvalidSetting, Monitor, Scaling, Seed, check_weights};
use faultwise_math::{Float, InputView, SparseRows};
use ndarray::{ArrayView1, Axis};

use super::{Coefficients, Context, Loss, Matrix, Penalty, Stopping, Targets, Trainer};
use crate::SvmError;
use crate::rows::{Row, RowSource};
use crate::scaling::fit_scaler;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Settings {
    pub(super) c: f64,
    pub(super) penalty: Penalty,
    pub(super) bias: f64,
    pub(super) scaling: Scaling,
    /// This is `None` for the default, which depends on the loss and the penalty.
    pub(super) tolerance: Option<f64>,
    pub(super) max_iterations: u64,
    pub(super) seed: Seed,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            c: 1.0,
            penalty: Penalty::L2,
            bias: 1.0,
            scaling: Scaling::Auto,
            tolerance: None,
            max_iterations: Stopping::DEFAULT_MAX_ITERATIONS,
            seed: Seed::default(),
        }
    }
}

/// What a fit needs besides its inputs.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) loss: Loss,
    pub(super) targets: Targets<'a>,
    pub(super) row_weights: Option<&'a [f64]>,
    pub(super) monitor: &'a dyn Monitor,
}

/// Checks the inputs and the row weights, and that the targets, of this shape, have one for each row.
pub(super) fn check_data(
    inputs: &dyn RowSource,
    (target_rows, target_columns): (usize, usize),
    row_weights: Option<&[f64]>,
) -> Result<(), SvmError> {
    inputs.check()?;
    InvalidSetting::at_most("rows", inputs.rows(), u32::MAX as usize)?;
    DataError::same_rows("targets", inputs.rows(), target_rows)?;
    DataError::same_columns("targets", 1, target_columns)?;
    if let Some(weights) = row_weights {
        check_weights(weights, inputs.rows())?;
    }
    Ok(())
}

impl Settings {
    /// Trains on checked inputs. The weights of the result apply to the inputs as they are.
    pub(super) fn fit<F: Float>(
        &self,
        inputs: InputView<'_, F>,
        task: Task<'_>,
    ) -> Result<Coefficients, SvmError> {
        self.check(task.loss)?;
        match inputs {
            InputView::Sparse(table) if !self.scaling.applies_to(true) => {
                let any_table: &dyn Any = table;
                let values = match any_table.downcast_ref::<SparseRows<f64>>() {
                    Some(double) => Cow::Borrowed(double.values()),
                    None => table.values().iter().map(|value| value.widen()).collect(),
                };
                self.fit_matrix(&Matrix::sparse(table, values, self.bias), task)
            }
            _ => self.fit_dense(&inputs, task),
        }
    }

    fn check(&self, loss: Loss) -> Result<(), SvmError> {
        InvalidSetting::positive("c", self.c)?;
        InvalidSetting::non_negative("bias", self.bias)?;
        if let Some(tolerance) = self.tolerance {
            InvalidSetting::positive("tolerance", tolerance)?;
        }
        if self.max_iterations == 0 {
            InvalidSetting::at_least("max_iterations", 0, 1)?;
        }
        if self.penalty == Penalty::L1 && loss.max_curvature().is_none() {
            return Err(SvmError::L1NeedsSmoothLoss);
        }
        Ok(())
    }

    /// Trains on a scaled dense copy, and folds the scaling into the weights.
    fn fit_dense(&self, inputs: &dyn RowSource, task: Task<'_>) -> Result<Coefficients, SvmError> {
        let columns = inputs.columns();
        let mut centres = vec![0.0; columns];
        let mut factors = vec![1.0; columns];
        if let Some(scaler) = fit_scaler(self.scaling, inputs, task.row_weights)? {
            factors = scaler.factors().to_vec();
            // Centring would bring in an intercept.
            if self.bias > 0.0 {
                centres = scaler.centres().to_vec();
            }
        }
        let mut cells = Vec::new();
        if cells.try_reserve_exact(inputs.rows().saturating_mul(columns)).is_err() {
            return Err(SvmError::NoMemoryToScale { rows: inputs.rows(), columns });
        }
        let mut row = Row::default();
        for index in 0..inputs.rows() {
            inputs.read(index, &mut row);
            let shifted =
                row.make_dense(columns).iter().zip(&centres).map(|(x, centre)| x - centre);
            cells.extend(shifted.zip(&factors).map(|(x, factor)| x * factor));
        }

        let mut model =
            self.fit_matrix(&Matrix::dense(cells.into(), inputs.rows(), self.bias), task)?;
        model.weights *= &ArrayView1::from(&factors).insert_axis(Axis(1));
        model.set_intercepts(model.intercepts() - ArrayView1::from(&centres).dot(&model.weights));
        Ok(model)
    }

    fn fit_matrix(&self, matrix: &Matrix<'_>, task: Task<'_>) -> Result<Coefficients, SvmError> {
        let Task { loss, targets, row_weights, monitor } = task;
        let Self { c, penalty, seed, max_iterations, .. } = *self;
        let mut stopping = Stopping { gap: 0.0, gradient: 0.0, violation: 0.0, max_iterations };
        if penalty == Penalty::L1 {
            stopping.gradient = self.tolerance.unwrap_or(1e-3);
        } else {
            let default = if loss.max_curvature().is_some() { 1e-4 } else { 1e-3 };
            stopping.gap = self.tolerance.unwrap_or(default).max(Stopping::MIN_GAP);
        }
        let context = Context { matrix, stopping, seed, monitor };
        let fit = Trainer { context, penalty, loss, c, row_weights }.train(targets, None)?;
        Ok(fit.into_coefficients(matrix))
    }
}

/// Defines the setters that every linear learner has for its `settings` field.
macro_rules! linear_setters {
    () => {
        /// The cost of each unit of loss. A smaller one regularizes more. The default is 1.
        #[must_use]
        pub fn c(mut self, c: f64) -> Self {
            self.settings.c = c;
            self
        }

        /// The penalty on the weights. The default is L2. L1 needs a squared or logistic loss.
        #[must_use]
        pub fn penalty(mut self, penalty: $crate::Penalty) -> Self {
            self.settings.penalty = penalty;
            self
        }

        /// The value of the constant feature whose weight gives the intercept. That weight is
        /// penalized, so a larger value leaves the intercept freer. The default is 1, and 0 means no
        /// intercept.
        #[must_use]
        pub fn bias(mut self, bias: f64) -> Self {
            self.settings.bias = bias;
            self
        }

        /// How the inputs are scaled for training. By default, dense ones are standardized and
        /// sparse ones left alone. The model's weights always apply to the inputs as they are.
        #[must_use]
        pub fn scale_inputs(mut self, scaling: $crate::Scaling) -> Self {
            self.settings.scaling = scaling;
            self
        }

        /// With the L2 penalty, how far the objective may lie above its minimum, as a share of it.
        /// The default is 0.0001, or 0.001 for a loss that is neither squared nor logistic. With
        /// the L1 penalty, the share of the initial gradient that may remain, by default 0.001.
        #[must_use]
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.settings.tolerance = Some(tolerance);
            self
        }

        /// The maximum number of Newton steps, or of passes over all rows. The default is 1,000.
        #[must_use]
        pub fn max_iterations(mut self, max_iterations: u64) -> Self {
            self.settings.max_iterations = max_iterations;
            self
        }

        /// The seed of the order in which rows are visited.
        #[must_use]
        pub fn seed(mut self, seed: impl Into<$crate::Seed>) -> Self {
            self.settings.seed = seed.into();
            self
        }
    };
}
pub(super) use linear_setters;
