//! `faultwise svm predict`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use faultwise_svm::libsvm::{Examples, Fitted, Model, PredictionMetrics};
use serde::Serialize;

use super::metrics::{Metrics, write_error_scale};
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
    /// The data to predict for, scaled like the training data. Its labels are used only to score
    /// the predictions
    data: PathBuf,
    /// A model that `faultwise svm train` or LIBSVM wrote
    model: PathBuf,
    /// Where to write the predictions, one on each line
    output: PathBuf,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let inputs = [arguments.data.as_path(), &arguments.model];
    let output = Output::new(&arguments.output, FileKind::SvmPredictions, &inputs)?;
    let with_probabilities = arguments.probabilities == 1;
    let (model, examples) =
        rayon::join(|| Model::open(&arguments.model), || Examples::open(&arguments.data));
    let model = model?;
    let examples = examples?;
    ensure!(
        model.has_probabilities() || !with_probabilities,
        "{} has no probabilities; train it with -b 1",
        arguments.model.display()
    );
    if model.has_probabilities() && !with_probabilities {
        console.remark("The model has probabilities, which -b 1 would use.");
    }
    let predictions = model.predict(&examples, with_probabilities)?;
    output.write(console, |out| predictions.write(out))?;
    if output.is_stdout() || console.is_hushed() {
        return Ok(());
    }
    let error_scale = match model.fitted() {
        Fitted::Regressor(model) if with_probabilities => model.error_scale(),
        _ => None,
    };
    let metrics = PredictionMetrics::new(&predictions.labels, examples.labels());
    let metrics = Metrics::new(metrics, model.svm_type().is_regression());
    console.answer(&PredictionSummary { metrics, error_scale })
}

#[derive(Serialize)]
struct PredictionSummary {
    #[serde(flatten)]
    metrics: Metrics,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_scale: Option<f64>,
}

impl Answer for PredictionSummary {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(scale) = self.error_scale {
            write_error_scale(out, "sigma=", scale)?;
        }
        self.metrics.write_prediction_lines(out, " (classification)")
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.metrics.write_csv(out)
    }
}
