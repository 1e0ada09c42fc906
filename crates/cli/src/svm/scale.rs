//! `faultwise svm scale`

use std::path::PathBuf;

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
    /// Save the ranges, to scale other files alike
    #[arg(short, value_name = "FILE", conflicts_with = "restore")]
    save: Option<PathBuf>,
    /// Use saved ranges, and their limits
    #[arg(short, value_name = "FILE")]
    restore: Option<PathBuf>,
    /// The rows to scale
    data: PathBuf,
}

const EXAMPLES: &str = "\
Examples:
  faultwise svm scale -s ranges train.txt > train.scaled
  faultwise svm scale -r ranges test.txt > test.scaled";

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    ensure!(console.is_for_a_person(), "svm scale prints a data file, so it takes no --format");
    let saved = arguments
        .save
        .as_deref()
        .map(|path| Output::new(path, FileKind::SvmRanges, &[&arguments.data]))
        .transpose()?;
    ensure!(
        !saved.as_ref().is_some_and(Output::is_stdout),
        "-s needs a file, as the scaled data goes to standard output"
    );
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
            if let [first, more @ ..] = &scaling.unknown_features(&examples)[..] {
                let others = if more.is_empty() {
                    String::new()
                } else {
                    format!(" and {} more", more.len())
                };
                console.warning(format_args!(
                    "{} has no range for feature {first}{others}, which it leaves out",
                    path.display()
                ));
            }
            scaling
        }
    };
    saved.map_or(Ok(()), |file| file.write(console, |out| scaling.write(out)))?;
    let (before, mut after) = (examples.inputs().stored(), 0);
    console.print(|out| scaling.write_scaled(&examples, out).map(|count| after = count))?;
    if after > 2 * before && arguments.restore.is_none() {
        console.remark(format_args!("The {before} values became {after}. With -l 0, features that are not negative stay sparse."));
    }
    Ok(())
}
