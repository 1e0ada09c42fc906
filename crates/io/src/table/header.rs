//! Finding what stands above a table's first row: a title, the header, and units.
//!
//! The first [`Record`] is the header unless there is evidence against it. The evidence is whether
//! a record's cells are *values*: numbers, missing, or words that recur in their column. A header
//! has none, and a row has many. Whatever is skipped or assumed here becomes a [`TableNote`].

use std::collections::HashSet;

use super::cell::{is_missing, is_numeric, is_unit, is_word, strip_brackets, strip_comment_mark};
use super::error::{TableError, TableNote};
use super::records::{ALIGNED, Records};
use super::sample::{Record, Sample, lacks_index_name, mode};
use crate::text::count_line_endings;
use crate::{excerpt, normalize, unguarded};

/// Everything that is known about a table before its rows are read.
#[derive(Clone, Debug)]
pub(super) struct Header {
    pub separator: u8,
    /// The text of each record above the header.
    pub title: Vec<String>,
    /// The columns' names, with their units.
    pub names: Vec<String>,
    /// The header's own cells, sorted, to recognize a second header among the rows. It is empty if
    /// all of them look like values, since a row could then have the same cells.
    sorted_cells: Vec<String>,
    /// The number of records above the first row.
    pub record_count: usize,
    pub notes: Vec<TableNote>,
}

impl Header {
    /// Finds the separator, the title and the columns' names at the start of `text`.
    pub(super) fn find(text: &str) -> Result<Self, TableError> {
        let object = text.trim_start_matches(['[', ' ', '\r', '\n']).strip_prefix('{');
        if object.is_some_and(|object| object.trim_start().starts_with('"')) {
            return Err(TableError::Json);
        }
        // Excel takes the separator from a first line such as `sep=;`.
        let declared = text.trim_start_matches('"').strip_prefix("sep=");
        let declared = declared.and_then(|rest| rest.bytes().next()).filter(u8::is_ascii);
        let Sample { separator, records, error } = match declared {
            Some(separator) => Sample::split(text, separator),
            None => Sample::detect(text),
        };
        let first_record = usize::from(declared.is_some());
        if records.len() <= first_record {
            return Err(error.unwrap_or(TableError::Empty));
        }
        if records[first_record].source.contains('\0') {
            return Err(TableError::Binary);
        }

        let (title, table) =
            records[first_record..].split_at(title_length(&records[first_record..], separator));
        let mut header = Self {
            separator,
            title: title.iter().map(|record| title_text(record, separator)).collect(),
            names: Vec::new(),
            sorted_cells: Vec::new(),
            record_count: first_record + title.len(),
            notes: Vec::new(),
        };
        if let Some((first, last)) = title.first().zip(title.last()) {
            let start = excerpt(&header.title[0]);
            header.notes.push(TableNote::Title { lines: first.line..=last.line, start });
        }
        if table[0].cells.len() == 1 && table.iter().all(|record| record.source.contains(' ')) {
            header.notes.push(TableNote::OneColumn);
        }
        if starts_with_a_row(table) {
            header.names = (1..=table[0].cells.len()).map(|number| number.to_string()).collect();
            header.notes.push(TableNote::NoHeader);
        } else {
            header.read_names(table);
        }
        Ok(header)
    }

    /// Whether the current record is the header of a second table, with the names in any order.
    pub(super) fn is_repeated_by(&self, records: &Records<'_>) -> bool {
        let is_name =
            |cell| self.sorted_cells.binary_search_by(|name| name.as_str().cmp(cell)).is_ok();
        records.cells().all(is_name) && {
            let mut cells: Vec<&str> = records.cells().collect();
            cells.sort_unstable();
            cells == self.sorted_cells
        }
    }

    /// Reads the names in the first record of `table`, and an underline or units in the second.
    fn read_names(&mut self, table: &[Record<'_>]) {
        let cells = table[0].cells.iter().map(|cell| normalize(&unguarded(cell)).into_owned());
        self.names = cells.collect();
        let values = count_values(table, 0);
        if values > 0 {
            self.notes.push(TableNote::DoubtfulHeader { line: table[0].line });
        }
        if values < table[0].filled_cells() {
            self.sorted_cells.clone_from(&table[0].cells);
            self.sorted_cells.sort_unstable();
        }
        self.names[0] = strip_comment_mark(&self.names[0]).into();
        self.record_count += 1;

        let Some(second) = table.get(1) else { return };
        let may_have_underline =
            matches!(self.separator, b'|' | b' ' | ALIGNED) || second.cells.len() == 1;
        if may_have_underline && self.names.len() > 1 && is_underline(second) {
            self.notes.push(TableNote::Rule { line: second.line });
            self.record_count += 1;
        } else if second.cells.len() <= self.names.len() && are_units(second, &table[2..]) {
            for (name, unit) in self.names.iter_mut().zip(&second.cells) {
                if !is_missing(unit) {
                    *name = format!("{name} ({})", normalize(strip_brackets(unit)));
                }
            }
            self.notes.push(TableNote::Units { line: second.line });
            self.record_count += 1;
        } else if self.separator != b',' && lacks_index_name(table) {
            // With commas, the extra cell could as well come from a decimal comma.
            self.names.insert(0, String::new());
        }
    }
}

/// The number of records above the header, or above the first row if there is no header.
fn title_length(records: &[Record<'_>], separator: u8) -> usize {
    let blank_line_above = |index: usize| {
        let above = &records[index - 1];
        records[index].line > above.line + count_line_endings(above.source.as_bytes()) + 1
    };
    // A single cell of text above wider rows is a title, except in the header of a pandas series.
    let is_wide =
        mode(records.iter().map(Record::filled_cells)).is_some_and(|(width, _)| width > 1);
    let is_heading = |record: &Record<'_>| {
        let is_series_header = matches!(&record.cells[..], [index, _] if index.is_empty());
        is_wide && record.filled_cells() == 1 && !is_series_header
    };
    let first = records.iter().position(|record| !is_heading(record)).unwrap_or(0);

    // A title with several cells could be the header itself. So it is skipped only if a clear
    // header follows, and either a blank line separates the two or the title has a different shape.
    for index in first + 1..records.len().saturating_sub(1) {
        let above = &records[index - 1];
        let record = &records[index];
        if !above.is_comment() && 2 * count_values(records, index - 1) > above.cells.len() {
            break;
        }
        let is_set_apart = blank_line_above(index)
            && !blank_line_above(index + 1)
            && 2 * count_values(records, index + 1) >= record.filled_cells();
        let is_title = |title: &Record<'_>| {
            let unnamed_index = usize::from(title.cells[0].is_empty());
            let is_label_and_value = title.cells[0].ends_with(':') && !title.source.ends_with(':');
            title.is_comment()
                || is_label_and_value
                || title.filled_cells() + unnamed_index < record.filled_cells()
                || (separator == b' ' && title.cells.len() != record.cells.len())
        };
        let fits_rows = records[index + 1].cells.len() == record.cells.len();
        let is_name =
            |cell: &String| record.cells.iter().any(|name| name.eq_ignore_ascii_case(cell));
        // Lines that start with the same header are another table, whose rows must not be skipped.
        let is_second_header = |title: &Record<'_>| {
            title.cells.len() == record.cells.len() && title.cells.iter().all(is_name)
        };
        let follows_title = records[first..index].iter().all(is_title);
        let is_clear_header = has_distinct_words(record) && count_values(records, index) == 0;
        let is_header = if is_clear_header {
            is_set_apart || follows_title
        } else {
            // A header of years looks like a row, so it needs both a blank line and a title above
            // it.
            is_set_apart && follows_title && is_word(&record.cells[0])
        };
        if is_header
            && fits_rows
            && !record.is_comment()
            && !records[first..index].iter().any(is_second_header)
        {
            return index;
        }
    }

    // Of several comments, the last is the header if it is as wide as the rows.
    let comments = records[first..].iter().take_while(|record| record.is_comment()).count();
    let width = mode(records[first + comments..].iter().map(|row| row.cells.len()));
    let first = match width {
        Some((width, _)) if comments > 0 => {
            first + comments - usize::from(records[first + comments - 1].cells.len() == width)
        }
        _ => first,
    };
    // A single name directly above rows of two cells may be a header, not a title: the rows may be
    // one column of numbers with decimal commas.
    let may_be_header = first > 0 && !records[first - 1].is_comment() && !blank_line_above(first);
    if may_be_header && starts_with_a_row(&records[first..]) { first - 1 } else { first }
}

/// Whether a table has no header. A first record of distinct words is a header, even if they all
/// recur in the rows below.
fn starts_with_a_row(table: &[Record<'_>]) -> bool {
    let first = &table[0];
    let has_index_column =
        first.cells[0].is_empty() && table[1..].iter().all(|row| !row.cells[0].is_empty());
    count_values(table, 0) == first.filled_cells()
        && !has_distinct_words(first)
        && !has_index_column
}

/// Counts the filled cells of a record that look like values, judged by the records below it.
fn count_values(records: &[Record<'_>], index: usize) -> usize {
    let cells = &records[index].cells;
    let rows: Vec<_> = records[index + 1..].iter().filter(|row| row.cells != *cells).collect();
    let has_letters =
        |cell: &str| cell.contains(char::is_alphabetic) && cell.parse::<f64>().is_err();
    let is_value = |&(column, cell): &(usize, &String)| {
        let mut below = rows.iter().filter_map(|row| row.cells.get(column));
        if is_numeric(cell) {
            // `2xx` names a column of plain numbers, but is a value in a column of `4xx` and `5xx`.
            !has_letters(cell)
                || rows.is_empty()
                || below.any(|other| is_numeric(other) && has_letters(other))
        } else {
            !cell.is_empty() && (is_missing(cell) || below.any(|other| other == cell))
        }
    };
    cells.iter().enumerate().filter(is_value).count()
}

/// Whether the filled cells of a record are all words, and all different.
fn has_distinct_words(record: &Record<'_>) -> bool {
    let mut seen = HashSet::new();
    record.cells.iter().all(|cell| cell.is_empty() || (is_word(cell) && seen.insert(cell)))
}

/// Whether a record has words only above numbers, and at least half of those words are known units.
fn are_units(record: &Record<'_>, rows: &[Record<'_>]) -> bool {
    let filled = || record.cells.iter().enumerate().filter(|(_, cell)| !is_missing(cell));
    let is_above_numbers = |column: usize| {
        let below = || rows.iter().filter_map(|row| row.cells.get(column));
        below().any(|cell| is_numeric(cell)) && !below().any(|cell| *cell == record.cells[column])
    };
    let known = filled().filter(|(_, cell)| is_unit(cell)).count();
    known > 0
        && 2 * known >= filled().count()
        && filled().all(|(column, cell)| {
            (is_word(cell) || cell.starts_with("1/")) && is_above_numbers(column)
        })
}

/// Whether a record underlines the header, as in Markdown and the output of databases.
fn is_underline(record: &Record<'_>) -> bool {
    record.source.chars().all(|character| "-=:+| ".contains(character))
        && record.cells.iter().any(|cell| cell.len() >= 3)
}

/// A line of the title, without the quotes and the empty cells that a spreadsheet adds.
fn title_text(record: &Record<'_>, separator: u8) -> String {
    match record.cells.iter().find(|cell| !cell.is_empty()) {
        Some(cell) if record.filled_cells() == 1 && separator != b' ' => cell.clone(),
        _ => record.source.into(),
    }
}
