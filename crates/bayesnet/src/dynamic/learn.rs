//! Learning a dynamic network from sequences.

use faultwise_core::{Learner, Monitor, Silent};

use super::DynamicNetwork;
use crate::variable::Names;
use crate::{BayesError, Constraints, Estimator, Learn, Network, NetworkBuilder, Score, Sequences};

/// The first slice is learned from the first steps, and the second from all pairs of steps. An empty
/// cell is inferred from its pair of steps alone.
///
/// In the constraints, plain names mean arcs within a step, in both slices. `X_0` and `X_t` mean the
/// nodes of a transition, so `forbid("a_0", "b_t")` rules out an arc from one step to the next.
impl Learner<Sequences> for Learn {
    type Model = DynamicNetwork;
    type Error = BayesError;

    fn fit(&self, sequences: &Sequences) -> Result<DynamicNetwork, BayesError> {
        self.fit_with(sequences, &Silent)
    }

    fn fit_with(
        &self,
        sequences: &Sequences,
        monitor: &dyn Monitor,
    ) -> Result<DynamicNetwork, BayesError> {
        if sequences.successors.is_empty() {
            return Err(BayesError::NoTransitions);
        }
        let (names, transitions) = (&sequences.data.names, sequences.transitions());
        let [first, later] = by_slice(&self.constraints, names, &transitions.names)?;
        let later = self.clone().constraints(later).fit_with(&transitions, monitor)?;
        join(&self.clone().constraints(first).fit_with(&sequences.first_steps(), monitor)?, &later)
    }
}

/// The constraints on the first steps, and those on the transitions.
fn by_slice(
    constraints: &Constraints,
    plain: &Names,
    nodes: &Names,
) -> Result<[Constraints; 2], BayesError> {
    // A name's node in the first steps, if it is plain, and in the transitions.
    let resolve = |name: &String| match plain.find(name) {
        Ok(at) => {
            Ok([Some(format!("{}_0", plain.list[at])), Some(format!("{}_t", plain.list[at]))])
        }
        Err(unknown) => {
            nodes.find(name).map(|at| [None, Some(nodes.list[at].clone())]).map_err(|_| unknown)
        }
    };
    let mut slices =
        [0, 1].map(|_| Constraints { max_parents: constraints.max_parents, ..Constraints::new() });
    for (at, slice) in slices.iter_mut().enumerate() {
        let group = |names: &[String]| -> Result<Vec<String>, BayesError> {
            names
                .iter()
                .filter_map(|name| resolve(name).map(|mut n| n[at].take()).transpose())
                .collect()
        };
        for (from, to) in &constraints.required {
            slice.required.extend(resolve(from)?[at].take().zip(resolve(to)?[at].take()));
        }
        for (sources, targets) in &constraints.forbidden {
            slice.forbidden.push((group(sources)?, group(targets)?));
        }
        slice.tiers = constraints.tiers.iter().map(|tier| group(tier)).collect::<Result<_, _>>()?;
    }
    let earlier = plain.list.iter().map(|name| format!("{name}_0")).collect();
    slices[1].forbidden.push((nodes.list.clone(), earlier));
    Ok(slices)
}

/// The `_0` nodes of `first`, then the `_t` nodes of `later`.
fn join(first: &Network, later: &Network) -> Result<DynamicNetwork, BayesError> {
    DynamicNetwork::new(
        with_slice(with_slice(Network::builder(), first, "_0")?, later, "_t")?.build()?,
    )
}

/// Adds the nodes of `network` whose names have this ending.
fn with_slice(
    mut builder: NetworkBuilder,
    network: &Network,
    ending: &str,
) -> Result<NetworkBuilder, BayesError> {
    for (variable, table) in network.variables.iter().zip(&network.tables) {
        if variable.name.ends_with(ending) {
            let parents = network.dag.parents(&variable.name)?;
            builder =
                builder.node(&variable.name, &variable.states, &parents, table.iter().copied());
        }
    }
    Ok(builder)
}

impl Score {
    /// The score of a dynamic network's graph: that of its first slice on the first steps, plus that of
    /// its second on all pairs of steps.
    ///
    /// # Errors
    /// As for [`by_node`](Self::by_node).
    pub fn of_dynamic(
        self,
        dynamic: &DynamicNetwork,
        sequences: &Sequences,
    ) -> Result<f64, BayesError> {
        let by_node = self.by_node(&dynamic.network.dag, &sequences.transitions())?;
        let first = self.of(&dynamic.first_slice()?.dag, &sequences.first_steps())?;
        Ok(first + dynamic.slices[1].iter().map(|&node| by_node[node]).sum::<f64>())
    }
}

impl DynamicNetwork {
    fn first_slice(&self) -> Result<Network, BayesError> {
        with_slice(Network::builder(), &self.network, "_0")?.build()
    }
}

impl Estimator {
    /// Estimates the tables of a dynamic network anew, keeping its graph and states. An empty cell is
    /// inferred from its pair of steps alone, so each variable needs a column.
    ///
    /// # Errors
    /// As for [`refit`](Self::refit), or a variable has no column or no run has two steps.
    pub fn refit_dynamic(
        &self,
        dynamic: &DynamicNetwork,
        sequences: &Sequences,
        monitor: &dyn Monitor,
    ) -> Result<DynamicNetwork, BayesError> {
        if sequences.successors.is_empty() {
            return Err(BayesError::NoTransitions);
        }
        for name in &dynamic.names.list {
            let absent = |_| BayesError::NoColumn { variable: name.clone() };
            sequences.data.names.find(name).map_err(absent)?;
        }
        let first = self.refit(&dynamic.first_slice()?, &sequences.first_steps(), monitor)?.network;
        join(&first, &self.refit(&dynamic.network, &sequences.transitions(), monitor)?.network)
    }
}
