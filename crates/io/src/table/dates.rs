//! Columns of dates and times. A column is parsed in every known format, and the formats that fit all
//! of its cells must give the same times.

use std::borrow::Cow;

use jiff::civil::Time;
use jiff::{SignedDuration, Timestamp};

use super::{Table, TableError};
use crate::time::{COMPACT_DATE, Clock, parse_timestamp, time_of_day};

/// A time in seconds for each row, or `None` where the cell is missing.
type Seconds = Vec<Option<f64>>;

/// The description of a valid cell, for error messages.
const EXPECTED: &str = "a date or time spelt like the column's others, such as 2024-01-31 13:45:00";

/// The known formats of a date. Two-digit years come first, since `%Y` would put them in the first
/// century.
#[rustfmt::skip]
const DATE_FORMATS: [&str; 22] = [
    "%d.%m.%y", "%m/%d/%y", "%d/%m/%y", "%d-%b-%y",
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y",
    "%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %d, %Y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y",
    "%d/%b/%Y", "%Y年%m月%d日", COMPACT_DATE,
];
/// A rare format, which is only tried to find out whether a column is ambiguous.
const SHORT_YEAR_FIRST: &str = "%y/%m/%d";
/// The formats of dates without a year. A trial year is put before each cell.
const YEARLESS_FORMATS: [&str; 5] = ["%Y %b %d", "%Y %d %b", "%Y %m/%d", "%Y %d/%m", "%Y %m-%d"];
/// The years that are tried for dates without one: the year before a leap year, a leap year, and
/// one that is neither.
const TRIAL_YEARS: [i16; 3] = [2023, 2024, 2025];
const HALF_A_YEAR: SignedDuration = SignedDuration::from_hours(24 * 183);

impl Table {
    /// For a column of dates or times of day, the seconds since the column's first time. A cell
    /// that [`is_missing`](super::is_missing) gives `None`, and a time without an offset is taken
    /// as UTC.
    ///
    /// # Errors
    /// A cell is not a date, or the result depends on whether `01/02/2024` is in January or
    /// February.
    pub fn elapsed(&self, column: usize) -> Result<Seconds, TableError> {
        let (first_row, first) = self.present_cells(column).next().unwrap_or_default();
        if let Some((_, "")) = time_of_day(first) {
            let mut clock = Clock::default();
            return self.parse_column(column, EXPECTED, |cell| clock.elapsed(cell));
        }
        self.seconds_since(column, None).or_else(|error| {
            let trials =
                YEARLESS_FORMATS.iter().flat_map(|format| TRIAL_YEARS.map(|year| (format, year)));
            let mut readings =
                trials.filter_map(|(format, year)| self.elapsed_without_year(column, format, year));
            let reading = readings.next().ok_or(error)?;
            if readings.any(|other| other != reading) {
                let why = "the dates lack their year; save them as 2024-01-31";
                return Err(self.ambiguous(first_row, column, why));
            }
            Ok(reading)
        })
    }

    /// Reads times such as syslog's `Dec 31 23:59:00`. A step far back in time starts the next year.
    fn elapsed_without_year(&self, column: usize, format: &str, mut year: i16) -> Option<Seconds> {
        let mut first = None;
        let mut previous = Timestamp::MIN;
        let parse = |cell: &str| {
            let in_year = |year| parse_timestamp(&format!("{year} {cell}"), format);
            if in_year(year).is_some_and(|time| previous.duration_since(time) > HALF_A_YEAR) {
                year += 1;
            }
            let has_time_of_day = cell.contains(':');
            if !has_time_of_day {
                return None;
            }
            previous = in_year(year)?;
            Some(previous.duration_since(*first.get_or_insert(previous)).as_secs_f64())
        };
        self.parse_column(column, EXPECTED, parse).ok()
    }

    /// For a column of dates, their Unix times.
    ///
    /// # Errors
    /// As for [`elapsed`](Self::elapsed).
    pub fn timestamps(&self, column: usize) -> Result<Seconds, TableError> {
        self.seconds_since(column, Some(Timestamp::UNIX_EPOCH))
    }

    /// The seconds to each date from `origin`, or else from the first date.
    fn seconds_since(
        &self,
        column: usize,
        origin: Option<Timestamp>,
    ) -> Result<Seconds, TableError> {
        let (first_row, first) = self.present_cells(column).next().unwrap_or_default();
        let zone = first.split_whitespace().nth_back(1).unwrap_or("");
        let parse = |cell: &str, format| parse_timestamp(&year_before_time(cell, zone), format);
        let read = |format| {
            let origin = origin.unwrap_or(parse(first, format)?);
            Some(self.parse_column(column, EXPECTED, |cell| {
                Some(parse(cell, format)?.duration_since(origin).as_secs_f64())
            }))
        };
        // Until a format fits, the result is an error about the first cell.
        let mut best = self.parse_column(column, EXPECTED, |_| None);
        for reading in DATE_FORMATS.into_iter().filter_map(read) {
            match (&best, reading) {
                (Ok(times), Ok(other)) if *times != other => {
                    let why = "the day or the month may come first; save dates as 2024-01-31";
                    return Err(self.ambiguous(first_row, column, why));
                }
                (Ok(_), _) => {}
                // If all formats fail, the one that fitted the most rows names the bad cell.
                (Err(TableError::Cell { line, .. }), Err(TableError::Cell { line: other, .. }))
                    if other < *line => {}
                (Err(_), reading) => best = reading,
            }
        }
        // A two-digit year rarely comes first. But if reading it first puts the dates closer
        // together, the column is ambiguous.
        let best = best?;
        if let Some(Ok(rival)) = read(SHORT_YEAR_FIRST)
            && span(&rival) < span(&best)
        {
            let why = "the year may come first or last; save dates as 2024-01-31";
            return Err(self.ambiguous(first_row, column, why));
        }
        Ok(best)
    }

    /// For a column of times of day, the seconds since midnight.
    ///
    /// # Errors
    /// A cell is not a time of day.
    pub fn times_of_day(&self, column: usize) -> Result<Seconds, TableError> {
        self.parse_column(column, "a time of day, such as 13:45:00", |cell| {
            let (time, _) = time_of_day(cell).filter(|(_, rest)| rest.is_empty())?;
            Some(time.duration_since(Time::midnight()).as_secs_f64())
        })
    }
}

/// Returns the time from the earliest of `times` to the latest.
fn span(times: &[Option<f64>]) -> f64 {
    let times = times.iter().flatten().copied();
    times.clone().fold(f64::MIN, f64::max) - times.fold(f64::MAX, f64::min)
}

/// Rewrites the output of `date`, `Wed Jan 31 13:45:00 CET 2024`, as `Jan 31 2024 13:45:00`. A zone's
/// name does not tell its offset, so only the `zone` of the column's first cell may be dropped.
fn year_before_time<'a>(cell: &'a str, zone: &str) -> Cow<'a, str> {
    if !cell.starts_with(char::is_alphabetic) {
        return cell.into();
    }
    match cell.split_whitespace().collect::<Vec<_>>()[..] {
        [_, month, day, time, ref rest @ .., year]
            if time.contains(':') && !year.contains(':') && year.len() == 4 =>
        {
            let is_zone = |word: &str| word == zone && !matches!(word, "AM" | "PM");
            let rest: Vec<&str> = rest.iter().copied().filter(|word| !is_zone(word)).collect();
            format!("{month} {day} {year} {time} {}", rest.join(" ")).into()
        }
        _ => cell.into(),
    }
}
