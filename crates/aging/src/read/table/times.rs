//! Converting a table's column of times to seconds.

use faultwise_io::table::Table;
use faultwise_io::time::spreadsheet_date;

use super::first_cell;
use super::name::{ColumnName, unit_seconds};
use crate::read::FormatError;
use crate::series::median;

/// The shortest date is like `1/2/24`. Anything shorter is a weekday, or the number of a day.
const MIN_DATE_LENGTH: usize = 6;

/// Returns the times in `column`, in seconds. If it holds only dates, the columns `hour`, `minute`
/// and `second` are added to them.
pub(super) fn seconds(
    table: &Table,
    names: &[ColumnName],
    column: usize,
) -> Result<Vec<Option<f64>>, FormatError> {
    let mut times = column_seconds(table, names, column)?;
    if names[column].has_any(&["date", "day"])
        && !table.cells(column).any(|cell| cell.contains(':'))
    {
        for (part, unit) in [("hour", 3600.0), ("minute", 60.0), ("second", 1.0)] {
            let Some(part_column) = names.iter().position(|name| name.words == [part]) else {
                break;
            };
            let Ok(counts) = table.numbers(part_column) else { break };
            for (time, count) in times.iter_mut().zip(counts) {
                *time = time.zip(count).map(|(time, count)| time + unit * count);
            }
        }
    }
    Ok(times)
}

/// Converts one column to seconds. It may hold numbers, durations, dates, or times of day with
/// their dates in another column.
fn column_seconds(
    table: &Table,
    names: &[ColumnName],
    column: usize,
) -> Result<Vec<Option<f64>>, FormatError> {
    let name = &names[column];
    let first = first_cell(table, column).unwrap_or("");
    // This counts the groups of digits, so `12:30` has two parts and `2024-01-31` three.
    let parts = first.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).count();
    if parts == 2 && first.contains(':') && name.has_any(&["elapsed", "uptime"]) {
        let why =
            "its times may be hours and minutes, or minutes and seconds; save them as seconds";
        return Err(FormatError::Column { name: table.header()[column].clone(), why });
    }
    let is_date = |&other: &usize| {
        other != column
            && (names[other].starts_with(&["date"]) || names[other].starts_with(&["day"]))
            && first_cell(table, other).is_some_and(|cell| {
                !cell.contains(':')
                    && cell.len() >= MIN_DATE_LENGTH
                    && cell.contains(|c: char| c.is_ascii_digit())
            })
    };
    if let Some(date) = (0..names.len()).find(is_date)
        && let Ok(times) = table.times_of_day(column)
    {
        let days = table.elapsed(date)?;
        return Ok(days.into_iter().zip(times).map(|(day, time)| Some(day? + time?)).collect());
    }
    // Dates such as 20240131 and 20240131134500 would also parse as numbers, so they are tried as
    // dates first.
    let compact = first.len() >= 12 || (first.len() == 8 && name.has_any(&["date", "day"]));
    if compact && let Ok(times) = table.elapsed(column) {
        return Ok(times);
    }
    let Ok(mut numbers) = table.numbers(column) else {
        let dated = first.contains(':') || parts > 2 || name.has_any(&["date"]);
        let factor =
            |unit: &str| if unit.is_empty() { name.seconds_per_unit() } else { unit_seconds(unit) };
        return Ok(if dated {
            table.elapsed(column)?
        } else if first.ends_with(char::is_alphabetic) {
            table.quantities(column, "a time, such as 90 s or 1.5 min", factor)?
        } else {
            table.numbers(column)?
        });
    };
    let unit = name.seconds_per_unit().unwrap_or_else(|| infer_unit(&numbers, name));
    for number in numbers.iter_mut().flatten() {
        *number *= unit;
    }
    Ok(numbers)
}

/// Infers the seconds per unit from the magnitude of Unix times, or of a spreadsheet's days
/// since 1900.
///
/// A current Unix time is about 1e9 in seconds, 1e12 in milliseconds, 1e15 in microseconds and 1e18
/// in nanoseconds. A number in the range of a spreadsheet's dates could also be seconds. It counts
/// as days only if the column is named as a date, or the median step is under 0.05 (72 minutes).
fn infer_unit(times: &[Option<f64>], name: &ColumnName) -> f64 {
    let times: Vec<f64> = times.iter().flatten().copied().collect();
    let this_century = times.len() > 1 && times.iter().all(|&day| spreadsheet_date(day).is_some());
    let step = || median(times.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
    match times.first() {
        _ if this_century && (name.has_any(&["date", "datetime"]) || step() < 0.05) => 86_400.0,
        Some(1e17..) => 1e-9,
        Some(1e14..) => 1e-6,
        Some(1e11..) => 1e-3,
        _ => 1.0,
    }
}
