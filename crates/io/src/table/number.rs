//! Numbers with a decimal point or comma, and with or without marks between the thousands.

use super::{Table, TableError};
use crate::number::parse;

pub(super) const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];

impl Table {
    /// A column's finite numbers, with `None` for each cell that [`is_missing`](super::is_missing).
    ///
    /// # Errors
    /// A cell is no number, or nothing in the table tells whether `1,234` is above a thousand.
    pub fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>, TableError> {
        self.numbers_without(column, |_| false)
    }

    /// As [`numbers`](Self::numbers), also with `None` for each cell that `is_gap`, such as `?`.
    ///
    /// # Errors
    /// As for [`numbers`](Self::numbers).
    pub fn numbers_without(
        &self,
        column: usize,
        is_gap: impl Fn(&str) -> bool,
    ) -> Result<Vec<Option<f64>>, TableError> {
        let mark = self.decimal_mark(column)?;
        let values = self.read_column(column, "a number", |cell| match is_gap(cell) {
            true => Some(None),
            false => quantity(cell, mark, |unit| unit.is_empty().then_some(1.0)).map(Some),
        })?;
        Ok(values.into_iter().map(Option::flatten).collect())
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
        self.read_column(column, expected, |cell| quantity(cell, mark, &factor))
    }

    pub(super) fn mark_anywhere(&self) -> Option<char> {
        let cells =
            self.cell_starts.windows(2).map(|at| &self.text[at[0] as usize..at[1] as usize]);
        let is_figure =
            |cell: &&str| !cell.starts_with(char::is_alphabetic) && cell.contains(['.', ',']);
        cells.filter(is_figure).find_map(shown_mark)
    }

    /// The mark that the column shows, or else the one that the rest of the table shows.
    fn decimal_mark(&self, column: usize) -> Result<char, TableError> {
        let shown = |column| self.present(column).find_map(|(_, cell)| shown_mark(cell));
        let mut marked = self.present(column).filter(|(_, cell)| cell.contains(['.', ',']));
        let Some((row, cell)) = marked.find(|(_, cell)| {
            parse(split_unit(cell).0, '.').is_some() || shown_mark(cell).is_some()
        }) else {
            return Ok('.');
        };
        match shown(column).or_else(|| *self.decimal_mark.get_or_init(|| self.mark_anywhere())) {
            Some(mark) => Ok(mark),
            // Semicolons are the separator of places that write a decimal comma.
            None if !cell.contains(',') && self.separator != b';' => Ok('.'),
            None => Err(self.ambiguous(
                row,
                column,
                "its mark may be decimal or part the thousands; save numbers without thousands marks, \
                 or with other than three decimals",
            )),
        }
    }
}

fn quantity(cell: &str, mark: char, factor: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    if let Some(debt) = cell.strip_prefix('-').filter(|rest| rest.starts_with(CURRENCIES)) {
        return quantity(debt, mark, factor).map(|amount| -amount);
    }
    let (digits, unit) = split_unit(cell);
    Some(parse(digits, mark)? * factor(unit)?).filter(|value| value.is_finite())
}

fn split_unit(cell: &str) -> (&str, &str) {
    if let Some(digits) = cell.strip_prefix(CURRENCIES) {
        return (digits.trim_start(), &cell[..cell.len() - digits.len()]);
    }
    let digits = cell.trim_end_matches(|last: char| !last.is_ascii_digit() && last != '.');
    (digits, cell[digits.len()..].trim_start())
}

/// The decimal mark, if `cell` is a number with one mark and not with the other.
fn shown_mark(cell: &str) -> Option<char> {
    let (digits, _) = split_unit(cell);
    match (parse(digits, '.'), parse(digits, ',')) {
        (Some(_), None) => Some('.'),
        (None, Some(_)) => Some(','),
        _ => None,
    }
}
