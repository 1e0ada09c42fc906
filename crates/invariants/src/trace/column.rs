//! Finding the type of a table's column, and converting its cells to values.
//!
//! The types are tried in this order: integers, booleans, other numbers, dates, text. Digits that are
//! identifiers, such as the zip code `02134` or the version `1.10`, stay text.

use std::cell::OnceCell;
use std::rc::Rc;

use faultwise_io::table::{Table, TableError, is_missing};
use faultwise_io::time::iso_date;
use foldhash::HashMap;

use crate::value::{Kind, NAN, Value, float_to_key};

/// A column of a table, converted to values of one kind.
pub(super) struct TypedColumn {
    /// `None` if the column has no values, and no earlier run tells its kind.
    pub kind: Option<Kind>,
    pub values: Vec<Value>,
    /// The unit after each number, as in `12 ms`.
    pub unit: String,
    /// Whether it is text that stands for amounts or times, which do not sort alphabetically.
    pub is_unordered: bool,
}

impl TypedColumn {
    /// Reads a column that had the `saved` kind when the invariants were inferred. Text stays text,
    /// whatever it looks like now.
    pub(super) fn read(
        table: &Table,
        column: usize,
        saved: Option<Kind>,
    ) -> Result<Self, TableError> {
        let cells = table.cells(column);
        let present = cells.clone().filter(|cell| !is_missing(cell));
        if saved == Some(Kind::Text) {
            return Self::dates_or_text(table, column);
        }
        if present.clone().next().is_none() && !cells.clone().any(is_nan) {
            let values = vec![Value::Missing; table.row_count()];
            return Ok(Self { kind: saved, ..Self::new(Kind::Text, values) });
        }
        let are_codes = present.clone().any(has_leading_zero) && present.clone().all(is_digits);
        let are_versions = saved.is_none()
            && is_named_like_a_version(&table.header()[column])
            && present.clone().any(|cell| cell.contains('.'));
        if are_codes || are_versions {
            return Ok(Self::text(cells));
        }
        if let Some(typed) = Self::parse_all(cells.clone(), Kind::Int, parse_integer)
            .or_else(|| Self::parse_all(cells.clone(), Kind::Bool, parse_boolean))
        {
            return Ok(typed);
        }
        if present.clone().all(is_null_marker) && saved.is_none() {
            return Ok(Self::text(cells));
        }
        let error = match Self::numbers(table, column) {
            Err(error @ TableError::Cell { .. }) => error,
            result => return result,
        };
        // `Table::numbers` refuses infinities.
        let parse_float = |cell: &str| Some(Value::Key(float_to_key(cell.parse().ok()?)));
        if let Some(typed) = Self::parse_all(cells, Kind::Float, parse_float) {
            return Ok(typed);
        }
        // A typo among numbers is an error, since reading them all as text would put 10 before 9.
        // That includes negative numbers as accountants write them, `(5)` or `5-`.
        let is_number = |cell: &str| cell.replace(',', ".").parse::<f64>().is_ok();
        let numeric = present.clone().filter(|cell| is_number(cell.trim_matches(['(', ')', '-'])));
        if present.clone().any(is_number) && 2 * numeric.count() > present.count() {
            return Err(error);
        }
        Self::dates_or_text(table, column)
    }

    fn new(kind: Kind, values: Vec<Value>) -> Self {
        Self { kind: Some(kind), values, unit: String::new(), is_unordered: false }
    }

    /// Returns `None` if `parse` refuses a cell that is not missing.
    fn parse_all<'a>(
        cells: impl Iterator<Item = &'a str>,
        kind: Kind,
        parse: impl Fn(&str) -> Option<Value>,
    ) -> Option<Self> {
        let value = |cell| {
            if is_missing(cell) && !is_nan(cell) { Some(Value::Missing) } else { parse(cell) }
        };
        Some(Self::new(kind, cells.map(value).collect::<Option<_>>()?))
    }

    /// Reads numbers in any locale, either bare or all with the same unit.
    fn numbers(table: &Table, column: usize) -> Result<Self, TableError> {
        let unit = OnceCell::new();
        let same_unit = |other: &str| {
            (other != "-" && unit.get_or_init(|| other.to_owned()) == other).then_some(1.0)
        };
        let numbers = table
            .numbers_without(column, is_null_marker)
            .or_else(|error| table.quantities(column, "a number", same_unit).map_err(|_| error))?;
        check_for_versions(table, column)?;
        // Numbers such as `1,000` and `3.0` are integers too.
        let are_integers = !table.cells(column).any(is_nan)
            && numbers.iter().flatten().all(|number| number.fract() == 0.0 && number.abs() < 1e15);
        let values =
            numbers.into_iter().zip(table.cells(column)).map(|(number, cell)| match number {
                Some(number) if are_integers => Value::Key(number as i64),
                Some(number) => Value::Key(float_to_key(number)),
                None if is_nan(cell) => Value::Key(NAN),
                None => Value::Missing,
            });
        let kind = if are_integers { Kind::Int } else { Kind::Float };
        Ok(Self {
            unit: unit.into_inner().unwrap_or_default(),
            ..Self::new(kind, values.collect())
        })
    }

    /// Dates are rewritten in ISO format, so that their text sorts in the order of time.
    fn dates_or_text(table: &Table, column: usize) -> Result<Self, TableError> {
        // Without this test, a version such as 1.2.10 or 2024.1.1 would pass for a date.
        let may_be_date = |cell: &str| {
            let has_year =
                cell.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4);
            cell.contains('/') || (has_year && cell.find('.') != Some(4))
        };
        if table.cells(column).find(|cell| !is_missing(cell)).is_some_and(may_be_date) {
            match table.timestamps(column) {
                Ok(times) => {
                    let dates: Vec<_> =
                        times.into_iter().map(|time| time.and_then(iso_date)).collect();
                    let text = Self::text(dates.iter().map(|date| date.as_deref().unwrap_or("")));
                    return Ok(Self { is_unordered: false, ..text });
                }
                Err(error @ TableError::Ambiguous { .. }) => return Err(error),
                Err(_) => {}
            }
        }
        Ok(Self::text(table.cells(column)))
    }

    fn text<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Self {
        let is_unordered = !sorts_alphabetically(cells.clone().filter(|cell| !is_missing(cell)));
        let mut interned = HashMap::default();
        let value = |cell: &'a str| match cell {
            "" => Value::Missing,
            _ => Value::Text(Rc::clone(
                interned.entry(cell).or_insert_with(|| Rc::new(cell.to_owned())),
            )),
        };
        Self { is_unordered, ..Self::new(Kind::Text, cells.map(value).collect()) }
    }
}

/// Whether alphabetical order suits these cells. Text that starts with a digit, such as `1 GiB` or
/// `11-Jan-24`, sorts correctly only if it is a time of day with two digits in each field.
fn sorts_alphabetically<'a>(mut cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let starts_with_digit =
        |cell: &str| cell.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit());
    let is_padded_time = |cell: &str| {
        cell.contains(':') && cell.split(':').all(|field| field.len() == 2 && is_digits(field))
    };
    !cells.clone().any(starts_with_digit) || cells.all(is_padded_time)
}

/// Whether a cell is what MySQL, PostgreSQL or Python write for a missing number. In a column without
/// numbers, it is ordinary text.
fn is_null_marker(cell: &str) -> bool {
    matches!(cell, "\\N" | "None")
}

/// Refuses a column that has both `1.1` and `1.10`, if all of its cells could be versions.
fn check_for_versions(table: &Table, column: usize) -> Result<(), TableError> {
    let cells = || table.cells(column).enumerate().filter(|(_, cell)| !is_missing(cell));
    let may_be_version = |cell: &str| {
        cell.split_once('.')
            .is_some_and(|(major, minor)| is_digits(major) && is_digits(minor) && minor.len() <= 2)
    };
    if !cells().all(|(_, cell)| may_be_version(cell)) {
        return Ok(());
    }
    let mut spellings = HashMap::default();
    for (row, cell) in cells() {
        let shortest = cell.trim_end_matches('0');
        if !shortest.ends_with('.') && *spellings.entry(shortest).or_insert(cell) != cell {
            let why = "the column also spells that number differently; use one spelling or, for \
                       versions, call the column \"version\"";
            return Err(table.ambiguous(row, column, why));
        }
    }
    Ok(())
}

fn is_named_like_a_version(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic());
    let ends_in_version =
        name.ends_with("version") && !name.ends_with("conversion") && !name.ends_with("inversion");
    ends_in_version
        || words.next_back().is_some_and(|word| ["ver", "release", "revision"].contains(&word))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_leading_zero(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..])
}

fn is_nan(cell: &str) -> bool {
    cell.eq_ignore_ascii_case("nan")
}

fn parse_integer(cell: &str) -> Option<Value> {
    match cell.parse() {
        Ok(key) => Some(Value::Key(key)),
        Err(_) => cell.parse::<i128>().is_ok().then_some(Value::Huge),
    }
}

fn parse_boolean(cell: &str) -> Option<Value> {
    let truth = ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word))?;
    Some(Value::Key(truth as i64))
}
