//! Strategies for property tests.

use std::ops::RangeInclusive;

pub use faultwise_core::strategies::seeded;
use proptest::prelude::*;

use crate::{Data, Evidence, Network, RandomNetwork};

/// Generates networks with this many nodes, each with up to three parents and one to three states.
/// Some have nearly deterministic rows.
pub fn network(nodes: RangeInclusive<usize>) -> impl Strategy<Value = Network> {
    (nodes, prop::sample::select(&[0.05, 0.5, 3.0][..]), any::<u64>()).prop_map(
        |(nodes, concentration, seed)| {
            let random =
                RandomNetwork::new(nodes.max(1)).states(1..=3).concentration(concentration);
            random.draw(seed).expect("the settings are valid")
        },
    )
}

/// Generates a network, and this many rows drawn from it.
pub fn data(
    nodes: RangeInclusive<usize>,
    rows: RangeInclusive<usize>,
) -> impl Strategy<Value = (Network, Data)> {
    (network(nodes), rows, any::<u64>()).prop_map(|(network, rows, seed)| {
        let data = network.sample(rows, seed).expect("the rows fit in memory");
        (network, data)
    })
}

/// Generates a network, and possible evidence on about a third of its variables.
pub fn evidence(nodes: RangeInclusive<usize>) -> impl Strategy<Value = (Network, Evidence)> {
    let max_nodes = *nodes.end();
    let is_observed = prop::collection::vec(prop::bool::weighted(1.0 / 3.0), max_nodes);
    (data(nodes, 1..=1), is_observed).prop_map(|((network, data), is_observed)| {
        let cells = data
            .variables()
            .iter()
            .zip(data.row(0))
            .zip(is_observed)
            .filter(|&(_, observed)| observed);
        let evidence =
            cells.filter_map(|((variable, state), _)| Some((variable.name(), state?))).collect();
        (network, evidence)
    })
}
