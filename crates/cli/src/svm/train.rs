//! `faultwise svm train`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use faultwise_core::{Learner, Seed};
use faultwise_report::{Cell, write_csv};
use faultwise_svm::libsvm::{Agreement, Examples, Fitted, General, Model};
use faultwise_svm::{Equivalent, Solved};
use serde::Serialize;

use super::options::TrainOptions;
use super::output::Output;
use super::predict::{Figures, describe_errors};
use crate::console::{Answer, Console};
use crate::output::FileKind;

/// Train a model, as svm-train does
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The rows to learn from, best with each feature scaled
    data: PathBuf,
    /// Where to write the model [default: DATA's name and .model, in this folder]
    model: Option<PathBuf>,
    #[command(flatten)]
    options: TrainOptions,
    /// Write no model, but cross-validate with N folds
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
    let read = || {
        let examples = Examples::open(&arguments.data)?;
        for class in options.idle_weights(&examples) {
            console.warning(format_args!(
                "-w{class} does nothing: it needs a C-SVC and rows of that class"
            ));
        }
        anyhow::Ok(examples)
    };
    if let Some(count) = arguments.folds {
        let examples = read()?;
        let folds = options.folds(&examples, count as usize)?;
        let (agreement, warning) =
            options.cross_validate(&examples, &folds, &console.progress())?;
        warning.inspect(|warning| console.warning(warning));
        return console.answer(&Validated::new(agreement, options.kind().is_regression()));
    }

    let named = arguments.model.is_some() || arguments.data != Path::new("-");
    ensure!(named, "the data comes from standard input, so the model needs a name");
    let mut beside = arguments.data.file_name().unwrap_or_default().to_owned();
    beside.push(".model");
    let output = Output::new(
        arguments.model.as_deref().unwrap_or(beside.as_ref()),
        FileKind::SvmModel,
        &[&arguments.data],
    )?;
    let model = options.fit_with(&read()?, &console.progress())?;
    model.warning().inspect(|warning| console.warning(warning));
    output.write(console, |out| model.write(out))?;
    if output.is_stdout() || console.is_hushed() {
        return Ok(());
    }
    console.answer(&Trained::of(&model))
}

#[derive(Serialize)]
struct Trained<'a> {
    svm_type: &'static str,
    classes: Option<&'a [i32]>,
    support_vectors: usize,
    converged: bool,
    error_scale: Option<f64>,
    problems: &'a [Solved],
}

impl<'a> Trained<'a> {
    fn of(model: &'a Model) -> Self {
        let (classes, error_scale) = match model.fitted() {
            Fitted::Classifier(model) => (Some(model.classes()), None),
            Fitted::Regressor(model) => (None, model.error_scale()),
            Fitted::Region(_) => (None, None),
        };
        let report = model.machine().report().expect("the model was just trained");
        let (svm_type, support_vectors) = (model.kind().name(), report.support.len());
        Self {
            svm_type,
            classes,
            support_vectors,
            converged: report.converged(),
            error_scale,
            problems: &report.problems,
        }
    }
}

impl Answer for Trained<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        for problem in self.problems {
            writeln!(out, "*\noptimization finished, #iter = {}", problem.iterations)?;
            match problem.equivalent {
                Some(Equivalent::Nu(nu)) => writeln!(out, "nu = {nu:.6}"),
                Some(Equivalent::C(c)) => writeln!(out, "C = {c:.6}"),
                Some(Equivalent::Epsilon(epsilon)) => writeln!(out, "epsilon = {epsilon:.6}"),
                None => Ok(()),
            }?;
            writeln!(out, "obj = {:.6}, rho = {:.6}", problem.objective, problem.rho)?;
            writeln!(out, "nSV = {}, nBSV = {}", problem.support_vectors, problem.bounded_vectors)?;
        }
        if self.classes.is_some() {
            writeln!(out, "Total nSV = {}", self.support_vectors)?;
        }
        self.error_scale.map_or(Ok(()), |scale| describe_errors(out, "sigma= ", scale))
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let header =
            ["objective", "rho", "support_vectors", "bounded_vectors", "iterations", "stop"];
        let row = |it: &Solved| -> [Cell<'_>; 6] {
            let stop = it.stop.to_string().into();
            [
                it.objective.into(),
                it.rho.into(),
                it.support_vectors.into(),
                it.bounded_vectors.into(),
                it.iterations.into(),
                stop,
            ]
        };
        write_csv(out, header, self.problems.iter().map(row))
    }
}

#[derive(Serialize)]
struct Validated(Figures);

impl Validated {
    fn new(agreement: Agreement, regression: bool) -> Self {
        Self(Figures::new(agreement, regression))
    }
}

impl Answer for Validated {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        match self.0 {
            Figures::Classes { accuracy, .. } => {
                writeln!(out, "Cross Validation Accuracy = {}%", General(100.0 * accuracy, 6))
            }
            Figures::Amounts { mean_squared_error, squared_correlation, .. } => {
                writeln!(
                    out,
                    "Cross Validation Mean squared error = {}",
                    General(mean_squared_error, 6)
                )?;
                writeln!(
                    out,
                    "Cross Validation Squared correlation coefficient = {}",
                    General(squared_correlation, 6)
                )
            }
        }
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.csv(out)
    }
}
