//! `faultwise aging forecast`

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use faultwise_aging::forecast::{Forecast, Method};
use faultwise_core::{Monitor, Seed, Silent};
use faultwise_report::{Cell, Page, Table, printable, write_csv};
use serde::Serialize;

use super::{Columns, chart, units};
use crate::Status;
use crate::console::{Answer, Console, STRONG};

/// Forecast memory use a short time ahead, teeth and all
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Any file that `aging check` reads
    file: PathBuf,
    /// How far ahead, such as 10m: at most a quarter of the record's length
    #[arg(long, value_name = "TIME", value_parser = units::parse_time)]
    horizon: Duration,
    /// How to forecast. `auto` takes whichever did best on the series' own past
    #[arg(long, value_name = "NAME", default_value = Method::default().name(), ignore_case = true,
          value_parser = crate::method::parser(Method::ALL, Method::name))]
    method: Method,
    #[command(flatten)]
    columns: Columns,
    /// Also write a page that plots the forecast
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise aging forecast heap.csv --horizon 10m
  faultwise aging forecast heap.csv --horizon 1s --method nagsa-bp --format json";

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    let (horizon, bar) = (arguments.horizon.as_secs_f64(), console.progress());
    let all = arguments.columns.reader().read(console.open(&arguments.file)?)?;
    let steps: &dyn Monitor = if all.len() == 1 { &bar } else { &Silent };
    let forecasts = super::each_series(all, &bar, |measured| {
        let forecast = arguments
            .method
            .forecast(&measured.series, horizon, seed, steps)
            .with_context(|| format!("{}, {}", arguments.file.display(), measured.name))?;
        Ok((measured, forecast))
    })?;
    drop(bar);
    let (mut series, mut page) = (Vec::new(), Page::new("Memory forecast"));
    for (measured, forecast) in forecasts {
        let samples = measured.series.samples();
        let one = Named {
            name: measured.name,
            metric: measured.metric,
            samples: samples.len(),
            forecast,
        };
        if arguments.html.is_some() {
            page = page.heading(one.headline()).paragraph(one.explanation());
            page = page.chart(chart::forecast(samples, &one.forecast)?).table(one.table());
        }
        series.push(one);
    }
    console.answer(&Forecasts { series })?;
    if let Some(path) = &arguments.html {
        console.save_page(path, &page)?;
    }
    Ok(Status::Done)
}

#[derive(Debug, Serialize)]
struct Forecasts {
    series: Vec<Named>,
}

#[derive(Debug, Serialize)]
struct Named {
    name: String,
    metric: String,
    samples: usize,
    #[serde(flatten)]
    forecast: Forecast,
}

impl Named {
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
        for one in &self.series {
            writeln!(
                out,
                "{STRONG}{}{STRONG:#}\n{}",
                printable(&one.headline()),
                one.explanation()
            )?;
        }
        match &self.series[..] {
            [one] => writeln!(out, "\n{}", one.table()),
            _ => Ok(()),
        }
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.series.iter().flat_map(|one| {
            one.forecast.points.iter().map(|point| {
                let figures = [point.seconds, point.bytes, point.low, point.high].map(Cell::from);
                [one.name.as_str().into()].into_iter().chain(figures)
            })
        });
        write_csv(out, ["name", "seconds", "bytes", "low", "high"], rows)
    }
}
