//! `faultwise bayes fit`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_bayesnet::Network;
use faultwise_report::{Cell, counted, write_csv};
use serde::Serialize;

use super::{Cells, Estimating, Rows, Time};
use crate::console::{Answer, Console, STRONG};

/// Estimate a network's tables anew from data, keeping its arcs and states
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
    cells: Cells,
    #[command(flatten)]
    time: Time,
    #[command(flatten)]
    estimating: Estimating,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes fit trials.bif today.csv -o today.bif
  faultwise bayes fit trials.bif today.csv --prior 0 --format csv";

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { network, data, output, cells, time, estimating } = arguments;
    output.iter().try_for_each(|path| crate::output::check_not_an_input(path, &[network, data]))?;
    let file = || data.display().to_string();
    let dynamic = time.is_set().then(|| super::open_dynamic(network)).transpose()?;
    let old = dynamic
        .as_ref()
        .map_or_else(|| Network::open(network), |dynamic| Ok(dynamic.network().clone()))?;
    let reader = cells
        .reader()
        .variables(dynamic.as_ref().map_or(old.variables(), |dynamic| dynamic.variables()));
    let refitted = match time.open(&reader, data, console)? {
        Rows::Runs(runs) => {
            let dynamic = dynamic.expect("runs are read for a dynamic network");
            let new = estimating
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
            let fitted = estimating
                .estimator()
                .refit(&old, &rows, &console.progress())
                .with_context(file)?;
            super::remark_on(&fitted, console);
            let absent =
                |name: &&String| rows.variables().iter().all(|variable| variable.name() != *name);
            let hidden: Vec<_> = old.dag().nodes().iter().filter(absent).collect();
            if !hidden.is_empty() {
                console.remark(format_args!(
                    "These have no column, and were taken as hidden: {hidden:?}"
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
        let rounds = self
            .iterations
            .filter(|&rounds| rounds > 0)
            .map(|n| format!(", after {} of EM", counted(n, "round")));
        writeln!(out, "The log-likelihood is {ln_likelihood:.2}{}.", rounds.unwrap_or_default())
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
