//! What a learned graph must and must not have.

use crate::graph::arcs::{self, Relation};
use crate::limits::{MAX_COLUMNS, table_size};
use crate::{BayesError, Dag, Data};

/// Knowledge that a learner must respect. Names are checked when it is used.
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
    /// No arc goes from any of the first names to any of the second.
    pub(crate) forbidden: Vec<(Vec<String>, Vec<String>)>,
    pub(crate) tiers: Vec<Vec<String>>,
    pub(crate) max_parents: Option<usize>,
}

impl Constraints {
    /// Any acyclic graph will do.
    pub fn new() -> Self {
        Self::default()
    }

    /// The graph must have this arc.
    #[must_use]
    pub fn require(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.required.push((from.into(), to.into()));
        self
    }

    /// The graph must not have this arc. It may have the opposite one.
    #[must_use]
    pub fn forbid(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.forbidden.push((vec![from.into()], vec![to.into()]));
        self
    }

    /// Adds a tier after those so far: no arc goes from these variables to an earlier tier.
    /// Variables in no tier are free.
    #[must_use]
    pub fn tier(mut self, variables: impl IntoIterator<Item: Into<String>>) -> Self {
        self.tiers.push(variables.into_iter().map(Into::into).collect());
        self
    }

    /// No variable has more parents than this. By default, only the score limits them.
    #[must_use]
    pub fn max_parents(self, most: usize) -> Self {
        Self { max_parents: Some(most), ..self }
    }

    /// The forbidden groups, with those that the tiers imply.
    pub(crate) fn all_forbidden(&self) -> Vec<(Vec<String>, Vec<String>)> {
        let backwards = |tier: usize| (self.tiers[tier].clone(), self.tiers[..tier].concat());
        self.forbidden.iter().cloned().chain((0..self.tiers.len()).map(backwards)).collect()
    }
}

/// Constraints on the numbered columns of some data.
pub(crate) struct Rules {
    /// By child, then parent.
    forbidden: Relation,
    /// Each variable's required parents, sorted.
    pub required: Vec<Vec<usize>>,
    pub max_parents: usize,
}

impl Rules {
    pub(crate) fn new(constraints: &Constraints, data: &Data) -> Result<Self, BayesError> {
        let (names, count) = (&data.names, data.columns.len());
        if count > MAX_COLUMNS {
            return Err(BayesError::TooManyVariables { found: count, most: MAX_COLUMNS });
        }
        let name = |node: usize| names.list[node].clone();
        if let Some(&twice) =
            crate::variable::repeated(&names.find_all(&constraints.tiers.concat())?)
        {
            return Err(BayesError::RepeatedVariable { name: name(twice) });
        }
        let mut forbidden = Relation::new(count);
        for (sources, targets) in constraints.all_forbidden() {
            let sources = names.find_all(&sources)?;
            for to in names.find_all(&targets)? {
                sources.iter().for_each(|&from| forbidden.set(to, from, true));
            }
        }
        let mut required = vec![Vec::new(); count];
        for (from, to) in &constraints.required {
            let (from, to) = (names.find(from)?, names.find(to)?);
            if forbidden.get(to, from) {
                return Err(BayesError::RequiredAndForbidden { from: name(from), to: name(to) });
            }
            required[to].push(from);
        }
        let most = constraints.max_parents.unwrap_or(usize::MAX);
        for (node, parents) in required.iter_mut().enumerate() {
            parents.sort_unstable();
            parents.dedup();
            if parents.len() > most {
                let (variable, required) = (name(node), parents.len());
                return Err(BayesError::TooManyParents { variable, required, most });
            }
            let family = parents.iter().chain([&node]).map(|&v| data.variables[v].states.len());
            table_size(&names.list[node], family)?;
            forbidden.set(node, node, true);
        }
        let required = Dag::of(names.clone(), required)?.parents;
        arcs::of(&required).for_each(|(from, to)| forbidden.set(from, to, true));
        Ok(Self { forbidden, required, max_parents: most })
    }

    #[inline]
    pub(crate) fn allows(&self, from: usize, to: usize) -> bool {
        !self.forbidden.get(to, from)
    }

    pub(crate) fn requires(&self, from: usize, to: usize) -> bool {
        self.required[to].contains(&from)
    }

    /// For each variable, those that may be its parents.
    pub(crate) fn candidates(&self) -> Vec<Vec<usize>> {
        let all = 0..self.required.len();
        all.clone().map(|to| all.clone().filter(|&from| self.allows(from, to)).collect()).collect()
    }
}
