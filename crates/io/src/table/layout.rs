//! Finding a table's header among its first records.

use std::collections::HashSet;

use super::number::CURRENCIES;
use super::records::ALIGNED;
use super::start::{self, Start, commonest};
use super::{TableError, is_figure, is_missing, is_word};
use crate::unguarded;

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
    pub(super) fn of(text: &str) -> Result<Self, TableError> {
        if text
            .trim_start()
            .trim_start_matches(['[', ' ', '\r', '\n'])
            .strip_prefix('{')
            .is_some_and(|rest| rest.trim_start().starts_with('"'))
        {
            return Err(TableError::Json);
        }
        let declared =
            text.trim_start_matches('"').strip_prefix("sep=").and_then(|s| s.bytes().next());
        let separator = declared.filter(u8::is_ascii).unwrap_or_else(|| start::separator(text));
        let (start, above) = (Start::of(text, separator), usize::from(declared.is_some()));
        if start.records.len() <= above {
            return Err(start.fault.unwrap_or(TableError::Empty));
        }
        let top = Top::new(&start.records[above..], &start.lines[above..]);
        let (names, units) = top.header();
        let cells = &top.records[names];
        let mut header: Vec<String> = cells.iter().map(|cell| unguarded(cell).into()).collect();
        header[0] = uncommented(&header[0]).into();
        let mut skipped = above + names + 1 + usize::from(units.is_some());
        if let Some(units) = units {
            for (name, unit) in header.iter_mut().zip(units).filter(|(_, unit)| !is_missing(unit)) {
                *name = format!("{name} ({})", bare(unit));
            }
        } else if top.values(names) == cells.len() && !top.are_distinct_words(names) {
            header = (1..=header.len()).map(|number| number.to_string()).collect();
            skipped -= 1;
        } else if separator != b',' && top.lacks_row_numbers(names) {
            // With commas, the extra cell may as well come from a decimal comma.
            header.insert(0, String::new());
        }
        let joint = if separator == ALIGNED { ' ' } else { char::from(separator) }.to_string();
        let line = |cells: &Vec<String>| cells[..used_width(cells)].join(&joint);
        let title = top.records[..names].iter().map(line).collect();
        Ok(Self { separator, title, header, skipped })
    }
}

/// The first records, and where in them the table's columns lie.
struct Top<'a> {
    records: &'a [Vec<String>],
    lines: &'a [u64],
    /// The empty columns to the left of the table.
    margin: usize,
    /// Those and the table's own.
    width: usize,
}

impl<'a> Top<'a> {
    fn new(records: &'a [Vec<String>], lines: &'a [u64]) -> Self {
        let (width, _) = commonest(records.iter().map(|cells| used_width(cells)));
        let rows = records.iter().filter(|cells| used_width(cells) == width);
        let margins = rows.map(|cells| cells.iter().take_while(|cell| cell.is_empty()).count());
        Self { records, lines, margin: margins.min().unwrap_or(0), width }
    }

    /// The record with the names, and the units below them, if there are any.
    fn header(&self) -> (usize, Option<&'a [String]>) {
        let found = self.names_above_figures().unwrap_or_else(|| self.first_names());
        let (records, below) = (self.records, found + 1);
        if found > 0
            && used_width(&records[found - 1]) >= used_width(&records[found])
            && records[found].iter().all(|cell| is_unit(cell))
        {
            (found - 1, Some(&records[found]))
        } else {
            (found, records.get(below).filter(|_| self.has_only_units(below)).map(Vec::as_slice))
        }
    }

    /// In a table of figures: the last wide record of words above them.
    fn names_above_figures(&self) -> Option<usize> {
        let figures = |&at: &usize| {
            2 * self.records[at].iter().filter(|cell| is_figure(cell)).count() > self.filled(at)
        };
        let count = self.records.len();
        let data = (0..count).find(|at| self.is_wide(*at) && figures(at))?;
        let mostly = 2 * (data..count).filter(figures).count() > count - data;
        let are_names = |&at: &usize| self.is_wide(at) && self.are_names(at, data);
        let last = (0..data).rfind(are_names).filter(|_| mostly)?;
        // The first rows may have words such as `timeout` where the others have figures. A title that
        // is as wide as they are, and touches them, is a comment or a sentence with one comma.
        let top = (0..last).rev().take_while(|&at| self.touches(at) && self.filled(at) > 1);
        let is_header = |&at: &usize| {
            let cells = &self.records[at];
            let is_title = cells[0].starts_with('#')
                || (cells.len() == 2 && cells.iter().any(|cell| cell.contains(' ')));
            let is_row = || self.has_repeat(last) || (!is_title && self.has_words(last));
            are_names(&at) && self.are_distinct_words(at) && (self.has_gap(last) || is_row())
        };
        Some(top.filter(is_header).last().unwrap_or(last))
    }

    /// Whether a record has a word that stands for no figure.
    fn has_gap(&self, at: usize) -> bool {
        self.records[at].iter().any(|cell| {
            cell.parse::<f64>().is_ok() || cell == "?" || cell.eq_ignore_ascii_case("none")
        })
    }

    /// Whether any record below this one has a word.
    fn has_words(&self, at: usize) -> bool {
        self.records[at + 1..].iter().flatten().any(|cell| is_word(cell))
    }

    /// Whether no empty line lies below a record.
    fn touches(&self, at: usize) -> bool {
        self.lines.get(at + 1) == Some(&(self.lines[at] + 1))
    }

    fn are_distinct_words(&self, at: usize) -> bool {
        self.records[at].iter().all(|cell| is_word(cell)) && !self.has_repeat(at)
    }

    fn has_repeat(&self, at: usize) -> bool {
        let mut seen = HashSet::new();
        !self.records[at].iter().all(|cell| cell.is_empty() || seen.insert(cell))
    }

    /// In any other: the first wide record, unless that is a row or a title.
    fn first_names(&self) -> usize {
        let first = (0..self.records.len()).find(|&at| self.is_wide(at)).unwrap_or(0);
        // R leaves the column of row numbers out of its header.
        if let Some(above) = first.checked_sub(1)
            && self.filled(above) >= 2
            && self.filled(above) + 1 == self.records[first].len()
            && is_figure(&self.records[first][0])
            && self.touches(above)
            && self.are_names(above, first)
        {
            return above;
        }
        // A title may be as wide as the table, but is then a comment, or has an empty line below it.
        let is_comment = |&at: &usize| self.records[at][0].starts_with('#');
        let below_comments =
            (first..self.records.len()).find(|at| !is_comment(at)).unwrap_or(first);
        let next = if self.touches(first) { below_comments } else { below_comments.max(first + 1) };
        let are_names = next + 1 < self.records.len()
            && self.touches(next)
            && self.margin + self.filled(next) >= self.width
            && self.are_names(next, next + 1)
            && 2 * self.values(next + 1) > self.records[next + 1].len();
        if are_names { next } else { first }
    }

    fn filled(&self, at: usize) -> usize {
        self.records[at].iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Whether a record spans the table. The column of row names may have no name itself.
    fn is_wide(&self, at: usize) -> bool {
        let nameless = self.records[at].get(self.margin).is_some_and(String::is_empty);
        self.margin + self.filled(at) + usize::from(nameless) >= self.width
    }

    /// Tells by its column whether a cell of a record comes again, in another record from `start` on.
    fn recurrence(&self, at: usize, start: usize) -> impl Fn(usize) -> bool {
        let own = &self.records[at];
        let others: Vec<_> = self.records[start..].iter().filter(|&other| other != own).collect();
        move |column| others.iter().any(|other| other.get(column) == Some(&own[column]))
    }

    /// Whether a record has only words, and none that is a value in the rows from `start` on.
    fn are_names(&self, at: usize, start: usize) -> bool {
        let recurs = self.recurrence(at, start);
        self.records[at].iter().enumerate().all(|(column, cell)| {
            let is_value = || is_figure(cell) || (is_missing(cell) && cell != "-");
            cell.is_empty() || !(is_value() || recurs(column))
        })
    }

    /// How many cells of a record are figures, missing, or words that come again below it.
    fn values(&self, at: usize) -> usize {
        let (cells, recurs) = (&self.records[at], self.recurrence(at, at));
        // Two columns called `a` and `b` may well hold those very letters.
        let telling = cells.len() > 2 || cells.iter().any(|cell| is_figure(cell));
        let is_value = |&(column, cell): &(usize, &String)| {
            is_figure(cell) || is_missing(cell) || (telling && recurs(column))
        };
        cells.iter().enumerate().filter(is_value).count()
    }

    /// Whether each filled cell of a record is a unit, and has a figure below it.
    fn has_only_units(&self, at: usize) -> bool {
        let Some(below) = self.records.get(at + 1) else { return false };
        self.records[at].iter().enumerate().all(|(column, cell)| {
            cell.is_empty() || (is_unit(cell) && below.get(column).is_some_and(|it| is_figure(it)))
        })
    }

    /// Whether the rows below `names` have one cell more, and start with their own numbers.
    fn lacks_row_numbers(&self, names: usize) -> bool {
        let rows = &self.records[names + 1..];
        let numbered = |first: usize| {
            rows.iter().zip(first..).all(|(row, number)| {
                row.len() == self.records[names].len() + 1 && row[0].parse() == Ok(number)
            })
        };
        rows.iter().any(|row| used_width(row) > self.records[names].len())
            && (numbered(0) || numbered(1))
    }
}

/// A name without the `#` that NumPy and sadf put before the first.
pub(super) fn uncommented(name: &str) -> &str {
    let is_word = |rest: &&str| rest.starts_with(char::is_alphabetic) && !rest.contains(' ');
    name.strip_prefix('#').map(str::trim_start).filter(is_word).unwrap_or(name)
}

fn is_unit(cell: &str) -> bool {
    bare(cell) != cell
        || cell.strip_prefix(CURRENCIES) == Some("")
        || UNITS.iter().any(|unit| cell.eq_ignore_ascii_case(unit))
}

fn bare(unit: &str) -> &str {
    let within = |open, close| unit.strip_prefix(open)?.strip_suffix(close);
    within('(', ')').or_else(|| within('[', ']')).unwrap_or(unit)
}

pub(super) fn used_width(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}
