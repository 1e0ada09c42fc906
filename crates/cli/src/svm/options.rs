//! `svm-train`'s options on the command line. The library knows what they mean.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};
use faultwise_svm::libsvm::Options;

/// Each option, the name of its value, and its help.
const OPTIONS: [(&str, &str, &str); 12] = [
    ("-s", "TYPE", "0 C-SVC, 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR [default: 0]"),
    ("-t", "KERNEL", "0 linear, 1 polynomial, 2 RBF, 3 sigmoid, 4 precomputed [default: 2]"),
    ("-d", "DEGREE", "Of the polynomial kernel [default: 3]"),
    ("-g", "GAMMA", "Of the polynomial, RBF and sigmoid kernels [default: 1 / features]"),
    ("-r", "COEF0", "Of the polynomial and sigmoid kernels [default: 0]"),
    ("-c", "COST", "C of C-SVC, epsilon-SVR and nu-SVR [default: 1]"),
    ("-n", "NU", "Of nu-SVC, one-class and nu-SVR [default: 0.5]"),
    ("-p", "EPSILON", "The error that costs an epsilon-SVR nothing [default: 0.1]"),
    ("-m", "MEGABYTES", "The size of the kernel cache [default: 100]"),
    ("-e", "TOLERANCE", "When to stop [default: 0.001]"),
    ("-h", "0|1", "Whether to shrink [default: 1]"),
    ("-b", "0|1", "Whether to train for probabilities [default: 0]"),
];

#[derive(Clone, Debug)]
pub(super) struct TrainOptions(pub(super) Options);

impl clap::Args for TrainOptions {
    fn augment_args(command: Command) -> Command {
        let option = |(option, value, help): (&'static str, &'static str, &'static str)| {
            let letter = option.chars().next_back();
            Arg::new(option).short(letter).value_name(value).help(help).allow_hyphen_values(true)
        };
        let weight =
            option(("-w", "", "Multiply the C of one class, written as in `-w1 3` or `-w-1 0.5`"));
        let limit = Arg::new("max-iterations").long("max-iterations").value_name("N");
        let limit =
            limit.help("The most steps for one pair of classes [default: 30 million or more]");
        command
            .disable_help_flag(true)
            .args_override_self(true)
            .args(OPTIONS.map(option))
            .arg(weight.num_args(2).value_names(["CLASS", "WEIGHT"]).action(ArgAction::Append))
            .arg(limit.value_parser(clap::value_parser!(u64).range(1..)))
            .arg(Arg::new("help").long("help").help("Print help").action(ArgAction::Help))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for TrainOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let plain = OPTIONS.iter().filter_map(|&(option, ..)| {
            Some((option.to_owned(), matches.get_one::<String>(option)?))
        });
        let weights = matches.get_occurrences::<String>("-w").into_iter().flatten();
        let weights =
            weights.filter_map(|mut pair| Some((format!("-w{}", pair.next()?), pair.next()?)));
        let mut options = Options::default();
        for (option, value) in plain.chain(weights) {
            let refused = |error| clap::Error::raw(ErrorKind::ValueValidation, error);
            options.set(&option, value).map_err(refused)?;
        }
        Ok(Self(
            matches
                .get_one("max-iterations")
                .copied()
                .into_iter()
                .fold(options, Options::iterations),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}

/// Rewrites `svm`'s `-w1 3` as `-w 1 3`, since clap takes no second value after an attached one.
pub(crate) fn split_class_weights(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut split, mut in_svm, mut past_options) = (Vec::new(), false, false);
    for argument in arguments {
        in_svm |= argument == "svm";
        past_options |= argument == "--";
        let class = argument.to_str().and_then(|text| text.strip_prefix("-w"));
        match class.filter(|class| in_svm && !past_options && !class.is_empty()) {
            Some(class) => split.extend(["-w".into(), class.into()]),
            None => split.push(argument),
        }
    }
    split
}
