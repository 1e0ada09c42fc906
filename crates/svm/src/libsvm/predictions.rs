//! The output of `svm-predict`, and the metrics that it prints.

use std::io::{self, Write};

use ndarray::Array2;

use super::PrintfG;

/// The predictions for a data file.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// The predicted class or value of each row.
    pub labels: Vec<f64>,
    /// For each row, the probability of each class, or of being normal and of being an outlier.
    pub probabilities: Option<Array2<f64>>,
    /// The first line of the output file, if there are probabilities.
    pub(super) header: String,
}

impl Predictions {
    pub(crate) fn with_probabilities(
        labels: Vec<f64>,
        classes: &[i32],
        table: Array2<f64>,
    ) -> Self {
        let classes: String = classes.iter().map(|class| format!(" {class}")).collect();
        Self { labels, probabilities: Some(table), header: format!("labels{classes}") }
    }

    pub(crate) fn without_probabilities(labels: impl IntoIterator<Item = f64>) -> Self {
        Self { labels: labels.into_iter().collect(), probabilities: None, header: String::new() }
    }

    /// Writes the output file of `svm-predict`.
    ///
    /// # Errors
    /// Whatever `out` reports.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(probabilities) = &self.probabilities else {
            for &label in &self.labels {
                writeln!(out, "{}", PrintfG::new(label, 17))?;
            }
            return Ok(());
        };
        writeln!(out, "{}", self.header)?;
        for (&label, row) in self.labels.iter().zip(probabilities.rows()) {
            write!(out, "{}", PrintfG::new(label, 17))?;
            for &probability in row {
                write!(out, " {}", PrintfG::new(probability, 6))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

/// The metrics by which LIBSVM's programs compare predictions with the true labels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictionMetrics {
    /// The number of rows.
    pub rows: usize,
    /// The number of rows that were predicted exactly.
    pub correct: usize,
    /// The mean of the squared errors.
    pub mean_squared_error: f64,
    /// The square of Pearson's correlation, which is NaN if either side is constant.
    pub squared_correlation: f64,
}

impl PredictionMetrics {
    /// Computes the metrics over as many rows as both slices have.
    pub fn new(predicted: &[f64], actual: &[f64]) -> Self {
        let pairs = || predicted.iter().copied().zip(actual.iter().copied());
        let rows = pairs().len();
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            pairs().map(|(predicted, actual)| term(predicted, actual)).sum::<f64>() / rows as f64
        };
        let mean_predicted = mean(&|predicted, _| predicted);
        let mean_actual = mean(&|_, actual| actual);
        let predicted_variance = mean(&|predicted, _| (predicted - mean_predicted).powi(2));
        let actual_variance = mean(&|_, actual| (actual - mean_actual).powi(2));
        let covariance =
            mean(&|predicted, actual| (predicted - mean_predicted) * (actual - mean_actual));
        Self {
            rows,
            correct: pairs().filter(|(predicted, actual)| predicted == actual).count(),
            mean_squared_error: mean(&|predicted, actual| (predicted - actual).powi(2)),
            squared_correlation: covariance.powi(2) / (predicted_variance * actual_variance),
        }
    }

    /// The fraction of rows that were predicted exactly.
    pub fn accuracy(&self) -> f64 {
        self.correct as f64 / self.rows as f64
    }
}
