//! Estimates the probability tables of an existing network from new data. Missing values are handled by
//! expectation maximization (EM).

use anyhow::{Context, Result};
use faultwise_bayesnet::{DynamicNetwork, Estimator, Network};
use serde::Serialize;

use super::{Table, remark_if_not_converged};
use crate::Reporter;

/// The result of [`fit`]. The likelihood and the progress of EM are known only for static networks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Refitted {
    /// The number of rows in the table.
    pub rows: usize,
    /// The log-likelihood of the table under the new network.
    pub ln_likelihood: Option<f64>,
    /// The number of rounds of EM.
    pub iterations: Option<usize>,
    /// Whether EM converged.
    pub converged: Option<bool>,
    /// The new network.
    pub network: Network,
}

/// Estimates new tables for `network` from `table`, and keeps its arcs and states.
///
/// # Errors
/// The table cannot be read or does not suit the network, or `reporter` cancelled.
pub fn fit(
    network: &Network,
    table: &Table,
    estimator: &Estimator,
    reporter: &dyn Reporter,
) -> Result<Refitted> {
    if table.has_runs() {
        let dynamic = DynamicNetwork::new(network.clone())?;
        let runs =
            table.read_runs(&table.reader.clone().variables(dynamic.variables()), reporter)?;
        let network = estimator
            .refit_dynamic(&dynamic, &runs, reporter)
            .with_context(|| table.name())?
            .into();
        return Ok(Refitted {
            rows: runs.data().rows(),
            ln_likelihood: None,
            iterations: None,
            converged: None,
            network,
        });
    }
    let rows = table.read_rows(&table.reader.clone().variables(network.variables()), reporter)?;
    let fitted = estimator.refit(network, &rows, reporter).with_context(|| table.name())?;
    remark_if_not_converged(&fitted, reporter);
    let has_no_column =
        |name: &&String| rows.variables().iter().all(|variable| variable.name() != *name);
    let hidden: Vec<_> = network.dag().nodes().iter().filter(has_no_column).collect();
    if !hidden.is_empty() {
        reporter.remark(&format!(
            "These variables have no column, so they were treated as hidden: {hidden:?}"
        ));
    }
    Ok(Refitted {
        rows: rows.rows(),
        ln_likelihood: Some(fitted.ln_likelihood),
        iterations: Some(fitted.iterations),
        converged: Some(fitted.converged),
        network: fitted.network,
    })
}
