//! Finding a table's separator and header from its first lines.

use std::collections::BTreeMap;

use super::records::{MOST_RECORD_BYTES, Records};
use super::{TableError, is_missing};
use crate::unguarded;

/// On a tie the later wins, since decimal commas also give every row the same number of commas.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const RECORDS_SEEN: usize = 100;
const CELLS_SEEN: usize = 2_000_000;
const UNITS: [&str; 15] =
    ["", "-", "%", "s", "ms", "sec", "min", "h", "b", "kb", "kib", "mb", "mib", "gb", "gib"];

#[derive(Debug)]
pub(super) struct Layout {
    pub separator: u8,
    pub title: Vec<String>,
    pub header: Vec<String>,
    /// The number of records above the first row.
    pub skipped: usize,
}

impl Layout {
    /// Whether the start of a file is enough to tell its layout from.
    pub(super) fn shows_in(start: &str) -> bool {
        let filled = start.split(['\n', '\r']).filter(|line| line.contains(char::is_alphanumeric));
        start.len() > 2 * MOST_RECORD_BYTES || filled.take(RECORDS_SEEN + 1).count() > RECORDS_SEEN
    }

    pub(super) fn of(text: &str) -> Result<Self, TableError> {
        let declared =
            text.trim_start_matches('"').strip_prefix("sep=").and_then(|s| s.bytes().next());
        let separator = declared.filter(u8::is_ascii).unwrap_or_else(|| sniff(text));
        let (records, fault) = first_records(text, separator);
        let start = usize::from(declared.is_some());
        if records.len() <= start {
            return Err(fault.unwrap_or(TableError::Empty));
        }
        let last = start + header_index(&records[start..]);
        let first = if last > start && are_units(&records[last - 1], &records[last]) {
            last - 1
        } else {
            last
        };

        let mut header: Vec<String> =
            records[first].iter().map(|name| unguarded(name).into()).collect();
        let headless =
            first == last && records[last].iter().all(|cell| is_figure(cell) || is_missing(cell));
        if headless {
            header = (1..=header.len()).map(|number| number.to_string()).collect();
        } else if first < last {
            for (name, unit) in
                header.iter_mut().zip(&records[last]).filter(|(_, unit)| !is_missing(unit))
            {
                *name = format!("{name} ({})", bare(unit));
            }
        }
        let joint = char::from(separator).to_string();
        let line = |cells: &Vec<String>| cells[..used_width(cells)].join(&joint);
        let title = records[start..first].iter().map(line).collect();
        Ok(Self { separator, title, header, skipped: last + usize::from(!headless) })
    }
}

/// The first records, and the fault that ended them early, if one did.
fn first_records(text: &str, separator: u8) -> (Vec<Vec<String>>, Option<TableError>) {
    let (mut records, mut first, mut cells) =
        (Records::new(text, separator, 1, false), Vec::new(), 0);
    while first.len() < RECORDS_SEEN && cells <= CELLS_SEEN {
        let record: Vec<String> = match records.next() {
            Ok(Some((_, record))) => record.map(String::from).collect(),
            end => return (first, end.err()),
        };
        cells += record.len();
        first.push(record);
    }
    (first, None)
}

/// The separator that gives most records the same number of cells, if that is more than one.
fn sniff(text: &str) -> u8 {
    let agreement = |&separator: &u8| {
        let (records, fault) = first_records(text, separator);
        // Too many cells must be refused, and not be read as one under another separator.
        if records.is_empty() && matches!(fault, Some(TableError::TooLarge { .. })) {
            return usize::MAX;
        }
        let (width, count) = commonest(records.iter().map(Vec::len).filter(|&width| width > 1));
        // A stray separator in a table of one column splits few of its records, and not the first.
        let stray = 2 * count < records.len() && records[0].len() == 1 && count < 2;
        if width == 0 || stray { 0 } else { count }
    };
    match SEPARATORS
        .map(|separator| (agreement(&separator), separator))
        .into_iter()
        .max_by_key(|it| it.0)
    {
        Some((1.., separator)) => separator,
        _ if is_spaced(text) => b' ',
        _ => b',',
    }
}

/// Whether spaces part the cells, as a shell's loop writes them: rows of figures, below as many names.
fn is_spaced(text: &str) -> bool {
    let (records, _) = first_records(text, b' ');
    let figures =
        |cells: &Vec<String>| cells.iter().all(|cell| is_figure(cell) || is_missing(cell));
    let Some(data) = records.iter().position(figures) else { return false };
    // With no names, the space may lie within a number, or between a date and its time.
    data > 0
        && records[data].len() > 1
        && records[data - 1..].iter().all(|row| row.len() == records[data].len())
}

/// The commonest number, the largest of those on a tie, and how often it comes.
fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    numbers.for_each(|number| *counts.entry(number).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or((0, 0))
}

/// The header is as wide as the rows. Of several such records, it is the last one of words above the
/// first rows of figures, or else the first.
fn header_index(records: &[Vec<String>]) -> usize {
    let (usual, _) = commonest(records.iter().map(|cells| used_width(cells)));
    let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
    // The column of row names may have no name itself.
    let wide = |cells: &[String]| filled(cells) + usize::from(cells[0].is_empty()) >= usual;
    let words = |cells: &[String]| {
        !cells.iter().any(|cell| is_figure(cell) || (is_missing(cell) && !UNITS.contains(&&**cell)))
    };
    let figures = |cells: &Vec<String>| {
        2 * cells.iter().filter(|cell| is_figure(cell)).count() > filled(cells)
    };
    let mostly_figures =
        |rows: &[Vec<String>]| 2 * rows.iter().filter(|row| figures(row)).count() > rows.len();
    let data = records.iter().position(|cells| wide(cells) && figures(cells));
    let data = data.filter(|&data| mostly_figures(&records[data..])).unwrap_or(0);
    // Words that come again in their column are values, not names.
    let recurs = |index: usize| {
        let shares = |row: &Vec<String>| {
            row.iter().zip(&records[index]).any(|(a, b)| a == b && !a.is_empty())
        };
        records[data..].iter().any(|row| *row != records[index] && shares(row))
    };
    let above_data = (0..data).rfind(|&i| wide(&records[i]) && words(&records[i]) && !recurs(i));
    above_data.or_else(|| records.iter().position(|cells| wide(cells))).unwrap_or(0)
}

fn are_units(names: &[String], cells: &[String]) -> bool {
    let unit = |cell: &String| bare(cell) != cell || UNITS.contains(&&*cell.to_lowercase());
    used_width(names) >= used_width(cells) && cells.iter().all(unit)
}

fn bare(unit: &str) -> &str {
    let within = |open, close| unit.strip_prefix(open)?.strip_suffix(close);
    within('(', ')').or_else(|| within('[', ']')).unwrap_or(unit)
}

pub(super) fn used_width(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// Whether a cell starts as numbers and dates do.
fn is_figure(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '.']).starts_with(|first: char| first.is_ascii_digit())
}
