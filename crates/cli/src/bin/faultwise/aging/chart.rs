//! Charts of memory over time.
//!
//! The *floor* of a series is the memory that stays in use beneath the rises and falls of garbage
//! collection.

use faultwise::aging::Finding;
use faultwise_aging::forecast::Forecast;
use faultwise_aging::{Exhaustion, Sample};
use faultwise_report::{ChartError, LineChart, Series, Svg};

use super::units;

/// An axis extends this many times as far as the data.
const AXIS_HEADROOM: f64 = 1.05;
/// The chart of a verdict looks ahead at most this many times the expected time to exhaustion.
const MAX_AHEAD_PER_TIME_LEFT: f64 = 3.0;
/// It also looks ahead at most this many times the length of the record.
const MAX_AHEAD_PER_RECORD: f64 = 2.0;
/// A limit above this many times the peak is not drawn.
const MAX_LIMIT_PER_PEAK: f64 = 4.0;
/// The chart of a forecast looks back this many times as far as it looks ahead.
const PAST_PER_HORIZON: f64 = 10.0;

/// Axes that start at the first sample and at zero bytes, in units that suit their ranges.
struct Axes {
    chart: LineChart,
    /// The time of the first sample, in seconds.
    start: f64,
    /// The seconds in one unit of the x axis.
    time_unit: f64,
    /// The bytes in one unit of the y axis.
    size_unit: f64,
}

impl Axes {
    /// Creates axes for the times from `start` to `end`, and for up to `top` bytes.
    fn new(title: &str, start: f64, end: f64, top: f64) -> Self {
        let length = if end > start { end - start } else { 1.0 };
        let top = if top > 0.0 { top } else { 1.0 };
        let (time, time_unit) = units::time_unit(length);
        let (size, size_unit) = units::size_unit(top);
        let chart = LineChart::new(title, format!("Time ({time})"), size);
        let chart =
            chart.x_range(0.0..length / time_unit).y_range(0.0..AXIS_HEADROOM * top / size_unit);
        Self { chart, start, time_unit, size_unit }
    }

    /// Converts `(seconds, bytes)` pairs to the units of the axes.
    fn scale(&self, points: impl IntoIterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
        let scale =
            |(seconds, bytes)| ((seconds - self.start) / self.time_unit, bytes / self.size_unit);
        points.into_iter().map(scale).collect()
    }

    fn svg(self, series: Vec<Series>) -> Result<Svg, ChartError> {
        let mut chart = self.chart;
        for line in series {
            chart = chart.series(line);
        }
        chart.svg()
    }
}

/// Returns the samples as `(seconds, bytes)` pairs.
fn pairs(samples: &[Sample]) -> impl Iterator<Item = (f64, f64)> {
    samples.iter().map(|sample| (sample.seconds, sample.bytes))
}

/// The times of the first and the last sample.
fn time_range(samples: &[Sample]) -> (f64, f64) {
    match (samples.first(), samples.last()) {
        (Some(first), Some(last)) => (first.seconds, last.seconds),
        _ => (0.0, 0.0),
    }
}

/// Plots the series, its floor, the forecast of the floor, and the limit.
pub(super) fn assessed(finding: &Finding) -> Result<Svg, ChartError> {
    let (start, now) = time_range(&finding.outline);
    // A distant end would squeeze the record into a sliver, and a distant limit would flatten it.
    let max_ahead = MAX_AHEAD_PER_RECORD * (now - start);
    let forecast_length = finding
        .exhaustion
        .map_or(0.0, |time| time.high.min(MAX_AHEAD_PER_TIME_LEFT * time.seconds).min(max_ahead));
    let end = now + AXIS_HEADROOM * forecast_length;
    let peak = pairs(&finding.outline).map(|(_, bytes)| bytes).fold(0.0, f64::max);
    let limit = finding.limit.as_ref().map(|limit| limit.bytes);
    let top = limit.map_or(peak, |limit| limit.clamp(peak, MAX_LIMIT_PER_PEAK * peak));
    let axes = Axes::new("Memory and its floor", start, end, top);

    let floors = finding.floors.iter().map(|floor| axes.scale(pairs(floor)));
    let mut series = vec![
        Series::line("samples", axes.scale(pairs(&finding.outline))).thin(),
        Series::pieces("floor", floors),
    ];
    if let Some(Exhaustion { seconds, low, high, floor_bytes, usable_bytes, .. }) =
        finding.exhaustion
        && usable_bytes > floor_bytes
    {
        // `line_end` follows a line from the floor that reaches the usable memory after `time`,
        // and returns where it does so or leaves the chart.
        let room = usable_bytes - floor_bytes;
        let ceiling = usable_bytes.min(top);
        let line_end = |time: f64| {
            let shown = (time * (ceiling - floor_bytes) / room).min(end - now);
            (now + shown, if time > 0.0 { floor_bytes + room * shown / time } else { ceiling })
        };
        let origin = (now, floor_bytes);
        let earliest = line_end(low);
        let latest = line_end(high);
        series.push(Series::dashed("forecast", axes.scale([origin, line_end(seconds)])));
        series.push(Series::area(
            "90% interval",
            axes.scale([origin, earliest, (latest.0, earliest.1), latest]),
        ));
    }
    if let Some(limit) = limit.filter(|&limit| limit <= top) {
        series.push(Series::dashed("limit", axes.scale([(start, limit), (end, limit)])));
    }
    axes.svg(series)
}

/// Plots the end of the series and its forecast.
pub(super) fn forecast(samples: &[Sample], forecast: &Forecast) -> Result<Svg, ChartError> {
    let (first, now) = time_range(samples);
    let horizon = forecast.points.last().map_or(0.0, |point| point.seconds);
    let start = first.max(now - PAST_PER_HORIZON * horizon);
    let recent = &samples[samples.partition_point(|sample| sample.seconds < start)..];
    let path = |field: fn(&_) -> f64| {
        let points = forecast.points.iter().map(move |point| (now + point.seconds, field(point)));
        pairs(&recent[recent.len() - 1..]).chain(points).collect::<Vec<_>>()
    };
    let middle = path(|point| point.bytes);
    let low = path(|point| point.low.max(0.0));
    let high = path(|point| point.high);
    let top = pairs(recent).chain(high.clone()).map(|(_, bytes)| bytes).fold(0.0, f64::max);
    let axes = Axes::new("Forecast", start, now + horizon, top);
    let series = vec![
        Series::line("samples", axes.scale(pairs(recent))).thin(),
        Series::dashed("forecast", axes.scale(middle)),
        Series::area("90% interval", axes.scale(high.into_iter().chain(low.into_iter().rev()))),
    ];
    axes.svg(series)
}
