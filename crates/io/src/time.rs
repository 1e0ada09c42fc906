//! Dates and times of day, as logs print them.

use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

/// The format of a date without separators, such as `20240131`.
pub(crate) const COMPACT_DATE: &str = "%Y%m%d";
const SECONDS_PER_DAY: f64 = 86_400.0;
const TWELVE_HOUR_FORMATS: [&str; 2] = ["%I:%M:%S%.f %p", "%I:%M %p"];
const TWENTY_FOUR_HOUR_FORMATS: [&str; 2] = ["%H:%M:%S%.f", "%H:%M"];
/// Python's logging has a comma before the milliseconds.
const FORMAT_WITH_COMMA: &str = "%H:%M:%S,%f";

/// The Unix time of text such as `2024-01-31 13:45:00.5+0100`. Without an offset it is taken as UTC.
pub fn timestamp(text: &str) -> Option<f64> {
    Some(parse_timestamp(text, "%Y-%m-%d")?.as_duration().as_secs_f64())
}

/// Writes a Unix time as `2024-01-31` or `2024-01-31 13:45:00`, in UTC. Such text sorts as the times do.
pub fn iso_date(unix_seconds: f64) -> Option<String> {
    let time = Timestamp::from_microsecond((unix_seconds * 1e6).round() as i64).ok()?;
    Some(time.strftime("%F %T%.f").to_string().trim_end_matches(" 00:00:00").to_owned())
}

/// The Unix time of a spreadsheet's count of days since 1900, if that lies between 2000 and 2099.
pub fn spreadsheet_date(days: f64) -> Option<f64> {
    // These are dates as a spreadsheet counts them.
    const UNIX_EPOCH: f64 = 25_569.0;
    const START_OF_2000: f64 = 36_526.0;
    const START_OF_2100: f64 = 73_051.0;
    (START_OF_2000..START_OF_2100).contains(&days).then_some((days - UNIX_EPOCH) * SECONDS_PER_DAY)
}

/// Parses a date in `date_format`, which may be followed by a time and by an offset from UTC.
pub(crate) fn parse_timestamp(text: &str, date_format: &str) -> Option<Timestamp> {
    let (fields, length) = BrokenDownTime::parse_prefix(date_format, text).ok()?;
    let is_compact = date_format == COMPACT_DATE;
    // A narrow range of years keeps other long numbers, such as Unix times, from passing as dates.
    let years = if is_compact { 1970..2100 } else { 1000..i16::MAX };
    let date = fields.to_date().ok().filter(|date| years.contains(&date.year()))?;
    let rest = text.get(length..)?;
    let (time, zone) = if is_compact && !rest.is_empty() && !rest.contains(':') {
        let rest = rest.trim_start_matches([' ', 'T', '_', '-']);
        parse_time(rest, if rest.len() == 4 { "%H%M" } else { "%H%M%S" })?
    } else if let Some(time) = rest.strip_prefix([' ', 'T', ',', '_', ':']) {
        time_of_day(time.trim_start())?
    } else {
        (Time::midnight(), rest)
    };
    let offset = match zone.trim_start().trim_start_matches("UTC").trim_start_matches("GMT") {
        "" | "Z" => Offset::UTC,
        zone => {
            let parse = |format| BrokenDownTime::parse(format, zone).ok();
            parse("%:::z").or_else(|| parse("%z"))?.offset()?
        }
    };
    offset.to_timestamp(DateTime::from_parts(date, time)).ok()
}

/// Parses the time of day that `text` starts with, and returns the rest of `text` too.
pub(crate) fn time_of_day(text: &str) -> Option<(Time, &str)> {
    // Formats that cannot match are skipped, because a failed attempt is slow.
    let with_comma: &[&str] = if text.contains(',') { &[FORMAT_WITH_COMMA] } else { &[] };
    let twelve_hour: &[&str] = if text.contains(['M', 'm']) { &TWELVE_HOUR_FORMATS } else { &[] };
    let mut formats = with_comma.iter().chain(twelve_hour).chain(&TWENTY_FOUR_HOUR_FORMATS);
    formats.find_map(|format| parse_time(text, format))
}

/// Parses a time in `format` at the start of `text`, and returns the rest of `text` too.
fn parse_time<'a>(text: &'a str, format: &str) -> Option<(Time, &'a str)> {
    let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((fields.to_time().ok()?, text.get(length..)?))
}

/// Turns a sequence of times of day, such as `23:59:58` and `12:00:01 AM`, into elapsed seconds.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    previous: Option<Time>,
    elapsed: SignedDuration,
}

impl Clock {
    /// The seconds since the first time that this clock read, or `None` if `text` is no time of day.
    ///
    /// Each time is taken to lie within twelve hours of the one before it, earlier or later.
    pub fn elapsed(&mut self, text: &str) -> Option<f64> {
        let (time, _) = time_of_day(text).filter(|(_, rest)| rest.is_empty())?;
        let previous = self.previous.replace(time).unwrap_or(time);
        let mut step = time.duration_since(previous);
        // A twelve-hour clock without AM and PM goes from 12:59 to 1:00.
        if previous.hour() == 12 && time.hour() == 1 {
            step += SignedDuration::from_hours(12);
        }
        let days = (step.as_secs_f64() / SECONDS_PER_DAY).round() as i64;
        self.elapsed += step - SignedDuration::from_hours(24 * days);
        Some(self.elapsed.as_secs_f64())
    }
}
