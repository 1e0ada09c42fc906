//! `faultwise bayes fit`: estimates the probability tables of an existing network from new data.
//! Missing values are handled by expectation maximization (EM).

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_bayesnet::Network;
use faultwise_report::{Cell, counted, write_csv};
use serde::Serialize;

use super::estimation::{EstimationOptions, warn_if_not_converged};
use super::input::{Rows, SequenceOptions, TableOptions, open_dynamic};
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
    let file = || data.display().to_string();
    let dynamic = if sequences.is_dynamic() { Some(open_dynamic(network)?) } else { None };
    let old = match &dynamic {
        Some(dynamic) => dynamic.network().clone(),
        None => Network::open(network)?,
    };
    let variables = dynamic.as_ref().map_or(old.variables(), |dynamic| dynamic.variables());
    let reader = table.reader().variables(variables);
    let refitted = match sequences.read(&reader, data, console)? {
        Rows::Runs(runs) => {
            let dynamic = dynamic.expect("runs are read for a dynamic network");
            let new = estimation
                .estimator()
                .refit_dynamic(&dynamic, &runs, &console.progress())
                .with_context(file)?;
            Refitted {
                rows: runs.data().rows(),
                ln_likelihood: None,
                iterations: None,
                converged: None,
                network: new.into(),
            }
        }
        Rows::Independent(rows) => {
            let fitted = estimation
                .estimator()
                .refit(&old, &rows, &console.progress())
                .with_context(file)?;
            warn_if_not_converged(&fitted, console);
            let has_no_column =
                |name: &&String| rows.variables().iter().all(|variable| variable.name() != *name);
            let hidden: Vec<_> = old.dag().nodes().iter().filter(has_no_column).collect();
            if !hidden.is_empty() {
                console.remark(format_args!(
                    "These variables have no column, so they were treated as hidden: {hidden:?}"
                ));
            }
            Refitted {
                rows: rows.rows(),
                ln_likelihood: Some(fitted.ln_likelihood),
                iterations: Some(fitted.iterations),
                converged: Some(fitted.converged),
                network: fitted.network,
            }
        }
    };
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

/// The result of `fit`. The likelihood and the progress of EM are known only for static networks.
#[derive(Serialize)]
struct Refitted {
    rows: usize,
    ln_likelihood: Option<f64>,
    iterations: Option<usize>,
    converged: Option<bool>,
    network: Network,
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
