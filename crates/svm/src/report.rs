//! The report on how training went.

use faultwise_core::Stop;
use serde::{Deserialize, Serialize};

use crate::rows::RowSource;

/// A feature with a larger magnitude than this is reported as unscaled.
const MAX_SCALED_VALUE: f64 = 30.0;

/// How training went. A model read from LIBSVM's file has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The training row of each support vector.
    pub support: Vec<usize>,
    /// The solution of each dual problem. A classifier has one for each pair of classes.
    pub problems: Vec<SolutionSummary>,
    /// A feature that is far from the range of -1 to 1, if the learner did not scale its inputs.
    pub unscaled: Option<UnscaledColumn>,
}

/// A summary of the solution of one dual problem.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SolutionSummary {
    /// The dual objective, as LIBSVM states it.
    pub objective: f64,
    /// The negated bias: a decision value is the weighted sum of kernel values minus this.
    pub rho: f64,
    /// The parameter with which the other formulation (C or nu) would give the same machine.
    pub equivalent: Option<EquivalentParameter>,
    /// The number of rows whose coefficient is not zero.
    pub support_vectors: usize,
    /// The number of rows whose coefficient is at its bound.
    pub bounded_vectors: usize,
    /// The number of solver steps, nearly all of which changed two coefficients.
    pub iterations: u64,
    /// Why the solver stopped.
    pub stop: Stop,
}

/// The parameter with which the other formulation would give the same machine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EquivalentParameter {
    /// The nu that corresponds to a C-SVC or an epsilon-SVR.
    Nu(f64),
    /// The C that corresponds to a nu-SVC.
    C(f64),
    /// The epsilon that corresponds to a nu-SVR.
    Epsilon(f64),
}

/// The column with the largest values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UnscaledColumn {
    /// Its index, from 0.
    pub column: usize,
    /// Its value that lies farthest from zero.
    pub value: f64,
}

impl UnscaledColumn {
    /// The message about this column, which `column_name` names.
    pub(crate) fn warning(self, column_name: impl Fn(usize) -> String) -> String {
        // Single precision prints a value without a long tail of digits.
        let value = self.value as f32;
        let name = column_name(self.column);
        format!(
            "the features are not scaled, as {name} reaches {value:?}; scale each to about [-1, 1]"
        )
    }

    /// Does the same as [`find`](Self::find), and is much faster if nothing is found.
    #[cfg(feature = "libsvm")]
    pub(crate) fn find_sparse(inputs: &faultwise_math::SparseRows<f64>) -> Option<Self> {
        let is_large = |value: &f64| value.abs() > MAX_SCALED_VALUE;
        let has_large = inputs.values().iter().fold(false, |any, value| any | is_large(value));
        if has_large { Self::find(&faultwise_math::InputView::Sparse(inputs)) } else { None }
    }

    pub(crate) fn find(inputs: &dyn RowSource) -> Option<Self> {
        let mut largest = Self { column: 0, value: 0.0 };
        inputs.visit(inputs.all_rows(), |_, row| {
            for (column, value) in row.cells() {
                if value.abs() > largest.value.abs() {
                    largest = Self { column, value };
                }
            }
        });
        (largest.value.abs() > MAX_SCALED_VALUE).then_some(largest)
    }
}

impl Report {
    /// Whether every problem was solved to the tolerance.
    pub fn converged(&self) -> bool {
        self.problems.iter().all(|problem| problem.stop.converged())
    }

    /// If training did not converge or the features are unscaled, a message that says so and what
    /// may help.
    pub fn warning(&self) -> Option<String> {
        self.warning_with(|column| format!("column {column}"))
    }

    /// Like [`warning`](Self::warning), with a function that names the columns.
    pub(crate) fn warning_with(&self, column_name: impl Fn(usize) -> String) -> Option<String> {
        let unscaled = self.unscaled.map(|unscaled| unscaled.warning(column_name));
        let Some(SolutionSummary { stop, iterations, .. }) =
            self.problems.iter().find(|problem| !problem.stop.converged())
        else {
            return unscaled;
        };
        let advice = unscaled.unwrap_or_else(|| {
            "lower C or raise nu, or raise the tolerance or the limit on iterations".to_owned()
        });
        Some(format!(
            "training {stop} after {iterations} steps, so the model is not optimal: {advice}"
        ))
    }
}
