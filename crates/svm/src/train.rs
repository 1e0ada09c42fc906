//! From checked data to a [`Machine`].

mod dual;
mod pairs;
mod single;

use faultwise_core::{DataError, InvalidSetting, Monitor, check_weights};
use faultwise_math::{InputView, SparseRows};

pub(crate) use self::dual::{Formulation, Margin, Tube};
pub(crate) use self::pairs::train_pairs;
pub(crate) use self::single::train_single;
use crate::gram::{AnyEngine, Engine, Gram};
use crate::machine::{Machine, Prepared};
use crate::report::{Report, Solved, Unscaled};
use crate::settings::Settings;
use crate::solver::Watch;
use crate::source::Source;
use crate::{Kernel, SvmError};

/// What is to be learned from, apart from the targets.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) inputs: &'a dyn Source,
    /// For a precomputed kernel, the column that stands for each row, if it is not the row's number.
    pub(crate) serials: Option<&'a [usize]>,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) settings: &'a Settings,
    pub(crate) monitor: &'a dyn Monitor,
}

/// A row's target and weight, and what the machine says of it.
pub(crate) struct Judged {
    pub(crate) target: f64,
    pub(crate) weight: f64,
    pub(crate) decision: f64,
}

/// A job whose settings and inputs have been checked.
struct Training<'a> {
    job: Job<'a>,
    kernel: Kernel,
    /// For a precomputed kernel, the rows that pick each training row's column from a query.
    pickers: Option<SparseRows<f64>>,
    watch: Watch<'a>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        inputs: &'a dyn Source,
        weights: Option<&'a [f64]>,
        settings: &'a Settings,
        monitor: &'a dyn Monitor,
    ) -> Self {
        Self { inputs, serials: None, weights, settings, monitor }
    }

    /// Checks the inputs, and that there are as many weights and `targets`.
    pub(crate) fn check(&self, targets: usize) -> Result<(), SvmError> {
        self.inputs.check()?;
        let rows = self.inputs.rows();
        InvalidSetting::at_most("rows", rows, u32::MAX as usize / 2)?;
        DataError::same_rows("targets", rows, targets)?;
        Ok(self.weights.map_or(Ok(()), |weights| check_weights(weights, rows))?)
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

impl<'a> Training<'a> {
    fn new(job: Job<'a>) -> Result<Self, SvmError> {
        let (rows, columns) = (job.inputs.rows(), job.inputs.columns());
        let kernel = job.settings.checked_kernel(columns)?;
        let pickers = match (&kernel, job.serials) {
            (Kernel::Precomputed, None) if rows != columns => {
                return Err(SvmError::NotSquare { rows, columns });
            }
            (Kernel::Precomputed, serials) => {
                let ones = (0..rows).map(|row| [serials.map_or(row, |serials| serials[row])]);
                Some(SparseRows::from_ones(columns, ones).expect("each row has its column"))
            }
            _ => None,
        };
        Ok(Self { job, kernel, pickers, watch: Watch::new(job.monitor) })
    }

    /// Calls `work` with the rows that queries are multiplied with.
    fn with_targets<T>(&self, work: impl FnOnce(&dyn Source) -> T) -> T {
        match &self.pickers {
            Some(pickers) => work(&InputView::Sparse(pickers)),
            None => work(self.job.inputs),
        }
    }

    /// An engine that is exact enough for coefficients up to `largest`.
    fn engine(&self, targets: &dyn Source, largest: f64) -> Result<AnyEngine, SvmError> {
        // The errors of an output's terms add up like random ones, and few come near their bound.
        let terms = (targets.rows() as f64).sqrt().max(10.0) / 10.0;
        // Where rows lie far from zero, though, all values of an unbounded kernel do.
        let unbounded = matches!(self.kernel, Kernel::Linear | Kernel::Polynomial { .. });
        let growth = largest * terms * if unbounded { 4.0 } else { 1.0 };
        AnyEngine::new(&self.kernel, targets, self.job.settings.tolerance / growth)
    }

    fn gram<'g, E: Engine>(&'g self, engine: &'g E, targets: &'g dyn Source) -> Gram<'g, E> {
        Gram::new(engine, self.job.inputs, targets)
    }

    /// The model's core, from the rows of each class's support vectors and their coefficients.
    fn machine(
        &self,
        support: &[Vec<u32>],
        coefficients: Vec<Vec<f64>>,
        problems: Vec<Solved>,
    ) -> Machine {
        let rows = support.concat();
        let stopped_short = problems.iter().any(|problem| !problem.stop.converged());
        let unscaled =
            (stopped_short && self.pickers.is_none()).then(|| Unscaled::find(self.job.inputs));
        Machine {
            kernel: self.kernel.clone(),
            columns: Some(self.job.inputs.columns()),
            vectors: self.with_targets(|targets| targets.copy(&rows)),
            class_sizes: support.iter().map(Vec::len).collect(),
            coefficients,
            rho: problems.iter().map(|problem| problem.rho).collect(),
            report: Some(Report {
                support: rows.into_iter().map(|row| row as usize).collect(),
                problems,
                unscaled: unscaled.flatten(),
            }),
            prepared: Prepared::default(),
        }
    }
}
