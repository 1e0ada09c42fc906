//! `faultwise svm linear train`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use faultwise_core::{Learner, Seed};
use faultwise_report::{Cell, write_csv};
use faultwise_svm::liblinear::{Examples, Model, Options, SolverType};
use faultwise_svm::{LinearReport, LinearSummary, Penalty};
use serde::Serialize;

use super::options::TrainOptions;
use super::search::SearchSummary;
use crate::console::{Answer, Console};
use crate::output::FileKind;
use crate::svm::metrics::Metrics;
use crate::svm::output::{Output, model_path};
use crate::svm::train::ValidationSummary;

const DEFAULT_SEARCH_FOLDS: u32 = 5;

/// Train a linear model, as LIBLINEAR's train does
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The training data, preferably with each feature or each row scaled
    data: PathBuf,
    /// Where to write the model [default: DATA.model, in the current folder]
    model: Option<PathBuf>,
    #[command(flatten)]
    options: TrainOptions,
    /// Cross-validate with N folds instead of writing a model
    #[arg(short = 'v', value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// Search for the best -c (with -s 0 or 2), or -c and -p (with -s 11), instead of writing a model
    #[arg(short = 'C')]
    search: bool,
}

const EXAMPLES: &str = "\
Examples:
  faultwise svm linear train -C train.scaled
  faultwise svm linear train -s 0 -c 4 -B 1 -w1 3 train.scaled linear.model
  faultwise svm linear train -s 11 -p 0.2 -v 5 prices.scaled";

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let options = arguments.options.0.clone().seed(seed);
    if !arguments.search && arguments.folds.is_none() {
        return train(arguments, &options, console);
    }
    let examples = read_examples(&arguments.data, &options, console)?;
    let folds = arguments.folds.unwrap_or(DEFAULT_SEARCH_FOLDS) as usize;
    if arguments.search {
        let search = options.search(&examples, folds, &console.progress())?;
        if let Some(warning) = &search.warning {
            console.warning(warning);
        }
        return console.answer(&SearchSummary::new(&search, console.is_hushed()));
    }
    let (metrics, warning) = options.cross_validate(&examples, folds, &console.progress())?;
    if let Some(warning) = warning {
        console.warning(warning);
    }
    console.answer(&ValidationSummary(Metrics::new(metrics, options.solver_type().is_regression())))
}

fn read_examples(path: &Path, options: &Options, console: &Console) -> Result<Examples> {
    let examples = Examples::open(path)?;
    for class in options.unused_class_weights(&examples) {
        console.warning(format_args!(
            "-w{class} does nothing: it needs a classifier and rows of that class"
        ));
    }
    if let Some(warning) = examples.unscaled_warning() {
        console.warning(warning);
    }
    Ok(examples)
}

fn train(arguments: &Arguments, options: &Options, console: &Console) -> Result<()> {
    let data = &arguments.data;
    let model_path = model_path(data, arguments.model.as_deref())?;
    let output = Output::new(&model_path, FileKind::LinearModel, &[data])?;
    let model = options.fit_with(&read_examples(data, options, console)?, &console.progress())?;
    let report = model.coefficients().report().expect("the model was just trained");
    if let Some(warning) = report.warning() {
        console.warning(warning);
    }
    output.write(console, |out| model.write(out))?;
    if output.is_stdout() || console.is_hushed() {
        return Ok(());
    }
    console.answer(&TrainingSummary::new(&model, report))
}

#[derive(Serialize)]
struct TrainingSummary<'a> {
    #[serde(skip)]
    kind: SolverType,
    solver_type: &'static str,
    classes: Option<&'a [i32]>,
    /// This counts the bias column.
    features: usize,
    /// For each output, the number of weights that are not zero.
    nonzero_weights: Vec<usize>,
    converged: bool,
    problems: &'a [LinearSummary],
}

impl<'a> TrainingSummary<'a> {
    fn new(model: &'a Model, report: &'a LinearReport) -> Self {
        let kind = model.solver_type();
        let weights = model.coefficients().weights();
        let intercepts = model.coefficients().intercepts();
        let mut nonzero_weights = vec![0; weights.ncols()];
        for row in weights.rows().into_iter().chain([intercepts.view()]) {
            for (count, &weight) in nonzero_weights.iter_mut().zip(row) {
                *count += usize::from(weight != 0.0);
            }
        }
        Self {
            kind,
            solver_type: kind.name(),
            classes: if kind.is_regression() { None } else { Some(model.labels()) },
            features: weights.nrows() + usize::from(model.has_bias()),
            nonzero_weights,
            converged: report.converged(),
            problems: &report.problems,
        }
    }
}

impl Answer for TrainingSummary<'_> {
    /// Prints the lines with which LIBLINEAR ends each problem.
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let sign = if self.kind.is_dual() { -1.0 } else { 1.0 };
        for (problem, nonzero) in self.problems.iter().zip(&self.nonzero_weights) {
            writeln!(out, "optimization finished, #iter = {}", problem.iterations)?;
            writeln!(out, "Objective value = {:.6}", sign * problem.objective)?;
            if self.kind.penalty() == Penalty::L1 {
                writeln!(out, "#nonzeros/#features = {nonzero}/{}", self.features)?;
            } else if !self.kind.is_logistic() {
                writeln!(out, "nSV = {}", problem.support_vectors)?;
            }
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = ["objective", "support_vectors", "iterations", "stop"];
        let row = |problem: &LinearSummary| -> [Cell<'_>; 4] {
            [
                problem.objective.into(),
                problem.support_vectors.into(),
                problem.iterations.into(),
                problem.stop.to_string().into(),
            ]
        };
        write_csv(out, header, self.problems.iter().map(row))
    }
}
