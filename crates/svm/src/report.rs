//! How training went.

use faultwise_core::Stop;
use serde::{Deserialize, Serialize};

use crate::source::Source;

/// A value beyond this is far from the scale that the defaults expect.
const LARGEST_SCALED: f64 = 30.0;

/// How training went. A model read from LIBSVM's file has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The training row of each support vector.
    pub support: Vec<usize>,
    /// One problem, or in a classifier one for each pair of classes.
    pub problems: Vec<Solved>,
    /// The column that is likely to blame, if a problem stopped short.
    pub unscaled: Option<Unscaled>,
}

/// The solution of one dual problem.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Solved {
    /// The dual objective, as LIBSVM states it.
    pub objective: f64,
    /// What is subtracted from the weighted kernel values to give a decision value.
    pub rho: f64,
    /// The setting with which the sister formulation gives the same machine.
    pub equivalent: Option<Equivalent>,
    /// The rows whose coefficient is not zero.
    pub support_vectors: usize,
    /// The rows whose coefficient is at its bound.
    pub bounded_vectors: usize,
    /// The steps taken, nearly all of which moved two coefficients.
    pub iterations: u64,
    /// Why the solver stopped.
    pub stop: Stop,
}

/// A setting that a solution implies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Equivalent {
    /// Of a C-SVC or an epsilon-SVR.
    Nu(f64),
    /// Of a nu-SVC.
    C(f64),
    /// Of a nu-SVR.
    Epsilon(f64),
}

/// The column with the largest values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unscaled {
    /// Its number, from 0.
    pub column: usize,
    /// Its value that lies farthest from zero.
    pub value: f64,
}

impl Unscaled {
    pub(crate) fn find(inputs: &dyn Source) -> Option<Self> {
        let mut largest = Self { column: 0, value: 0.0 };
        inputs.visit(inputs.all_rows(), |_, row| {
            for (column, value) in row.cells() {
                if value.abs() > largest.value.abs() {
                    largest = Self { column, value };
                }
            }
        });
        (largest.value.abs() > LARGEST_SCALED).then_some(largest)
    }
}

impl Report {
    /// Whether every problem was solved to the tolerance.
    pub fn converged(&self) -> bool {
        self.problems.iter().all(|problem| problem.stop.converged())
    }

    /// What to tell the user, if training stopped short: what happened, and what may help.
    pub fn warning(&self) -> Option<String> {
        self.warning_with(|column| format!("column {column}"))
    }

    pub(crate) fn warning_with(&self, name: impl Fn(usize) -> String) -> Option<String> {
        let Solved { stop, iterations, .. } =
            self.problems.iter().find(|it| !it.stop.converged())?;
        let advice = match self.unscaled {
            Some(Unscaled { column, value }) => format!(
                "the features are not scaled, as {} reaches {value:e}; scale each to about [-1, 1]",
                name(column)
            ),
            None => {
                "lower C or raise nu, or raise the tolerance or the limit on iterations".to_owned()
            }
        };
        Some(format!(
            "training {stop} after {iterations} steps, so the model is not optimal: {advice}"
        ))
    }
}
