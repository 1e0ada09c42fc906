//! Parses the `time` attribute of a case, in any locale.

use crate::error::Cause;
use crate::excerpt;

/// The longest time that is believed, about a year. A larger value is a placeholder or a timestamp.
const MAX_SECONDS: f64 = 3.2e7;

/// A time such as `1,234`, whose comma may separate thousands or decimals.
struct AmbiguousTime {
    /// The index of the case that has this time.
    case: usize,
    with_thousands_comma: f64,
    with_decimal_comma: f64,
}

/// Parses the times of one report. The other times of the report decide what an ambiguous one means.
#[derive(Default)]
pub(super) struct TimeParser {
    ambiguous: Vec<AmbiguousTime>,
    /// Whether any time so far had a point as its decimal mark.
    has_decimal_point: bool,
}

impl TimeParser {
    /// Returns the seconds of the case with this index. An unknown time gives 0, and so does an
    /// ambiguous one until [`resolve`](Self::resolve) is called.
    pub(super) fn parse(&mut self, case: usize, text: &str) -> Result<f64, Cause> {
        // Reporters write placeholders such as `N/A`, `-` or `undefined` for an unknown time.
        if !text.contains(|character: char| character.is_ascii_digit()) {
            return Ok(0.0);
        }
        let (number, unit) = match text.trim().strip_suffix("ms") {
            Some(number) => (number, 1e-3),
            None => (text.trim().trim_end_matches('s'), 1.0),
        };
        let parse_with = |decimal_mark| {
            let seconds = unit * crate::number::parse(number.trim_end(), decimal_mark)?;
            Some(if seconds > 0.0 && seconds <= MAX_SECONDS { seconds } else { 0.0 })
        };
        if !number.contains(',')
            && let Some(seconds) = parse_with('.')
        {
            self.has_decimal_point |= number.contains('.');
            return Ok(seconds);
        }
        match (parse_with('.'), parse_with(',')) {
            (Some(with_thousands_comma), Some(with_decimal_comma)) => {
                let time = AmbiguousTime { case, with_thousands_comma, with_decimal_comma };
                self.ambiguous.push(time);
                Ok(0.0)
            }
            (Some(seconds), None) => {
                self.has_decimal_point = true;
                Ok(seconds)
            }
            (None, Some(seconds)) => Ok(seconds),
            (None, None) => {
                Err(format!("the time {:?} is not a number of seconds", excerpt(text)).into())
            }
        }
    }

    /// Returns the index and the seconds of each case whose time was ambiguous.
    ///
    /// Reporters write three decimals, so the comma is a decimal mark unless the report uses a point.
    pub(super) fn resolve(self) -> impl Iterator<Item = (usize, f64)> {
        self.ambiguous.into_iter().map(move |time| {
            if self.has_decimal_point {
                (time.case, time.with_thousands_comma)
            } else {
                (time.case, time.with_decimal_comma)
            }
        })
    }
}
