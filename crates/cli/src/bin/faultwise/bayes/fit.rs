//! `faultwise bayes fit`: estimates the probability tables of an existing network from new data.
//! Missing values are handled by expectation maximization (EM).

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise::bayes::{Refitted, fit};
use faultwise_bayesnet::Network;
use faultwise_report::{Cell, counted, write_csv};

use super::estimation::EstimationOptions;
use super::input::{SequenceOptions, TableOptions, open_dynamic, with_advice};
use crate::console::{Answer, Console, STRONG};

/// Estimate a network's tables from new data, keeping its arcs and states
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The network whose arcs and states are kept
    #[arg(value_name = "NET")]
    network: PathBuf,
    /// CSV. EM infers empty cells and, unless the network is dynamic, variables without a column
    data: PathBuf,
    /// Write the new network: .bif, .xmlbif or .json
    #[arg(long, short, value_name = "NET", value_parser = crate::output::network())]
    output: Option<PathBuf>,
    #[command(flatten)]
    table: TableOptions,
    #[command(flatten)]
    sequences: SequenceOptions,
    #[command(flatten)]
    estimation: EstimationOptions,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes fit trials.bif today.csv -o today.bif
  faultwise bayes fit trials.bif today.csv --prior 0 --format csv";

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { network, data, output, table, sequences, estimation } = arguments;
    if let Some(path) = output {
        crate::output::check_not_an_input(path, &[network, data])?;
    }
    let old = if sequences.is_dynamic() {
        open_dynamic(network)?.into()
    } else {
        Network::open(network)?
    };
    let table = sequences.table(data, table.reader());
    let refitted =
        fit(&old, &table, &estimation.estimator(), &console.reporter()).map_err(with_advice)?;
    console.answer(&refitted)?;
    match output {
        Some(path) => console.save_network(path, &refitted.network)?,
        None if console.is_for_a_person() => {
            console.remark("-o NET writes the network, and --format csv lists its tables.")
        }
        None => {}
    }
    Ok(())
}

impl Answer for Refitted {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let parameters = counted(self.network.free_parameters(), "parameter");
        writeln!(out, "{STRONG}Fitted {parameters} to {}.{STRONG:#}", counted(self.rows, "row"))?;
        let Some(ln_likelihood) = self.ln_likelihood else { return Ok(()) };
        write!(out, "The log-likelihood is {ln_likelihood:.2}")?;
        if let Some(rounds @ 1..) = self.iterations {
            write!(out, ", after {} of EM", counted(rounds, "round"))?;
        }
        writeln!(out, ".")
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.network.rows().flat_map(|(variable, given, probabilities)| {
            let given: Vec<_> =
                given.iter().map(|(parent, state)| format!("{parent}={state}")).collect();
            variable.states().iter().zip(probabilities).map(
                move |(state, &probability)| -> [Cell<'_>; 4] {
                    [
                        variable.name().into(),
                        given.join(", ").into(),
                        state.as_str().into(),
                        probability.into(),
                    ]
                },
            )
        });
        write_csv(out, ["variable", "given", "state", "probability"], rows)
    }
}
