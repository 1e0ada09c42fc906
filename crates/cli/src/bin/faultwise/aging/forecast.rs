//! `faultwise aging forecast`: forecasts the next values of recorded memory use.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use faultwise::aging::{Forecasts, SeriesForecast, forecast};
use faultwise_aging::forecast::{Forecast, Method};
use faultwise_core::Seed;
use faultwise_report::{Cell, Page, Table, printable, write_csv};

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
    let Arguments { file, horizon, method, columns, html } = arguments;
    let forecasts =
        forecast(file, &columns.reader(), *horizon, *method, seed, &console.reporter())?;
    console.answer(&forecasts)?;
    if let Some(path) = html {
        let mut page = Page::new("Memory forecast");
        for result in &forecasts.series {
            page = page.heading(headline(result)).paragraph(explanation(result));
            page = page
                .chart(chart::forecast(result.recorded.samples(), &result.forecast)?)
                .table(table(result));
        }
        console.save_page(path, &page)?;
    }
    Ok(Status::Done)
}

fn headline(result: &SeriesForecast) -> String {
    let last = result.forecast.points.last().expect("a forecast has a point");
    let [bytes, low, high] = [last.bytes, last.low, last.high].map(units::size);
    format!("{}: {bytes} in {} (90%: {low} to {high})", result.name, units::time(last.seconds))
}

fn explanation(result: &SeriesForecast) -> String {
    let Forecast { method, error_bytes, persistence_error_bytes, .. } = &result.forecast;
    format!(
        "By {method}. On the later half of the record it was off by {} (root mean square), and \
             the last value alone by {}.",
        units::size(*error_bytes),
        units::size(*persistence_error_bytes),
    )
}

fn table(result: &SeriesForecast) -> Table<'static> {
    let mut table = Table::new(["ahead", "forecast", "low", "high"]);
    for point in &result.forecast.points {
        let [bytes, low, high] = [point.bytes, point.low, point.high].map(units::size);
        table.push([units::time(point.seconds), bytes, low, high].map(Cell::from));
    }
    table
}

impl Answer for Forecasts {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        for result in &self.series {
            writeln!(
                out,
                "{STRONG}{}{STRONG:#}\n{}",
                printable(&headline(result)),
                explanation(result)
            )?;
        }
        match &self.series[..] {
            [result] => writeln!(out, "\n{}", table(result)),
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
