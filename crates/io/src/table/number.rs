//! Parses columns of numbers, with a decimal point or comma, and with or without thousands
//! separators.
//!
//! A number such as `1,234` is ambiguous, so one decimal mark is chosen for the whole column. It
//! comes from the first unambiguous number in that column, or else in the whole table. If there is
//! none, a point is taken as the decimal mark unless the cells are separated by semicolons, and a
//! comma is an error.

use super::cell::{CURRENCIES, is_numeric};
use super::{Table, TableError};
use crate::number::parse;

impl Table {
    /// A column's finite numbers, with `None` for each cell that [`is_missing`](super::is_missing).
    ///
    /// # Errors
    /// A cell is not a number, or nothing in the table tells whether `1,234` is above a thousand.
    pub fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>, TableError> {
        self.numbers_without(column, |_| false)
    }

    /// A column's finite numbers, with `None` for each cell that is missing or for which `is_gap`
    /// is true.
    ///
    /// # Errors
    /// As for [`numbers`](Self::numbers).
    pub fn numbers_without(
        &self,
        column: usize,
        is_gap: impl Fn(&str) -> bool,
    ) -> Result<Vec<Option<f64>>, TableError> {
        let mark = self.decimal_mark(column)?;
        let no_unit = |unit: &str| unit.is_empty().then_some(1.0);
        let parse = |cell: &str| {
            if is_gap(cell) { Some(None) } else { quantity(cell, mark, no_unit).map(Some) }
        };
        Ok(self.parse_column(column, "a number", parse)?.into_iter().map(Option::flatten).collect())
    }

    /// A column of numbers that may have a unit, as in `5.74 MiB` or `$12`. Each is multiplied by what `factor`
    /// gives for its unit, which may be empty. `expected` describes a valid cell, for the error.
    ///
    /// # Errors
    /// As for [`numbers`](Self::numbers), or `factor` does not know a unit.
    pub fn quantities(
        &self,
        column: usize,
        expected: &'static str,
        factor: impl Fn(&str) -> Option<f64>,
    ) -> Result<Vec<Option<f64>>, TableError> {
        let mark = self.decimal_mark(column)?;
        self.parse_column(column, expected, |cell| quantity(cell, mark, &factor))
    }

    /// Returns the decimal mark of the first number in the table that can be read in only one way.
    pub(super) fn find_decimal_mark(&self) -> Option<char> {
        let cells =
            self.cell_starts.windows(2).map(|ends| &self.text[ends[0] as usize..ends[1] as usize]);
        cells.filter(|cell| is_numeric(cell) && cell.contains(['.', ','])).find_map(evident_mark)
    }

    /// Chooses the decimal mark of a column, as the module's documentation describes.
    fn decimal_mark(&self, column: usize) -> Result<char, TableError> {
        let marked = self.present_cells(column).filter(|(_, cell)| cell.contains(['.', ',']));
        if let Some(mark) = marked.clone().find_map(|(_, cell)| evident_mark(cell)) {
            return Ok(mark);
        }
        let mut numbers = marked.filter(|(_, cell)| parse(split_unit(cell).0, '.').is_some());
        let Some((row, cell)) = numbers.next() else { return Ok('.') };
        let has_point = !cell.contains(',');
        match *self.decimal_mark.get_or_init(|| self.find_decimal_mark()) {
            // In a comma-separated file, a quoted "1,5" in another column may as well be a list.
            Some(mark) if !(mark == ',' && has_point && self.header.separator == b',') => Ok(mark),
            // Semicolons are the separator of the countries that write a decimal comma.
            None if has_point && self.header.separator != b';' => Ok('.'),
            _ => {
                let why = "its mark may be decimal or separate the thousands; save numbers without \
                           thousands marks, or with other than three decimals";
                Err(self.ambiguous(row, column, why))
            }
        }
    }
}

/// Parses a number with this decimal `mark`, and multiplies it by the `factor` of its unit.
fn quantity(cell: &str, mark: char, factor: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    if let Some(amount) = cell.strip_prefix('-').filter(|rest| rest.starts_with(CURRENCIES)) {
        return quantity(amount, mark, factor).map(|amount| -amount);
    }
    let (digits, unit) = split_unit(cell);
    Some(parse(digits, mark)? * factor(unit)?).filter(|value| value.is_finite())
}

/// Splits a cell into its number and its unit, which is a currency before it or any text after it.
fn split_unit(cell: &str) -> (&str, &str) {
    if let Some(digits) = cell.strip_prefix(CURRENCIES) {
        return (digits.trim_start(), &cell[..cell.len() - digits.len()]);
    }
    let digits = cell.trim_end_matches(|last: char| !last.is_ascii_digit() && last != '.');
    (digits, cell[digits.len()..].trim_start())
}

/// Returns the decimal mark of `cell`, if it parses with a decimal point or a decimal comma, but
/// not with both.
fn evident_mark(cell: &str) -> Option<char> {
    let (digits, _) = split_unit(cell);
    match (parse(digits, '.'), parse(digits, ',')) {
        (Some(_), None) => Some('.'),
        (None, Some(_)) => Some(','),
        _ => None,
    }
}
