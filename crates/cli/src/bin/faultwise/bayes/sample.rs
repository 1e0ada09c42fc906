//! `faultwise bayes sample`: draws random rows from a network.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise_bayesnet::{Data, Network};
use faultwise_core::Seed;
use faultwise_report::{Cell, write_csv};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::input::open_dynamic;
use crate::console::{Answer, Console};
use crate::output::FileKind;

/// Draw rows from a network, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A network in BIF, XMLBIF, Hugin NET or XDSL
    #[arg(value_name = "NET")]
    network: PathBuf,
    /// How many rows, or with --steps how many runs
    #[arg(long, short = 'n', value_name = "N", default_value_t = 1000, visible_alias = "runs")]
    rows: usize,
    /// Draw runs of this many steps from a dynamic network, with the columns sequence and step
    #[arg(long, value_name = "K")]
    steps: Option<usize>,
    /// Write the CSV here instead of printing it
    #[arg(long, short, value_name = "FILE", value_parser = crate::output::file())]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes sample trials.bif --rows 5000 --seed 1 > trials.csv
  faultwise bayes sample campaign.bif --runs 200 --steps 100 -o sampled.csv";

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let &Arguments { ref network, rows, steps, ref output } = arguments;
    if let Some(path) = output {
        crate::output::check_not_an_input(path, &[network])?;
    }
    let runs;
    let independent;
    let data = if let Some(steps) = steps {
        runs = open_dynamic(network)?.sample(rows, steps, seed)?;
        runs.data()
    } else {
        independent = Network::open(network)?.sample(rows, seed)?;
        &independent
    };
    let sample = Sample { data, steps };
    let Some(path) = output else {
        return if console.is_for_a_person() {
            console.print(|out| sample.csv(out))
        } else {
            console.answer(&sample)
        };
    };
    // The header tells an earlier sample, which may be replaced, from any other file.
    let mut header = Vec::new();
    write_csv(&mut header, sample.header(), std::iter::empty::<[Cell<'_>; 0]>())?;
    console.save(path, FileKind::Table(str::from_utf8(&header)?), |out| sample.csv(out))
}

/// The rows that were drawn.
struct Sample<'a> {
    data: &'a Data,
    /// The length of each run, if the rows come from a dynamic network.
    steps: Option<usize>,
}

impl Sample<'_> {
    fn header(&self) -> impl Iterator<Item = &str> {
        let run_columns: &[&str] = if self.steps.is_some() { &["sequence", "step"] } else { &[] };
        let variables = self.data.variables().iter().map(|variable| variable.name());
        run_columns.iter().copied().chain(variables)
    }

    fn row(&self, row: usize) -> impl Iterator<Item = Cell<'_>> {
        let run_and_step = self.steps.map(|steps| [row / steps, row % steps]);
        run_and_step.into_iter().flatten().map(Cell::from).chain(self.data.row(row).map(Cell::from))
    }
}

/// The rows of a sample. They are serialized one at a time, so that no copy of them is made.
struct Rows<'a>(&'a Sample<'a>);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(sample) = self;
        let to_text = |cell| match cell {
            Cell::Text(text) => text,
            other => other.to_string().into(),
        };
        let rows = 0..sample.data.rows();
        serializer.collect_seq(rows.map(|row| sample.row(row).map(to_text).collect::<Vec<_>>()))
    }
}

impl Serialize for Sample<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("columns", &self.header().collect::<Vec<_>>())?;
        map.serialize_entry("rows", &Rows(self))?;
        map.end()
    }
}

impl Answer for Sample<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.csv(out)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        write_csv(out, self.header(), (0..self.data.rows()).map(|row| self.row(row)))
    }
}
