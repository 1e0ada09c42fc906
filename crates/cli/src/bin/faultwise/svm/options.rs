//! The options of `svm-train` as clap arguments. The library's [`Options`] interprets their values.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};
use faultwise_svm::libsvm::{OptionError, Options};

/// The flag, the name of the value and the help text of each option.
const OPTIONS: [(&str, &str, &str); 12] = [
    ("-s", "TYPE", "0 C-SVC, 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR [default: 0]"),
    ("-t", "KERNEL", "0 linear, 1 polynomial, 2 RBF, 3 sigmoid, 4 precomputed [default: 2]"),
    ("-d", "DEGREE", "The degree of the polynomial kernel [default: 3]"),
    ("-g", "GAMMA", "Gamma of the polynomial, RBF and sigmoid kernels [default: 1 / features]"),
    ("-r", "COEF0", "The constant of the polynomial and sigmoid kernels [default: 0]"),
    ("-c", "COST", "C of C-SVC, epsilon-SVR and nu-SVR [default: 1]"),
    ("-n", "NU", "Nu of nu-SVC, one-class and nu-SVR [default: 0.5]"),
    ("-p", "EPSILON", "The largest error that epsilon-SVR ignores [default: 0.1]"),
    ("-m", "MEGABYTES", "The size of the kernel cache [default: 100]"),
    ("-e", "TOLERANCE", "The stopping tolerance [default: 0.001]"),
    ("-h", "0|1", "Whether to use shrinking [default: 1]"),
    ("-b", "0|1", "Whether to train for probabilities [default: 0]"),
];

#[derive(Clone, Debug)]
pub(super) struct TrainOptions(pub(super) Options);

/// Adds `options`, which are described as in [`OPTIONS`], and `-w` and `--max-iterations`.
pub(super) fn add_options(
    command: Command,
    options: &[(&'static str, &'static str, &'static str)],
    max_iterations_help: &'static str,
) -> Command {
    let argument = |&(flag, value_name, help): &(&'static str, &'static str, &'static str)| {
        let letter = flag.chars().next_back();
        Arg::new(flag).short(letter).value_name(value_name).help(help).allow_hyphen_values(true)
    };
    let weight_help = "Multiply the C of one class, written as in `-w1 3` or `-w-1 0.5`";
    let weight = argument(&("-w", "", weight_help))
        .num_args(2)
        .value_names(["CLASS", "WEIGHT"])
        .action(ArgAction::Append);
    let max_iterations = Arg::new("max-iterations")
        .long("max-iterations")
        .value_name("N")
        .value_parser(clap::value_parser!(u64).range(1..))
        .help(max_iterations_help);
    command
        .args_override_self(true)
        .args(options.iter().map(argument))
        .args([weight, max_iterations])
}

/// Calls `set` with each of `options` that was given, and with each class weight.
pub(super) fn read_options(
    matches: &ArgMatches,
    options: &[(&str, &str, &str)],
    mut set: impl FnMut(&str, &str) -> Result<(), OptionError>,
) -> Result<(), clap::Error> {
    let invalid = |error| clap::Error::raw(ErrorKind::ValueValidation, error);
    for (flag, ..) in options {
        if let Some(value) = matches.get_one::<String>(flag) {
            set(flag, value).map_err(invalid)?;
        }
    }
    for mut values in matches.get_occurrences::<String>("-w").into_iter().flatten() {
        if let (Some(class), Some(weight)) = (values.next(), values.next()) {
            set(&format!("-w{class}"), weight).map_err(invalid)?;
        }
    }
    Ok(())
}

impl clap::Args for TrainOptions {
    fn augment_args(command: Command) -> Command {
        let limit =
            "The maximum number of steps for one pair of classes [default: 30 million or more]";
        // In LIBSVM `-h` means shrinking, so help has only its long form.
        let help = Arg::new("help").long("help").help("Print help").action(ArgAction::Help);
        add_options(command.disable_help_flag(true), &OPTIONS, limit).arg(help)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for TrainOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Options::default();
        read_options(matches, &OPTIONS, |flag, value| options.set(flag, value))?;
        if let Some(&limit) = matches.get_one("max-iterations") {
            options = options.iterations(limit);
        }
        Ok(Self(options))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Rewrites `svm`'s `-w1 3` as `-w 1 3`, since clap takes no second value after an attached one.
pub(crate) fn split_class_weights(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut rewritten = Vec::new();
    let mut after_svm = false;
    let mut after_double_dash = false;
    for argument in arguments {
        after_svm |= argument == "svm";
        after_double_dash |= argument == "--";
        match argument.to_str().and_then(|text| text.strip_prefix("-w")) {
            Some(class) if after_svm && !after_double_dash && !class.is_empty() => {
                rewritten.extend(["-w".into(), class.into()]);
            }
            _ => rewritten.push(argument),
        }
    }
    rewritten
}
