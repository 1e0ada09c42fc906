//! What the table reader reports: errors, which end the reading, and notes, which do not.

use std::fmt;

/// The advice that ends the messages about a line that may not be a row.
const DELETE_ADVICE: &str = "delete the line if it is a note or a total";

/// Why a table or one of its columns could not be read. Lines count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TableError {
    #[error("it holds no table: every line is empty")]
    Empty,
    #[error("it holds JSON, not a table; save it as CSV")]
    Json,
    #[error("{}", crate::text::BINARY)]
    Binary,
    #[error(
        "line {line} has {found} cell{}, but the header has {expected}; fix its separators and \
         quotes, or {DELETE_ADVICE}",
        if *found == 1 { "" } else { "s" }
    )]
    Width { line: u64, expected: usize, found: usize },
    #[error("line {line} repeats the header's names; delete it, or add a header if there is none")]
    RepeatedHeader { line: u64 },
    #[error("line {line}: a quote opens in this row, and is not closed at the end of a cell")]
    Unclosed { line: u64 },
    #[error("line {line}: the file is cut off in the middle of this row")]
    CutOff { line: u64 },
    #[error("line {line}: {what}")]
    TooLarge { line: u64, what: &'static str },
    #[error("no column is called {name:?}; the columns are {choices:?}")]
    NoColumn { name: String, choices: Vec<String> },
    #[error("several columns are called {name:?}")]
    RepeatedColumn { name: String },
    #[error(
        "line {line}, column {column:?}: {cell:?} is not {expected}; fix it, or {DELETE_ADVICE}"
    )]
    Cell { line: u64, column: String, cell: String, expected: &'static str },
    #[error("line {line}, column {column:?}: {cell:?} is ambiguous, since {why}")]
    Ambiguous { line: u64, column: String, cell: String, why: &'static str },
}

/// Something that the reader skipped or assumed, which the user should be told.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`Display` describes the variants and their fields")]
pub enum TableNote {
    Title { first_line: u64, last_line: u64, start: String },
    Rule { line: u64 },
    Units { line: u64 },
    NoHeader,
    DoubtfulHeader { line: u64 },
    OneColumn,
    ShortRow { line: u64 },
    Total { line: u64 },
}

impl fmt::Display for TableNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Title { first_line, last_line, start } if first_line == last_line => {
                write!(f, "skipped line {first_line} above the table: {start:?}")
            }
            Self::Title { first_line, last_line, start } => {
                write!(f, "skipped lines {first_line} to {last_line} above the table: {start:?}…")
            }
            Self::Rule { line } => write!(f, "skipped line {line}, which underlines the header"),
            Self::Units { line } => write!(f, "line {line} was read as the columns' units"),
            Self::NoHeader => write!(f, "it has no header, so its columns are numbered from 1"),
            Self::DoubtfulHeader { line } => write!(
                f,
                "line {line} was read as the header, but resembles the rows; if it is one, add a header"
            ),
            Self::OneColumn => write!(f, "no separator was found, so each line is a single cell"),
            Self::ShortRow { line } => write!(
                f,
                "line {line} is the first row with fewer cells than the header; the rest count as empty"
            ),
            Self::Total { line } => {
                write!(f, "line {line} was read as a row; delete it if it is a total of the others")
            }
        }
    }
}
