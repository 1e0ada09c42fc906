//! Cross-validation (`-v`), and the search for C and epsilon (`-C`).
//!
//! A fold is held out by giving its rows a weight of 0, so the data is never copied. The search
//! follows Chu et al. (2015) and Hsia and Lin (2020). It starts from a C so small that the model is
//! trivial, and doubles it until the weights no longer change. Each fit starts from the one before.

use faultwise_core::{Folds, Monitor, all_or_first_error};
use rayon::prelude::*;

use super::model::winner;
use super::training::Prepared;
use super::{Examples, ExamplesError, OptionError, Options, PredictionMetrics, SolverType};
use crate::linear::Fit;

/// The search ends once this many values of C in a row have given the same weights.
const MAX_UNCHANGED: usize = 5;
/// The number of values of epsilon, evenly spaced from 0 up to the largest target.
const EPSILON_STEPS: usize = 20;

/// The cross-validated result of one setting.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The value of `-c`.
    pub c: f64,
    /// In regression, the value of `-p`.
    pub epsilon: Option<f64>,
    /// The metrics of the held-out predictions.
    pub metrics: PredictionMetrics,
}

/// The result of `-C`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Search {
    /// The type that was searched for.
    pub solver_type: SolverType,
    /// The settings that were tried, in order.
    pub trials: Vec<Trial>,
    /// The first one with the highest accuracy, or in regression the lowest squared error.
    pub best: Trial,
    /// The warning of the first fit that did not converge, if any.
    pub warning: Option<String>,
}

struct Validation<'a> {
    data: Prepared<'a>,
    folds: Folds,
    monitor: &'a dyn Monitor,
    /// For each fold, the fit from which the next one starts.
    starts: Vec<Option<Fit>>,
    warning: Option<String>,
}

/// The predictions for the held-out rows of one fold.
struct FoldResult {
    rows: Vec<usize>,
    predicted: Vec<f64>,
    /// The fit, if the next one will start from it.
    fit: Option<Fit>,
    warning: Option<String>,
}

impl<'a> Validation<'a> {
    fn new(
        options: &Options,
        examples: &'a Examples,
        count: usize,
        monitor: &'a dyn Monitor,
    ) -> Result<Self, ExamplesError> {
        let data = Prepared::new(options, examples)?;
        let rows = examples.labels().len();
        let count = count.min(rows.max(2));
        let folds = if data.labels.is_empty() {
            Folds::shuffled(rows, count, options.seed)
        } else {
            Folds::stratified(&data.classes.of_row, count, options.seed)
        };
        let folds = folds.map_err(|cause| ExamplesError::new(examples, cause.into()))?;
        let starts = (0..count).map(|_| None).collect();
        Ok(Self { data, folds, monitor, starts, warning: None })
    }

    fn predict_fold(
        &self,
        options: &Options,
        index: usize,
        keeps_fit: bool,
    ) -> Result<FoldResult, ExamplesError> {
        let Prepared { matrix, labels, .. } = &self.data;
        let rows = self.folds.fold(index).test;
        let mut weights = vec![1.0; matrix.rows()];
        for &row in &rows {
            weights[row] = 0.0;
        }
        let start = self.starts[index].as_ref();
        let fit = self.data.train(options, Some(&weights), start, self.monitor)?;
        let predict = |&row: &usize| {
            let scores = fit.scores(matrix, row);
            if labels.is_empty() { scores[0] } else { labels[winner(scores.view())].into() }
        };
        let predicted = rows.iter().map(predict).collect();
        let warning = fit.report.warning();
        Ok(FoldResult { rows, predicted, fit: keeps_fit.then_some(fit), warning })
    }

    /// Returns the metrics, and whether every fold kept the weights that it started from.
    fn run(
        &mut self,
        options: &Options,
        keeps_fits: bool,
    ) -> Result<(PredictionMetrics, bool), ExamplesError> {
        let folds = (0..self.folds.count()).into_par_iter();
        let results = folds.map(|index| self.predict_fold(options, index, keeps_fits));
        let actual = self.data.examples.labels();
        let mut predicted = vec![0.0; actual.len()];
        let mut is_unchanged = true;
        for (fold, start) in all_or_first_error(results)?.into_iter().zip(&mut self.starts) {
            for (row, prediction) in fold.rows.into_iter().zip(fold.predicted) {
                predicted[row] = prediction;
            }
            is_unchanged &= match (&fold.fit, &start) {
                (Some(fit), Some(start)) => fit.weights == start.weights,
                _ => false,
            };
            *start = fold.fit;
            self.warning = self.warning.take().or(fold.warning);
        }
        Ok((PredictionMetrics::new(&predicted, actual), is_unchanged))
    }

    /// Tries each C, with the other `options` fixed.
    fn search_c(
        &mut self,
        options: &Options,
        trials: &mut Vec<Trial>,
    ) -> Result<(), ExamplesError> {
        let is_regression = options.solver_type().is_regression();
        let max_c = if is_regression { 1_048_576.0 } else { 1024.0 };
        let mut c = options.c.unwrap_or_else(|| self.smallest_useful_c(options)).min(max_c);
        let mut unchanged = 0;
        self.starts.fill_with(|| None);
        while c <= max_c && unchanged < MAX_UNCHANGED {
            let (metrics, is_unchanged) =
                self.run(&Options { c: Some(c), ..options.clone() }, true)?;
            trials.push(Trial { c, epsilon: options.epsilon.filter(|_| is_regression), metrics });
            unchanged = if is_unchanged { unchanged + 1 } else { 0 };
            c *= 2.0;
        }
        Ok(())
    }

    /// A power of two below which the loss of every row stays close to that of zero weights.
    fn smallest_useful_c(&self, options: &Options) -> f64 {
        let matrix = &self.data.matrix;
        let largest_norm = matrix.max_squared_norm();
        let bound = match options.solver_type() {
            SolverType::Logistic => 1.0 / matrix.rows() as f64,
            SolverType::SquaredHinge => 0.5 / matrix.rows() as f64,
            _ => {
                let sizes = self.data.examples.labels().iter().map(|target| target.abs());
                let excess = |size: f64| (size - options.epsilon.unwrap_or(0.0)).max(0.0);
                let loss: f64 = sizes.clone().map(|size| excess(size).powi(2)).sum();
                if loss == 0.0 {
                    f64::INFINITY
                } else {
                    loss / (800.0 * sizes.sum::<f64>().powi(2))
                }
            }
        };
        (bound / largest_norm).log2().floor().exp2().max(f64::MIN_POSITIVE)
    }
}

impl Options {
    /// Predicts each of `folds` random folds from the others, as `-v` does. Returns the metrics, and
    /// the warning of the first fit that did not converge, if any.
    ///
    /// # Errors
    /// There are fewer than two folds or rows, or the data cannot be trained on.
    pub fn cross_validate(
        &self,
        examples: &Examples,
        folds: usize,
        monitor: &dyn Monitor,
    ) -> Result<(PredictionMetrics, Option<String>), ExamplesError> {
        let mut validation = Validation::new(self, examples, folds, monitor)?;
        let (metrics, _) = validation.run(self, false)?;
        Ok((metrics, validation.warning))
    }

    /// Searches for the best `-c`, and in regression `-p`, as `-C` does. If they are set, they are the
    /// smallest C and the largest epsilon that are tried. The default of `-s` is 2 here.
    ///
    /// # Errors
    /// As for [`cross_validate`](Self::cross_validate), or `-s` is not 0, 2 or 11.
    pub fn search(
        &self,
        examples: &Examples,
        folds: usize,
        monitor: &dyn Monitor,
    ) -> Result<Search, ExamplesError> {
        let solver_type = self.solver_type.unwrap_or(SolverType::SquaredHinge);
        if !matches!(solver_type as u8, 0 | 2 | 11) {
            let value = (solver_type as u8).to_string();
            let expected = "0, 2 or 11 with -C";
            return Err(OptionError::Value { option: "-s".into(), value, expected }.into());
        }
        let mut options = Self { solver_type: Some(solver_type), ..self.clone() };
        let mut validation = Validation::new(&options, examples, folds, monitor)?;
        let mut trials = Vec::new();
        if solver_type.is_regression() {
            let largest = examples.labels().iter().map(|target| target.abs()).fold(0.0, f64::max);
            for step in (0..EPSILON_STEPS).rev() {
                let epsilon = step as f64 * largest / EPSILON_STEPS as f64;
                if self.epsilon.is_none_or(|max| epsilon <= max) {
                    options.epsilon = Some(epsilon);
                    validation.search_c(&options, &mut trials)?;
                }
            }
        } else {
            validation.search_c(&options, &mut trials)?;
        }
        let error = |trial: &Trial| match trial.epsilon {
            Some(_) => trial.metrics.mean_squared_error,
            None => -trial.metrics.accuracy(),
        };
        let best = trials.iter().min_by(|a, b| error(a).total_cmp(&error(b)));
        let best = *best.expect("the search tries at least one setting");
        Ok(Search { solver_type, trials, best, warning: validation.warning })
    }
}
