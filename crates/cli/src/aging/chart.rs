//! Charts of memory over time.

use faultwise_aging::forecast::Forecast;
use faultwise_aging::{Exhaustion, Sample};
use faultwise_report::{ChartError, LineChart, Series, Svg};

use super::findings::Finding;
use super::units;

/// Axes from the first sample and from zero bytes, in units that suit their lengths.
struct Axes {
    chart: LineChart,
    start: f64,
    time_unit: f64,
    size_unit: f64,
}

impl Axes {
    fn new(title: &str, start: f64, end: f64, top: f64) -> Self {
        let (length, top) =
            (if end > start { end - start } else { 1.0 }, if top > 0.0 { top } else { 1.0 });
        let ((time, time_unit), (size, size_unit)) =
            (units::time_unit(length), units::size_unit(top));
        let chart = LineChart::new(title, format!("Time ({time})"), size);
        let chart = chart.x_range(0.0..length / time_unit).y_range(0.0..1.05 * top / size_unit);
        Self { chart, start, time_unit, size_unit }
    }

    fn place(&self, points: impl IntoIterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
        let place =
            |(seconds, bytes)| ((seconds - self.start) / self.time_unit, bytes / self.size_unit);
        points.into_iter().map(place).collect()
    }

    fn svg(self, series: Vec<Series>) -> Result<Svg, ChartError> {
        series.into_iter().fold(self.chart, LineChart::series).svg()
    }
}

fn pairs(samples: &[Sample]) -> impl Iterator<Item = (f64, f64)> {
    samples.iter().map(|sample| (sample.seconds, sample.bytes))
}

fn ends(samples: &[Sample]) -> (f64, f64) {
    samples.first().zip(samples.last()).map_or((0.0, 0.0), |(a, b)| (a.seconds, b.seconds))
}

/// The series, its floor, the floor's way to the limit, and the limit.
pub(super) fn assessed(finding: &Finding) -> Result<Svg, ChartError> {
    let (start, now) = ends(&finding.outline);
    // A distant end would squeeze the record into a sliver, and a distant limit would flatten it.
    let ahead =
        finding.exhaustion.map_or(0.0, |e| e.high.min(3.0 * e.seconds).min(2.0 * (now - start)));
    let end = now + 1.05 * ahead;
    let peak = pairs(&finding.outline).map(|(_, bytes)| bytes).fold(0.0, f64::max);
    let limit = finding.limit.as_ref().map(|limit| limit.bytes);
    let top = limit.map_or(peak, |limit| limit.clamp(peak, 4.0 * peak));
    let axes = Axes::new("Memory and its floor", start, end, top);

    let floors = finding.floors.iter().map(|floor| axes.place(pairs(floor)));
    let mut series = vec![
        Series::line("samples", axes.place(pairs(&finding.outline))).thin(),
        Series::pieces("floor", floors),
    ];
    if let Some(Exhaustion { seconds, low, high, floor_bytes, usable_bytes, .. }) =
        finding.exhaustion
        && usable_bytes > floor_bytes
    {
        // From the floor towards the usable memory, which it reaches in `time`, as far as the chart goes.
        let (room, ceiling) = (usable_bytes - floor_bytes, usable_bytes.min(top));
        let reach = |time: f64| {
            let shown = (time * (ceiling - floor_bytes) / room).min(end - now);
            (now + shown, if time > 0.0 { floor_bytes + room * shown / time } else { ceiling })
        };
        let (origin, soon, late) = ((now, floor_bytes), reach(low), reach(high));
        series.push(Series::dashed("forecast", axes.place([origin, reach(seconds)])));
        series
            .push(Series::area("90% interval", axes.place([origin, soon, (late.0, soon.1), late])));
    }
    if let Some(limit) = limit.filter(|&limit| limit <= top) {
        series.push(Series::dashed("limit", axes.place([(start, limit), (end, limit)])));
    }
    axes.svg(series)
}

/// The end of the series, and its forecast.
pub(super) fn forecast(samples: &[Sample], forecast: &Forecast) -> Result<Svg, ChartError> {
    let (first, now) = ends(samples);
    let horizon = forecast.points.last().map_or(0.0, |point| point.seconds);
    let start = first.max(now - 10.0 * horizon);
    let recent = &samples[samples.partition_point(|sample| sample.seconds < start)..];
    let path = |field: fn(&_) -> f64| {
        let points = forecast.points.iter().map(move |point| (now + point.seconds, field(point)));
        pairs(&recent[recent.len() - 1..]).chain(points).collect::<Vec<_>>()
    };
    let (middle, low, high) = (path(|p| p.bytes), path(|p| p.low.max(0.0)), path(|p| p.high));
    let top = pairs(recent).chain(high.clone()).map(|(_, bytes)| bytes).fold(0.0, f64::max);
    let axes = Axes::new("Forecast", start, now + horizon, top);
    let series = vec![
        Series::line("samples", axes.place(pairs(recent))).thin(),
        Series::dashed("forecast", axes.place(middle)),
        Series::area("90% interval", axes.place(high.into_iter().chain(low.into_iter().rev()))),
    ];
    axes.svg(series)
}
