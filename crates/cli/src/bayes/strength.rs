//! The strengths of a network's arcs.

use anyhow::Result;
use faultwise_bayesnet::{Data, DynamicNetwork, Network, Strength};
use serde::Serialize;

/// Whether a network describes independent rows, or the steps of runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetworkKind {
    /// Independent rows.
    Static,
    /// The steps of runs.
    Dynamic,
}

/// One arc with its strength.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ArcStrength {
    /// The parent.
    pub from: String,
    /// The child.
    pub to: String,
    /// What the parent tells about the child beyond the child's other parents.
    pub bits: f64,
    /// Whether a Markov-equivalent graph has this arc in the other direction.
    pub reversible: bool,
}

/// Measures the arcs on `data`, and returns them from the strongest to the weakest. Of a dynamic
/// network it returns only those that lead into the current step.
///
/// # Errors
/// The data does not have the network's variables.
pub fn arc_strengths(
    network: &Network,
    data: &Data,
    kind: NetworkKind,
) -> Result<Vec<ArcStrength>> {
    // The CPDAG has an arc only where all Markov-equivalent graphs agree on its direction.
    let cpdag = match kind {
        NetworkKind::Static => network.dag().cpdag(),
        NetworkKind::Dynamic => DynamicNetwork::new(network.clone())?.transition_class(),
    };
    let mut arcs = Vec::new();
    for Strength { from, to, bits, .. } in network.dag().strengths(data)? {
        if kind == NetworkKind::Static || to.ends_with("_t") {
            arcs.push(ArcStrength {
                from: from.into(),
                to: to.into(),
                bits,
                reversible: !cpdag.has_arc(from, to),
            });
        }
    }
    Ok(arcs)
}
