//! Finding a table's separator and header from its first lines.

use std::collections::BTreeMap;

use super::{TableError, is_missing};

/// On a tie the later wins, since decimal commas also give every row the same number of commas.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const RECORDS_SEEN: usize = 100;
const UNITS: [&str; 15] =
    ["", "-", "%", "s", "ms", "sec", "min", "h", "b", "kb", "kib", "mb", "mib", "gb", "gib"];

/// The records that have any text, with trimmed cells.
pub(super) struct Records<'a> {
    text: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    record: csv::StringRecord,
    /// The line of the byte at `counted`. The reader's own count leaves out empty lines.
    line: u64,
    counted: usize,
}

impl<'a> Records<'a> {
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        let text = text.as_bytes();
        let mut builder = csv::ReaderBuilder::new();
        let reader =
            builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text);
        Self { text, reader, record: csv::StringRecord::new(), line: 1, counted: 0 }
    }

    /// The next record's line and cells.
    pub(super) fn next(&mut self) -> Option<(u64, impl Iterator<Item = &str> + Clone)> {
        // Reading fails only on I/O or on invalid UTF-8, and a `str` has neither.
        while self.reader.read_record(&mut self.record).ok()? {
            let content = self.record.as_slice().trim();
            if content.is_empty() || (self.record.len() == 1 && content.starts_with("```")) {
                continue;
            }
            let start = self.record.position()?.byte() as usize;
            while let Some(&byte) = self.text.get(self.counted)
                && (self.counted < start || matches!(byte, b'\r' | b'\n'))
            {
                self.counted += 1;
                let lone_return = byte == b'\r' && self.text.get(self.counted) != Some(&b'\n');
                self.line += u64::from(byte == b'\n' || lone_return);
            }
            return Some((self.line, self.record.iter().map(trim)));
        }
        None
    }
}

/// A space after the separator keeps the reader from seeing a cell's quotes.
fn trim(cell: &str) -> &str {
    let trimmed = cell.trim();
    let quoted = || trimmed.strip_prefix('"')?.strip_suffix('"');
    if cell.starts_with(' ') { quoted().unwrap_or(trimmed) } else { trimmed }
}

pub(super) struct Layout {
    pub separator: u8,
    pub title: Vec<String>,
    pub header: Vec<String>,
    /// The number of records above the first row.
    pub skipped: usize,
}

impl Layout {
    pub(super) fn of(text: &str) -> Result<Self, TableError> {
        let declared =
            text.trim_start_matches('"').strip_prefix("sep=").and_then(|s| s.bytes().next());
        let separator = declared.filter(u8::is_ascii).unwrap_or_else(|| sniff(text));
        let records = first_records(text, separator);
        let start = usize::from(declared.is_some());
        if records.len() <= start {
            return Err(TableError::Empty);
        }
        let last = start + header_index(&records[start..]);
        let first = if last > start && are_units(&records[last - 1], &records[last]) {
            last - 1
        } else {
            last
        };

        let mut header = records[first].clone();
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

fn first_records(text: &str, separator: u8) -> Vec<Vec<String>> {
    let mut records = Records::new(text, separator);
    let next = || records.next().map(|(_, cells)| cells.map(String::from).collect());
    std::iter::from_fn(next).take(RECORDS_SEEN).collect()
}

/// The separator that gives most records the same number of cells, if that is more than one.
fn sniff(text: &str) -> u8 {
    let agreement = |&separator: &u8| {
        let records = first_records(text, separator);
        let (width, count) = commonest(records.iter().map(Vec::len).filter(|&width| width > 1));
        // A stray separator in a table of one column splits few of its records, and not the first.
        let stray = 2 * count < records.len() && records[0].len() == 1 && count < 2;
        if width == 0 || stray { (0, separator == b',') } else { (count, false) }
    };
    SEPARATORS.into_iter().max_by_key(agreement).unwrap_or(b',')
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

fn used_width(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// Whether a cell starts as numbers and dates do.
fn is_figure(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '.']).starts_with(|first: char| first.is_ascii_digit())
}
