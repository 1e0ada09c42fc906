//! `faultwise svm linear predict`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use faultwise_svm::liblinear::{Examples, Model, PredictionMetrics};
use serde::Serialize;

use crate::console::{Answer, Console};
use crate::output::FileKind;
use crate::svm::metrics::Metrics;
use crate::svm::output::Output;

/// Predict with a linear model, as LIBLINEAR's predict does
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  faultwise svm linear predict -b 1 test.scaled linear.model predictions.txt",
    args_override_self = true
)]
pub(super) struct Arguments {
    /// Whether to write probabilities too, which needs logistic regression
    #[arg(short = 'b', value_name = "0|1", default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=1))]
    probabilities: u8,
    /// The data to predict for, scaled like the training data. Its labels are used only to score
    /// the predictions
    data: PathBuf,
    /// A model that `faultwise svm linear train` or LIBLINEAR wrote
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
        model.solver_type().is_logistic() || !with_probabilities,
        "{} has no probabilities; train it with -s 0, 6 or 7",
        arguments.model.display()
    );
    let predictions = model.predict(&examples, with_probabilities)?;
    output.write(console, |out| predictions.write(out))?;
    if output.is_stdout() || console.is_hushed() {
        return Ok(());
    }
    let metrics = PredictionMetrics::new(&predictions.labels, examples.labels());
    console.answer(&PredictionSummary(Metrics::new(metrics, model.solver_type().is_regression())))
}

#[derive(Serialize)]
struct PredictionSummary(Metrics);

impl Answer for PredictionSummary {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.write_prediction_lines(out, "")
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.write_csv(out)
    }
}
