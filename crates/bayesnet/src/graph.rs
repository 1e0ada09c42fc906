//! Directed acyclic graphs over names.

pub(crate) mod arcs;
mod cpdag;

pub use self::cpdag::{Cpdag, Distance};
use crate::BayesError;
use crate::limits::MAX_VARIABLES;
use crate::variable::{Names, repeated};

/// The structure of a network: named nodes, and arcs without a cycle.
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
    /// Parents come before their children.
    pub(crate) order: Vec<usize>,
}

impl Dag {
    /// The graph of these nodes and arcs `(from, to)`. Parents keep the order of their arcs.
    ///
    /// # Errors
    /// A node or an arc comes twice, an arc names no node, or the arcs form a cycle.
    pub fn new<S: AsRef<str>>(
        nodes: impl IntoIterator<Item: Into<String>>,
        arcs: impl IntoIterator<Item = (S, S)>,
    ) -> Result<Self, BayesError> {
        let names = Names::new(nodes.into_iter().map(Into::into).collect())?;
        let mut parents = vec![Vec::new(); names.list.len()];
        for (from, to) in arcs {
            parents[names.find(to.as_ref())?].push(names.find(from.as_ref())?);
        }
        Self::of(names, parents)
    }

    pub(crate) fn of(names: Names, parents: Vec<Vec<usize>>) -> Result<Self, BayesError> {
        let name = |node: usize| names.list[node].clone();
        match parents.len() {
            0 => return Err(BayesError::NoVariables),
            1..=MAX_VARIABLES => {}
            found => return Err(BayesError::TooManyVariables { found, most: MAX_VARIABLES }),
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
            arcs::of(&self.parents).map(|(from, to)| (self.name(from), self.name(to))).collect();
        arcs.sort_unstable();
        arcs
    }

    /// The parents of `node`, in the order of its table.
    ///
    /// # Errors
    /// There is no such node.
    pub fn parents(&self, node: &str) -> Result<Vec<&str>, BayesError> {
        Ok(self.parents[self.names.find(node)?].iter().map(|&parent| self.name(parent)).collect())
    }

    /// The parents of `node`, its children and their other parents, sorted by name. Given these,
    /// nothing else tells anything about it.
    ///
    /// # Errors
    /// There is no such node.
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

    /// Whether `given` blocks every path between `x` and `y`, which makes them independent in every
    /// network of this structure. A node that is given is separated from everything.
    ///
    /// # Errors
    /// A name is no node's.
    pub fn d_separated(&self, x: &str, y: &str, given: &[&str]) -> Result<bool, BayesError> {
        let (x, y) = (self.names.find(x)?, self.names.find(y)?);
        let mut observed = vec![false; self.parents.len()];
        self.names.find_all(given)?.into_iter().for_each(|node| observed[node] = true);
        let children = arcs::children(&self.parents);
        // Shachter's Bayes ball: a visit is a node, and whether the ball came from a child.
        let mut seen = vec![[false; 2]; observed.len()];
        let mut visits = vec![(x, true)];
        while let Some((node, rising)) = visits.pop() {
            if std::mem::replace(&mut seen[node][usize::from(rising)], true) {
                continue;
            }
            if !observed[node] {
                if node == y {
                    return Ok(false);
                }
                visits.extend(children[node].iter().map(|&child| (child, false)));
            }
            if rising != observed[node] {
                visits.extend(self.parents[node].iter().map(|&parent| (parent, true)));
            }
        }
        Ok(true)
    }

    /// The class of the graphs that state the same independences as this one.
    pub fn cpdag(&self) -> Cpdag {
        Cpdag::of(self, &[])
    }

    pub(crate) fn name(&self, node: usize) -> &str {
        &self.names.list[node]
    }

    /// The parents of `node`, then itself: the axes of its table, from the slowest.
    pub(crate) fn family(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.parents[node].iter().copied().chain([node])
    }
}
