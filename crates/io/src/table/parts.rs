//! A table of any length, a few megabytes at a time.

use std::io::Read;

use super::layout::Layout;
use super::records::Records;
use super::start::Start;
use super::{Table, TableError};
use crate::input::text_of;
use crate::{Input, ReadError};

const PART_BYTES: usize = 1 << 20;
const MAX_EMPTY_BYTES: usize = 64 << 20;

/// The parts of a table, from [`Table::parts`].
#[derive(Debug)]
pub struct Parts<'a> {
    input: Input<'a>,
    /// What was read beyond the last part, and the line that it starts in.
    rest: Vec<u8>,
    line: u64,
    layout: Option<Layout>,
    decimal_mark: Option<char>,
    ended: bool,
}

impl Table {
    /// Reads a table as a stream of parts, each with the header and the next rows, so that its size
    /// has no limit. The spelling of numbers is settled by a part and those before it.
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
        Parts { input, rest: Vec::new(), line: 1, layout: None, decimal_mark: None, ended: false }
    }
}

impl Parts<'_> {
    /// Reads on, and gives all that is not yet in a part, up to the last whole letter.
    fn text(&mut self) -> Result<String, ReadError> {
        // Doubling keeps a long row from being parsed again and again.
        let wanted = PART_BYTES.max(self.rest.len());
        let read = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.rest);
        self.ended = read.map_err(|cause| ReadError::new(self.input.name(), cause))? < wanted;
        let last_letter = self.rest.iter().rposition(|byte| byte & 0xC0 != 0x80);
        let held =
            self.rest.split_off(last_letter.filter(|_| !self.ended).unwrap_or(self.rest.len()));
        text_of(std::mem::replace(&mut self.rest, held), self.input.name()).map_err(|error| {
            ReadError { line: error.line.map(|line| line + self.line - 1), ..error }
        })
    }

    /// The whole rows of `text`, and where they end, once there is enough to tell its layout.
    fn part(&mut self, text: &str) -> Result<Option<(Table, usize)>, TableError> {
        let layout = match &mut self.layout {
            Some(layout) => layout,
            None if !self.ended && !Start::is_within(text) => return Ok(None),
            none => none.insert(Layout::of(text)?),
        };
        let mut records = Records::new(text, layout.separator, self.line, !self.ended);
        let mut table = Table::of_records(layout, &mut records, text)?;
        if self.ended {
            table.drop_totals();
            table.check_end(text)?;
        }
        layout.skipped = 0;
        self.decimal_mark = self.decimal_mark.or_else(|| table.mark_anywhere());
        let end;
        (end, self.line) = records.rest();
        Ok(Some((Table { decimal_mark: self.decimal_mark.into(), ..table }, end)))
    }

    fn next_part(&mut self) -> Result<Table, ReadError> {
        let mut passed = 0;
        loop {
            let text = self.text()?;
            let part =
                self.part(&text).map_err(|cause| ReadError::new(self.input.name(), cause))?;
            let end = part.as_ref().map_or(0, |part| part.1);
            self.rest.splice(..0, text[end..].bytes());
            passed += end;
            match part {
                Some((table, _)) if table.row_count() > 0 || self.ended => return Ok(table),
                _ if passed > MAX_EMPTY_BYTES => {
                    let cause = "its empty rows go on for more than the limit of 64 MiB";
                    return Err(ReadError::new(self.input.name(), cause).at_line(self.line));
                }
                _ => {}
            }
        }
    }
}

impl Iterator for Parts<'_> {
    type Item = Result<Table, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.ended).then(|| self.next_part().inspect_err(|_| self.ended = true))
    }
}
