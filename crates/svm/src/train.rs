//! Training: from validated data to a [`Machine`].
//!
//! A learner describes its data in a [`TrainingInput`]. [`train_pairs`] then solves one problem for
//! each pair of classes, or [`train_single`] solves the only problem of a regressor or one-class
//! SVM. Both go through [`dual`], which states each machine as a problem for the solver.

mod dual;
mod formulation;
mod pairs;
mod single;

use faultwise_core::{DataError, InvalidSetting, Monitor, Scaler, check_weights};
use faultwise_math::{InputView, SparseRows};

pub(crate) use self::formulation::{Formulation, Margin, Tube};
pub(crate) use self::pairs::{ClassRows, train_pairs};
pub(crate) use self::single::train_single;
use crate::gram::{AnyEngine, Gram, KernelEngine};
use crate::machine::{EvaluatorCache, Machine};
use crate::report::{Report, SolutionSummary, UnscaledColumn};
use crate::rows::RowSource;
use crate::scaling::{fit_scaler, with_scaled_rows};
use crate::settings::Settings;
use crate::solver::ProgressReporter;
use crate::{Kernel, SvmError};

/// Everything that training needs, except for the targets.
#[derive(Clone, Copy)]
pub(crate) struct TrainingInput<'a> {
    pub(crate) inputs: &'a dyn RowSource,
    /// For a precomputed kernel, the column that belongs to each row. By default it is the row's
    /// index.
    pub(crate) kernel_columns: Option<&'a [usize]>,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) settings: &'a Settings,
    pub(crate) monitor: &'a dyn Monitor,
}

/// The state that all the problems of one fit share.
struct Training<'a> {
    input: TrainingInput<'a>,
    kernel: Kernel,
    /// The scaler that the inputs are read through.
    scaler: Option<&'a Scaler>,
    /// For a precomputed kernel, a one-hot row for each training row, which selects its kernel
    /// column.
    one_hot_rows: Option<SparseRows<f64>>,
    reporter: ProgressReporter<'a>,
}

impl<'a> TrainingInput<'a> {
    pub(crate) fn new(
        inputs: &'a dyn RowSource,
        weights: Option<&'a [f64]>,
        settings: &'a Settings,
        monitor: &'a dyn Monitor,
    ) -> Self {
        Self { inputs, kernel_columns: None, weights, settings, monitor }
    }

    /// Checks the inputs, and that they have as many rows as there are weights and targets.
    pub(crate) fn check(&self, target_count: usize) -> Result<(), SvmError> {
        self.inputs.check()?;
        let rows = self.inputs.rows();
        InvalidSetting::at_most("rows", rows, u32::MAX as usize / 2)?;
        DataError::same_rows("targets", rows, target_count)?;
        if let Some(weights) = self.weights {
            check_weights(weights, rows)?;
        }
        Ok(())
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

impl<'a> Training<'a> {
    /// Fits the scaler, and calls `work` with a training on the scaled inputs.
    fn run<T>(
        input: TrainingInput<'_>,
        work: impl FnOnce(&Training<'_>) -> Result<T, SvmError>,
    ) -> Result<T, SvmError> {
        let scaler = fit_scaler(input.settings.scaling_for_kernel(), input.inputs, input.weights)?;
        with_scaled_rows(input.inputs, scaler.as_ref(), |inputs| {
            work(&Training::new(TrainingInput { inputs, ..input }, scaler.as_ref())?)
        })
    }

    fn new(input: TrainingInput<'a>, scaler: Option<&'a Scaler>) -> Result<Self, SvmError> {
        let rows = input.inputs.rows();
        let columns = input.inputs.columns();
        let kernel = input.settings.checked_kernel(columns)?;
        let mut one_hot_rows = None;
        if kernel == Kernel::Precomputed {
            if input.kernel_columns.is_none() && rows != columns {
                return Err(SvmError::NotSquare { rows, columns });
            }
            let column_of = |row| input.kernel_columns.map_or(row, |columns| columns[row]);
            let ones = (0..rows).map(|row| [column_of(row)]);
            one_hot_rows =
                Some(SparseRows::from_ones(columns, ones).expect("each row has its column"));
        }
        Ok(Self {
            input,
            kernel,
            scaler,
            one_hot_rows,
            reporter: ProgressReporter::new(input.monitor),
        })
    }

    /// Calls `work` with the rows that are the second argument of the kernel. They are the inputs
    /// themselves, unless the kernel is precomputed.
    fn with_target_rows<T>(&self, work: impl FnOnce(&dyn RowSource) -> T) -> T {
        match &self.one_hot_rows {
            Some(one_hot_rows) => work(&InputView::Sparse(one_hot_rows)),
            None => work(self.input.inputs),
        }
    }

    /// Returns an engine that is precise enough for dual coefficients up to `max_coefficient`.
    fn engine(&self, targets: &dyn RowSource, max_coefficient: f64) -> Result<AnyEngine, SvmError> {
        // The rounding errors in an output add up like random ones, and few come near their bound.
        let error_growth = (targets.rows() as f64).sqrt().max(10.0) / 10.0;
        // With an unbounded kernel and rows far from the origin, though, all of them come near it.
        let is_unbounded = matches!(self.kernel, Kernel::Linear | Kernel::Polynomial { .. });
        let amplification = max_coefficient * error_growth * if is_unbounded { 4.0 } else { 1.0 };
        AnyEngine::new(&self.kernel, targets, self.input.settings.tolerance / amplification)
    }

    fn gram<'g, E: KernelEngine>(
        &'g self,
        engine: &'g E,
        targets: &'g dyn RowSource,
    ) -> Gram<'g, E> {
        Gram::new(engine, self.input.inputs, targets)
    }

    /// Assembles the machine from the training rows of each class's support vectors.
    fn machine(
        &self,
        support_by_class: &[Vec<u32>],
        coefficients: Vec<Vec<f64>>,
        problems: Vec<SolutionSummary>,
    ) -> Machine {
        let support = support_by_class.concat();
        let has_own_units = matches!(self.kernel, Kernel::Precomputed | Kernel::Custom(_));
        let unscaled = if has_own_units || self.scaler.is_some() {
            None
        } else {
            UnscaledColumn::find(self.input.inputs)
        };
        Machine {
            kernel: self.kernel.clone(),
            columns: Some(self.input.inputs.columns()),
            input_scaler: self.scaler.cloned(),
            vectors: self.with_target_rows(|targets| targets.copy_rows(&support)),
            class_sizes: support_by_class.iter().map(Vec::len).collect(),
            coefficients,
            rho: problems.iter().map(|problem| problem.rho).collect(),
            report: Some(Report {
                support: support.into_iter().map(|row| row as usize).collect(),
                problems,
                unscaled,
            }),
            evaluators: EvaluatorCache::default(),
        }
    }
}
