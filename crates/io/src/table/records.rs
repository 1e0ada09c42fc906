//! Splitting a table's text into records with the `csv` crate, and numbering their lines.
//! A *record* is one line, or several if a quoted cell spans them.

use std::io::{Read, Take};

use super::error::TableError;
use crate::text::count_line_endings;

pub(super) const MAX_RECORD_BYTES: usize = 16 << 20;
const MAX_COLUMNS: usize = 1_000_000;
/// A pseudo-separator for aligned columns, whose cells are separated by two or more spaces.
pub(super) const ALIGNED: u8 = 0x1F;

/// A reader of the records that are not empty.
pub(super) struct Records<'a> {
    pub text: &'a str,
    reader: csv::Reader<Take<&'a [u8]>>,
    record: csv::StringRecord,
    /// Whether more of the file follows `text`, so that its last record may be incomplete.
    is_partial: bool,
    separator: u8,
    /// The byte offsets of the start of the current record, and of the end of the last complete one.
    start: usize,
    end: usize,
    /// The line number at `start`. The `csv` crate's own count leaves out empty lines.
    pub line: u64,
}

impl<'a> Records<'a> {
    /// Starts reading `text`, which begins in `line` of its file.
    pub(super) fn new(text: &'a str, separator: u8, line: u64, is_partial: bool) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .quoting(separator != ALIGNED)
            .from_reader(text.as_bytes().take(0));
        let record = csv::StringRecord::new();
        Self { text, reader, record, is_partial, separator, start: 0, end: 0, line }
    }

    /// Moves to the next record, and returns its line number.
    pub(super) fn advance(&mut self) -> Result<Option<u64>, TableError> {
        loop {
            self.reader.get_mut().set_limit(MAX_RECORD_BYTES as u64);
            // Reading from a string fails only where the limit cuts through a character.
            let found = self.reader.read_record(&mut self.record).unwrap_or(false);
            if self.separator == ALIGNED {
                let cells = self.record.as_slice().split("  ");
                self.record = cells.filter(|cell| !cell.trim().is_empty()).collect();
            }
            let end = self.reader.position().byte() as usize;
            let (_, line) = self.unread_position();
            let too_large = |what| Err(TableError::TooLarge { line, what });
            if self.reader.get_ref().limit() == 0 {
                return too_large(
                    "a row is longer than the limit of 16 MiB, with any empty lines above it",
                );
            }
            if self.record.len() > MAX_COLUMNS {
                return too_large("a row has more cells than the limit of a million");
            }
            if !found || (self.is_partial && end == self.text.len()) {
                return Ok(None);
            }
            self.end = end;
            if self.has_unclosed_quote() {
                return Err(TableError::Unclosed { line });
            }
            if !self.record.as_slice().trim().is_empty() {
                return Ok(Some(line));
            }
        }
    }

    /// The trimmed cells of the current record.
    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        let skips_empty = self.separator == b' ';
        self.record.iter().filter(move |cell| !(skips_empty && cell.is_empty())).map(trim)
    }

    /// The current record as it stands in the file.
    pub(super) fn source(&self) -> &'a str {
        &self.text[self.start..self.end]
    }

    /// The byte offset and the line number at which the unread records start.
    pub(super) fn unread_position(&mut self) -> (usize, u64) {
        let rest = &self.text[self.end.max(self.start)..];
        let mut start = self.text.len() - rest.trim_start_matches(['\r', '\n']).len();
        // A CR at the very end may be half of a CRLF, so it is left for the next part.
        if start == self.text.len() && rest.ends_with('\r') {
            start -= 1;
        }
        self.line += count_line_endings(&self.text.as_bytes()[self.start..start]);
        self.start = start;
        (start, self.line)
    }

    /// Whether a cell has swallowed the lines below it, because its opening quote is never closed.
    fn has_unclosed_quote(&self) -> bool {
        let is_multiline = |text: &str| memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some();
        if !is_multiline(self.record.as_slice()) {
            return false;
        }
        let mut source = self.source();
        for cell in self.record.iter().filter(|cell| is_multiline(cell.trim_end())) {
            let quoted = format!("\"{}", cell.trim_end_matches(' ').replace('"', "\"\""));
            match source.split_once(&quoted) {
                Some((_, rest)) if rest.trim_start_matches(' ').starts_with('"') => source = rest,
                _ => return true,
            }
        }
        false
    }
}

/// Trims a cell. The `csv` crate leaves its quotes in place if a space or a byte order mark precedes them.
fn trim(cell: &str) -> &str {
    if let [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] = cell.as_bytes() {
        return cell;
    }
    let trimmed = cell.trim_start_matches('\u{FEFF}').trim();
    let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    if cell.starts_with([' ', '\u{FEFF}']) { unquoted.unwrap_or(trimmed) } else { trimmed }
}
