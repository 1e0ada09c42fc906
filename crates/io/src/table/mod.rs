//! Tables, as spreadsheets and people save them.
//!
//! ```
//! use faultwise_io::table::Table;
//!
//! let table = Table::parse("Soak test\n\nTime;Heap\n31.01.2024 23:59;1.024,5\n01.02.2024 00:01;\n")?;
//! assert_eq!(table.elapsed(table.column("time")?)?, [Some(0.0), Some(120.0)]);
//! assert_eq!(table.numbers(table.column("heap")?)?, [Some(1024.5), None]);
//! # Ok::<(), faultwise_io::table::TableError>(())
//! ```
//!
//! Commas, semicolons, tabs or bars separate the cells. Lines above the header, empty rows, repeats
//! of the header and spaces around cells are passed over. The spelling of numbers and dates is settled
//! for a whole column, and where it stays ambiguous that is an error, never a guess.

mod dates;
mod layout;
mod number;

use std::sync::OnceLock;

use layout::Layout;

use crate::excerpt;

/// Why a table or one of its columns could not be read. Lines count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TableError {
    #[error("it holds no table: every line is empty")]
    Empty,
    #[error("line {line} has {found} cells, but the header has {expected}")]
    Width { line: u64, expected: usize, found: usize },
    #[error("no column is called {name:?}; the columns are {choices:?}")]
    NoColumn { name: String, choices: Vec<String> },
    #[error("several columns are called {name:?}")]
    RepeatedColumn { name: String },
    #[error("line {line}, column {column:?}: {cell:?} is not {expected}")]
    Cell { line: u64, column: String, cell: String, expected: &'static str },
    #[error("line {line}, column {column:?}: {cell:?} is ambiguous, since {why}")]
    Ambiguous { line: u64, column: String, cell: String, why: &'static str },
}

/// A header and rows of text. Rows and columns count from 0.
#[derive(Clone, Debug)]
pub struct Table {
    title: Vec<String>,
    header: Vec<String>,
    separator: u8,
    /// The cells that the rows really have, end to end: padding short rows could take any amount
    /// of memory.
    text: String,
    /// Where each cell starts in `text`, and where the last one ends.
    cell_starts: Vec<usize>,
    /// Each row's first cell, and the number of cells.
    row_starts: Vec<usize>,
    lines: Vec<u64>,
    decimal_mark: OnceLock<Option<char>>,
}

impl Table {
    /// Finds the table in `text`. If it has no header, its columns are called `1`, `2` and so on.
    ///
    /// # Errors
    /// The text is blank, or a row has more cells than the header.
    pub fn parse(text: &str) -> Result<Self, TableError> {
        let Layout { separator, title, header, skipped } = Layout::of(text)?;
        let mut table = Self {
            title,
            header,
            separator,
            text: String::with_capacity(text.len()),
            cell_starts: vec![0],
            row_starts: vec![0],
            lines: Vec::new(),
            decimal_mark: OnceLock::new(),
        };
        let mut records = layout::Records::new(text, separator);
        for _ in 0..skipped {
            records.next();
        }
        while let Some((line, cells)) = records.next() {
            table.push(line, cells)?;
        }
        Ok(table)
    }

    fn push<'a>(
        &mut self,
        line: u64,
        cells: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<(), TableError> {
        let width = self.header.len();
        if cells.clone().take(width).eq(self.header.iter().map(String::as_str)) {
            return Ok(());
        }
        for (column, cell) in cells.enumerate() {
            if column < width {
                self.text.push_str(cell);
                self.cell_starts.push(self.text.len());
            } else if !cell.is_empty() {
                return Err(TableError::Width { line, expected: width, found: column + 1 });
            }
        }
        self.row_starts.push(self.cell_starts.len() - 1);
        self.lines.push(line);
        Ok(())
    }

    /// The lines above the header that are not empty.
    pub fn title(&self) -> &[String] {
        &self.title
    }

    /// The columns' names. A row of units below them is added to them in brackets.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The number of rows below the header.
    pub fn row_count(&self) -> usize {
        self.lines.len()
    }

    /// The line of the file that `row` starts in.
    ///
    /// # Panics
    /// There is no such row.
    pub fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    /// The column called `name`, in any letter case unless that leaves several.
    ///
    /// # Errors
    /// There is none, or more than one.
    pub fn column(&self, name: &str) -> Result<usize, TableError> {
        let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.header.len()).filter(|&column| same(&self.header[column])).collect()
        };
        let (exact, lower) = (matching(&|other| other == name), name.to_lowercase());
        match (&exact[..], &matching(&|other| other.to_lowercase() == lower)[..]) {
            ([column], _) | (_, [column]) => Ok(*column),
            (_, []) => {
                Err(TableError::NoColumn { name: name.into(), choices: self.header.clone() })
            }
            _ => Err(TableError::RepeatedColumn { name: name.into() }),
        }
    }

    /// A column's cells from top to bottom. A row that ends before the column has an empty one.
    pub fn cells(&self, column: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.row_count()).map(move |row| self.cell(row, column))
    }

    /// How many cells `row` has, which may be fewer than the header.
    ///
    /// # Panics
    /// There is no such row.
    pub fn row_length(&self, row: usize) -> usize {
        self.row_starts[row + 1] - self.row_starts[row]
    }

    /// One cell, which is empty if its row ends before it.
    ///
    /// # Panics
    /// There is no such row.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &str {
        let starts = &self.cell_starts[self.row_starts[row]..=self.row_starts[row + 1]];
        match starts.get(column..) {
            Some(&[start, end, ..]) => &self.text[start..end],
            _ => "",
        }
    }

    /// A column's rows and cells, less those that stand for no value.
    fn present(&self, column: usize) -> impl Iterator<Item = (usize, &str)> + Clone {
        self.cells(column).enumerate().filter(|(_, cell)| !is_missing(cell))
    }

    /// Reads each cell that has a value, and names the first that is not as `expected`.
    fn read_column<T: Clone>(
        &self,
        column: usize,
        expected: &'static str,
        mut read: impl FnMut(&str) -> Option<T>,
    ) -> Result<Vec<Option<T>>, TableError> {
        let mut values = vec![None; self.row_count()];
        for (row, cell) in self.present(column) {
            values[row] = Some(read(cell).ok_or_else(|| {
                let (line, column, cell) = self.place(row, column);
                TableError::Cell { line, column, cell, expected }
            })?);
        }
        Ok(values)
    }

    fn ambiguous(&self, row: usize, column: usize, why: &'static str) -> TableError {
        let (line, column, cell) = self.place(row, column);
        TableError::Ambiguous { line, column, cell, why }
    }

    fn place(&self, row: usize, column: usize) -> (u64, String, String) {
        (self.lines[row], excerpt(&self.header[column]), excerpt(self.cell(row, column)))
    }
}

/// Whether a cell is empty, or one of the usual ways to write that there is no value.
pub fn is_missing(cell: &str) -> bool {
    const SPELLINGS: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "undefined"];
    !cell.starts_with(|first: char| first.is_ascii_digit())
        && SPELLINGS.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}
