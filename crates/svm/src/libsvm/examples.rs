//! Data files: a line for each row, `label index:value ...`.

use std::path::Path;

use faultwise_core::Rows;
use faultwise_io::{Input, Line, ReadError, excerpt};
use faultwise_math::{SparseError, SparseRow, SparseRows};

use super::number::finite;

/// The column that holds index 0: the last that there can be. A file that counts from 0 thus agrees
/// with any other about the rest, whether or not both happen to use that index.
pub(super) const INDEX_ZERO: usize = u32::MAX as usize - 1;

/// Rows of a data file, or support vectors of a model.
const MAX_ROWS: usize = 30_000_000;

pub(super) const UNENDED: &str =
    "the last line has no line break, so the file may be cut off; add one if it is whole";

/// The rows of a data file.
#[derive(Clone, Debug, PartialEq)]
pub struct Examples {
    pub(super) inputs: SparseRows<f64>,
    pub(super) labels: Vec<f64>,
    pub(super) file: String,
    /// Each row's line, and the greatest index on it.
    lines: Vec<(u64, usize)>,
    pub(super) greatest_index: usize,
}

impl Examples {
    /// Reads the file at `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or it cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(Input::open(path)?)
    }

    /// Reads a data file. Empty lines and `#` comments are passed over, and indices may come in any
    /// order, up to 4,294,967,294.
    ///
    /// # Errors
    /// The file has no rows or more than 30 million, or a line is malformed, which is named.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let file = input.name().to_owned();
        let mut rows = RowReader::new();
        let (mut text, mut labels, mut lines) = (input.into_lines(), Vec::new(), Vec::new());
        while let Some(line) = text.next_line()? {
            let mut words = words(&line)?;
            let Some(label) = words.next() else { continue };
            if label.contains(':') {
                return Err(line
                    .error(format!("it starts with {:?}, where a label belongs", excerpt(label))));
            }
            labels.push(finite(label, "the label").map_err(|cause| line.error(cause))?);
            lines.push((line.number, rows.push(words).map_err(|cause| line.error(cause))?));
        }
        if labels.is_empty() {
            return Err(ReadError::new(file, "it has no rows"));
        }
        Ok(Self { inputs: rows.table, labels, file, lines, greatest_index: rows.greatest_index })
    }

    /// A row for each example.
    pub fn inputs(&self) -> &SparseRows<f64> {
        &self.inputs
    }

    /// A label for each example.
    pub fn labels(&self) -> &[f64] {
        &self.labels
    }

    /// An error that names the line of `row`.
    pub(super) fn error(&self, row: usize, cause: String) -> ReadError {
        ReadError::new(&self.file, cause).at_line(self.lines[row].0)
    }

    /// Requires that every row of a precomputed kernel goes on to this index.
    pub(super) fn check_kernel_rows(&self, needed: usize) -> Result<(), ReadError> {
        let cause = || {
            format!("a precomputed kernel needs each value up to index {needed}, also the zeros")
        };
        self.lines
            .iter()
            .position(|line| line.1 < needed)
            .map_or(Ok(()), |row| Err(self.error(row, cause())))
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
            lines: self.lines.select_rows(rows),
            greatest_index: self.greatest_index,
        }
    }
}

/// The words of a line, up to a comment.
pub(super) fn words<'a>(line: &Line<'a>) -> Result<std::str::SplitAsciiWhitespace<'a>, ReadError> {
    let text = line.text()?;
    Ok(text.split_once('#').map_or(text, |(content, _)| content).split_ascii_whitespace())
}

pub(super) fn index_of(column: usize) -> usize {
    if column == INDEX_ZERO { 0 } else { column + 1 }
}

/// Each `(index, value)` of a row, by rising index.
pub(super) fn indexed(row: SparseRow<'_, f64>) -> impl Iterator<Item = (usize, f64)> {
    let cells = row.iter().map(|(column, value)| (index_of(column), value));
    cells.clone().filter(|cell| cell.0 == 0).chain(cells.filter(|cell| cell.0 > 0))
}

pub(super) fn parse_index(word: &str) -> Result<usize, String> {
    word.parse().ok().filter(|&index| index <= INDEX_ZERO).ok_or_else(|| {
        format!("the index {:?} is not a whole number from 0 to {INDEX_ZERO}", excerpt(word))
    })
}

/// Collects rows of `index:value` words.
pub(super) struct RowReader {
    pub(super) table: SparseRows<f64>,
    greatest_index: usize,
    cells: Vec<(usize, f64)>,
}

impl RowReader {
    pub(super) fn new() -> Self {
        Self { table: SparseRows::new(0), greatest_index: 0, cells: Vec::new() }
    }

    /// Adds a row, and gives its greatest index.
    pub(super) fn push<'a>(
        &mut self,
        mut words: impl Iterator<Item = &'a str>,
    ) -> Result<usize, String> {
        if self.table.rows() == MAX_ROWS {
            return Err(format!("there are more rows than the limit of {MAX_ROWS}"));
        }
        let mut greatest = 0;
        while let Some(word) = words.next() {
            let colon = word.bytes().position(|byte| byte == b':');
            let (index, mut value) = colon
                .map(|at| (&word[..at], &word[at + 1..]))
                .ok_or_else(|| format!("{:?} stands where `index:value` belongs", excerpt(word)))?;
            // LIBSVM lets a space follow the colon.
            if value.is_empty() {
                value = words.next().ok_or_else(|| format!("{:?} has no value", excerpt(word)))?;
            }
            let index = parse_index(index)?;
            let column = index.checked_sub(1).unwrap_or(INDEX_ZERO);
            greatest = index.max(greatest);
            self.table.widen(column + 1);
            let value = finite(value, "a value")?;
            self.cells.push((column, value));
        }
        self.greatest_index = self.greatest_index.max(greatest);
        self.table.push(self.cells.drain(..)).map(|()| greatest).map_err(|error| match error {
            SparseError::Repeated { column, .. } => {
                format!("index {} occurs twice", index_of(column))
            }
            error => error.to_string(),
        })
    }
}
