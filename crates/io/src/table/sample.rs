//! The first records of a table, from which its separator and its header are found.
//!
//! The text is split with each possible separator in turn. The separator under which the most records
//! have the same number of cells wins. Spaces are tried only if no other separator fits.

use std::collections::BTreeMap;

use super::cell::{is_numeric, is_word};
use super::error::TableError;
use super::records::{ALIGNED, MAX_RECORD_BYTES, Records};

/// The separators that are tried. On a tie the later one wins, since decimal commas also give every
/// row the same number of commas.
const SEPARATORS: [u8; 4] = *b"|,;\t";
/// A sample ends after this many records, or after [`MAX_CELLS`] cells.
const MAX_RECORDS: usize = 300;
const MAX_CELLS: usize = 2_000_000;

/// A line of the file, split into cells. A quoted cell may extend it over several lines.
pub(super) struct Record<'a> {
    /// The line in which the record starts.
    pub line: u64,
    /// The record as it stands in the file, trimmed.
    pub source: &'a str,
    pub cells: Vec<String>,
}

impl Record<'_> {
    pub(super) fn is_comment(&self) -> bool {
        self.source.starts_with('#') && self.cells[0] != "#"
    }

    pub(super) fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// The first records of a table, split with one separator.
pub(super) struct Sample<'a> {
    pub separator: u8,
    pub records: Vec<Record<'a>>,
    /// The error that ended the sample early, if there was one.
    pub error: Option<TableError>,
}

impl<'a> Sample<'a> {
    /// Whether `text`, the start of a longer file, holds all the records that a sample would take.
    pub(super) fn fits_in(text: &str) -> bool {
        let mut lines =
            text.split(['\n', '\r']).filter(|line| line.contains(char::is_alphanumeric));
        text.len() > 2 * MAX_RECORD_BYTES || lines.nth(MAX_RECORDS).is_some()
    }

    /// Splits the start of `text` with the separator that fits it best.
    pub(super) fn detect(text: &'a str) -> Self {
        let samples = SEPARATORS.into_iter().map(|separator| Self::split(text, separator));
        let scored = samples.filter_map(|sample| Some((sample.score()?, sample)));
        if let Some((_, best)) = scored.max_by_key(|(score, _)| *score) {
            return best;
        }
        let samples = [ALIGNED, b' '].into_iter().map(|separator| Self::split(text, separator));
        let scored = samples.filter_map(|sample| Some((sample.score_for_spaces()?, sample)));
        scored
            .max_by_key(|(score, _)| *score)
            .map_or_else(|| Self::split(text, b','), |best| best.1)
    }

    /// Splits the start of `text` with this `separator`.
    pub(super) fn split(text: &'a str, separator: u8) -> Self {
        let mut sample = Self { separator, records: Vec::new(), error: None };
        let mut reader = Records::new(text, separator, 1, false);
        let mut cell_count = 0;
        while sample.records.len() < MAX_RECORDS && cell_count <= MAX_CELLS {
            let line = match reader.advance() {
                Ok(Some(line)) => line,
                end => return Self { error: end.err(), ..sample },
            };
            let mut cells: Vec<String> = reader.cells().map(String::from).collect();
            // NumPy writes its header as a comment, so the `#` is not a column.
            if separator == b' ' && cells.len() > 1 && cells[0] == "#" {
                cells.remove(0);
            }
            cell_count += cells.len();
            sample.records.push(Record { line, source: reader.source().trim(), cells });
        }
        sample
    }

    /// The number of cells in each record, without the comments at the top.
    fn widths(&self) -> Vec<usize> {
        let is_note = |record: &&Record<'_>| record.source.starts_with("# ");
        let comments = self.records.iter().take_while(is_note).count();
        let first = if comments == self.records.len() { 0 } else { comments };
        self.records[first..].iter().map(|record| record.cells.len()).collect()
    }

    /// Rates the separator by two values, in order of importance. The first is whether every record
    /// has at least two cells, and no more than the first record. The second is how many records
    /// have the most common number of cells. Returns `None` if the separator splits neither the
    /// first record nor most of the others.
    fn score(&self) -> Option<(bool, usize)> {
        let widths = self.widths();
        let Some(&first) = widths.first() else {
            // A row with too many cells must be refused, not read as one cell under another separator.
            let is_too_large = matches!(self.error, Some(TableError::TooLarge { .. }));
            return is_too_large.then_some((true, usize::MAX));
        };
        let (_, count) = mode(widths.iter().copied().filter(|&width| width > 1))?;
        let below_title = widths.iter().skip_while(|&&width| width == 1).count();
        let all_fit = widths.iter().all(|width| (2..=first).contains(width));
        let splits_most = 2 * count > below_title && (count > 1 || widths.len() == 2);
        (first > 1 || splits_most).then_some((all_fit, count))
    }

    /// Rates spaces as the separator, by how many records have the most common number of cells. Any
    /// sentence has spaces, so this returns `None` unless most records agree and, if there is a
    /// title, it is followed by names above numbers.
    fn score_for_spaces(&self) -> Option<usize> {
        let widths = self.widths();
        let (width, count) = mode(widths.iter().copied())?;
        let first = widths.iter().position(|&other| other == width)?;
        let records = &self.records[self.records.len() - widths.len()..];
        let has_numbers = |index: usize| {
            records.get(index).is_some_and(|row| row.cells.iter().any(|cell| is_numeric(cell)))
        };
        let is_table = first == 0
            || (records[first].cells.iter().all(|cell| is_word(cell)) && has_numbers(first + 1))
            || lacks_index_name(&records[first - 1..]);
        (is_table && width > 1 && count > 1 && 4 * count > 3 * (widths.len() - first))
            .then_some(count)
    }
}

/// Whether each row starts with its row number, and the header has no cell for that column. R
/// writes tables in this way.
pub(super) fn lacks_index_name(records: &[Record<'_>]) -> bool {
    let [header, rows @ ..] = records else { return false };
    let is_numbered_from = |first: usize| {
        rows.iter().zip(first..).all(|(row, number)| {
            row.cells.len() == header.cells.len() + 1 && row.cells[0].parse() == Ok(number)
        })
    };
    rows.iter().any(|row| row.filled_cells() > header.cells.len())
        && (is_numbered_from(0) || is_numbered_from(1))
}

/// The most common number and how often it occurs. On a tie, the larger number wins.
pub(super) fn mode(numbers: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut counts = BTreeMap::new();
    for number in numbers {
        *counts.entry(number).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count)
}
