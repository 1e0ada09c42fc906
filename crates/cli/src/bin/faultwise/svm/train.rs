//! `faultwise svm train`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use faultwise_core::{Learner, Seed};
use faultwise_report::{Cell, write_csv};
use faultwise_svm::libsvm::{Examples, Fitted, Model, Options};
use faultwise_svm::{EquivalentParameter, SolutionSummary};
use serde::Serialize;

use super::metrics::{Metrics, libsvm_number, write_error_scale};
use super::options::TrainOptions;
use super::output::{Output, model_path};
use crate::console::{Answer, Console};
use crate::output::FileKind;

/// Train a model, as svm-train does
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The training data, preferably with each feature scaled
    data: PathBuf,
    /// Where to write the model [default: DATA.model, in the current folder]
    model: Option<PathBuf>,
    #[command(flatten)]
    options: TrainOptions,
    /// Cross-validate with N folds instead of writing a model
    #[arg(short = 'v', value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    folds: Option<u32>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise svm train -c 10 -g 0.5 -w1 3 train.scaled my.model
  faultwise svm train -s 3 -p 0.2 -v 5 prices.scaled";

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let options = arguments.options.0.clone().seed(seed);
    options.check()?;
    match arguments.folds {
        Some(folds) => cross_validate(&arguments.data, &options, folds as usize, console),
        None => train(arguments, &options, console),
    }
}

fn read_examples(path: &Path, options: &Options, console: &Console) -> Result<Examples> {
    let examples = Examples::open(path)?;
    for class in options.unused_class_weights(&examples) {
        console.warning(format_args!(
            "-w{class} does nothing: it needs a C-SVC and rows of that class"
        ));
    }
    Ok(examples)
}

fn cross_validate(data: &Path, options: &Options, folds: usize, console: &Console) -> Result<()> {
    let examples = read_examples(data, options, console)?;
    let folds = options.folds(&examples, folds)?;
    let (metrics, warning) = options.cross_validate(&examples, &folds, &console.progress())?;
    if let Some(warning) = warning {
        console.warning(warning);
    }
    console.answer(&ValidationSummary(Metrics::new(metrics, options.svm_type().is_regression())))
}

fn train(arguments: &Arguments, options: &Options, console: &Console) -> Result<()> {
    let data = &arguments.data;
    let model_path = model_path(data, arguments.model.as_deref())?;
    let output = Output::new(&model_path, FileKind::SvmModel, &[data])?;
    let model = options.fit_with(&read_examples(data, options, console)?, &console.progress())?;
    if let Some(warning) = model.warning() {
        console.warning(warning);
    }
    output.write(console, |out| model.write(out))?;
    if output.is_stdout() || console.is_hushed() {
        return Ok(());
    }
    console.answer(&TrainingSummary::new(&model))
}

#[derive(Serialize)]
struct TrainingSummary<'a> {
    svm_type: &'static str,
    classes: Option<&'a [i32]>,
    support_vectors: usize,
    converged: bool,
    error_scale: Option<f64>,
    problems: &'a [SolutionSummary],
}

impl<'a> TrainingSummary<'a> {
    fn new(model: &'a Model) -> Self {
        let (classes, error_scale) = match model.fitted() {
            Fitted::Classifier(model) => (Some(model.classes()), None),
            Fitted::Regressor(model) => (None, model.error_scale()),
            Fitted::Region(_) => (None, None),
        };
        let report = model.machine().report().expect("the model was just trained");
        Self {
            svm_type: model.svm_type().name(),
            classes,
            support_vectors: report.support.len(),
            converged: report.converged(),
            error_scale,
            problems: &report.problems,
        }
    }
}

impl Answer for TrainingSummary<'_> {
    /// Prints the same lines as `svm-train`.
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        for problem in self.problems {
            writeln!(out, "*\noptimization finished, #iter = {}", problem.iterations)?;
            match problem.equivalent {
                Some(EquivalentParameter::Nu(nu)) => writeln!(out, "nu = {nu:.6}")?,
                Some(EquivalentParameter::C(c)) => writeln!(out, "C = {c:.6}")?,
                Some(EquivalentParameter::Epsilon(epsilon)) => {
                    writeln!(out, "epsilon = {epsilon:.6}")?
                }
                None => {}
            }
            writeln!(out, "obj = {:.6}, rho = {:.6}", problem.objective, problem.rho)?;
            writeln!(out, "nSV = {}, nBSV = {}", problem.support_vectors, problem.bounded_vectors)?;
        }
        if self.classes.is_some() {
            writeln!(out, "Total nSV = {}", self.support_vectors)?;
        }
        if let Some(scale) = self.error_scale {
            write_error_scale(out, "sigma= ", scale)?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let header =
            ["objective", "rho", "support_vectors", "bounded_vectors", "iterations", "stop"];
        let row = |problem: &SolutionSummary| -> [Cell<'_>; 6] {
            [
                problem.objective.into(),
                problem.rho.into(),
                problem.support_vectors.into(),
                problem.bounded_vectors.into(),
                problem.iterations.into(),
                problem.stop.to_string().into(),
            ]
        };
        write_csv(out, header, self.problems.iter().map(row))
    }
}

#[derive(Serialize)]
pub(super) struct ValidationSummary(pub(super) Metrics);

impl Answer for ValidationSummary {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        match self.0 {
            Metrics::Classification { accuracy, .. } => {
                writeln!(out, "Cross Validation Accuracy = {}%", libsvm_number(100.0 * accuracy))
            }
            Metrics::Regression { mean_squared_error, squared_correlation, .. } => {
                let error = libsvm_number(mean_squared_error);
                let correlation = libsvm_number(squared_correlation);
                writeln!(out, "Cross Validation Mean squared error = {error}")?;
                writeln!(out, "Cross Validation Squared correlation coefficient = {correlation}")
            }
        }
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.write_csv(out)
    }
}
