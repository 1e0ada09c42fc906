//! Tables for a terminal, an HTML page or a spreadsheet.

use std::borrow::Cow;
use std::fmt::{self, Write as _};
use std::io;
use std::iter::repeat_n;

use faultwise_io::guarded;
use unicode_width::UnicodeWidthStr;

use crate::printable;

/// A wider cell overflows its column, so that one long name does not pad every row.
const MAX_COLUMN_WIDTH: usize = 200;

/// One value of a table. Text and numbers convert into it, and `None` into an empty cell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// An empty cell.
    Empty,
    /// Text. It is escaped so that no terminal, browser or spreadsheet executes it.
    Text(Cow<'a, str>),
    /// A count.
    Count(u64),
    /// A number with all its digits.
    Number(f64),
    /// A number with this many decimals.
    Rounded(f64, usize),
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => f.write_str(&printable(text)),
            Self::Count(count) => write!(f, "{count}"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Rounded(number, decimals) => write!(f, "{number:.decimals$}"),
        }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<u64> for Cell<'_> {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<usize> for Cell<'_> {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl From<f64> for Cell<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// A table with a header row. `Display` aligns the columns, with numbers right-aligned.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<'a> {
    pub(crate) header: Vec<Cell<'a>>,
    pub(crate) rows: Vec<Vec<Cell<'a>>>,
}

impl<'a> Table<'a> {
    /// Creates an empty table with these column names.
    pub fn new(header: impl IntoIterator<Item: Into<Cell<'a>>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row, with a cell for each column.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell<'a>>) {
        self.rows.push(row.into_iter().collect());
    }

    /// Writes the table as CSV, as [`write_csv`] does.
    ///
    /// # Errors
    /// Fails in the same cases as [`write_csv`].
    pub fn write_csv(&self, out: impl io::Write) -> io::Result<()> {
        write_csv(out, self.header.clone(), self.rows.iter().cloned())
    }

    /// For each column, whether it holds numbers.
    pub(crate) fn numeric_columns(&self) -> Vec<bool> {
        let numeric = |cell: &Cell<'_>| !matches!(cell, Cell::Empty | Cell::Text(_));
        let has_number = |column| self.rows.iter().any(|row| row.get(column).is_some_and(numeric));
        (0..self.header.len()).map(has_number).collect()
    }
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // This does not use comfy-table, which truncates cells over 65,535 characters and takes 2
        // kB per row.
        let rows = || [&self.header].into_iter().chain(&self.rows);
        let numeric = self.numeric_columns();
        let mut widths = vec![0; self.header.len()];
        let mut text = String::new();
        let mut line = String::new();
        // This renders a cell into `text`, and returns its width in terminal columns.
        let render = |cell: &Cell<'_>, text: &mut String| {
            text.clear();
            write!(text, "{cell}").map(|()| if text.is_ascii() { text.len() } else { text.width() })
        };
        for (cell, column) in rows().flat_map(|row| row.iter().zip(0..numeric.len())) {
            widths[column] = render(cell, &mut text)?.min(MAX_COLUMN_WIDTH).max(widths[column]);
        }
        for (row_index, row) in rows().enumerate() {
            line.clear();
            for ((cell, width), &numeric) in row.iter().zip(&widths).zip(&numeric) {
                let padding = width.saturating_sub(render(cell, &mut text)?);
                let (before, after) = if numeric { (padding, 2) } else { (0, padding + 2) };
                line.extend(repeat_n(' ', before));
                line.push_str(&text);
                line.extend(repeat_n(' ', after));
            }
            write!(f, "{}{}", if row_index == 0 { "" } else { "\n" }, line.trim_end())?;
        }
        Ok(())
    }
}

/// Writes a header and rows as CSV. Text that a spreadsheet would run as a formula gets a `'` in
/// front.
///
/// # Errors
/// Fails if writing fails, or a row's length differs from the header's.
pub fn write_csv<'a>(
    out: impl io::Write,
    header: impl IntoIterator<Item: Into<Cell<'a>>>,
    rows: impl IntoIterator<Item: IntoIterator<Item = Cell<'a>>>,
) -> io::Result<()> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(64 << 10).from_writer(out);
    // Each column's previous cell and its text are cached, because numbers often repeat and are
    // slow to format.
    let mut previous_cells: Vec<(Cell<'a>, String)> = Vec::new();
    let mut write_row = |row: &mut dyn Iterator<Item = Cell<'a>>| {
        for (column, cell) in row.enumerate() {
            if column == previous_cells.len() {
                previous_cells.push((Cell::Empty, String::new()));
            }
            if let Cell::Text(text) = &cell {
                csv.write_field(&*guarded(&printable(text))).map_err(to_io_error)?;
                continue;
            }
            let (last, field) = &mut previous_cells[column];
            if cell != *last {
                field.clear();
                write!(field, "{cell}").map_err(io::Error::other)?;
                *last = cell;
            }
            csv.write_field(field).map_err(to_io_error)?;
        }
        // Writing an empty record ends the row.
        csv.write_record(None::<&[u8]>).map_err(to_io_error)
    };
    write_row(&mut header.into_iter().map(Into::into))?;
    for row in rows {
        write_row(&mut row.into_iter())?;
    }
    csv.flush()
}

/// Converts the error and keeps its kind. Unlike csv's own conversion, this lets a caller recognize
/// a closed pipe.
fn to_io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
