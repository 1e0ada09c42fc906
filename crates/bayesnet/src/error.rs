//! The crate's error type.

use faultwise_core::{BoxError, InvalidSetting, quoted_list};

/// Why a network cannot be built, learned or queried.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum BayesError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("no variable is called {name:?}; the variables are {}", quoted_list(choices))]
    UnknownVariable { name: String, choices: Vec<String> },
    #[error("{variable:?} has no state {state:?}; its states are {}", quoted_list(choices))]
    UnknownState { variable: String, state: String, choices: Vec<String> },
    #[error("the variable {name:?} appears twice")]
    RepeatedVariable { name: String },
    #[error("{variable:?} has the state {state:?} twice")]
    RepeatedState { variable: String, state: String },
    #[error("{variable:?} has the parent {parent:?} twice")]
    RepeatedParent { variable: String, parent: String },
    #[error("{variable:?} has no states, or was never observed")]
    NoStates { variable: String },
    #[error("{variable:?} has more than the limit of {max} states")]
    TooManyStates { variable: String, max: usize },
    #[error("there are {found} variables, and the limit is {max}")]
    TooManyVariables { found: usize, max: usize },
    #[error("there are no variables")]
    NoVariables,
    #[error("the arcs form a cycle: {}", through.join(" -> "))]
    Cycle { through: Vec<String> },
    #[error("the table of {variable:?} has {found} values where {expected} are needed")]
    TableLength { variable: String, expected: usize, found: usize },
    #[error(
        "row {row} of the table of {variable:?} is not a distribution: its values must be finite, \
         not negative and not all zero"
    )]
    TableRow { variable: String, row: usize },
    #[error("the table of {variable:?} would have {cells:.3e} values, and the limit is {max}")]
    TableTooLarge { variable: String, cells: f64, max: usize },
    #[error("the data has no rows")]
    NoRows,
    #[error("the column {column:?} has {found} rows, where {expected} were expected")]
    ColumnLength { column: String, expected: usize, found: usize },
    #[error("the column {column:?} has empty cells, and scores and tests need complete data")]
    Incomplete { column: String },
    #[error("the column {column:?} holds {value}, which is not finite")]
    NotFinite { column: String, value: f64 },
    #[error("the arc {from:?} -> {to:?} is both required and forbidden")]
    RequiredAndForbidden { from: String, to: String },
    #[error("{variable:?} is required to have {required} parents, but the limit is {max}")]
    TooManyParents { variable: String, required: usize, max: usize },
    #[error("the scorer failed on {variable:?}")]
    Scorer {
        variable: String,
        #[source]
        cause: BoxError,
    },
    #[error("{variable:?} is given as both {first:?} and {second:?}")]
    Contradiction { variable: String, first: String, second: String },
    #[error("the evidence is impossible: {}", conflict.join(", "))]
    Impossible {
        /// The observations that cannot hold together, each as `X=state`.
        conflict: Vec<String>,
    },
    #[error("the observations of step {step} are impossible after those before: {}", found.join(", "))]
    ImpossibleStep { step: usize, found: Vec<String> },
    #[error("this needs at least {} of memory, and the limit is {}", format_bytes(*bytes), format_bytes(*limit))]
    TooLarge { bytes: f64, limit: f64 },
    #[error("this needs about {} of memory, which is not available", format_bytes(*bytes))]
    OutOfMemory { bytes: f64 },
    #[error(
        "none of the {samples} samples agreed with the evidence: it is impossible or very rare"
    )]
    NoSampleAgrees { samples: usize },
    #[error("not a dynamic network: {variable:?} {why}")]
    NotDynamic { variable: String, why: &'static str },
    #[error("no sequence has two steps in a row, so there are no transitions to learn from")]
    NoTransitions,
    #[error("{variable:?} has no column, which each variable of a dynamic network needs")]
    NoColumn { variable: String },
    #[error("the work was cancelled")]
    Cancelled,
}

fn format_bytes(bytes: f64) -> String {
    const UNITS: [&str; 6] = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"];
    let power = ((bytes.max(1.0).log2() / 10.0) as usize).min(UNITS.len() - 1);
    format!("{:.*} {}", power.min(1), bytes / 1024_f64.powi(power as i32), UNITS[power])
}

/// Reports progress, and fails if the monitor asks to stop.
pub(crate) fn report_progress(
    monitor: &dyn faultwise_core::Monitor,
    unit: &str,
    done: usize,
    total: Option<usize>,
) -> Result<(), BayesError> {
    let progress =
        faultwise_core::Progress::new(unit, done as u64, total.map(|total| total as u64));
    progress.report_or(monitor, BayesError::Cancelled)
}
