//! Turning targets into problems, and their solutions into a model.

use faultwise_core::all_or_first_error;
use ndarray::Array2;
use rayon::prelude::*;

use super::dual::{self, CrammerSinger};
use super::problem::{Context, Loss, Problem, Solution};
use super::solve::solve;
use super::{Coefficients, LinearReport, MAX_WEIGHTS, Matrix, Penalty};
use crate::SvmError;

/// The classes of the rows.
pub(crate) struct Classes {
    /// The class of each row, from 0. A row whose weight is 0 may have any class.
    pub(crate) of_row: Vec<u32>,
    /// What each class multiplies the cost of its rows by. As in LIBLINEAR, one against the rest
    /// applies this only in the class's own problem.
    pub(crate) weights: Vec<f64>,
}

/// What a model learns to predict.
#[derive(Clone, Copy)]
pub(crate) enum Targets<'a> {
    Values(&'a [f64]),
    /// With two classes there is one problem, in which class 0 is positive.
    OneVsRest(&'a Classes),
    /// The joint loss takes the place of the trainer's loss, and needs the L2 penalty.
    CrammerSinger(&'a Classes),
}

#[derive(Clone, Copy)]
pub(crate) struct Trainer<'a> {
    pub(crate) context: Context<'a>,
    pub(crate) penalty: Penalty,
    pub(crate) loss: Loss,
    pub(crate) c: f64,
    pub(crate) row_weights: Option<&'a [f64]>,
}

/// The result of training, in the columns of the [`Matrix`].
pub(crate) struct Fit {
    /// The weights of each output.
    pub(crate) weights: Vec<Vec<f64>>,
    pub(crate) report: LinearReport,
}

impl Trainer<'_> {
    /// Trains a model. A fit of the same targets with other settings may be given as `start`.
    pub(crate) fn train(&self, targets: Targets<'_>, start: Option<&Fit>) -> Result<Fit, SvmError> {
        let features = self.context.matrix.input_columns;
        let outputs = match targets {
            Targets::OneVsRest(classes) if classes.weights.len() > 2 => classes.weights.len(),
            Targets::CrammerSinger(classes) => classes.weights.len(),
            _ => 1,
        };
        if features.saturating_mul(outputs) > MAX_WEIGHTS {
            return Err(SvmError::TooManyWeights { features, outputs, max: MAX_WEIGHTS });
        }
        let solve = |output: usize, targets: &[f64], costs: &[f64]| {
            let seed = self.context.seed.derive(output as u64);
            let context = Context { seed, ..self.context };
            let problem =
                Problem { context, penalty: self.penalty, loss: self.loss, targets, costs };
            solve(problem, start.map(|fit| fit.weights[output].clone()))
        };
        let solutions = match targets {
            Targets::Values(values) => vec![solve(0, values, &self.costs(|_| 1.0))?],
            Targets::CrammerSinger(classes) => return self.crammer_singer(classes),
            Targets::OneVsRest(classes) => {
                let against_rest = |positive: usize| {
                    let sign = |&class: &u32| if class as usize == positive { 1.0 } else { -1.0 };
                    let targets: Vec<f64> = classes.of_row.iter().map(sign).collect();
                    let costs = self.costs(|row| {
                        let class = classes.of_row[row] as usize;
                        if outputs == 1 || class == positive { classes.weights[class] } else { 1.0 }
                    });
                    solve(positive, &targets, &costs)
                };
                all_or_first_error((0..outputs).into_par_iter().map(against_rest))?
            }
        };
        let (weights, problems) =
            solutions.into_iter().map(|solution| (solution.weights, solution.summary)).unzip();
        Ok(Fit { weights, report: LinearReport { problems } })
    }

    /// Returns each row's cost: C, times its weight, times its `factor`.
    fn costs(&self, factor: impl Fn(usize) -> f64) -> Vec<f64> {
        let weight = |row: usize| self.row_weights.map_or(1.0, |weights| weights[row]);
        (0..self.context.matrix.rows()).map(|row| self.c * weight(row) * factor(row)).collect()
    }

    fn crammer_singer(&self, classes: &Classes) -> Result<Fit, SvmError> {
        let Context { matrix, stopping, .. } = self.context;
        let count = classes.weights.len();
        let rows = matrix.rows();
        if rows.saturating_mul(count) > 4 * MAX_WEIGHTS {
            return Err(SvmError::TooManyClasses { max: 4 * MAX_WEIGHTS / rows });
        }
        let costs = self.costs(|row| classes.weights[classes.of_row[row] as usize]);
        let variables = CrammerSinger::new(matrix, &classes.of_row, count, &costs);
        let Solution { weights, summary } =
            dual::descend(variables, self.context, &costs, stopping.max_iterations)?;
        let stride = weights.len() / matrix.width();
        let of_class = |class| weights[class..].iter().step_by(stride).copied().collect();
        let report = LinearReport { problems: vec![summary] };
        Ok(Fit { weights: (0..count).map(of_class).collect(), report })
    }
}

impl Fit {
    /// Returns the outputs for one row of the matrix that was trained on.
    #[cfg(feature = "libsvm")]
    pub(crate) fn scores(&self, matrix: &Matrix<'_>, row: usize) -> ndarray::Array1<f64> {
        self.weights.iter().map(|weights| matrix.row(row).dot(weights)).collect()
    }

    pub(crate) fn into_coefficients(self, matrix: &Matrix<'_>) -> Coefficients {
        let bias_column = matrix.width() - 1;
        let mut weights = Array2::zeros((matrix.input_columns, self.weights.len()));
        for column in 0..bias_column {
            for (output, solved) in self.weights.iter().enumerate() {
                weights[[matrix.input_column(column), output]] = solved[column];
            }
        }
        let bias_weights = self.weights.iter().map(|solved| solved[bias_column]).collect();
        Coefficients { weights, bias_weights, bias: matrix.bias, report: Some(self.report) }
    }
}
