//! What can go wrong with a trace: errors, which end the work, and notes, which do not.

use std::fmt;

use faultwise_core::InvalidSetting;
use faultwise_io::ReadError;

/// Why invariants could not be inferred or checked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TraceError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("{point} has more than the maximum of {limit} {what}; use fewer variables or columns")]
    TooWide { point: String, limit: usize, what: &'static str },
    #[error("reading the traces was cancelled")]
    Cancelled,
}

/// Something about the traces that limits what the result says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`Display` describes the variants and their fields")]
pub enum Note {
    NoSamples,
    Empty { file: String },
    CutOff { file: String, line: u64 },
    Skipped { records: u64, first: String },
    Unreturned { point: String, calls: u64 },
    NotANumber { point: String, variable: String },
    Huge { point: String, variable: String },
    Unsearched { point: String, what: &'static str },
    Table(String),
    EmptyColumn { file: String, column: String },
    UntestedRows { rows: u64 },
}

impl Note {
    /// Whether it tells of input that was not examined, so that a gate must not pass.
    pub fn is_unexamined_input(&self) -> bool {
        matches!(
            self,
            Self::NoSamples
                | Self::Empty { .. }
                | Self::CutOff { .. }
                | Self::Skipped { .. }
                | Self::EmptyColumn { .. }
                | Self::UntestedRows { .. }
        )
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: &u64| if *count == 1 { "" } else { "s" };
        match self {
            Self::NoSamples => write!(f, "there were no samples"),
            Self::Empty { file } => write!(f, "{file} holds no samples"),
            Self::CutOff { file, line } => {
                write!(
                    f,
                    "{file}, line {line}: the file is cut off, so what begins here was dropped"
                )
            }
            Self::Skipped { records, first } => {
                write!(f, "skipped {records} bad record{}; the first: {first}", plural(records))
            }
            Self::Unreturned { point, calls } => {
                write!(f, "{point}: {calls} call{} never returned", plural(calls))
            }
            Self::NotANumber { point, variable } => write!(
                f,
                "{point}: a NaN was seen in {variable}, so it has no ordering or linear relation"
            ),
            Self::Huge { point, variable } => write!(
                f,
                "{point}: {variable} held an integer that does not fit 64 bits, so it is left out"
            ),
            Self::Unsearched { point, what } => {
                write!(f, "{point} has too many variables to search all {what}")
            }
            Self::Table(note) => f.write_str(note),
            Self::EmptyColumn { file, column } => {
                write!(f, "{file}: the column {column:?} is missing or has no values")
            }
            Self::UntestedRows { rows } => {
                write!(f, "{rows} row{} lacked the values to test any invariant", plural(rows))
            }
        }
    }
}
