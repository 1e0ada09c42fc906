//! `faultwise aging forecast`: forecasts the next values of recorded memory use.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use faultwise_aging::forecast::{Forecast, Method};
use faultwise_core::{Monitor, Seed, Silent};
use faultwise_report::{Cell, Page, Table, printable, write_csv};
use serde::Serialize;

use super::{ColumnOptions, chart, units};
use crate::Status;
use crate::console::{Answer, Console, STRONG};

/// Forecast memory use a short time ahead, including the rises and falls of garbage collection
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Any file that `aging check` reads
    file: PathBuf,
    /// How far ahead, such as 10m: at most a quarter of the record's length
    #[arg(long, value_name = "TIME", value_parser = units::parse_time)]
    horizon: Duration,
    /// How to forecast. `auto` takes the method with the lowest error on the series itself
    #[arg(long, value_name = "NAME", default_value = Method::default().name(), ignore_case = true,
          value_parser = crate::method::parser(Method::ALL, Method::name))]
    method: Method,
    #[command(flatten)]
    columns: ColumnOptions,
    /// Also write a page that plots the forecast
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise aging forecast heap.csv --horizon 10m
  faultwise aging forecast heap.csv --horizon 1s --method nagsa-bp --format json";

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    let horizon = arguments.horizon.as_secs_f64();
    let bar = console.progress();
    let in_file = arguments.columns.reader().read(console.open(&arguments.file)?)?;
    let step_monitor: &dyn Monitor = if in_file.len() == 1 { &bar } else { &Silent };
    let forecasts = super::map_series(in_file, &bar, |measured| {
        let forecast = arguments
            .method
            .forecast(&measured.series, horizon, seed, step_monitor)
            .with_context(|| format!("{}, {}", arguments.file.display(), measured.name))?;
        Ok((measured, forecast))
    })?;
    drop(bar);
    let mut series = Vec::new();
    let mut page = Page::new("Memory forecast");
    for (measured, forecast) in forecasts {
        let samples = measured.series.samples();
        let result = SeriesForecast {
            name: measured.name,
            metric: measured.metric,
            samples: samples.len(),
            forecast,
        };
        if arguments.html.is_some() {
            page = page.heading(result.headline()).paragraph(result.explanation());
            page = page.chart(chart::forecast(samples, &result.forecast)?).table(result.table());
        }
        series.push(result);
    }
    console.answer(&Forecasts { series })?;
    if let Some(path) = &arguments.html {
        console.save_page(path, &page)?;
    }
    Ok(Status::Done)
}

/// The result of `forecast`. Its serialized fields are the JSON output.
#[derive(Debug, Serialize)]
struct Forecasts {
    series: Vec<SeriesForecast>,
}

/// The forecast for one series of the file.
#[derive(Debug, Serialize)]
struct SeriesForecast {
    name: String,
    metric: String,
    samples: usize,
    #[serde(flatten)]
    forecast: Forecast,
}

impl SeriesForecast {
    fn headline(&self) -> String {
        let last = self.forecast.points.last().expect("a forecast has a point");
        let [bytes, low, high] = [last.bytes, last.low, last.high].map(units::size);
        format!("{}: {bytes} in {} (90%: {low} to {high})", self.name, units::time(last.seconds))
    }

    fn explanation(&self) -> String {
        let Forecast { method, error_bytes, persistence_error_bytes, .. } = &self.forecast;
        format!(
            "By {method}. On the later half of the record it was off by {} (root mean square), and \
             the last value alone by {}.",
            units::size(*error_bytes),
            units::size(*persistence_error_bytes),
        )
    }

    fn table(&self) -> Table<'static> {
        let mut table = Table::new(["ahead", "forecast", "low", "high"]);
        for point in &self.forecast.points {
            let [bytes, low, high] = [point.bytes, point.low, point.high].map(units::size);
            table.push([units::time(point.seconds), bytes, low, high].map(Cell::from));
        }
        table
    }
}

impl Answer for Forecasts {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        for result in &self.series {
            writeln!(
                out,
                "{STRONG}{}{STRONG:#}\n{}",
                printable(&result.headline()),
                result.explanation()
            )?;
        }
        match &self.series[..] {
            [result] => writeln!(out, "\n{}", result.table()),
            _ => Ok(()),
        }
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.series.iter().flat_map(|result| {
            result.forecast.points.iter().map(|point| {
                let figures = [point.seconds, point.bytes, point.low, point.high].map(Cell::from);
                [result.name.as_str().into()].into_iter().chain(figures)
            })
        });
        write_csv(out, ["name", "seconds", "bytes", "low", "high"], rows)
    }
}
