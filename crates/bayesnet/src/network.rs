//! A Bayesian network: a graph, and a conditional probability table for each node.

use faultwise_core::model_file::Stored;
use serde::{Deserialize, Serialize};

use crate::limits::table_size;
use crate::special::min_positive;
use crate::variable::{Names, row_states};
use crate::{BayesError, Dag, Evidence, Variable};

/// A discrete Bayesian network.
///
/// A variable's table has one row per combination of its parents' states, with the first parent
/// changing slowest. Each row has one probability per state of the variable.
///
/// ```
/// use faultwise_bayesnet::Network;
///
/// let network = Network::builder()
///     .node("rain", ["no", "yes"], &[], [0.8, 0.2])
///     .node("wet", ["no", "yes"], &["rain"], [0.9, 0.1, 0.05, 0.95])
///     .build()?;
/// assert_eq!(network.table("wet")?[2..], [0.05, 0.95]);
/// # Ok::<(), faultwise_bayesnet::BayesError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "NetworkBuilder", into = "NetworkBuilder")]
pub struct Network {
    pub(crate) dag: Dag,
    pub(crate) variables: Vec<Variable>,
    pub(crate) tables: Vec<Vec<f64>>,
    /// The smallest positive value in each table, which tells inference when a product may
    /// underflow.
    pub(crate) min_positives: Vec<f64>,
}

impl Network {
    /// Returns a builder for a network, with no nodes yet.
    pub fn builder() -> NetworkBuilder {
        NetworkBuilder::default()
    }

    /// Validates the tables, and normalizes their rows.
    pub(crate) fn from_tables(
        dag: Dag,
        variables: Vec<Variable>,
        mut tables: Vec<Vec<f64>>,
    ) -> Result<Self, BayesError> {
        for (node, table) in tables.iter_mut().enumerate() {
            let Variable { name, states } = &variables[node];
            let expected =
                table_size(name, dag.family(node).map(|member| variables[member].states.len()))?;
            if table.len() != expected {
                let variable = name.clone();
                let found = table.len();
                return Err(BayesError::TableLength { variable, expected, found });
            }
            for (index, row) in table.chunks_exact_mut(states.len()).enumerate() {
                let sum: f64 = row.iter().sum();
                if !(sum > 0.0 && sum.is_finite()) || row.iter().any(|&value| value < 0.0) {
                    return Err(BayesError::TableRow { variable: name.clone(), row: index + 1 });
                }
                // A row that already sums to 1 is left alone, so that loading a saved network
                // reproduces it exactly.
                if (sum - 1.0).abs() > f64::EPSILON * row.len() as f64 {
                    for value in row.iter_mut() {
                        *value /= sum;
                    }
                }
            }
        }
        let min_positives = tables.iter().map(|table| min_positive(table)).collect();
        Ok(Self { dag, variables, tables, min_positives })
    }

    /// Replaces a table. The rows of the new one must sum to 1.
    pub(crate) fn set_table(&mut self, node: usize, table: Vec<f64>) {
        self.min_positives[node] = min_positive(&table);
        self.tables[node] = table;
    }

    /// The network's graph.
    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    /// The network's variables.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Returns the variable called `name`. Letter case is ignored, unless that makes the name
    /// ambiguous.
    ///
    /// # Errors
    /// Fails if there is no such variable.
    pub fn variable(&self, name: &str) -> Result<&Variable, BayesError> {
        Ok(&self.variables[self.dag.names.find(name)?])
    }

    /// Returns a variable's table in row-major order.
    ///
    /// # Errors
    /// Fails if there is no such variable.
    pub fn table(&self, name: &str) -> Result<&[f64], BayesError> {
        Ok(&self.tables[self.dag.names.find(name)?])
    }

    /// Iterates over the rows of all tables. Each item is a variable, the states of its parents,
    /// and its probabilities.
    pub fn rows(&self) -> impl Iterator<Item = (&Variable, Evidence, &[f64])> {
        self.variables.iter().enumerate().flat_map(move |(node, variable)| {
            let parents: Vec<&Variable> =
                self.dag.parents[node].iter().map(|&parent| &self.variables[parent]).collect();
            self.tables[node].chunks_exact(self.state_count(node)).enumerate().map(
                move |(index, row)| {
                    let given =
                        parents.iter().map(|parent| parent.name()).zip(row_states(&parents, index));
                    (variable, given.collect(), row)
                },
            )
        })
    }

    /// The number of free parameters: one fewer than the number of states, for each row of each
    /// table.
    pub fn free_parameters(&self) -> usize {
        let free =
            |(node, table): (usize, &Vec<f64>)| table.len() - table.len() / self.state_count(node);
        self.tables.iter().enumerate().map(free).sum()
    }

    /// The number of states of `node`.
    #[inline]
    pub(crate) fn state_count(&self, node: usize) -> usize {
        self.variables[node].states.len()
    }

    /// Returns the offset of the row in the table of `node` that matches each parent's `state`.
    #[inline]
    pub(crate) fn row_start(&self, node: usize, state: impl Fn(usize) -> u16) -> usize {
        let mut row = 0;
        for &parent in &self.dag.parents[node] {
            row = row * self.state_count(parent) + usize::from(state(parent));
        }
        row * self.state_count(node)
    }
}

impl Stored for Network {
    const KIND: &'static str = "bayesnet/network";
    const VERSION: u32 = 1;
}

/// Collects the nodes of a [`Network`] in any order. They are validated by [`build`](Self::build).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NetworkBuilder {
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Node {
    name: String,
    states: Vec<String>,
    parents: Vec<String>,
    table: Vec<f64>,
}

impl NetworkBuilder {
    /// Adds a variable. The rows of its table may be unnormalized weights.
    #[must_use]
    pub fn node(
        mut self,
        name: impl Into<String>,
        states: impl IntoIterator<Item: Into<String>>,
        parents: &[&str],
        table: impl IntoIterator<Item = f64>,
    ) -> Self {
        self.nodes.push(Node {
            name: name.into(),
            states: states.into_iter().map(Into::into).collect(),
            parents: parents.iter().map(|&parent| parent.into()).collect(),
            table: table.into_iter().collect(),
        });
        self
    }

    /// Builds the network.
    ///
    /// # Errors
    /// Fails if a name is repeated or unknown, the arcs form a cycle, or a table has the wrong
    /// length or a row that is not a distribution.
    pub fn build(self) -> Result<Network, BayesError> {
        let names = Names::new(self.nodes.iter().map(|node| node.name.clone()).collect())?;
        let mut parents = Vec::new();
        let mut variables = Vec::new();
        let mut tables = Vec::new();
        for node in self.nodes {
            parents.push(names.find_all(&node.parents)?);
            variables.push(Variable::new(node.name, node.states)?);
            tables.push(node.table);
        }
        Network::from_tables(Dag::from_parents(names, parents)?, variables, tables)
    }
}

impl TryFrom<NetworkBuilder> for Network {
    type Error = BayesError;

    fn try_from(builder: NetworkBuilder) -> Result<Self, BayesError> {
        builder.build()
    }
}

impl From<Network> for NetworkBuilder {
    fn from(Network { dag, variables, tables, .. }: Network) -> Self {
        let mut nodes = Vec::new();
        for (node, (Variable { name, states }, table)) in
            variables.into_iter().zip(tables).enumerate()
        {
            let parents = dag.parents[node].iter().map(|&parent| dag.name(parent).into()).collect();
            nodes.push(Node { name, states, parents, table });
        }
        Self { nodes }
    }
}
