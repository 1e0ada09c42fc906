//! `faultwise invariants train`: trains a ranker on *pairs*, each the traces of a buggy program and
//! of its fixed version. An invariant *reveals* the fault if it holds in the buggy one only.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise::invariants::{Trained, train};
use faultwise_core::Seed;
use faultwise_invariants::rank::{Method, Ranker};
use faultwise_report::{Cell, Table, printable};

use crate::Status;
use crate::console::{Answer, Console, STRONG};

/// Train a ranker on your own bugs and their fixes
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A folder with NAME/buggy.dtrace and NAME/fixed.dtrace for each bug, from the same tests
    #[arg(value_name = "PAIRS")]
    pairs: PathBuf,
    /// Where to save the ranker
    #[arg(long, short, value_name = "MODEL", value_parser = crate::output::model::<Ranker>())]
    output: PathBuf,
    /// The default logistic regression, or the paper's SVR or SVC
    #[arg(long, value_name = "NAME", default_value = Method::default().name(), ignore_case = true,
          value_parser = crate::method::parser(Method::ALL, Method::name))]
    method: Method,
    /// A description of these programs, which `rank` will print
    #[arg(long, value_name = "TEXT")]
    about: Option<String>,
}

const EXAMPLES: &str = "\
Example:
  faultwise invariants train bugs -o ranker.json --about 'our parsers'";

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    let Arguments { pairs, output, method, about } = arguments;
    let trained = train(pairs, *method, about.as_deref(), seed, &console.progress())?;
    console.save_model(output, &trained.ranker)?;
    console.answer(&trained)?;
    Ok(Status::Done)
}

impl Answer for Trained {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}Trained on {}.{STRONG:#}", printable(&self.trained_on))?;
        let all = 100.0 * self.relevance;
        let count = self.invariants;
        writeln!(
            out,
            "Of their {count} invariants, {all:.1}% reveal their pair's fault, on average."
        )?;
        match self.top_3_relevance {
            Some(top) => writeln!(
                out,
                "Of the top three in programs that were held out, {:.1}% do.",
                100.0 * top
            ),
            None => writeln!(
                out,
                "There are too few programs with such invariants to test the ranker on."
            ),
        }
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["method", "invariants", "relevance", "top_3_relevance"]);
        let top = self.top_3_relevance.map_or(Cell::Empty, Cell::Number);
        table.push([
            self.method.into(),
            Cell::Count(self.invariants as u64),
            Cell::Number(self.relevance),
            top,
        ]);
        table.write_csv(out)
    }
}
