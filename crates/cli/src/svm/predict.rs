//! `faultwise svm predict`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use faultwise_report::write_csv;
use faultwise_svm::libsvm::{Agreement, Examples, Fitted, General, Model};
use serde::Serialize;

use super::output::Output;
use crate::console::{Answer, Console};
use crate::output::FileKind;

/// Predict with a model, as svm-predict does
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  faultwise svm predict -b 1 test.scaled my.model predictions.txt",
    args_override_self = true
)]
pub(super) struct Arguments {
    /// Whether to write probabilities too, and predict the most probable class
    #[arg(short = 'b', value_name = "0|1", default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=1))]
    probabilities: u8,
    /// The rows to predict for, scaled like those of training. Their labels only serve to score
    data: PathBuf,
    /// A model of `faultwise svm train` or of LIBSVM
    model: PathBuf,
    /// Where to write a line for each row
    output: PathBuf,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let (output, probabilities) = (
        Output::new(
            &arguments.output,
            FileKind::SvmPredictions,
            &[&arguments.data, &arguments.model],
        )?,
        arguments.probabilities == 1,
    );
    let (model, examples) =
        rayon::join(|| Model::open(&arguments.model), || Examples::open(&arguments.data));
    let (model, examples) = (model?, examples?);
    ensure!(
        model.has_probabilities() || !probabilities,
        "{} has no probabilities; train it with -b 1",
        arguments.model.display()
    );
    if model.has_probabilities() && !probabilities {
        console.remark("The model has probabilities, which -b 1 would use.");
    }
    let predictions = model.predict(&examples, probabilities)?;
    output.write(console, |out| predictions.write(out))?;
    if output.is_stdout() || console.is_hushed() {
        return Ok(());
    }
    let error_scale = match model.fitted() {
        Fitted::Regressor(model) if probabilities => model.error_scale(),
        _ => None,
    };
    let agreement = Agreement::of(&predictions.labels, examples.labels());
    console.answer(&Predicted {
        figures: Figures::new(agreement, model.kind().is_regression()),
        error_scale,
    })
}

/// How well predictions match their labels.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Figures {
    Classes { rows: usize, correct: usize, accuracy: f64 },
    Amounts { rows: usize, mean_squared_error: f64, squared_correlation: f64 },
}

impl Figures {
    pub(super) fn new(agreement: Agreement, regression: bool) -> Self {
        let Agreement { rows, correct, mean_squared_error, squared_correlation, .. } = agreement;
        match regression {
            true => Self::Amounts { rows, mean_squared_error, squared_correlation },
            false => Self::Classes { rows, correct, accuracy: agreement.accuracy() },
        }
    }

    pub(super) fn csv(self, out: &mut dyn Write) -> io::Result<()> {
        let (header, row) = match self {
            Self::Classes { rows, correct, accuracy } => {
                (["rows", "correct", "accuracy"], [rows.into(), correct.into(), accuracy.into()])
            }
            Self::Amounts { rows, mean_squared_error, squared_correlation } => (
                ["rows", "mean_squared_error", "squared_correlation"],
                [rows.into(), mean_squared_error.into(), squared_correlation.into()],
            ),
        };
        write_csv(out, header, [row])
    }
}

#[derive(Serialize)]
struct Predicted {
    #[serde(flatten)]
    figures: Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_scale: Option<f64>,
}

impl Answer for Predicted {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.error_scale.map_or(Ok(()), |scale| describe_errors(out, "sigma=", scale))?;
        match self.figures {
            Figures::Classes { rows, correct, accuracy } => {
                writeln!(
                    out,
                    "Accuracy = {}% ({correct}/{rows}) (classification)",
                    General(100.0 * accuracy, 6)
                )
            }
            Figures::Amounts { mean_squared_error, squared_correlation, .. } => {
                writeln!(
                    out,
                    "Mean squared error = {} (regression)",
                    General(mean_squared_error, 6)
                )?;
                writeln!(
                    out,
                    "Squared correlation coefficient = {} (regression)",
                    General(squared_correlation, 6)
                )
            }
        }
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.figures.csv(out)
    }
}

/// The lines in which scripts find a regressor's error scale, behind a `key` that each program spells
/// in its own way.
pub(super) fn describe_errors(out: &mut dyn Write, key: &str, scale: f64) -> io::Result<()> {
    writeln!(out, "Prob. model for test data: target value = predicted value + z,")?;
    writeln!(out, "z: Laplace distribution e^(-|z|/sigma)/(2sigma),{key}{}", General(scale, 6))
}
