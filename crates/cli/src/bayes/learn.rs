//! Learns a network's arcs and probability tables from a table.

use anyhow::{Context, Result};
use faultwise_bayesnet::{Data, Learn, Learner, Network, Score, Sequences};
use faultwise_report::counted;
use serde::Serialize;

use super::{ArcStrength, NetworkKind, Table, arc_strengths, arcs_of, remark_if_not_converged};
use crate::Reporter;

/// The result of [`learn`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Learned {
    /// The arcs, each from a parent to its child.
    pub arcs: Vec<(String, String)>,
    /// How well the arcs fit the data. There is no score for runs with empty cells.
    pub score: Option<f64>,
    /// The name of that score.
    pub score_name: String,
    /// The strength of each arc.
    pub strengths: Vec<ArcStrength>,
    /// The network.
    #[serde(skip)]
    pub network: Network,
    /// Whether it is static or dynamic.
    #[serde(skip)]
    pub kind: NetworkKind,
    /// The size of the data in words, such as "500 rows".
    #[serde(skip)]
    pub data_summary: String,
}

/// Learns a network from `table`, and rates it by `score`.
///
/// # Errors
/// The table cannot be read, a setting is invalid, or `reporter` cancelled.
pub fn learn(
    table: &Table,
    learner: &Learn,
    score: Score,
    reporter: &dyn Reporter,
) -> Result<Learned> {
    let learned = if table.has_runs() {
        learn_from_runs(&table.read_runs(&table.reader, reporter)?, learner, score, reporter)
    } else {
        learn_from_rows(&table.read_rows(&table.reader, reporter)?, learner, score, reporter)
    };
    learned.with_context(|| table.name())
}

fn learn_from_rows(
    data: &Data,
    learner: &Learn,
    score: Score,
    reporter: &dyn Reporter,
) -> Result<Learned> {
    let fitted = learner.fitted(data, reporter)?;
    remark_if_not_converged(&fitted, reporter);
    let mut data_summary = counted(data.rows(), "row");
    let (score, value) = match data.missing_cells() {
        0 => (score, score.for_graph(fitted.network.dag(), data)?),
        // The other scores need complete rows, whereas BIC can use the likelihood from EM.
        empty_cells => {
            data_summary += &format!(" with {}", counted(empty_cells, "empty cell"));
            (Score::Bic, fitted.bic())
        }
    };
    let described = describe(fitted.network, NetworkKind::Static, data, score, reporter)?;
    Ok(Learned { score: Some(value), data_summary, ..described })
}

fn learn_from_runs(
    runs: &Sequences,
    learner: &Learn,
    score: Score,
    reporter: &dyn Reporter,
) -> Result<Learned> {
    let dynamic = learner.fit_with(runs, reporter)?;
    let is_complete = runs.data().missing_cells() == 0;
    let value = if is_complete { Some(score.for_dynamic_network(&dynamic, runs)?) } else { None };
    let transitions = runs.transitions();
    let data_summary = format!(
        "{} in {}",
        counted(transitions.rows(), "transition"),
        counted(runs.first_steps().rows(), "run")
    );
    let described = describe(dynamic.into(), NetworkKind::Dynamic, &transitions, score, reporter)?;
    Ok(Learned { score: value, data_summary, ..described })
}

/// Returns the result without the score's value and the summary of the data.
fn describe(
    network: Network,
    kind: NetworkKind,
    data: &Data,
    score: Score,
    reporter: &dyn Reporter,
) -> Result<Learned> {
    let columns = data.variables().iter();
    crate::similar_values::remark(
        columns.map(|variable| (variable.name(), variable.states().iter().map(String::as_str))),
        reporter,
    );
    let score_name = match score {
        Score::Bdeu(sample_size) => format!("BDeu({sample_size})"),
        other => format!("{other:?}").to_uppercase(),
    };
    Ok(Learned {
        arcs: arcs_of(&network),
        score: None,
        score_name,
        strengths: arc_strengths(&network, data, kind)?,
        network,
        kind,
        data_summary: String::new(),
    })
}
