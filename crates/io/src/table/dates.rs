//! Columns of dates and times in their common spellings.

use std::borrow::Cow;

use jiff::civil::Time;
use jiff::{SignedDuration, Timestamp};

use super::{Table, TableError};
use crate::time::{COMPACT_DATE, Clock, spelled, time_of_day};

const EXPECTED: &str = "a date or time spelt like the column's others, such as 2024-01-31 13:45:00";

/// Short years come first, since `%Y` would take them for the first century.
#[rustfmt::skip]
const DATES: [&str; 22] = [
    "%d.%m.%y", "%m/%d/%y", "%d/%m/%y", "%d-%b-%y",
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y",
    "%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %d, %Y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y",
    "%d/%b/%Y", "%Y年%m月%d日", COMPACT_DATE,
];

const YEAR_FIRST: &str = "%y/%m/%d";

/// Spellings without a year, after the one that is put before them.
const YEARLESS: [&str; 5] = ["%Y %b %d", "%Y %d %b", "%Y %m/%d", "%Y %d/%m", "%Y %m-%d"];
/// The year before a leap year, a leap year, and neither.
const YEARS: [i16; 3] = [2023, 2024, 2025];
const HALF_A_YEAR: SignedDuration = SignedDuration::from_hours(24 * 183);

impl Table {
    /// For a column of dates or times of day, the seconds since its first one. A cell that
    /// [`is_missing`](super::is_missing) gives `None`, and a time without an offset is taken as UTC.
    ///
    /// # Errors
    /// A cell is no date, or the result depends on whether `01/02/2024` is in January or February.
    pub fn elapsed(&self, column: usize) -> Result<Vec<Option<f64>>, TableError> {
        let first = self.present(column).next().and_then(|(_, first)| time_of_day(first));
        if first.is_some_and(|(_, rest)| rest.is_empty()) {
            let mut clock = Clock::default();
            return self.read_column(column, EXPECTED, |cell| clock.elapsed(cell));
        }
        self.seconds_since(column, |first| first).or_else(|error| {
            let mut readings = self.yearless(column);
            let Some(one) = readings.next() else { return Err(error) };
            match self.present(column).next().filter(|_| readings.any(|other| other != one)) {
                Some((row, _)) => Err(self.ambiguous(
                    row,
                    column,
                    "the dates lack their year; save them as 2024-01-31",
                )),
                None => Ok(one),
            }
        })
    }

    /// Each way to read a column of times such as syslog's `Dec 31 23:59:00`, which may pass New Year.
    fn yearless(&self, column: usize) -> impl Iterator<Item = Vec<Option<f64>>> {
        let ways = YEARLESS.into_iter().flat_map(|date| YEARS.map(|year| (date, year)));
        ways.filter_map(move |(date, mut year)| {
            let (mut first, mut last) = (None, None::<Timestamp>);
            let read = |cell: &str| {
                let at =
                    |year| spelled(&format!("{year} {cell}"), date).filter(|_| cell.contains(':'));
                if last
                    .zip(at(year))
                    .is_some_and(|(last, time)| last.duration_since(time) > HALF_A_YEAR)
                {
                    year += 1;
                }
                let time = *last.insert(at(year)?);
                Some(time.duration_since(*first.get_or_insert(time)).as_secs_f64())
            };
            self.read_column(column, EXPECTED, read).ok()
        })
    }

    /// For a column of dates, their Unix times.
    ///
    /// # Errors
    /// As for [`elapsed`](Self::elapsed).
    pub fn timestamps(&self, column: usize) -> Result<Vec<Option<f64>>, TableError> {
        self.seconds_since(column, |_| Timestamp::UNIX_EPOCH)
    }

    /// For a column of dates, their spelling as `2024-01-31` or `2024-01-31 13:45:00`, in UTC. Such
    /// text sorts as the dates do.
    ///
    /// # Errors
    /// As for [`elapsed`](Self::elapsed).
    pub fn iso_dates(&self, column: usize) -> Result<Vec<Option<String>>, TableError> {
        let spelt = |seconds: f64| {
            let time = Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok()?;
            Some(time.strftime("%F %T%.f").to_string().trim_end_matches(" 00:00:00").to_owned())
        };
        Ok(self.timestamps(column)?.into_iter().map(|seconds| spelt(seconds?)).collect())
    }

    /// The seconds to each date from an `origin`, which is given the first.
    fn seconds_since(
        &self,
        column: usize,
        origin: fn(Timestamp) -> Timestamp,
    ) -> Result<Vec<Option<f64>>, TableError> {
        let Some((first_row, first)) = self.present(column).next() else {
            return Ok(vec![None; self.row_count()]);
        };
        let zone = first.split_whitespace().nth_back(1).unwrap_or("");
        let spelled = |cell: &str, date| spelled(&year_before_time(cell, zone), date);
        let since = |origin: Timestamp, date| {
            self.read_column(column, EXPECTED, |cell| {
                Some(spelled(cell, date)?.duration_since(origin).as_secs_f64())
            })
        };
        let readings =
            DATES.iter().filter_map(|date| Some(since(origin(spelled(first, date)?), date)));
        let mut settled = self.read_column(column, EXPECTED, |_| None);
        for reading in readings {
            match (&settled, reading) {
                (Ok(one), Ok(other)) if *one != other => {
                    let why = "the day or the month may come first; save dates as 2024-01-31";
                    return Err(self.ambiguous(first_row, column, why));
                }
                (Ok(_), _) => {}
                // The spelling that held for longest is the likeliest to be meant.
                (Err(TableError::Cell { line, .. }), Err(TableError::Cell { line: other, .. }))
                    if other < *line => {}
                (Err(_), reading) => settled = reading,
            }
        }
        // Short years seldom come first, unless the days that follow each other would then be years.
        let span = |times: &[Option<f64>]| {
            let times = times.iter().flatten().copied();
            times.clone().fold(f64::MIN, f64::max) - times.fold(f64::MAX, f64::min)
        };
        let rival = spelled(first, YEAR_FIRST).and_then(|at| since(at, YEAR_FIRST).ok());
        if settled.as_ref().is_ok_and(|one| rival.is_some_and(|other| span(&other) < span(one))) {
            let why = "the year may come first or last; save dates as 2024-01-31";
            return Err(self.ambiguous(first_row, column, why));
        }
        settled
    }

    /// For a column of times of day, the seconds since midnight.
    ///
    /// # Errors
    /// A cell is no time of day.
    pub fn times_of_day(&self, column: usize) -> Result<Vec<Option<f64>>, TableError> {
        self.read_column(column, "a time of day, such as 13:45:00", |cell| {
            let (time, _) = time_of_day(cell).filter(|(_, rest)| rest.is_empty())?;
            Some(time.duration_since(Time::midnight()).as_secs_f64())
        })
    }
}

/// The output of `date`, such as `Wed Jan 31 13:45:00 CET 2024`, as `Jan 31 2024 13:45:00`. A zone's
/// name does not tell its offset, so only the column's first `zone` is dropped.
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
