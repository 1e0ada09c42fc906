//! A table's text as numbered records.

use std::io::{Read, Take};

use super::TableError;
use crate::lines::line_endings;

pub(super) const MAX_RECORD_BYTES: usize = 16 << 20;
const MAX_COLUMNS: usize = 1_000_000;
/// Stands for the separator of aligned columns whose cells have spaces: two spaces or more.
pub(super) const ALIGNED: u8 = 0x1F;

/// The records that have any text, with trimmed cells.
pub(super) struct Records<'a> {
    text: &'a [u8],
    reader: csv::Reader<Take<&'a [u8]>>,
    record: csv::StringRecord,
    /// Whether more of the file follows `text`, so that its last record may not be whole.
    goes_on: bool,
    separator: u8,
    /// Where the records that were read end.
    end: usize,
    /// The line of the byte at `counted`. The reader's own count leaves out empty lines.
    line: u64,
    counted: usize,
}

impl<'a> Records<'a> {
    /// The records of `text`, which starts in `line` of its file.
    pub(super) fn new(text: &'a str, separator: u8, line: u64, goes_on: bool) -> Self {
        let (text, record) = (text.as_bytes(), csv::StringRecord::new());
        let mut builder = csv::ReaderBuilder::new();
        builder
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .quoting(separator != ALIGNED);
        let reader = builder.from_reader(text.take(0));
        Self { text, reader, record, goes_on, separator, end: 0, line, counted: 0 }
    }

    /// The next record's line and cells.
    pub(super) fn next(&mut self) -> Result<Option<(u64, impl Iterator<Item = &str>)>, TableError> {
        loop {
            self.reader.get_mut().set_limit(MAX_RECORD_BYTES as u64);
            // Reading fails only on I/O, or on a letter that the limit cuts through.
            let found = self.reader.read_record(&mut self.record).unwrap_or(false);
            if self.separator == ALIGNED {
                let cells = self.record.as_slice().split("  ").filter(|it| !it.trim().is_empty());
                self.record = cells.collect();
            }
            let end = self.reader.position().byte() as usize;
            let (start, line) = self.rest();
            let too_large = |what| Err(TableError::TooLarge { line, what });
            if self.reader.get_ref().limit() == 0 {
                return too_large(
                    "a row is longer than the limit of 16 MiB, with any empty lines above it",
                );
            } else if self.record.len() > MAX_COLUMNS {
                return too_large("a row has more cells than the limit of a million");
            } else if !found || (self.goes_on && end == self.text.len()) {
                return Ok(None);
            } else if self.has_open_quote(&self.text[start..end]) {
                return Err(TableError::Unclosed { line });
            }
            self.end = end;
            let content = self.record.as_slice().trim();
            let is_fence = self.record.len() == 1 && content.starts_with("```");
            if !(content.is_empty() || is_fence || is_rule(&self.record)) {
                let spaced = self.separator == b' ';
                let cells = self.record.iter().filter(move |cell| !(spaced && cell.is_empty()));
                return Ok(Some((line, cells.map(trim))));
            }
        }
    }

    /// The byte and the line at which the records that were not yet handed out start.
    pub(super) fn rest(&mut self) -> (usize, u64) {
        let from = self.end.max(self.counted);
        let endings = self.text[from..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let mut start = from + endings.count();
        // Its LF may be still to come.
        start -=
            usize::from(start == self.text.len() && start > from && self.text[start - 1] == b'\r');
        self.line += line_endings(&self.text[self.counted..start]);
        self.counted = start;
        (start, self.line)
    }

    /// Whether a cell of the record, which was read from `source`, has taken in the lines below it
    /// because it merely starts with a quote.
    fn has_open_quote(&self, mut source: &[u8]) -> bool {
        let has_lines = |text: &str| memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some();
        let mut is_closed = |cell: &str| {
            let opened = format!("\"{}", cell.trim_end_matches(' ').replace('"', "\"\""));
            let Some(at) = memchr::memmem::find(source, opened.as_bytes()) else { return false };
            source = &source[at + opened.len()..];
            source.iter().find(|&&byte| byte != b' ') == Some(&b'"')
        };
        has_lines(self.record.as_slice())
            && self.record.iter().any(|cell| has_lines(cell.trim_end()) && !is_closed(cell))
    }
}

/// Whether a record is a line drawn across the table, as in Markdown and the output of databases. A
/// dash or two in each cell stand for missing values, and plus signs for grades.
fn is_rule(record: &csv::StringRecord) -> bool {
    record.as_slice().bytes().all(|byte| b"-=:+| ".contains(&byte))
        && record.iter().any(|cell| cell.trim().len() >= 3)
        && record.iter().all(|cell| cell.trim().is_empty() || cell.contains(['-', '=']))
}

/// A space after the separator keeps the reader from seeing a cell's quotes. So does the byte order
/// mark of a file that was appended to another.
fn trim(cell: &str) -> &str {
    if let [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] = cell.as_bytes() {
        return cell;
    }
    let trimmed = cell.trim_start_matches('\u{FEFF}').trim();
    let quoted = || trimmed.strip_prefix('"')?.strip_suffix('"');
    if cell.starts_with([' ', '\u{FEFF}']) { quoted().unwrap_or(trimmed) } else { trimmed }
}
