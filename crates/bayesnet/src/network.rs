//! A network: a graph, and a table of probabilities for each node.

use faultwise_core::model_file::Stored;
use serde::{Deserialize, Serialize};

use crate::infer::run::least_positive;
use crate::limits::table_size;
use crate::variable::{Names, row_states};
use crate::{BayesError, Dag, Evidence, Variable};

/// A discrete Bayesian network.
///
/// A variable's table has a row for each combination of its parents' states, the first parent
/// changing slowest, and in each row a probability for each of its own states.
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
    /// The least value above zero of each table, which tells inference when a product may underflow.
    pub(crate) least: Vec<f64>,
}

impl Network {
    /// Starts a network without nodes.
    pub fn builder() -> NetworkBuilder {
        NetworkBuilder::default()
    }

    /// Checks the tables, and scales their rows to sum to 1.
    pub(crate) fn of(
        dag: Dag,
        variables: Vec<Variable>,
        mut tables: Vec<Vec<f64>>,
    ) -> Result<Self, BayesError> {
        for (node, table) in tables.iter_mut().enumerate() {
            let Variable { name, states } = &variables[node];
            let expected = table_size(name, dag.family(node).map(|v| variables[v].states.len()))?;
            if table.len() != expected {
                let (variable, found) = (name.clone(), table.len());
                return Err(BayesError::TableLength { variable, expected, found });
            }
            for (index, row) in table.chunks_exact_mut(states.len()).enumerate() {
                let sum: f64 = row.iter().sum();
                if !(sum > 0.0 && sum.is_finite()) || row.iter().any(|&value| value < 0.0) {
                    return Err(BayesError::TableRow { variable: name.clone(), row: index + 1 });
                }
                // Scaling twice would move the last bits of a stored network.
                if (sum - 1.0).abs() > f64::EPSILON * row.len() as f64 {
                    row.iter_mut().for_each(|value| *value /= sum);
                }
            }
        }
        let least = tables.iter().map(|table| least_positive(table)).collect();
        Ok(Self { dag, variables, tables, least })
    }

    /// Replaces a table by one whose rows sum to 1.
    pub(crate) fn set_table(&mut self, node: usize, table: Vec<f64>) {
        (self.least[node], self.tables[node]) = (least_positive(&table), table);
    }

    /// Its structure.
    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    /// Its variables.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The variable called `name`, in any letter case unless that leaves several.
    ///
    /// # Errors
    /// There is none.
    pub fn variable(&self, name: &str) -> Result<&Variable, BayesError> {
        Ok(&self.variables[self.dag.names.find(name)?])
    }

    /// The table of a variable, row after row.
    ///
    /// # Errors
    /// There is no such variable.
    pub fn table(&self, name: &str) -> Result<&[f64], BayesError> {
        Ok(&self.tables[self.dag.names.find(name)?])
    }

    /// Each row of each table: its variable, the states of the parents, and the probabilities.
    pub fn rows(&self) -> impl Iterator<Item = (&Variable, Evidence, &[f64])> {
        self.variables.iter().enumerate().flat_map(move |(node, variable)| {
            let parents: Vec<&Variable> =
                self.dag.parents[node].iter().map(|&v| &self.variables[v]).collect();
            self.tables[node].chunks_exact(self.size(node)).enumerate().map(move |(at, row)| {
                let given =
                    parents.iter().map(|parent| parent.name()).zip(row_states(&parents, at));
                (variable, given.collect(), row)
            })
        })
    }

    /// The number of probabilities that can be chosen freely.
    pub fn free_parameters(&self) -> usize {
        let free = |(node, table): (usize, &Vec<f64>)| table.len() - table.len() / self.size(node);
        self.tables.iter().enumerate().map(free).sum()
    }

    /// The number of states of `node`.
    #[inline]
    pub(crate) fn size(&self, node: usize) -> usize {
        self.variables[node].states.len()
    }

    /// Where the row of `node` starts in its table, when each variable is in its `state`.
    #[inline]
    pub(crate) fn row_start(&self, node: usize, state: impl Fn(usize) -> u16) -> usize {
        let parents = self.dag.parents[node].iter();
        parents.fold(0, |row, &v| row * self.size(v) + usize::from(state(v))) * self.size(node)
    }
}

impl Stored for Network {
    const KIND: &'static str = "bayesnet/network";
    const VERSION: u32 = 1;
}

/// The nodes of a [`Network`], in any order. They are checked when it is built.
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
    /// Adds a variable. The rows of its table may be weights, which are scaled to sum to 1.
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

    /// The network.
    ///
    /// # Errors
    /// A name comes twice or is unknown, the arcs form a cycle, or a table has the wrong length or a
    /// row that is no distribution.
    pub fn build(self) -> Result<Network, BayesError> {
        let names = Names::new(self.nodes.iter().map(|node| node.name.clone()).collect())?;
        let (mut parents, mut variables, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        for node in self.nodes {
            parents.push(names.find_all(&node.parents)?);
            variables.push(Variable::new(node.name, node.states)?);
            tables.push(node.table);
        }
        Network::of(Dag::of(names, parents)?, variables, tables)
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
        let node = |((Variable { name, states }, table), parents): ((_, _), &Vec<usize>)| {
            let parents = parents.iter().map(|&parent| dag.name(parent).into()).collect();
            Node { name, states, parents, table }
        };
        Self { nodes: variables.into_iter().zip(tables).zip(&dag.parents).map(node).collect() }
    }
}
