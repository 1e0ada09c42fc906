//! A table's first records, and the separator that they show.

use std::collections::BTreeMap;

use super::records::{ALIGNED, MAX_RECORD_BYTES, Records};
use super::{TableError, is_figure, is_missing};

/// On a tie the later wins, since decimal commas also give every row the same number of commas.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const RECORDS_SEEN: usize = 100;
const CELLS_SEEN: usize = 2_000_000;

pub(super) struct Start {
    pub records: Vec<Vec<String>>,
    /// The line of each.
    pub lines: Vec<u64>,
    /// What ended them early, if anything did.
    pub fault: Option<TableError>,
}

impl Start {
    /// Whether the start of a file is enough to tell its layout from.
    pub(super) fn is_within(text: &str) -> bool {
        let filled = text.split(['\n', '\r']).filter(|line| line.contains(char::is_alphanumeric));
        text.len() > 2 * MAX_RECORD_BYTES || filled.take(RECORDS_SEEN + 1).count() > RECORDS_SEEN
    }

    pub(super) fn of(text: &str, separator: u8) -> Self {
        let mut start = Self { records: Vec::new(), lines: Vec::new(), fault: None };
        let (mut records, mut cells) = (Records::new(text, separator, 1, false), 0);
        while start.records.len() < RECORDS_SEEN && cells <= CELLS_SEEN {
            let (line, record) = match records.next() {
                Ok(Some(found)) => found,
                end => return Self { fault: end.err(), ..start },
            };
            // NumPy makes its header a comment.
            let record = record.skip_while(|&cell| separator == b' ' && cell == "#");
            let mut record: Vec<String> = record.map(String::from).collect();
            record.resize(record.len().max(1), String::new());
            cells += record.len();
            start.records.push(record);
            start.lines.push(line);
        }
        start
    }
}

/// The separator that gives most records the same number of cells, if that is more than one.
pub(super) fn separator(text: &str) -> u8 {
    let agreement = |separator: u8| {
        let Start { records, fault, .. } = Start::of(text, separator);
        // Too many cells must be refused, and not be read as one under another separator.
        if records.is_empty() && matches!(fault, Some(TableError::TooLarge { .. })) {
            return (true, usize::MAX);
        }
        let (width, count) = commonest(records.iter().map(Vec::len).filter(|&width| width > 1));
        // A stray separator in a table of one column splits few of its records, and not the first.
        let stray = 2 * count < records.len() && records[0].len() == 1 && count < 2;
        // Rows that leave out their last cells still agree with their header.
        let fit = records.iter().all(|cells| (2..=records[0].len()).contains(&cells.len()));
        if width == 0 || stray { (false, 0) } else { (fit, count) }
    };
    let rated = SEPARATORS.map(|separator| (agreement(separator), separator));
    match rated.into_iter().max_by_key(|it| it.0) {
        Some(((_, 1..), separator)) => separator,
        _ if is_aligned(text) => ALIGNED,
        _ if is_spaced(text) => b' ',
        _ => b',',
    }
}

/// Whether wide gaps give all records as many cells, and single spaces do not.
fn is_aligned(text: &str) -> bool {
    let widths = |separator| Start::of(text, separator).records.into_iter().map(|it| it.len());
    let pairs = widths(ALIGNED).zip(widths(b' ')).skip_while(|&(wide, _)| wide == 1);
    let (wide, narrow): (Vec<usize>, Vec<usize>) = pairs.unzip();
    let are_same = |widths: &[usize]| widths.iter().all(|&width| width == widths[0]);
    are_same(&wide) && !are_same(&narrow)
}

/// Whether spaces part the cells: between quotes, as R writes them; in aligned columns; or as a shell's
/// loop does, in rows of figures below as many names.
fn is_spaced(text: &str) -> bool {
    let records = Start::of(text, b' ').records;
    if let [names, rows @ ..] = &records[..]
        && names.len() > 1
        && rows.iter().all(|row| row.len() == rows[0].len())
        && rows.first().is_some_and(|row| (0..=1).contains(&row.len().wrapping_sub(names.len())))
        && text
            .lines()
            .take(RECORDS_SEEN)
            .any(|line| line.trim().contains("  ") || line.contains("\" \""))
    {
        return true;
    }
    let figures =
        |cells: &Vec<String>| cells.iter().all(|cell| is_figure(cell) || is_missing(cell));
    let Some(data) = records.iter().position(figures) else { return false };
    // With no names, the space may lie within a number, or between a date and its time.
    data > 0
        && records[data].len() > 1
        && records[data - 1..].iter().all(|row| row.len() == records[data].len())
}

/// The commonest number, the largest of those on a tie, and how often it comes.
pub(super) fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    numbers.for_each(|number| *counts.entry(number).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or((0, 0))
}
