//! The options of LIBLINEAR's `train` as clap arguments.

use clap::{ArgMatches, Command};
use faultwise_svm::liblinear::Options;

use crate::svm::options::{add_options, read_options};

const TYPES: &str = "\
The model [default: 1]
0 or 7    logistic regression
1 or 2    SVC with the squared hinge loss
3         SVC with the hinge loss
4         SVC with Crammer and Singer's multiclass loss
5         SVC with the squared hinge loss and the L1 penalty
6         logistic regression with the L1 penalty
11 or 12  SVR with the squared loss
13        SVR with the absolute loss";

/// The flag, the name of the value and the help text of each option.
const OPTIONS: [(&str, &str, &str); 5] = [
    ("-s", "TYPE", TYPES),
    ("-c", "COST", "C, the cost of errors; a smaller one regularizes more [default: 1]"),
    ("-p", "EPSILON", "The largest error that SVR ignores [default: 0.1]"),
    (
        "-e",
        "TOLERANCE",
        "The stopping tolerance [default: 0.01 for -s 0, 2, 5 and 6; 0.0001 for -s 11; otherwise 0.1]",
    ),
    (
        "-B",
        "BIAS",
        "If 0 or more, add a feature of this value to each row, for an intercept [default: -1]",
    ),
];

#[derive(Clone, Debug)]
pub(super) struct TrainOptions(pub(super) Options);

impl clap::Args for TrainOptions {
    fn augment_args(command: Command) -> Command {
        let limit =
            "The maximum number of Newton steps, or of passes over all rows [default: 1000]";
        add_options(command, &OPTIONS, limit)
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
            options = options.max_iterations(limit);
        }
        Ok(Self(options))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
