//! Networks that repeat in time.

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
use crate::limits::{MEMORY, check_room};
use crate::variable::Names;
use crate::{BayesError, Cpdag, Dag, Data, Network, Sequences, Variable};

/// A dynamic Bayesian network, held as a [`Network`] of two slices.
///
/// Each variable `X` has the nodes `X_0`, for the first step, and `X_t`, for any later one. A `_0`
/// parent of a `_t` node means the step before. Evidence and answers use the plain name `X`.
///
/// ```
/// use faultwise_bayesnet::{DynamicNetwork, Network};
///
/// let (health, alarm) = (["up", "down"], ["quiet", "ringing"]);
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
    /// For each variable, its `_0` node, and then for each its `_t` node.
    slices: [Vec<usize>; 2],
    /// The variables that have a child in the next step. They are all that the future needs to know.
    interface: Vec<usize>,
}

impl DynamicNetwork {
    /// Reads `network` as two slices.
    ///
    /// # Errors
    /// A node has no twin with the same states in the other slice, or an arc goes back in time.
    pub fn new(network: Network) -> Result<Self, BayesError> {
        let (mut variables, mut slices) = (Vec::new(), [Vec::new(), Vec::new()]);
        let is_later = |node: &usize| network.dag.name(*node).ends_with("_t");
        for (node, Variable { name, states }) in network.variables.iter().enumerate() {
            let fault = |why| BayesError::NotDynamic { variable: name.clone(), why };
            let (stem, ending) = match (name.strip_suffix("_0"), name.strip_suffix("_t")) {
                (Some(stem), _) => (stem, "_t"),
                (_, Some(stem)) => (stem, "_0"),
                _ => return Err(fault("ends in neither _0 nor _t")),
            };
            let twin = network.dag.names.exactly(&format!("{stem}{ending}"));
            let twin = twin.ok_or_else(|| fault("has no twin in the other slice"))?;
            if network.variables[twin].states != *states {
                return Err(fault("has other states than its twin, or in another order"));
            }
            if !is_later(&node) {
                if network.dag.parents[node].iter().any(is_later) {
                    return Err(fault("has a parent in a later step"));
                }
                variables.push(Variable { name: stem.into(), states: states.clone() });
                slices[0].push(node);
                slices[1].push(twin);
            }
        }
        let mut remembered = vec![false; network.variables.len()];
        slices[1]
            .iter()
            .flat_map(|&node| &network.dag.parents[node])
            .for_each(|&v| remembered[v] = true);
        let interface = (0..variables.len()).filter(|&v| remembered[slices[0][v]]).collect();
        Ok(Self { names: Names::of(&variables)?, network, variables, slices, interface })
    }

    /// Both slices, to look at or to save.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The variables of one step, by their plain names.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The class of the graphs that state the same about a transition. Unlike [`Dag::cpdag`], it knows
    /// that no arc goes back in time, which fixes the direction of more arcs.
    pub fn transition_class(&self) -> Cpdag {
        let dag = &self.network.dag;
        let mut parents = dag.parents.clone();
        self.slices[0].iter().for_each(|&node| parents[node].clear());
        Cpdag::of(&Dag { parents, ..dag.clone() }, &self.slices[0])
    }

    /// Draws this many runs of this many steps.
    ///
    /// # Errors
    /// They would take more than 2 GiB.
    pub fn sample(
        &self,
        runs: usize,
        steps: usize,
        seed: impl Into<Seed>,
    ) -> Result<Sequences, BayesError> {
        check_room(runs as f64 * steps as f64 * (2.0 * self.variables.len() as f64 + 8.0), MEMORY)?;
        let (network, mut rng) = (&self.network, seed.into().rng());
        let in_slice = |later: bool| -> Vec<usize> {
            network
                .dag
                .order
                .iter()
                .copied()
                .filter(|&v| network.dag.name(v).ends_with("_t") == later)
                .collect()
        };
        let orders = [in_slice(false), in_slice(true)];
        let (mut columns, mut states) =
            (vec![Vec::new(); self.variables.len()], vec![0; network.variables.len()]);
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
        let data = Data::of(self.variables.iter().cloned().zip(columns).collect())?;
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

/// Its file is that of its network.
impl Stored for DynamicNetwork {
    const KIND: &'static str = Network::KIND;
    const VERSION: u32 = Network::VERSION;
}
