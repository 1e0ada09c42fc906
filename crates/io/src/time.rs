//! Dates and times of day, as logs print them.

use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

pub(crate) const COMPACT_DATE: &str = "%Y%m%d";
const DAY: f64 = 86_400.0;
const TIMES: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
/// Python's logging has a comma before the milliseconds.
const TIME_WITH_COMMA: &str = "%H:%M:%S,%f";

/// The Unix time of text such as `2024-01-31 13:45:00.5+0100`. Without an offset it is taken as UTC.
pub fn timestamp(text: &str) -> Option<f64> {
    Some(spelled(text, "%Y-%m-%d")?.as_duration().as_secs_f64())
}

/// The Unix time of a spreadsheet's count of days since 1900, if that lies between 2000 and 2099.
pub fn spreadsheet_date(days: f64) -> Option<f64> {
    const UNIX_EPOCH: f64 = 25_569.0;
    (36_526.0..73_051.0).contains(&days).then_some((days - UNIX_EPOCH) * DAY)
}

/// A date in the given format, then perhaps a time, then perhaps an offset.
pub(crate) fn spelled(text: &str, date: &str) -> Option<Timestamp> {
    let (fields, length) = BrokenDownTime::parse_prefix(date, text).ok()?;
    let date_is_compact = date == COMPACT_DATE;
    // Other figures also run together, such as Unix times.
    let years = if date_is_compact { 1970..2100 } else { 1000..i16::MAX };
    let date = fields.to_date().ok().filter(|date| years.contains(&date.year()))?;
    let rest = text.get(length..)?;
    let time = rest.strip_prefix([' ', 'T', ',', '_', ':']);
    let (time, zone) = match time {
        _ if date_is_compact && !rest.is_empty() && !rest.contains(':') => {
            let rest = rest.trim_start_matches([' ', 'T', '_', '-']);
            time_spelled(rest, if rest.len() == 4 { "%H%M" } else { "%H%M%S" })?
        }
        Some(time) => time_of_day(time.trim_start())?,
        None => (Time::midnight(), rest),
    };
    let zone = zone.trim_start().trim_start_matches("UTC").trim_start_matches("GMT");
    let offset = match zone {
        "" | "Z" => Offset::UTC,
        _ => ["%:::z", "%z"]
            .iter()
            .find_map(|form| BrokenDownTime::parse(form, zone).ok())?
            .offset()?,
    };
    offset.to_timestamp(DateTime::from_parts(date, time)).ok()
}

/// The time of day that `text` starts with, and what follows it.
pub(crate) fn time_of_day(text: &str) -> Option<(Time, &str)> {
    let twelve_hours = text.contains(['M', 'm']);
    let with_comma = text.contains(',').then_some(&TIME_WITH_COMMA);
    let mut formats = with_comma.into_iter().chain(&TIMES[if twelve_hours { 0 } else { 2 }..]);
    formats.find_map(|format| time_spelled(text, format))
}

fn time_spelled<'a>(text: &'a str, format: &str) -> Option<(Time, &'a str)> {
    let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((fields.to_time().ok()?, text.get(length..)?))
}

/// Follows times of day, such as `23:59:58` or `12:00:01 AM`, across midnights.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    last: Option<Time>,
    elapsed: SignedDuration,
}

impl Clock {
    /// The seconds since the first time that this clock read, or `None` if `text` is no time of day.
    ///
    /// A time lies within twelve hours of the one before it, earlier or later.
    pub fn elapsed(&mut self, text: &str) -> Option<f64> {
        let (time, _) = time_of_day(text).filter(|(_, rest)| rest.is_empty())?;
        let last = self.last.replace(time).unwrap_or(time);
        // A clock of twelve hours, whose AM and PM were left out.
        let half_day = if (last.hour(), time.hour()) == (12, 1) { 12 } else { 0 };
        let step = time.duration_since(last) + SignedDuration::from_hours(half_day);
        let midnights = (step.as_secs_f64() / DAY).round() as i64;
        self.elapsed += step - SignedDuration::from_hours(24 * midnights);
        Some(self.elapsed.as_secs_f64())
    }
}
