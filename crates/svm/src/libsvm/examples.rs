//! Reading data files, which have a line `label index:value ...` for each row.

use std::path::Path;
use std::str::SplitAsciiWhitespace;

use faultwise_core::Rows;
use faultwise_io::{Input, Line, ReadError, excerpt};
use faultwise_math::{SparseError, SparseRow, SparseRows};

use super::number::{exact_i32, parse_finite};
use super::{PrintfG, plain_line};
use crate::UnscaledColumn;

/// The column that holds index 0. Index `i` is otherwise column `i - 1`, so index 0 goes to the
/// last possible column. Two files then agree on all other columns, whether or not both use index
/// 0.
pub(super) const INDEX_ZERO_COLUMN: usize = u32::MAX as usize - 1;

/// The maximum number of rows in a data file, or of support vectors in a model.
const MAX_ROWS: usize = 30_000_000;

pub(crate) const MISSING_LAST_NEWLINE: &str =
    "the last line has no line break, so the file may be cut off; add one if it is complete";

/// The rows of a data file.
#[derive(Clone, Debug, PartialEq)]
pub struct Examples {
    pub(super) inputs: SparseRows<f64>,
    pub(super) labels: Vec<f64>,
    pub(super) file: String,
    origins: Vec<RowOrigin>,
    /// The largest feature index in the file.
    pub(super) max_index: usize,
}

/// The line that a row was read from.
#[derive(Clone, Copy, Debug, PartialEq)]
struct RowOrigin {
    line: u64,
    /// The largest index on that line, even if its value is zero.
    max_index: usize,
    has_index_zero: bool,
}

impl Examples {
    /// Reads the file at `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or it cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(Input::open(path)?)
    }

    /// Reads a data file. Empty lines and `#` comments are skipped. Indices may come in any order,
    /// and may be as large as 4,294,967,294.
    ///
    /// # Errors
    /// The file has no rows or more than 30 million, or a line is malformed. The error names that
    /// line.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let file = input.name().to_owned();
        let mut lines = input.into_lines();
        let mut rows = RowParser::new();
        let mut labels = Vec::new();
        let mut origins = Vec::new();
        while let Some(line) = lines.next_line()? {
            if let Some(label) = rows.parse_plain(line.bytes) {
                let max_index = rows.finish_row().map_err(|cause| line.error(cause))?;
                labels.push(label);
                origins.push(RowOrigin {
                    line: line.number,
                    max_index,
                    has_index_zero: rows.has_index_zero,
                });
                continue;
            }
            let mut words = words(&line)?;
            let Some(label) = words.next() else { continue };
            if label.contains(':') {
                let cause = format!("it starts with {:?}, where a label belongs", excerpt(label));
                return Err(line.error(cause));
            }
            labels.push(parse_finite(label, "the label").map_err(|cause| line.error(cause))?);
            let max_index = rows.push(words).map_err(|cause| line.error(cause))?;
            origins.push(RowOrigin {
                line: line.number,
                max_index,
                has_index_zero: rows.has_index_zero,
            });
        }
        if labels.is_empty() {
            return Err(ReadError::new(file, "it has no rows"));
        }
        Ok(Self { inputs: rows.table, labels, file, origins, max_index: rows.max_index })
    }

    /// The features, with a row for each example.
    pub fn inputs(&self) -> &SparseRows<f64> {
        &self.inputs
    }

    /// The label of each example.
    pub fn labels(&self) -> &[f64] {
        &self.labels
    }

    /// If a feature is so large that training is likely to be slow or poor, a message that says so.
    pub fn unscaled_warning(&self) -> Option<String> {
        let unscaled = UnscaledColumn::find_sparse(&self.inputs)?;
        Some(unscaled.warning(|column| format!("feature {}", index_of_column(column))))
    }

    /// Returns the labels as classes, which must be whole numbers. The error suggests `regression`.
    pub(crate) fn class_labels(&self, regression: &str) -> Result<Vec<i32>, ReadError> {
        let class = |(row, &label): (usize, &f64)| {
            exact_i32(label).ok_or_else(|| {
                let label = PrintfG::new(label, 15);
                let cause = format!(
                    "the label {label} is not a whole number, as a class must be; for regression, \
                     use {regression}"
                );
                self.error_at(row, cause)
            })
        };
        self.labels.iter().enumerate().map(class).collect()
    }

    pub(crate) fn first_row_with_index_above(&self, index: usize) -> Option<usize> {
        self.origins.iter().position(|origin| origin.max_index > index)
    }

    pub(crate) fn first_row_with_index_zero(&self) -> Option<usize> {
        self.origins.iter().position(|origin| origin.has_index_zero)
    }

    /// Returns an error that names the line of `row`.
    pub(crate) fn error_at(&self, row: usize, cause: impl Into<String>) -> ReadError {
        ReadError::new(&self.file, cause.into()).at_line(self.origins[row].line)
    }

    /// Checks that every row of a precomputed kernel has values up to `index`.
    pub(super) fn check_kernel_rows_reach(&self, index: usize) -> Result<(), ReadError> {
        let Some(row) = self.origins.iter().position(|origin| origin.max_index < index) else {
            return Ok(());
        };
        let cause =
            format!("a precomputed kernel needs each value up to index {index}, even zeros");
        Err(self.error_at(row, cause))
    }
}

impl Rows for Examples {
    type Owned = Self;

    fn row_count(&self) -> usize {
        self.labels.len()
    }

    fn select_rows(&self, rows: &[usize]) -> Self {
        Self {
            inputs: self.inputs.select_rows(rows),
            labels: self.labels.select_rows(rows),
            file: self.file.clone(),
            origins: self.origins.select_rows(rows),
            max_index: self.max_index,
        }
    }
}

/// Returns the words of a line, up to a comment.
pub(crate) fn words<'a>(line: &Line<'a>) -> Result<SplitAsciiWhitespace<'a>, ReadError> {
    let text = line.text()?;
    Ok(text.split_once('#').map_or(text, |(content, _)| content).split_ascii_whitespace())
}

/// Converts a column of the table to the index that files use for it.
pub(super) fn index_of_column(column: usize) -> usize {
    if column == INDEX_ZERO_COLUMN { 0 } else { column + 1 }
}

/// Returns each `(index, value)` of a row, in ascending order of index.
pub(super) fn indexed_values(row: SparseRow<'_, f64>) -> impl Iterator<Item = (usize, f64)> {
    let values = row.iter().map(|(column, value)| (index_of_column(column), value));
    let index_zero = values.clone().filter(|&(index, _)| index == 0);
    index_zero.chain(values.filter(|&(index, _)| index > 0))
}

/// Returns the `N` of a row's `0:N`. With a precomputed kernel, that is the row's serial number.
pub(super) fn value_at_index_zero(row: SparseRow<'_, f64>) -> Option<f64> {
    let (column, value) = row.iter().last()?;
    (column == INDEX_ZERO_COLUMN).then_some(value)
}

pub(super) fn parse_index(word: &str) -> Result<usize, String> {
    word.parse().ok().filter(|&index| index <= INDEX_ZERO_COLUMN).ok_or_else(|| {
        format!("the index {:?} is not a whole number from 0 to {INDEX_ZERO_COLUMN}", excerpt(word))
    })
}

/// Parses rows of `index:value` words into a sparse table.
pub(super) struct RowParser {
    pub(super) table: SparseRows<f64>,
    max_index: usize,
    /// Whether the last row has index 0.
    has_index_zero: bool,
    /// The indices of the current row.
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl RowParser {
    pub(super) fn new() -> Self {
        let table = SparseRows::new(0);
        Self { table, max_index: 0, has_index_zero: false, indices: Vec::new(), values: Vec::new() }
    }

    /// Adds a row, and returns its largest index.
    pub(super) fn push<'a>(
        &mut self,
        mut words: impl Iterator<Item = &'a str>,
    ) -> Result<usize, String> {
        self.indices.clear();
        self.values.clear();
        while let Some(word) = words.next() {
            let Some(colon) = word.bytes().position(|byte| byte == b':') else {
                return Err(format!("{:?} stands where `index:value` belongs", excerpt(word)));
            };
            let mut value = &word[colon + 1..];
            // LIBSVM allows a space after the colon.
            if value.is_empty() {
                value = words.next().ok_or_else(|| format!("{:?} has no value", excerpt(word)))?;
            }
            self.indices.push(parse_index(&word[..colon])? as u32);
            self.values.push(parse_finite(value, "a value")?);
        }
        self.finish_row()
    }

    /// If `line` is a plain line of a data file, makes it the current row and returns its label.
    fn parse_plain(&mut self, line: &[u8]) -> Option<f64> {
        self.indices.clear();
        self.values.clear();
        plain_line::parse(line, &mut self.indices, &mut self.values)
    }

    /// Adds the current row, and returns its largest index.
    fn finish_row(&mut self) -> Result<usize, String> {
        if self.table.rows() == MAX_ROWS {
            return Err(format!("there are more rows than the limit of {MAX_ROWS}"));
        }
        let mut max_index = 0;
        let mut has_index_zero = false;
        for index in &mut self.indices {
            max_index = max_index.max(*index);
            has_index_zero |= *index == 0;
            *index = if *index == 0 { INDEX_ZERO_COLUMN as u32 } else { *index - 1 };
        }
        let max_index = max_index as usize;
        self.has_index_zero = has_index_zero;
        self.max_index = self.max_index.max(max_index);
        self.table.widen(if has_index_zero { INDEX_ZERO_COLUMN + 1 } else { max_index });
        match self.table.push_slices(&self.indices, &self.values) {
            Ok(()) => Ok(max_index),
            Err(SparseError::Repeated { column, .. }) => {
                Err(format!("index {} occurs twice", index_of_column(column)))
            }
            Err(error) => Err(error.to_string()),
        }
    }
}
