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
//! Commas, semicolons, tabs or bars separate the cells, or spaces between figures, quotes or columns.
//! These are passed over: lines above the header, empty rows, rules such as Markdown's `|---|`, repeats
//! of the header, notes in a line of their own, last rows of totals, and spaces around cells. The
//! spelling of numbers and dates is settled for a whole column, and where it stays ambiguous that is an
//! error, never a guess.
//!
//! A row may have 16 MiB and a million cells. A table that is read whole may have 1 GiB and 50 million
//! rows; [`Table::parts`] reads one of any length.

mod dates;
mod layout;
mod number;
mod parts;
mod records;
mod start;
mod strays;

use std::path::Path;
use std::sync::OnceLock;

use self::layout::Layout;
pub use self::parts::Parts;
use self::records::Records;
use crate::{Input, ReadError, excerpt, unguarded};

const MAX_BYTES: usize = 1 << 30;
const MAX_ROWS: usize = 50_000_000;
/// Callers walk every column of every row, so rows may lack only so many cells for each that they have.
const LACKING_FOR_EACH_CELL: usize = 15;
const LACKING_BEYOND_THAT: usize = 16_000_000;
/// So many columns are named in a message.
const CHOICES_NAMED: usize = 50;

/// Why a table or one of its columns could not be read. Lines count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TableError {
    #[error("it holds no table: every line is empty")]
    Empty,
    #[error("it holds JSON, not a table; save it as CSV")]
    Json,
    #[error("line {line} has {found} cells, but the header has {expected}")]
    Width { line: u64, expected: usize, found: usize },
    #[error("line {line} has the header's names in another order; give all rows the same order")]
    Reordered { line: u64 },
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
    cell_starts: Vec<u32>,
    /// Each row's first cell, and the number of cells.
    row_starts: Vec<u32>,
    lines: Vec<u64>,
    decimal_mark: OnceLock<Option<char>>,
}

impl Table {
    /// Reads the table at `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(Input::open(path)?)
    }

    /// Reads a whole file.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse), or it cannot be read, or stops before the last row has its cells.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let name = input.name().to_owned();
        let text = input.into_text()?;
        let table = Self::parse(&text).and_then(|table| table.check_end(&text).map(|()| table));
        table.map_err(|cause| ReadError::new(name, cause))
    }

    fn check_end(&self, text: &str) -> Result<(), TableError> {
        let width = layout::used_width(&self.header);
        match self.row_count().checked_sub(1) {
            Some(last) if self.row_length(last) < width && !text.ends_with(['\n', '\r']) => {
                Err(TableError::CutOff { line: self.line(last) })
            }
            _ => Ok(()),
        }
    }

    /// Finds the table in `text`. If it has no header, its columns are called `1`, `2` and so on.
    ///
    /// # Errors
    /// The text is blank, passes a limit, leaves a quote open, or has a row with more cells than the header.
    pub fn parse(text: &str) -> Result<Self, TableError> {
        if text.len() > MAX_BYTES {
            return Err(TableError::TooLarge {
                line: 1,
                what: "it holds more than the limit of 1 GiB",
            });
        }
        let layout = Layout::of(text)?;
        let mut records = Records::new(text, layout.separator, 1, false);
        let mut table = Self::of_records(&layout, &mut records, text)?;
        table.drop_totals();
        Ok(table)
    }

    /// The table of `records`, which are those of `text`.
    fn of_records(
        layout: &Layout,
        records: &mut Records<'_>,
        text: &str,
    ) -> Result<Self, TableError> {
        let mut table = Self {
            title: layout.title.clone(),
            header: layout.header.clone(),
            separator: layout.separator,
            text: String::new(),
            cell_starts: vec![0],
            row_starts: vec![0],
            lines: Vec::new(),
            decimal_mark: OnceLock::new(),
        };
        table.text.try_reserve_exact(text.len()).map_err(|_| no_memory(1))?;
        for _ in 0..layout.skipped {
            records.next()?;
        }
        let has_guards = text.contains('\'');
        while let Some((line, cells)) = records.next()? {
            table.push(line, cells, has_guards)?;
        }
        table.drop_strays()?;
        Ok(table)
    }

    fn push<'a>(
        &mut self,
        line: u64,
        cells: impl Iterator<Item = &'a str>,
        has_guards: bool,
    ) -> Result<(), TableError> {
        let width = self.header.len();

        if self.lines.len() == MAX_ROWS {
            return Err(TableError::TooLarge {
                line,
                what: "it has more rows than the limit of 50 million",
            });
        }
        let (rows, present) = (self.lines.len(), self.cell_starts.len());
        if rows.saturating_mul(width).saturating_sub(present)
            > LACKING_FOR_EACH_CELL * present + LACKING_BEYOND_THAT
        {
            let what = "the rows down to here lack nearly all of the header's columns";
            return Err(TableError::TooLarge { line, what });
        }
        let room = self.cell_starts.try_reserve(width).and(self.row_starts.try_reserve(1));
        room.and(self.lines.try_reserve(1)).map_err(|_| no_memory(line))?;
        for (column, cell) in cells.enumerate() {
            match column < width {
                true if has_guards => self.push_cell(&unguarded(cell)),
                true => self.push_cell(cell),
                false if cell.is_empty() => {}
                false => {
                    return Err(TableError::Width { line, expected: width, found: column + 1 });
                }
            }
        }
        self.end_row(line);
        Ok(())
    }

    #[inline]
    fn push_cell(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.cell_starts.push(self.text.len() as u32);
    }

    fn end_row(&mut self, line: u64) {
        self.row_starts.push(self.cell_starts.len() as u32 - 1);
        self.lines.push(line);
    }

    /// The lines above the header that are not empty.
    pub fn title(&self) -> &[String] {
        &self.title
    }

    /// The columns' names. A row of units below them is added to them in brackets.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// Whether a column has no name, or the one that pandas makes up for it. Such a column holds the
    /// row numbers of R or pandas, or nothing.
    ///
    /// # Panics
    /// There is no such column.
    pub fn is_unnamed(&self, column: usize) -> bool {
        let name = &self.header[column];
        name.is_empty() || name.strip_prefix("Unnamed: ").is_some_and(is_figure)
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
            (_, []) if layout::uncommented(name) != name => self.column(layout::uncommented(name)),
            (_, []) => {
                let mut choices: Vec<_> =
                    self.header.iter().take(CHOICES_NAMED).map(excerpt).collect();
                choices.extend((self.header.len() > CHOICES_NAMED).then(|| "…".into()));
                Err(TableError::NoColumn { name: name.into(), choices })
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
        (self.row_starts[row + 1] - self.row_starts[row]) as usize
    }

    /// One cell, which is empty if its row ends before it.
    ///
    /// # Panics
    /// There is no such row.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &str {
        let starts =
            &self.cell_starts[self.row_starts[row] as usize..=self.row_starts[row + 1] as usize];
        match starts.get(column..) {
            Some(&[start, end, ..]) => &self.text[start as usize..end as usize],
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

fn no_memory(line: u64) -> TableError {
    TableError::TooLarge { line, what: crate::input::NO_MEMORY }
}

/// Whether a cell is empty, or one of the usual ways to write that there is no value.
pub fn is_missing(cell: &str) -> bool {
    const SPELLINGS: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "undefined"];
    !cell.starts_with(|first: char| first.is_ascii_digit())
        && SPELLINGS.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

fn is_word(cell: &str) -> bool {
    !is_figure(cell) && !is_missing(cell)
}

/// Whether a cell starts as numbers and dates do.
fn is_figure(cell: &str) -> bool {
    cell.bytes().find(|byte| !b"-+.".contains(byte)).is_some_and(|first| first.is_ascii_digit())
}
