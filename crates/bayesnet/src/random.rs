//! Random networks, for studies and property tests.

use std::ops::RangeInclusive;

use faultwise_core::{InvalidSetting, Seed};
use rand::RngExt;
use rand::seq::{SliceRandom, index};
use rand_distr::{Distribution, Gamma};

use crate::limits::{MAX_STATES, MAX_VARIABLES, table_size};
use crate::variable::Names;
use crate::{BayesError, Dag, Network, Variable};

/// A generator of random networks. The nodes are named `v0`, `v1` and so on, independently of their
/// topological order.
#[derive(Clone, Debug, PartialEq)]
pub struct RandomNetwork {
    nodes: usize,
    parents: RangeInclusive<usize>,
    states: RangeInclusive<usize>,
    concentration: f64,
}

impl RandomNetwork {
    /// Creates a generator of networks with this many nodes.
    pub fn new(nodes: usize) -> Self {
        Self { nodes, parents: 0..=3, states: 2..=4, concentration: 0.5 }
    }

    /// Sets the range of the number of parents per node. The first nodes in the order may have
    /// fewer. The default is 0 to 3.
    #[must_use]
    pub fn parents(self, parents: RangeInclusive<usize>) -> Self {
        Self { parents, ..self }
    }

    /// Sets the range of the number of states per node. The default is 2 to 4.
    #[must_use]
    pub fn states(self, states: RangeInclusive<usize>) -> Self {
        Self { states, ..self }
    }

    /// Sets the parameter of the symmetric Dirichlet distribution from which each row is drawn.
    /// Small values give nearly deterministic rows, and large values give weak arcs. The default is
    /// 0.5.
    #[must_use]
    pub fn concentration(self, concentration: f64) -> Self {
        Self { concentration, ..self }
    }

    /// Draws one network.
    ///
    /// # Errors
    /// Fails if a setting is out of range, or a table would be too large.
    pub fn draw(&self, seed: impl Into<Seed>) -> Result<Network, BayesError> {
        InvalidSetting::at_most("nodes", self.nodes, MAX_VARIABLES)?;
        InvalidSetting::at_least("parents", *self.parents.end(), *self.parents.start())?;
        InvalidSetting::at_least("states", *self.states.end(), *self.states.start())?;
        InvalidSetting::at_most("states", *self.states.end(), MAX_STATES)?;
        InvalidSetting::positive("concentration", self.concentration)?;
        let gamma = Gamma::new(self.concentration, 1.0).expect("the shape is positive");
        let mut rng = seed.into().rng();
        let variable = |node| {
            let states = 0..rng.random_range(self.states.clone());
            Variable::new(format!("v{node}"), states.map(|state| format!("s{state}")))
        };
        let variables: Vec<_> = (0..self.nodes).map(variable).collect::<Result<_, _>>()?;
        let mut order: Vec<usize> = (0..self.nodes).collect();
        order.shuffle(&mut rng);
        let mut parents = vec![vec![]; self.nodes];
        let mut tables = vec![vec![]; self.nodes];
        for (earlier, &node) in order.iter().enumerate() {
            let count = rng.random_range(self.parents.clone()).min(earlier);
            parents[node] = index::sample(&mut rng, earlier, count)
                .iter()
                .map(|position| order[position])
                .collect();
            let family =
                parents[node].iter().chain([&node]).map(|&member| variables[member].states.len());
            let cells = table_size(&variables[node].name, family)?;
            tables[node] = (0..cells).map(|_| gamma.sample(&mut rng).max(1e-30)).collect();
        }
        Network::from_tables(
            Dag::from_parents(Names::from_variables(&variables)?, parents)?,
            variables,
            tables,
        )
    }
}
