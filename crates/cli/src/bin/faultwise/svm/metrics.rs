//! The metrics that `svm train -v` and `svm predict` print.

use std::io::{self, Write};

use faultwise_report::write_csv;
use faultwise_svm::libsvm::{PredictionMetrics, PrintfG};
use serde::Serialize;

/// The metrics that suit one type of machine.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Metrics {
    Classification { rows: usize, correct: usize, accuracy: f64 },
    Regression { rows: usize, mean_squared_error: f64, squared_correlation: f64 },
}

impl Metrics {
    pub(super) fn new(metrics: PredictionMetrics, is_regression: bool) -> Self {
        let PredictionMetrics { rows, correct, mean_squared_error, squared_correlation, .. } =
            metrics;
        if is_regression {
            Self::Regression { rows, mean_squared_error, squared_correlation }
        } else {
            Self::Classification { rows, correct, accuracy: metrics.accuracy() }
        }
    }

    /// Writes the lines with which prediction ends. LIBSVM and LIBLINEAR differ in `accuracy_suffix`.
    pub(super) fn write_prediction_lines(
        self,
        out: &mut dyn Write,
        accuracy_suffix: &str,
    ) -> io::Result<()> {
        match self {
            Self::Classification { rows, correct, accuracy } => {
                let percent = libsvm_number(100.0 * accuracy);
                writeln!(out, "Accuracy = {percent}% ({correct}/{rows}){accuracy_suffix}")
            }
            Self::Regression { mean_squared_error, squared_correlation, .. } => {
                let error = libsvm_number(mean_squared_error);
                let correlation = libsvm_number(squared_correlation);
                writeln!(out, "Mean squared error = {error} (regression)")?;
                writeln!(out, "Squared correlation coefficient = {correlation} (regression)")
            }
        }
    }

    pub(super) fn write_csv(self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Classification { rows, correct, accuracy } => {
                let row = [rows.into(), correct.into(), accuracy.into()];
                write_csv(out, ["rows", "correct", "accuracy"], [row])
            }
            Self::Regression { rows, mean_squared_error, squared_correlation } => {
                let row = [rows.into(), mean_squared_error.into(), squared_correlation.into()];
                write_csv(out, ["rows", "mean_squared_error", "squared_correlation"], [row])
            }
        }
    }
}

/// Formats a number as LIBSVM's programs do, with `%g`.
pub(super) fn libsvm_number(value: f64) -> PrintfG {
    PrintfG::new(value, 6)
}

/// Writes the lines in which scripts look for a regressor's error scale. `svm-train` and
/// `svm-predict` differ in the `prefix` before the number.
pub(super) fn write_error_scale(out: &mut dyn Write, prefix: &str, scale: f64) -> io::Result<()> {
    writeln!(out, "Prob. model for test data: target value = predicted value + z,")?;
    writeln!(
        out,
        "z: Laplace distribution e^(-|z|/sigma)/(2sigma),{prefix}{}",
        libsvm_number(scale)
    )
}
