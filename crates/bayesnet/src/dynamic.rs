//! Dynamic Bayesian networks, which model a process over time.
//!
//! A [`DynamicNetwork`] has two *slices*, each with a node for every variable: one for the first
//! step, and one for every later step. A *run* is one sequence of steps. A [`Filter`] follows a run
//! through the network, and also provides smoothing and the most probable path. All of these use a
//! `Stepper` for inference within one step.

mod filter;
mod learn;
mod step;
mod track;

use faultwise_core::Seed;
use faultwise_core::model_file::Stored;
use rand::RngExt;
use serde::{Deserialize, Serialize};

pub use self::filter::Filter;
pub use self::track::{Path, Track};
use crate::limits::{DEFAULT_MEMORY_LIMIT, check_allocation};
use crate::variable::Names;
use crate::{BayesError, Cpdag, Dag, Data, Network, Sequences, Variable};

/// A dynamic Bayesian network, stored as a [`Network`] with two time slices.
///
/// Each variable `X` has the node `X_0` for the first step, and `X_t` for every later step. A `_0`
/// parent of a `_t` node refers to the previous step. Evidence and answers use the plain name `X`.
///
/// ```
/// use faultwise_bayesnet::{DynamicNetwork, Network};
///
/// let health = ["up", "down"];
/// let alarm = ["quiet", "ringing"];
/// let network = Network::builder()
///     .node("health_0", health, &[], [1.0, 0.0])
///     .node("alarm_0", alarm, &["health_0"], [0.9, 0.1, 0.2, 0.8])
///     .node("health_t", health, &["health_0"], [0.9, 0.1, 0.3, 0.7])
///     .node("alarm_t", alarm, &["health_t"], [0.9, 0.1, 0.2, 0.8])
///     .build()?;
/// let dynamic = DynamicNetwork::new(network)?;
///
/// let mut filter = dynamic.filter();
/// filter.step([("alarm", "quiet")])?;
/// let now = filter.step([("alarm", "ringing")])?;
/// assert!((now.probability("health", "down")? - 0.08 / 0.17).abs() < 1e-12);
/// assert_eq!(filter.predict(3)?.len(), 3);
/// # Ok::<(), faultwise_bayesnet::BayesError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Network", into = "Network")]
pub struct DynamicNetwork {
    network: Network,
    names: Names,
    variables: Vec<Variable>,
    /// Each variable's `_0` node, and each variable's `_t` node.
    slices: [Vec<usize>; 2],
    /// The variables that have a child in the next step. Given these, the future is independent of
    /// the past.
    interface: Vec<usize>,
}

impl DynamicNetwork {
    /// Interprets `network` as two time slices.
    ///
    /// # Errors
    /// Fails if a node has no counterpart with the same states in the other slice, or an arc goes
    /// back in time.
    pub fn new(network: Network) -> Result<Self, BayesError> {
        let mut variables = Vec::new();
        let mut slices = [Vec::new(), Vec::new()];
        let is_later = |node: &usize| network.dag.name(*node).ends_with("_t");
        for (node, Variable { name, states }) in network.variables.iter().enumerate() {
            let not_dynamic = |why| BayesError::NotDynamic { variable: name.clone(), why };
            let (stem, other_suffix) = match (name.strip_suffix("_0"), name.strip_suffix("_t")) {
                (Some(stem), _) => (stem, "_t"),
                (_, Some(stem)) => (stem, "_0"),
                _ => return Err(not_dynamic("ends in neither _0 nor _t")),
            };
            let counterpart = network.dag.names.find_exact(&format!("{stem}{other_suffix}"));
            let counterpart =
                counterpart.ok_or_else(|| not_dynamic("has no counterpart in the other slice"))?;
            if network.variables[counterpart].states != *states {
                return Err(not_dynamic(
                    "does not have the same states, in the same order, as its counterpart",
                ));
            }
            if !is_later(&node) {
                if network.dag.parents[node].iter().any(is_later) {
                    return Err(not_dynamic("has a parent in a later step"));
                }
                variables.push(Variable { name: stem.into(), states: states.clone() });
                slices[0].push(node);
                slices[1].push(counterpart);
            }
        }
        let mut has_later_child = vec![false; network.variables.len()];
        for &parent in slices[1].iter().flat_map(|&node| &network.dag.parents[node]) {
            has_later_child[parent] = true;
        }
        let interface =
            (0..variables.len()).filter(|&variable| has_later_child[slices[0][variable]]).collect();
        Ok(Self {
            names: Names::from_variables(&variables)?,
            network,
            variables,
            slices,
            interface,
        })
    }

    /// The underlying two-slice network.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The variables of one step, by their plain names.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Returns the Markov equivalence class of the transition model. Unlike [`Dag::cpdag`], it uses
    /// the fact that no arc goes back in time, which orients more arcs.
    pub fn transition_class(&self) -> Cpdag {
        let dag = &self.network.dag;
        let mut parents = dag.parents.clone();
        for &node in &self.slices[0] {
            parents[node].clear();
        }
        Cpdag::from_dag(&Dag { parents, ..dag.clone() }, &self.slices[0])
    }

    /// Draws this many runs of this many steps.
    ///
    /// # Errors
    /// Fails if the sample would take more than 2 GiB.
    pub fn sample(
        &self,
        runs: usize,
        steps: usize,
        seed: impl Into<Seed>,
    ) -> Result<Sequences, BayesError> {
        check_allocation(
            runs as f64 * steps as f64 * (2.0 * self.variables.len() as f64 + 8.0),
            DEFAULT_MEMORY_LIMIT,
        )?;
        let network = &self.network;
        let mut rng = seed.into().rng();
        let in_slice = |later: bool| -> Vec<usize> {
            network
                .dag
                .order
                .iter()
                .copied()
                .filter(|&node| network.dag.name(node).ends_with("_t") == later)
                .collect()
        };
        let orders = [in_slice(false), in_slice(true)];
        let mut columns = vec![Vec::new(); self.variables.len()];
        let mut states = vec![0; network.variables.len()];
        for row in 0..runs * steps {
            let slice = usize::from(row % steps > 0);
            for &node in &orders[slice] {
                states[node] = network.draw(node, |parent| states[parent], rng.random());
            }
            for (variable, column) in columns.iter_mut().enumerate() {
                states[self.slices[0][variable]] = states[self.slices[slice][variable]];
                column.push(states[self.slices[0][variable]]);
            }
        }
        let data = Data::from_encoded(self.variables.iter().cloned().zip(columns).collect())?;
        Sequences::new(data, std::iter::repeat_n(steps, if steps == 0 { 0 } else { runs }))
    }
}

impl TryFrom<Network> for DynamicNetwork {
    type Error = BayesError;

    fn try_from(network: Network) -> Result<Self, BayesError> {
        Self::new(network)
    }
}

impl From<DynamicNetwork> for Network {
    fn from(dynamic: DynamicNetwork) -> Self {
        dynamic.network
    }
}

/// A dynamic network is stored as its two-slice network.
impl Stored for DynamicNetwork {
    const KIND: &'static str = Network::KIND;
    const VERSION: u32 = Network::VERSION;
}
