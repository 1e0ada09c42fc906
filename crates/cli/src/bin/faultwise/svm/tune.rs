//! `faultwise svm tune`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use faultwise_core::{GridSearch, Seed};
use faultwise_report::write_csv;
use faultwise_svm::libsvm::{Examples, PrintfG, SvmType};
use serde::Serialize;

use super::options::TrainOptions;
use crate::console::{Answer, Console, STRONG};

/// Search for the -c and -g that cross-validate best
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  faultwise svm tune -v 10 train.scaled")]
#[command(mut_arg("-c", |option| option.hide(true)), mut_arg("-g", |option| option.hide(true)), mut_arg("-b", |option| option.hide(true)))]
pub(super) struct Arguments {
    /// The training data, with each feature scaled
    data: PathBuf,
    #[command(flatten)]
    options: TrainOptions,
    /// The number of folds
    #[arg(short = 'v', value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
}

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let mut options = arguments.options.0.clone().seed(seed);
    // The search chooses these two, so the values that were given are not checked.
    options.set("-c", "1")?;
    options.set("-g", "0")?;
    options.check()?;
    ensure!(
        !matches!(options.svm_type(), SvmType::NuSvc | SvmType::OneClass),
        "{} has no C to tune; use -s 0, 3 or 4",
        options.svm_type().name()
    );
    let examples = Examples::open(&arguments.data)?;
    if let Some(warning) = options.unscaled_warning(&examples) {
        console.warning(warning);
    }
    let folds = options.folds(&examples, arguments.folds as usize)?;
    let tuned = options.tune(&examples, &folds, &GridSearch::new(), &console.progress())?;
    let is_regression = options.svm_type().is_regression();
    console.answer(&BestParameters {
        c: tuned.search.point[0],
        gamma: options.has_gamma().then(|| tuned.search.point[1]),
        accuracy: (!is_regression).then_some(tuned.score),
        mean_squared_error: is_regression.then_some(-tuned.score),
        candidates: tuned.search.evaluations,
    })
}

#[derive(Serialize)]
struct BestParameters {
    c: f64,
    gamma: Option<f64>,
    accuracy: Option<f64>,
    mean_squared_error: Option<f64>,
    candidates: u64,
}

impl Answer for BestParameters {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "Train with {STRONG}-c {}", PrintfG::new(self.c, 6))?;
        if let Some(gamma) = self.gamma {
            write!(out, " -g {}", PrintfG::new(gamma, 6))?;
        }
        writeln!(out, "{STRONG:#}")?;
        if let Some(accuracy) = self.accuracy {
            write!(out, "Its cross-validated accuracy is {}%.", PrintfG::new(100.0 * accuracy, 4))?;
        }
        if let Some(error) = self.mean_squared_error {
            write!(out, "Its cross-validated mean squared error is {}.", PrintfG::new(error, 4))?;
        }
        writeln!(
            out,
            " As the best of {} candidates, that is slightly optimistic.",
            self.candidates
        )
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let row =
            [Some(self.c), self.gamma, self.accuracy, self.mean_squared_error].map(Into::into);
        write_csv(out, ["c", "gamma", "accuracy", "mean_squared_error"], [row])
    }
}
