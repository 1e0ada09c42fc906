//! The crate's error type.

use faultwise_bayesnet::BayesError;
use faultwise_core::{InvalidSetting, quoted_list};

/// The reason why a campaign cannot be logged, explained or planned.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum FuzzError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Network(#[from] BayesError),
    #[error("there are no choices")]
    NoChoices,
    #[error("no choice is called {name:?}; the choices are {}", quoted_list(choices))]
    UnknownChoice { name: String, choices: Vec<String> },
    #[error("the choice {choice:?} has no options")]
    NoOptions { choice: String },
    #[error("there are {found} {what}, and the limit is {max}")]
    TooMany { what: &'static str, found: usize, max: usize },
    #[error("the choice {choice:?} has {found} options, and the limit is {max}; group them")]
    TooManyOptions { choice: String, found: usize, max: usize },
    #[error("the name {name:?} occurs twice")]
    DuplicateName { name: String },
    #[error("no choice or result is called {name:?}; they are {}", quoted_list(columns))]
    UnknownColumn { name: String, columns: Vec<String> },
    #[error(
        "the choice {choice:?} has no option {option:?}; its options are {}",
        quoted_list(options)
    )]
    UnknownOption { choice: String, option: String, options: Vec<String> },
    #[error("a trial has {found} {what}, where {expected} were expected")]
    WrongCount { what: &'static str, expected: usize, found: usize },
    #[error("the trial comes from a planner with other choices")]
    MismatchedTrial,
    #[error(
        "{text:?} is not a goal; write COLUMN=VALUE, COLUMN=ONE,OTHER, COLUMN!=VALUE or COLUMN>NUMBER"
    )]
    InvalidGoal { text: String },
    #[error("the goal is about {column:?}, which is a choice; name a result")]
    GoalIsChoice { column: String },
    #[error("the goal compares {column:?} with a number, but it holds {value:?} in trial {trial}")]
    NotANumber { column: String, trial: usize, value: String },
    #[error(
        "the goal {goal} never occurs in the {trials} trials; {column:?} holds {}",
        quoted_list(values)
    )]
    GoalNeverOccurs { goal: String, trials: usize, column: String, values: Vec<String> },
    #[error("the goal {goal} occurs in all {trials} trials, so no choice can raise its chance")]
    GoalAlwaysOccurs { goal: String, trials: usize },
    #[error("{0}")]
    AmbiguousNumber(String),
    #[error("too few trials: the log has {found}, and at least {needed} are needed")]
    TooFewTrials { found: usize, needed: usize },
}
