//! Directed acyclic graphs (DAGs) with named nodes.

pub(crate) mod arcs;
mod cpdag;

pub(crate) use self::cpdag::Direction;
pub use self::cpdag::{Cpdag, Distance};
use crate::BayesError;
use crate::limits::MAX_VARIABLES;
use crate::variable::{Names, repeated};

/// The structure of a network: a directed acyclic graph with named nodes.
///
/// ```
/// use faultwise_bayesnet::Dag;
///
/// let dag = Dag::new(["rain", "hose", "wet"], [("rain", "wet"), ("hose", "wet")])?;
/// assert!(dag.d_separated("rain", "hose", &[])?);
/// assert!(!dag.d_separated("rain", "hose", &["wet"])?);
/// assert_eq!(dag.markov_blanket("rain")?, ["hose", "wet"]);
/// # Ok::<(), faultwise_bayesnet::BayesError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dag {
    pub(crate) names: Names,
    pub(crate) parents: Vec<Vec<usize>>,
    /// The nodes in topological order, with parents before their children.
    pub(crate) order: Vec<usize>,
}

impl Dag {
    /// Creates a graph from its nodes and its arcs `(from, to)`. Each node's parents keep the order
    /// of their arcs.
    ///
    /// # Errors
    /// Fails if a node or an arc appears twice, an arc names an unknown node, or the arcs form a
    /// cycle.
    pub fn new<S: AsRef<str>>(
        nodes: impl IntoIterator<Item: Into<String>>,
        arcs: impl IntoIterator<Item = (S, S)>,
    ) -> Result<Self, BayesError> {
        let names = Names::new(nodes.into_iter().map(Into::into).collect())?;
        let mut parents = vec![Vec::new(); names.list.len()];
        for (from, to) in arcs {
            parents[names.find(to.as_ref())?].push(names.find(from.as_ref())?);
        }
        Self::from_parents(names, parents)
    }

    pub(crate) fn from_parents(names: Names, parents: Vec<Vec<usize>>) -> Result<Self, BayesError> {
        let name = |node: usize| names.list[node].clone();
        match parents.len() {
            0 => return Err(BayesError::NoVariables),
            1..=MAX_VARIABLES => {}
            found => return Err(BayesError::TooManyVariables { found, max: MAX_VARIABLES }),
        }
        for (node, parents) in parents.iter().enumerate() {
            if let Some(&parent) = repeated(parents) {
                return Err(BayesError::RepeatedParent {
                    variable: name(node),
                    parent: name(parent),
                });
            }
        }
        let order = arcs::topological(&parents, names.sorted.iter().copied()).map_err(|cycle| {
            BayesError::Cycle { through: cycle.into_iter().map(name).collect() }
        })?;
        Ok(Self { names, parents, order })
    }

    /// The nodes' names.
    pub fn nodes(&self) -> &[String] {
        &self.names.list
    }

    /// The arcs `(from, to)`, sorted by name.
    pub fn arcs(&self) -> Vec<(&str, &str)> {
        let mut arcs: Vec<_> =
            arcs::iter(&self.parents).map(|(from, to)| (self.name(from), self.name(to))).collect();
        arcs.sort_unstable();
        arcs
    }

    /// The parents of `node`, in the order of its table.
    ///
    /// # Errors
    /// Fails if there is no such node.
    pub fn parents(&self, node: &str) -> Result<Vec<&str>, BayesError> {
        Ok(self.parents[self.names.find(node)?].iter().map(|&parent| self.name(parent)).collect())
    }

    /// Returns the Markov blanket of `node`, sorted by name: its parents, its children, and their
    /// other parents. Given these, the node is independent of all others.
    ///
    /// # Errors
    /// Fails if there is no such node.
    pub fn markov_blanket(&self, node: &str) -> Result<Vec<&str>, BayesError> {
        let node = self.names.find(node)?;
        let families = (0..self.parents.len())
            .filter(|&child| child == node || self.parents[child].contains(&node))
            .flat_map(|child| self.family(child));
        let mut blanket: Vec<_> =
            families.filter(|&other| other != node).map(|other| self.name(other)).collect();
        blanket.sort_unstable();
        blanket.dedup();
        Ok(blanket)
    }

    /// Whether `given` d-separates `x` from `y`, which makes them conditionally independent in
    /// every network with this structure. A node in `given` is separated from every node.
    ///
    /// # Errors
    /// Fails if a name is unknown.
    pub fn d_separated(&self, x: &str, y: &str, given: &[&str]) -> Result<bool, BayesError> {
        let x = self.names.find(x)?;
        let y = self.names.find(y)?;
        let mut observed = vec![false; self.parents.len()];
        for node in self.names.find_all(given)? {
            observed[node] = true;
        }
        let children = arcs::children(&self.parents);
        // This is Shachter's Bayes-ball algorithm. A visit is a node, and whether the ball came
        // from a child.
        let mut seen = vec![[false; 2]; observed.len()];
        let mut visits = vec![(x, true)];
        while let Some((node, from_child)) = visits.pop() {
            if seen[node][usize::from(from_child)] {
                continue;
            }
            seen[node][usize::from(from_child)] = true;
            if !observed[node] {
                if node == y {
                    return Ok(false);
                }
                visits.extend(children[node].iter().map(|&child| (child, false)));
            }
            // The ball goes on to the parents if it passes up through an unobserved node, or
            // bounces off an observed one.
            if from_child != observed[node] {
                visits.extend(self.parents[node].iter().map(|&parent| (parent, true)));
            }
        }
        Ok(true)
    }

    /// Returns the Markov equivalence class of this graph: all graphs with the same independences.
    pub fn cpdag(&self) -> Cpdag {
        Cpdag::from_dag(self, &[])
    }

    pub(crate) fn name(&self, node: usize) -> &str {
        &self.names.list[node]
    }

    /// Returns the parents of `node`, followed by `node`. These are the axes of its table, slowest
    /// first.
    pub(crate) fn family(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.parents[node].iter().copied().chain([node])
    }
}
