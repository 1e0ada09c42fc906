//! Helpers for the readers of the text that jstat, sysstat and the JVM print.

use super::{FormatError, unit_bytes};

/// Returns each line with its number, counted from 1. Lines may end in LF, CRLF or CR.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

/// Parses a number with a decimal point or comma. These tools print no thousands separators.
pub(super) fn number(text: &str) -> Option<f64> {
    text.parse().or_else(|_| text.replace(',', ".").parse()).ok().filter(|n: &f64| n.is_finite())
}

/// The bytes in a size such as `24.5M`. A size without a unit is multiplied by `default_unit`.
pub(super) fn size(text: &str, default_unit: f64) -> Option<f64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[digits.len()..];
    Some(number(digits)? * if unit.is_empty() { default_unit } else { unit_bytes(unit)? })
}

pub(super) fn bad_line(line: usize, text: &str, expected: &'static str) -> FormatError {
    FormatError::Line { line, text: faultwise_io::excerpt(text.trim()), expected }
}

/// Drops the last line if it has no line ending and fewer fields than the line before. That happens
/// when the tool is still writing, or was killed.
pub(super) fn without_cut_off_row(text: &str) -> &str {
    let Some((before, last)) = text.rsplit_once(['\n', '\r']) else { return text };
    let previous = before.trim_end().rsplit(['\n', '\r']).next().unwrap_or("");
    if last.split_whitespace().count() < previous.split_whitespace().count() {
        before
    } else {
        text
    }
}
