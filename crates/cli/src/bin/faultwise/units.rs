//! Parses and formats sizes and durations with units, such as `512MiB` and `10m`.

use std::time::Duration;

use faultwise_aging::read::unit_bytes;
use jiff::{Span, SpanRelativeTo};

/// The name and size of each unit, smallest first.
type Units = [(&'static str, f64)];

const MIB: f64 = 1024.0 * 1024.0;
const SIZES: &Units =
    &[("B", 1.0), ("KiB", 1024.0), ("MiB", MIB), ("GiB", 1024.0 * MIB), ("TiB", MIB * MIB)];
const TIMES: &Units =
    &[("s", 1.0), ("min", 60.0), ("h", 3600.0), ("days", 86_400.0), ("years", 31_557_600.0)];

pub(crate) fn parse_size(text: &str) -> Result<f64, &'static str> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let size = decimal(digits.trim()).zip(unit_bytes(&text[digits.len()..]));
    let bytes =
        size.map(|(number, unit)| number * unit).filter(|bytes| *bytes > 0.0 && bytes.is_finite());
    bytes.ok_or("expected a positive size, such as 512MiB, 2G or 1048576")
}

/// Parses a number with a decimal point or comma. A comma before exactly three digits is refused,
/// because it could be a thousands separator.
pub(crate) fn decimal(text: &str) -> Option<f64> {
    let is_unambiguous = text.rsplit_once(',').is_none_or(|(_, digits)| digits.len() != 3);
    if is_unambiguous { text.replace(',', ".").parse().ok() } else { None }
}

pub(crate) fn parse_time(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || {
        let span: Span = text.parse().ok()?;
        Some(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_secs_f64())
    };
    let seconds = text.parse().ok().or_else(with_unit).filter(|seconds| *seconds > 0.0);
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("expected a positive time, such as 250ms, 10m or 2d")
}

/// Returns the name and the bytes of the unit in which to show `bytes`.
pub(crate) fn size_unit(bytes: f64) -> (&'static str, f64) {
    largest_unit_within(SIZES, bytes)
}

/// Returns the name and the seconds of the largest unit that fits twice into `seconds`.
pub(crate) fn time_unit(seconds: f64) -> (&'static str, f64) {
    largest_unit_within(TIMES, seconds / 2.0)
}

fn largest_unit_within(units: &Units, amount: f64) -> (&'static str, f64) {
    units.iter().copied().rfind(|(_, size)| *size <= amount.abs()).unwrap_or(units[0])
}

/// Formats a size, as in `1.5 GiB`.
pub(crate) fn size(bytes: f64) -> String {
    three_digits(bytes, size_unit(bytes))
}

/// Formats a duration, as in `90 s`.
pub(crate) fn time(seconds: f64) -> String {
    three_digits(seconds, time_unit(seconds))
}

/// Formats growth per second, minute, hour or day, whichever suits a record that spans `seconds`.
pub(crate) fn rate(bytes_per_second: f64, seconds: f64) -> String {
    let periods = [("a second", 1.0), ("a minute", 60.0), ("an hour", 3600.0), ("a day", 86_400.0)];
    let (name, period) = largest_unit_within(&periods, seconds);
    format!("{} {name}", size(bytes_per_second * period))
}

/// Formats `amount` in the given unit, to three significant digits.
fn three_digits(amount: f64, (name, size): (&str, f64)) -> String {
    let number = amount / size;
    let rounded: f64 = format!("{number:.2e}").parse().unwrap_or(number);
    // Adding zero turns -0 into 0.
    format!("{} {name}", rounded + 0.0)
}
