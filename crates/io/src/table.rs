//! Reads CSV and similar tables, as spreadsheets and people save them.
//!
//! ```
//! use faultwise_io::table::Table;
//!
//! let table = Table::parse("Soak test\n\nTime;Heap\n31.01.2024 23:59;1.024,5\n01.02.2024 00:01;\n")?;
//! assert_eq!(table.elapsed(table.column("time")?)?, [Some(0.0), Some(120.0)]);
//! assert_eq!(table.numbers(table.column("heap")?)?, [Some(1024.5), None]);
//! assert_eq!(table.notes()[0].to_string(), r#"skipped line 1 above the table: "Soak test""#);
//! # Ok::<(), faultwise_io::table::TableError>(())
//! ```
//!
//! Above the first row there may be a title, a header and units. From the first row on, every line with
//! any content is a row, or an error that names it. The format of numbers and dates is settled for a
//! whole column, and it is an error if it stays ambiguous. The [crate's front page](crate) has the rules.

mod cell;
mod dates;
mod error;
mod header;
mod number;
mod parts;
mod records;
mod sample;

use std::path::Path;
use std::sync::OnceLock;

pub use self::cell::is_missing;
use self::cell::{is_numeric, strip_comment_mark};
pub use self::error::{TableError, TableNote};
use self::header::Header;
pub use self::parts::Parts;
use self::records::{ALIGNED, Records};
use crate::input::NO_MEMORY;
use crate::{Input, ReadError, excerpt, normalize, unguarded};

/// The limit on a table's text. Offsets into the text are stored in 32 bits, and normalization may
/// make it three times as long.
const MAX_BYTES: usize = 1 << 30;
const MAX_ROWS: usize = 50_000_000;
/// Short rows may omit this many cells for each cell that is present. There is a limit because
/// callers visit every column of every row.
const MAX_OMITTED_PER_CELL: usize = 15;
/// Any table may omit this many cells, on top of [`MAX_OMITTED_PER_CELL`].
const MAX_OMITTED_EXTRA: usize = 16_000_000;
/// An error lists at most this many column names.
const MAX_NAMES_IN_MESSAGE: usize = 50;
/// A last row that starts with one of these is probably a summary of the others.
const TOTAL_LABELS: [&str; 7] = ["total", "totals", "grand total", "sum", "average", "avg", "mean"];

/// A header and rows of text. Rows and columns count from 0. Cells are trimmed, [`normalize`]d and
/// [`unguarded`]. Methods may panic if given a row or column that does not exist.
#[derive(Clone, Debug)]
pub struct Table {
    header: Header,
    /// All cells, end to end. Short rows are not padded, since that could take any amount of memory.
    text: String,
    /// Where each cell starts in `text`, followed by the length of `text`.
    cell_starts: Vec<u32>,
    /// The index of each row's first cell, followed by the number of cells.
    row_starts: Vec<u32>,
    /// The line in which each row starts.
    lines: Vec<u64>,
    /// The decimal mark of the first unambiguous number in the table. It is used for a column whose
    /// own numbers are all ambiguous, as `1,234` is.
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

    /// Reads a whole file, and passes the table's [notes](Self::notes) to the input's listener.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse), or the file cannot be read.
    pub fn read(mut input: Input<'_>) -> Result<Self, ReadError> {
        let text = input.read_text()?;
        let table = Self::parse(&text).map_err(|cause| ReadError::new(input.name(), cause))?;
        for note in table.notes() {
            input.note(note);
        }
        Ok(table)
    }

    /// Finds the table in `text`. If it has no header, its columns are called `1`, `2` and so on.
    ///
    /// # Errors
    /// The text is blank, too large or cut off, or has a line that cannot be a row.
    pub fn parse(text: &str) -> Result<Self, TableError> {
        if text.len() > MAX_BYTES {
            let what = "it holds more than the limit of 1 GiB";
            return Err(TableError::TooLarge { line: 1, what });
        }
        let header = Header::find(text)?;
        let mut records = Records::new(text, header.separator, 1, false);
        Self::from_records(header, &mut records)
    }

    /// Reads the rows of `records`.
    fn from_records(header: Header, records: &mut Records<'_>) -> Result<Self, TableError> {
        for _ in 0..header.record_count {
            records.advance()?;
        }
        let mut table = Self {
            header,
            text: String::new(),
            cell_starts: vec![0],
            row_starts: vec![0],
            lines: Vec::new(),
            decimal_mark: OnceLock::new(),
        };
        let no_memory = TableError::TooLarge { line: 1, what: NO_MEMORY };
        table.text.try_reserve_exact(records.text.len()).map_err(|_| no_memory)?;
        // Unnamed columns at the right come from trailing separators, which rows need not have.
        let width =
            table.header().iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let is_plain = records.text.is_ascii() && !records.text.contains('\'');
        let mut has_short_row = false;
        while let Some(line) = records.advance()? {
            let row = table.push_row(records, is_plain)?;
            if table.header.is_repeated_by(records) {
                return Err(TableError::RepeatedHeader { line });
            }
            if table.row_length(row) < width {
                table.check_short_row(row, records)?;
                if !std::mem::replace(&mut has_short_row, true) {
                    table.header.notes.push(TableNote::ShortRow { line });
                }
            }
        }
        table.note_total();
        Ok(table)
    }

    /// Adds the current record as a row, and returns its index. If `is_plain`, the text is ASCII
    /// without apostrophes, so that cells need no normalizing or unescaping.
    fn push_row(&mut self, records: &Records<'_>, is_plain: bool) -> Result<usize, TableError> {
        let line = records.line;
        let too_large = |what| Err(TableError::TooLarge { line, what });
        let width = self.header().len();
        let row = self.row_count();
        if row == MAX_ROWS {
            return too_large("it has more rows than the limit of 50 million");
        }
        let omitted = row.saturating_mul(width).saturating_sub(self.cell_starts.len());
        if omitted > MAX_OMITTED_PER_CELL * self.cell_starts.len() + MAX_OMITTED_EXTRA {
            return too_large("the rows down to here lack nearly all of the header's columns");
        }
        let reserved = self.cell_starts.try_reserve(width).and(self.row_starts.try_reserve(1));
        if reserved.and(self.lines.try_reserve(1)).is_err() {
            return too_large(NO_MEMORY);
        }
        for (column, cell) in records.cells().enumerate() {
            if column >= width && cell.is_empty() {
                continue;
            } else if column >= width {
                let found = records.cells().count();
                return Err(TableError::Width { line, expected: width, found });
            } else if is_plain {
                self.text.push_str(cell);
            } else {
                self.text.push_str(&normalize(&unguarded(cell)));
            }
            self.cell_starts.push(self.text.len() as u32);
        }
        self.row_starts.push(self.cell_starts.len() as u32 - 1);
        self.lines.push(line);
        Ok(row)
    }

    /// Refuses a row with too few cells, unless it merely omits its last, empty ones.
    fn check_short_row(&self, row: usize, records: &Records<'_>) -> Result<(), TableError> {
        let line = self.line(row);
        let found = self.row_length(row);
        // Where spaces separate the cells, nothing tells which of them is missing.
        let has_spaces = matches!(self.header.separator, b' ' | ALIGNED);
        let is_lone_text = found == 1 && !is_numeric(self.cell(row, 0));
        if !records.source().ends_with(['\n', '\r']) {
            Err(TableError::CutOff { line })
        } else if has_spaces || is_lone_text {
            Err(TableError::Width { line, expected: self.header().len(), found })
        } else {
            Ok(())
        }
    }

    /// Adds a note if the last row looks like a total of the others.
    fn note_total(&mut self) {
        let Some(last) = self.row_count().checked_sub(1) else { return };
        let label = self.cell(last, 0).trim_end_matches(':');
        if TOTAL_LABELS.iter().any(|total| label.eq_ignore_ascii_case(total)) {
            self.header.notes.push(TableNote::Total { line: self.line(last) });
        }
    }

    /// What the reader skipped or assumed. A program should show these notes to its user.
    pub fn notes(&self) -> &[TableNote] {
        &self.header.notes
    }

    /// The lines above the header that are not empty.
    pub fn title(&self) -> &[String] {
        &self.header.title
    }

    /// The columns' names. A row of units below them is added to them in brackets.
    pub fn header(&self) -> &[String] {
        &self.header.names
    }

    /// Whether a column has no name, or the one that pandas makes up for it. Such a column usually
    /// holds the row numbers of R or pandas, or nothing.
    pub fn is_unnamed(&self, column: usize) -> bool {
        let name = &self.header()[column];
        name.is_empty() || name.strip_prefix("Unnamed: ").is_some_and(is_numeric)
    }

    /// The number of rows below the header.
    pub fn row_count(&self) -> usize {
        self.lines.len()
    }

    /// The line of the file that `row` starts in.
    pub fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    /// Finds the column called `name`. If none has exactly that name, letter case is ignored, and then
    /// a unit in brackets too.
    ///
    /// # Errors
    /// There is none, or more than one.
    pub fn column(&self, name: &str) -> Result<usize, TableError> {
        let wanted = normalize(name);
        let lowercase = strip_comment_mark(&wanted).to_lowercase();
        let before_unit = format!("{lowercase} (");
        let is_exact = |name: &str| name == wanted;
        let differs_in_case = |name: &str| name.to_lowercase() == lowercase;
        let adds_unit = |name: &str| name.to_lowercase().starts_with(&before_unit);
        let comparisons: [&dyn Fn(&str) -> bool; 3] = [&is_exact, &differs_in_case, &adds_unit];
        for is_match in comparisons {
            let mut matches =
                (0..self.header().len()).filter(|&column| is_match(&self.header()[column]));
            match (matches.next(), matches.next()) {
                (Some(column), None) => return Ok(column),
                (Some(_), Some(_)) => return Err(TableError::RepeatedColumn { name: name.into() }),
                _ => {}
            }
        }
        let mut choices: Vec<_> =
            self.header().iter().take(MAX_NAMES_IN_MESSAGE).map(excerpt).collect();
        if self.header().len() > MAX_NAMES_IN_MESSAGE {
            choices.push("…".into());
        }
        Err(TableError::NoColumn { name: name.into(), choices })
    }

    /// A column's cells from top to bottom. A row that ends before the column gives an empty cell.
    pub fn cells(&self, column: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.row_count()).map(move |row| self.cell(row, column))
    }

    /// How many cells `row` has, which may be fewer than the header.
    pub fn row_length(&self, row: usize) -> usize {
        (self.row_starts[row + 1] - self.row_starts[row]) as usize
    }

    /// One cell, which is empty if its row ends before it.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &str {
        let starts =
            &self.cell_starts[self.row_starts[row] as usize..=self.row_starts[row + 1] as usize];
        match starts.get(column..) {
            Some(&[start, end, ..]) => &self.text[start as usize..end as usize],
            _ => "",
        }
    }

    /// The rows and cells of a column that are not [missing](is_missing).
    fn present_cells(&self, column: usize) -> impl Iterator<Item = (usize, &str)> + Clone {
        self.cells(column).enumerate().filter(|(_, cell)| !is_missing(cell))
    }

    /// Parses each cell that is not missing. The error names the first that is not as `expected`.
    fn parse_column<T: Clone>(
        &self,
        column: usize,
        expected: &'static str,
        mut parse: impl FnMut(&str) -> Option<T>,
    ) -> Result<Vec<Option<T>>, TableError> {
        let mut values = vec![None; self.row_count()];
        for (row, cell) in self.present_cells(column) {
            values[row] = parse(cell);
            if values[row].is_none() {
                let line = self.line(row);
                let column = excerpt(&self.header()[column]);
                return Err(TableError::Cell { line, column, cell: excerpt(cell), expected });
            }
        }
        Ok(values)
    }

    /// The error for a cell that can be read in two ways. `why` gives the reason and the remedy.
    pub fn ambiguous(&self, row: usize, column: usize, why: &'static str) -> TableError {
        let cell = excerpt(self.cell(row, column));
        let column = excerpt(&self.header()[column]);
        TableError::Ambiguous { line: self.line(row), column, cell, why }
    }
}
