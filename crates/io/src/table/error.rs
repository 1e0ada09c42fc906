//! What the table reader reports: errors, which end the reading, and notes, which do not.

use std::ops::RangeInclusive;

/// The advice that ends the messages about a line that may not be a row.
const ADVICE: &str = "delete the line if it is a note or a total";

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
         quotes, or {ADVICE}",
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
    #[error("line {line}, column {column:?}: {cell:?} is not {expected}; fix it, or {ADVICE}")]
    Cell { line: u64, column: String, cell: String, expected: &'static str },
    #[error("line {line}, column {column:?}: {cell:?} is ambiguous, since {why}")]
    Ambiguous { line: u64, column: String, cell: String, why: &'static str },
}

/// Something that the reader skipped or assumed, which the user should be told.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TableNote {
    #[error("skipped {} above the table: {start:?}", describe_lines(lines))]
    Title { lines: RangeInclusive<u64>, start: String },
    #[error("skipped line {line}, which underlines the header")]
    Rule { line: u64 },
    #[error("line {line} was read as the columns' units")]
    Units { line: u64 },
    #[error("it has no header, so its columns are numbered from 1")]
    NoHeader,
    #[error(
        "line {line} was read as the header, but resembles the rows; if it is one, add a header"
    )]
    DoubtfulHeader { line: u64 },
    #[error("no separator was found, so each line is a single cell")]
    OneColumn,
    #[error(
        "line {line} is the first row with fewer cells than the header; the rest count as empty"
    )]
    ShortRow { line: u64 },
    #[error("line {line} was read as a row; delete it if it is a total of the others")]
    Total { line: u64 },
}

fn describe_lines(lines: &RangeInclusive<u64>) -> String {
    let (first, last) = lines.clone().into_inner();
    if first == last { format!("line {first}") } else { format!("lines {first} to {last}") }
}
