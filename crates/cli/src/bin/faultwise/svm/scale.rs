//! `faultwise svm scale`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use faultwise_svm::libsvm::{Examples, Scaling};

use super::output::Output;
use crate::console::Console;
use crate::output::FileKind;

/// Print a data file with each feature scaled to one range, as svm-scale does
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub(super) struct Arguments {
    /// The lower limit of the features. With 0, sparse data stays sparse
    #[arg(short, default_value_t = -1.0, allow_hyphen_values = true)]
    lower: f64,
    /// The upper limit of the features
    #[arg(short, default_value_t = 1.0, allow_hyphen_values = true)]
    upper: f64,
    /// Scale the labels too
    #[arg(short = 'y', num_args = 2, allow_hyphen_values = true, value_names = ["LOWER", "UPPER"], action = clap::ArgAction::Set)]
    labels: Option<Vec<f64>>,
    /// Save the ranges, to scale other files the same way
    #[arg(short, value_name = "FILE", conflicts_with = "restore")]
    save: Option<PathBuf>,
    /// Use saved ranges, and their limits
    #[arg(short, value_name = "FILE")]
    restore: Option<PathBuf>,
    /// The data to scale
    data: PathBuf,
}

const EXAMPLES: &str = "\
Examples:
  faultwise svm scale -s ranges train.txt > train.scaled
  faultwise svm scale -r ranges test.txt > test.scaled";

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    ensure!(console.is_for_a_person(), "svm scale prints a data file, so it takes no --format");
    let mut range_file = None;
    if let Some(path) = &arguments.save {
        let output = Output::new(path, FileKind::SvmRanges, &[&arguments.data])?;
        ensure!(!output.is_stdout(), "-s needs a file, as the scaled data goes to standard output");
        range_file = Some(output);
    }

    let examples = Examples::open(&arguments.data)?;
    let label_limits = arguments.labels.as_ref().map(|limits| (limits[0], limits[1]));
    let scaling = match &arguments.restore {
        None => Scaling::fit(&examples, (arguments.lower, arguments.upper), label_limits)?,
        Some(path) => {
            let scaling = Scaling::open(path)?;
            ensure!(
                label_limits.is_none() || scaling.scales_labels(),
                "-y needs the labels' range, which {} lacks",
                path.display()
            );
            warn_of_unknown_features(&scaling.unknown_features(&examples), path, console);
            scaling
        }
    };
    if let Some(file) = range_file {
        file.write(console, |out| scaling.write(out))?;
    }

    let values_read = examples.inputs().stored();
    let mut values_written = 0;
    console.print(|out| {
        values_written = scaling.write_scaled(&examples, out)?;
        Ok(())
    })?;
    if values_written > 2 * values_read && arguments.restore.is_none() {
        console.remark(format_args!(
            "Scaling turned {values_read} non-zero values into {values_written}. With -l 0, \
             non-negative features stay sparse."
        ));
    }
    Ok(())
}

fn warn_of_unknown_features(features: &[usize], range_file: &Path, console: &Console) {
    let [first, others @ ..] = features else { return };
    let more =
        if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    console.warning(format_args!(
        "{} has no range for feature {first}{more}, which it leaves out",
        range_file.display()
    ));
}
