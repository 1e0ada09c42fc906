//! Tables for a terminal, a page or a spreadsheet.

use std::borrow::Cow;
use std::fmt::{self, Write as _};
use std::io;
use std::iter::repeat_n;

use faultwise_io::guarded;
use unicode_width::UnicodeWidthStr;

use crate::printable;

/// A wider cell sticks out of its column, so that one long name does not pad every row.
const MAX_WIDTH: usize = 200;

/// One value of a table. Text and numbers convert into it, and `None` into an empty cell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// Nothing.
    Empty,
    /// Text, which no terminal, browser or spreadsheet will take for a command.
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

/// Rows under a header. Displaying it lines the columns up, with numbers to the right.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<'a> {
    pub(crate) header: Vec<Cell<'a>>,
    pub(crate) rows: Vec<Vec<Cell<'a>>>,
}

impl<'a> Table<'a> {
    /// An empty table with these columns.
    pub fn new(header: impl IntoIterator<Item: Into<Cell<'a>>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row, with a cell for each column.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell<'a>>) {
        self.rows.push(row.into_iter().collect());
    }

    /// Writes the table as [`write_csv`] does.
    ///
    /// # Errors
    /// As for [`write_csv`].
    pub fn write_csv(&self, out: impl io::Write) -> io::Result<()> {
        write_csv(out, self.header.clone(), self.rows.iter().cloned())
    }

    /// For each column, whether it holds numbers.
    pub(crate) fn numeric_columns(&self) -> Vec<bool> {
        let numeric = |cell: &Cell<'_>| !matches!(cell, Cell::Empty | Cell::Text(_));
        let any = |column| self.rows.iter().any(|row| row.get(column).is_some_and(numeric));
        (0..self.header.len()).map(any).collect()
    }
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // comfy-table cuts a cell of over 65,535 letters, and takes 2 kB for each row.
        let rows = || [&self.header].into_iter().chain(&self.rows);
        let (numeric, mut widths) = (self.numeric_columns(), vec![0; self.header.len()]);
        let (mut text, mut line) = (String::new(), String::new());
        let spell = |cell: &Cell<'_>, text: &mut String| {
            text.clear();
            write!(text, "{cell}").map(|()| if text.is_ascii() { text.len() } else { text.width() })
        };
        for (cell, column) in rows().flat_map(|row| row.iter().zip(0..numeric.len())) {
            widths[column] = spell(cell, &mut text)?.min(MAX_WIDTH).max(widths[column]);
        }
        for (number, row) in rows().enumerate() {
            line.clear();
            for ((cell, width), &numeric) in row.iter().zip(&widths).zip(&numeric) {
                let padding = width.saturating_sub(spell(cell, &mut text)?);
                let (before, after) = if numeric { (padding, 2) } else { (0, padding + 2) };
                line.extend(repeat_n(' ', before));
                line.push_str(&text);
                line.extend(repeat_n(' ', after));
            }
            write!(f, "{}{}", if number == 0 { "" } else { "\n" }, line.trim_end())?;
        }
        Ok(())
    }
}

/// Writes a header and rows as CSV. Text that a spreadsheet would run as a formula gets a `'` in
/// front.
///
/// # Errors
/// Writing fails, or a row is not as long as the header.
pub fn write_csv<'a>(
    out: impl io::Write,
    header: impl IntoIterator<Item: Into<Cell<'a>>>,
    rows: impl IntoIterator<Item: IntoIterator<Item = Cell<'a>>>,
) -> io::Result<()> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(64 << 10).from_writer(out);
    // Each column's last cell and its text: numbers often repeat, and are slow to spell.
    let mut above: Vec<(Cell<'a>, String)> = Vec::new();
    let mut write_row = |row: &mut dyn Iterator<Item = Cell<'a>>| {
        for (column, cell) in row.enumerate() {
            if column == above.len() {
                above.push((Cell::Empty, String::new()));
            }
            if let Cell::Text(text) = &cell {
                csv.write_field(&*guarded(&printable(text))).map_err(keep_kind)?;
                continue;
            }
            let (last, field) = &mut above[column];
            if cell != *last {
                field.clear();
                write!(field, "{cell}").map_err(io::Error::other)?;
                *last = cell;
            }
            csv.write_field(field).map_err(keep_kind)?;
        }
        csv.write_record(None::<&[u8]>).map_err(keep_kind)
    };
    write_row(&mut header.into_iter().map(Into::into))?;
    rows.into_iter().try_for_each(|row| write_row(&mut row.into_iter()))?;
    csv.flush()
}

/// Unlike csv's own conversion, this lets a caller recognise a closed pipe.
fn keep_kind(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
