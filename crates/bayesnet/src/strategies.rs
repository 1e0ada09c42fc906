//! Strategies for property tests.

use std::ops::RangeInclusive;

pub use faultwise_core::strategies::seeded;
use proptest::prelude::*;

use crate::{Data, Evidence, Network, RandomNetwork};

/// Networks of this many nodes, with up to three parents and one to three states each. Some have
/// rows that are all but certain.
pub fn network(nodes: RangeInclusive<usize>) -> impl Strategy<Value = Network> {
    (nodes, prop::sample::select(&[0.05, 0.5, 3.0][..]), any::<u64>()).prop_map(
        |(nodes, concentration, seed)| {
            let random =
                RandomNetwork::new(nodes.max(1)).states(1..=3).concentration(concentration);
            random.draw(seed).expect("the settings are valid")
        },
    )
}

/// A network, and this many rows drawn from it.
pub fn data(
    nodes: RangeInclusive<usize>,
    rows: RangeInclusive<usize>,
) -> impl Strategy<Value = (Network, Data)> {
    (network(nodes), rows, any::<u64>()).prop_map(|(network, rows, seed)| {
        let data = network.sample(rows, seed).expect("the rows fit in memory");
        (network, data)
    })
}

/// A network, and evidence on about a third of its variables that is possible in it.
pub fn evidence(nodes: RangeInclusive<usize>) -> impl Strategy<Value = (Network, Evidence)> {
    let most = *nodes.end();
    let shown = prop::collection::vec(prop::bool::weighted(1.0 / 3.0), most);
    (data(nodes, 1..=1), shown).prop_map(|((network, data), shown)| {
        let cells = data.variables().iter().zip(data.row(0)).zip(shown).filter(|cell| cell.1);
        let evidence =
            cells.filter_map(|((variable, state), _)| Some((variable.name(), state?))).collect();
        (network, evidence)
    })
}
