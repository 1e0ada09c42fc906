//! Reading a table of any length, about a megabyte at a time.

use std::io::Read;

use super::header::Header;
use super::records::{MAX_RECORD_BYTES, Records};
use super::sample::Sample;
use super::{Table, TableError, TableNote};
use crate::text::{count_line_endings, decode};
use crate::{Input, ReadError};

const PART_BYTES: usize = 1 << 20;
/// Reading stops with an error after this much text in which every record is empty.
const MAX_BYTES_WITHOUT_A_ROW: usize = 64 << 20;

/// An iterator over the parts of a table, from [`Table::parts`].
#[derive(Debug)]
pub struct Parts<'a> {
    input: Input<'a>,
    /// The decoded text that follows the last part.
    pending: String,
    /// The line in which `pending` starts.
    line: u64,
    /// The bytes after `pending`. They wait for the end of their line, so that no character is split.
    undecoded: Vec<u8>,
    /// The header, once enough text has been read to find it.
    header: Option<Header>,
    /// The decimal mark of the first unambiguous number in any part so far.
    decimal_mark: Option<char>,
    /// Whether the user has been told about a row with too few cells. That is done only once.
    noted_short_row: bool,
    bytes_without_a_row: usize,
    /// Whether the input has ended, or has failed.
    ended: bool,
}

impl Table {
    /// Reads a table as a stream of parts, each with the header and the next rows, so that its size
    /// has no limit. A part's decimal mark is chosen from that part and the earlier ones only.
    ///
    /// ```
    /// use faultwise_io::{Input, table::Table};
    ///
    /// let text = "n\n".to_owned() + &"2\n".repeat(2_000_000);
    /// let mut sum = 0.0;
    /// for part in Table::parts(Input::new("numbers.csv", text.as_bytes())?) {
    ///     sum += part?.numbers(0)?.into_iter().flatten().sum::<f64>();
    /// }
    /// assert_eq!(sum, 4e6);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parts(input: Input<'_>) -> Parts<'_> {
        Parts {
            input,
            pending: String::new(),
            line: 1,
            undecoded: Vec::new(),
            header: None,
            decimal_mark: None,
            noted_short_row: false,
            bytes_without_a_row: 0,
            ended: false,
        }
    }
}

impl Parts<'_> {
    /// Reads more of the input, and moves its complete lines to `pending`.
    fn read_more(&mut self) -> Result<(), ReadError> {
        // Doubling the amount that is read keeps a long row from being parsed again and again.
        let wanted = PART_BYTES.max(self.pending.len() + self.undecoded.len());
        let read = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.undecoded);
        self.ended = read.map_err(|cause| ReadError::new(self.input.name(), cause))? < wanted;
        let complete = match memchr::memrchr2(b'\n', b'\r', &self.undecoded) {
            Some(ending) if !self.ended => ending + 1,
            None if !self.ended && self.undecoded.len() <= MAX_RECORD_BYTES => 0,
            _ => self.undecoded.len(),
        };
        let line = self.line + count_line_endings(self.pending.as_bytes());
        let bytes = self.undecoded.drain(..complete).collect();
        self.pending += &decode(bytes, self.input.name(), line)?.0;
        Ok(())
    }

    /// Takes the complete rows out of `pending`. Returns `None` if that is too short to find the header in.
    fn take_rows(&mut self) -> Result<Option<Table>, TableError> {
        let text = &self.pending;
        let header = match &mut self.header {
            Some(header) => header,
            None if !self.ended && !Sample::fits_in(text) => return Ok(None),
            unknown => unknown.insert(Header::find(text)?),
        };
        let mut records = Records::new(text, header.separator, self.line, !self.ended);
        let mut table = Table::from_records(header.clone(), &mut records)?;
        header.record_count = 0;
        header.notes.clear();
        table.header.notes.retain(|note| match note {
            TableNote::ShortRow { .. } => !std::mem::replace(&mut self.noted_short_row, true),
            TableNote::Total { .. } => self.ended,
            _ => true,
        });
        for note in table.notes() {
            self.input.note(note);
        }
        self.decimal_mark = self.decimal_mark.or_else(|| table.find_decimal_mark());
        table.decimal_mark = self.decimal_mark.into();

        let (end, line) = records.unread_position();
        self.bytes_without_a_row =
            if table.row_count() == 0 { self.bytes_without_a_row + end } else { 0 };
        self.line = line;
        self.pending.drain(..end);
        Ok(Some(table))
    }

    fn next_part(&mut self) -> Result<Table, ReadError> {
        while self.bytes_without_a_row <= MAX_BYTES_WITHOUT_A_ROW {
            self.read_more()?;
            let part =
                self.take_rows().map_err(|cause| ReadError::new(self.input.name(), cause))?;
            if let Some(table) = part.filter(|table| table.row_count() > 0 || self.ended) {
                return Ok(table);
            }
        }
        let cause = "its empty rows go on for more than the limit of 64 MiB";
        Err(ReadError::new(self.input.name(), cause).at_line(self.line))
    }
}

impl Iterator for Parts<'_> {
    type Item = Result<Table, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let part = self.next_part();
        self.ended |= part.is_err();
        Some(part)
    }
}
