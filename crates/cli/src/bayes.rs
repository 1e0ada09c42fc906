//! `faultwise bayes`

mod convert;
mod fit;
mod learn;
mod method;
mod picture;
mod query;
mod sample;
mod show;
mod track;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use faultwise_bayesnet::{
    BayesError, ColumnError, CsvReader, Data, DynamicNetwork, Estimator, Fitted, Network, Prior,
    ReadError, Sequences,
};
use faultwise_core::Seed;

pub(crate) use self::picture::Arcs;
use crate::Status;
use crate::console::Console;

/// Learn a Bayesian network, and ask it questions
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes learn trials.csv -o trials.bif --html trials.html
  faultwise bayes query trials.bif --given outcome=crash";

/// The most rows of a table that the text shows.
const SCREENFUL: usize = 25;

#[derive(Debug, clap::Subcommand)]
enum Command {
    Learn(Box<learn::Arguments>),
    Query(query::Arguments),
    Track(track::Arguments),
    Fit(fit::Arguments),
    Sample(sample::Arguments),
    Convert(convert::Arguments),
    Show(show::Arguments),
}

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    match &arguments.command {
        Command::Learn(arguments) => learn::run(arguments, seed, console),
        Command::Query(arguments) => query::run(arguments, seed, console),
        Command::Track(arguments) => track::run(arguments, seed, console),
        Command::Fit(arguments) => fit::run(arguments, console),
        Command::Sample(arguments) => sample::run(arguments, seed, console),
        Command::Convert(arguments) => convert::run(arguments, console),
        Command::Show(arguments) => show::run(arguments, seed, console),
    }?;
    Ok(Status::Done)
}

/// What to pass over in a table.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Reading the table")]
struct Cells {
    /// Leave out a column. May be given several times
    #[arg(long, value_name = "COLUMN")]
    drop: Vec<String>,
    /// Take cells with this text, such as NA, as not observed, like empty ones
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
}

impl Cells {
    fn reader(&self) -> CsvReader {
        self.missing
            .iter()
            .fold(self.drop.iter().fold(CsvReader::new(), CsvReader::drop), CsvReader::missing)
    }
}

/// The columns that make rows the steps of runs.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Dynamic networks")]
struct Time {
    /// The column that tells runs apart [default: all rows are one run]
    #[arg(long, value_name = "COLUMN")]
    sequence: Option<String>,
    /// The column that numbers the steps of a run [default: the order of the rows]
    #[arg(long, value_name = "COLUMN")]
    step: Option<String>,
}

enum Rows {
    Independent(Data),
    Runs(Sequences),
}

impl Time {
    fn is_set(&self) -> bool {
        self.sequence.is_some() || self.step.is_some()
    }

    fn open(&self, reader: &CsvReader, path: &Path, console: &Console) -> Result<Rows> {
        let input = console.open(path)?;
        let rows = if self.is_set() {
            reader
                .read_sequences(input, self.sequence.as_deref(), self.step.as_deref())
                .map(Rows::Runs)
        } else {
            reader.read(input).map(Rows::Independent)
        };
        rows.map_err(advised)
    }
}

/// Adds the options that would let a table be read.
fn advised(error: ReadError) -> anyhow::Error {
    const DROP: &str = "leave a column out with --drop COLUMN";
    let is_of_time = |name: &String| {
        ["sequence", "run", "step", "trial"].iter().any(|word| name.eq_ignore_ascii_case(word))
    };
    let is_of_runs = match (error.cause.downcast_ref::<ColumnError>(), error.cause.downcast_ref()) {
        (Some(unfit), _) => unfit.ids.iter().chain(&unfit.measurements).any(is_of_time),
        (_, Some(BayesError::UnknownVariable { name, .. })) => is_of_time(name),
        _ => false,
    };
    let runs = if is_of_runs {
        "name the columns of a run's steps with --sequence and --step, "
    } else {
        ""
    };
    match (error.cause.downcast_ref::<ColumnError>(), error.cause.downcast_ref()) {
        (Some(unfit), _) => {
            let bins = if unfit.measurements.is_empty() {
                ""
            } else {
                "cut measurements into bins with --bins 4, "
            };
            anyhow!("{error}; {runs}{bins}{DROP}, or take its values as states with --keep COLUMN")
        }
        (_, Some(BayesError::UnknownVariable { .. } | BayesError::NoStates { .. })) => {
            anyhow!("{error}; {runs}{}{DROP}", if is_of_runs { "or " } else { "" })
        }
        _ => error.into(),
    }
}

/// How tables are estimated.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Estimating the tables")]
struct Estimating {
    /// Imagined rows spread evenly over each table (a BDeu prior); 0 is maximum likelihood
    #[arg(long, value_name = "ROWS", default_value_t = 1.0)]
    prior: f64,
    /// Instead, add this count to each cell; 1 is Laplace's rule
    #[arg(long, value_name = "COUNT", conflicts_with = "prior")]
    pseudocount: Option<f64>,
}

impl Estimating {
    fn estimator(&self) -> Estimator {
        Estimator::new().prior(self.pseudocount.map_or(Prior::Bdeu(self.prior), Prior::PerCell))
    }
}

fn remark_on(fitted: &Fitted, console: &Console) {
    if !fitted.converged {
        console.remark(format_args!("EM had not come to rest after {} rounds.", fitted.iterations));
    }
}

fn open_dynamic(path: &Path) -> Result<DynamicNetwork> {
    DynamicNetwork::new(Network::open(path)?).with_context(|| path.display().to_string())
}

/// Says how many rows of a table the text leaves out.
fn more(out: &mut dyn std::io::Write, count: usize, what: &str) -> std::io::Result<()> {
    match count.saturating_sub(SCREENFUL) {
        0 => Ok(()),
        more => writeln!(out, "and {more} {what}; --format csv lists all"),
    }
}
