//! Constraints on the arcs of a learned graph.

use crate::graph::arcs::{self, BitMatrix};
use crate::limits::{MAX_COLUMNS, table_size};
use crate::{BayesError, Dag, Data};

/// Prior knowledge that a learned graph must satisfy. The names are checked when it is used.
///
/// ```
/// use faultwise_bayesnet::Constraints;
///
/// let constraints = Constraints::new()
///     .tier(["generator", "mutator"])
///     .tier(["outcome", "severity"])
///     .require("generator", "mutator")
///     .forbid("severity", "outcome")
///     .max_parents(3);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraints {
    pub(crate) required: Vec<(String, String)>,
    /// Pairs of groups. No arc may go from the first group of a pair to the second.
    pub(crate) forbidden: Vec<(Vec<String>, Vec<String>)>,
    pub(crate) tiers: Vec<Vec<String>>,
    pub(crate) max_parents: Option<usize>,
}

impl Constraints {
    /// Creates constraints that allow any acyclic graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// Requires this arc.
    #[must_use]
    pub fn require(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.required.push((from.into(), to.into()));
        self
    }

    /// Forbids this arc. The opposite arc is still allowed.
    #[must_use]
    pub fn forbid(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.forbidden.push((vec![from.into()], vec![to.into()]));
        self
    }

    /// Appends a tier. No arc may go from these variables to an earlier tier. Variables that are in
    /// no tier are unconstrained.
    #[must_use]
    pub fn tier(mut self, variables: impl IntoIterator<Item: Into<String>>) -> Self {
        self.tiers.push(variables.into_iter().map(Into::into).collect());
        self
    }

    /// Sets the maximum number of parents per variable. By default only the score limits it.
    #[must_use]
    pub fn max_parents(self, max: usize) -> Self {
        Self { max_parents: Some(max), ..self }
    }

    /// Returns the forbidden pairs of groups, including those that the tiers imply.
    pub(crate) fn all_forbidden(&self) -> Vec<(Vec<String>, Vec<String>)> {
        let backwards = |tier: usize| (self.tiers[tier].clone(), self.tiers[..tier].concat());
        self.forbidden.iter().cloned().chain((0..self.tiers.len()).map(backwards)).collect()
    }
}

/// [`Constraints`] with the names resolved to column indices.
pub(crate) struct ArcRules {
    /// The forbidden arcs, indexed by child and then by parent.
    forbidden: BitMatrix,
    /// Each variable's required parents, sorted.
    pub required: Vec<Vec<usize>>,
    pub max_parents: usize,
}

impl ArcRules {
    pub(crate) fn new(constraints: &Constraints, data: &Data) -> Result<Self, BayesError> {
        let names = &data.names;
        let count = data.columns.len();
        if count > MAX_COLUMNS {
            return Err(BayesError::TooManyVariables { found: count, max: MAX_COLUMNS });
        }
        let name = |node: usize| names.list[node].clone();
        if let Some(&repeated) =
            crate::variable::repeated(&names.find_all(&constraints.tiers.concat())?)
        {
            return Err(BayesError::RepeatedVariable { name: name(repeated) });
        }
        let mut forbidden = BitMatrix::new(count);
        for (sources, targets) in constraints.all_forbidden() {
            let sources = names.find_all(&sources)?;
            for to in names.find_all(&targets)? {
                for &from in &sources {
                    forbidden.set(to, from, true);
                }
            }
        }
        let mut required = vec![Vec::new(); count];
        for (from, to) in &constraints.required {
            let from = names.find(from)?;
            let to = names.find(to)?;
            if forbidden.get(to, from) {
                return Err(BayesError::RequiredAndForbidden { from: name(from), to: name(to) });
            }
            required[to].push(from);
        }
        let max = constraints.max_parents.unwrap_or(usize::MAX);
        for (node, parents) in required.iter_mut().enumerate() {
            parents.sort_unstable();
            parents.dedup();
            if parents.len() > max {
                let variable = name(node);
                let required = parents.len();
                return Err(BayesError::TooManyParents { variable, required, max });
            }
            let family =
                parents.iter().chain([&node]).map(|&member| data.variables[member].states.len());
            table_size(&names.list[node], family)?;
            forbidden.set(node, node, true);
        }
        let required = Dag::from_parents(names.clone(), required)?.parents;
        for (from, to) in arcs::iter(&required) {
            forbidden.set(from, to, true);
        }
        Ok(Self { forbidden, required, max_parents: max })
    }

    #[inline]
    pub(crate) fn allows(&self, from: usize, to: usize) -> bool {
        !self.forbidden.get(to, from)
    }

    pub(crate) fn requires(&self, from: usize, to: usize) -> bool {
        self.required[to].contains(&from)
    }

    /// Returns each variable's allowed parents.
    pub(crate) fn candidates(&self) -> Vec<Vec<usize>> {
        let all = 0..self.required.len();
        all.clone().map(|to| all.clone().filter(|&from| self.allows(from, to)).collect()).collect()
    }
}
