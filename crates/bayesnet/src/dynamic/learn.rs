//! Learning a dynamic network from sequences.
//!
//! Two ordinary networks are learned: one from the first step of each run, and one from all
//! *transitions*, which are pairs of consecutive steps. The result has the `_0` nodes of the first
//! network and the `_t` nodes of the second.

use faultwise_core::{Learner, Monitor, Silent};

use super::DynamicNetwork;
use crate::{BayesError, Constraints, Estimator, Learn, Network, NetworkBuilder, Score, Sequences};

/// The first slice is learned from the first step of each run, and the second from all pairs of
/// consecutive steps. A missing value is inferred from its own pair of steps only.
///
/// In the constraints, plain names refer to arcs within a step, in both slices. `X_0` and `X_t`
/// refer to the nodes of a transition, so `forbid("a_0", "b_t")` forbids an arc from one step to
/// the next.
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
        let names = &sequences.data.names;
        let transitions = sequences.transitions();
        let first_constraints =
            slice_constraints(&self.constraints, |name| match names.find(name) {
                Ok(index) => Ok(Some(format!("{}_0", names.list[index]))),
                // A name with a suffix refers to a transition, so it does not apply here.
                Err(_) if transitions.names.find(name).is_ok() => Ok(None),
                Err(unknown) => Err(unknown),
            })?;
        let mut later_constraints =
            slice_constraints(&self.constraints, |name| match names.find(name) {
                Ok(index) => Ok(Some(format!("{}_t", names.list[index]))),
                Err(unknown) => match transitions.names.find(name) {
                    Ok(index) => Ok(Some(transitions.names.list[index].clone())),
                    Err(_) => Err(unknown),
                },
            })?;
        // In a transition, no arc may lead into the earlier step.
        let earlier = names.list.iter().map(|name| format!("{name}_0")).collect();
        later_constraints.forbidden.push((transitions.names.list.clone(), earlier));

        let later = self.clone().constraints(later_constraints).fit_with(&transitions, monitor)?;
        let first_steps = sequences.first_steps();
        let first = self.clone().constraints(first_constraints).fit_with(&first_steps, monitor)?;
        join(&first, &later)
    }
}

/// Translates the user's constraints into those of one slice. `node_of` gives the node that a name
/// refers to, or `None` if the name does not apply to this slice.
fn slice_constraints(
    constraints: &Constraints,
    node_of: impl Fn(&str) -> Result<Option<String>, BayesError>,
) -> Result<Constraints, BayesError> {
    let nodes_of = |names: &[String]| -> Result<Vec<String>, BayesError> {
        names.iter().filter_map(|name| node_of(name).transpose()).collect()
    };
    let mut slice = Constraints { max_parents: constraints.max_parents, ..Constraints::new() };
    for (from, to) in &constraints.required {
        if let (Some(from), Some(to)) = (node_of(from)?, node_of(to)?) {
            slice.required.push((from, to));
        }
    }
    for (sources, targets) in &constraints.forbidden {
        slice.forbidden.push((nodes_of(sources)?, nodes_of(targets)?));
    }
    for tier in &constraints.tiers {
        slice.tiers.push(nodes_of(tier)?);
    }
    Ok(slice)
}

/// Combines the `_0` nodes of `first` with the `_t` nodes of `later`.
fn join(first: &Network, later: &Network) -> Result<DynamicNetwork, BayesError> {
    let builder = with_slice(Network::builder(), first, "_0")?;
    let builder = with_slice(builder, later, "_t")?;
    DynamicNetwork::new(builder.build()?)
}

/// Adds the nodes of `network` whose names end in `suffix`.
fn with_slice(
    mut builder: NetworkBuilder,
    network: &Network,
    suffix: &str,
) -> Result<NetworkBuilder, BayesError> {
    for (variable, table) in network.variables.iter().zip(&network.tables) {
        if variable.name.ends_with(suffix) {
            let parents = network.dag.parents(&variable.name)?;
            builder =
                builder.node(&variable.name, &variable.states, &parents, table.iter().copied());
        }
    }
    Ok(builder)
}

impl Score {
    /// Returns the score of a dynamic network's graph: the first slice's score on the first steps,
    /// plus the second slice's score on all transitions.
    ///
    /// # Errors
    /// Fails in the same cases as [`by_node`](Self::by_node).
    pub fn for_dynamic_network(
        self,
        dynamic: &DynamicNetwork,
        sequences: &Sequences,
    ) -> Result<f64, BayesError> {
        let by_node = self.by_node(&dynamic.network.dag, &sequences.transitions())?;
        let first = self.for_graph(&dynamic.first_slice()?.dag, &sequences.first_steps())?;
        Ok(first + dynamic.slices[1].iter().map(|&node| by_node[node]).sum::<f64>())
    }
}

impl DynamicNetwork {
    fn first_slice(&self) -> Result<Network, BayesError> {
        with_slice(Network::builder(), &self.network, "_0")?.build()
    }
}

impl Estimator {
    /// Re-estimates the tables of a dynamic network, keeping its graph and states. A missing value
    /// is inferred from its own pair of steps only, so every variable needs a column.
    ///
    /// # Errors
    /// Fails like [`refit`](Self::refit), or if a variable has no column or no run has two steps.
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
