//! Exact queries for one set of evidence.
//!
//! A query first drops the nodes that are not ancestors of a target or of the evidence. It also
//! sets aside each target whose posterior follows directly from that of a single parent. For the
//! remaining targets it plans one junction tree or, if that is cheaper, several small ones.

use super::plan::{FactorProduct, PlanOutline};
use super::workspace::{Reduction, TableValues, Workspace, normalized, point_mass};
use super::{Explanation, Joint, Marginals, Posteriors};
use crate::graph::arcs;
use crate::limits::DEFAULT_MEMORY_LIMIT;
use crate::variable::{MISSING, repeated};
use crate::{BayesError, Evidence, Network, evidence};

/// Planning for one table takes about as long as passing messages through this many cells.
const CELLS_PER_PLANNED_TABLE: f64 = 150.0;
/// When evidence is impossible, at most this many observations are checked for being part of the
/// conflict.
const MAX_CONFLICT_CHECKS: usize = 200;

/// Exact inference for one set of evidence. Each answer uses only the ancestors of its targets and
/// of the evidence. If it needs too much memory, it fails before any large allocation.
///
/// ```
/// # let network = faultwise_bayesnet::Network::builder()
/// #     .node("rain", ["no", "yes"], &[], [0.8, 0.2])
/// #     .node("wet", ["no", "yes"], &["rain"], [0.9, 0.1, 0.1, 0.9])
/// #     .build()?;
/// let query = network.query([("wet", "yes")])?;
/// let rain = query.posteriors(&["rain"])?.marginals.probability("rain", "yes")?;
/// assert!((rain - 0.18 / 0.26).abs() < 1e-12);
/// assert_eq!(query.most_probable()?.assignment.state("rain"), Some("yes"));
/// # Ok::<(), faultwise_bayesnet::BayesError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Query<'a> {
    pub(super) network: &'a Network,
    pub(super) states: Vec<u16>,
    memory: u64,
}

impl Network {
    /// Creates a query with this `evidence`.
    ///
    /// # Errors
    /// Fails if the evidence names an unknown variable or state, or gives a variable two states.
    pub fn query(&self, evidence: impl Into<Evidence>) -> Result<Query<'_>, BayesError> {
        let states = evidence::encode(&self.dag.names, &self.variables, evidence.into().iter())?;
        Ok(Query { network: self, states, memory: DEFAULT_MEMORY_LIMIT })
    }
}

impl<'a> Query<'a> {
    /// Sets the memory limit for one answer. The default is 2 GiB, and at most 32 GiB are ever
    /// used.
    #[must_use]
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Returns the posterior of each variable that is not in the evidence.
    ///
    /// # Errors
    /// Fails if the evidence is impossible, or the answer needs too much memory.
    pub fn all_posteriors(&self) -> Result<Posteriors<'a>, BayesError> {
        self.posteriors_of(self.unobserved())
    }

    /// Returns the posterior of each of `targets`. With no targets, it computes only the
    /// probability of the evidence.
    ///
    /// # Errors
    /// Fails if a target is unknown, the evidence is impossible, or the answer needs too much
    /// memory.
    pub fn posteriors(&self, targets: &[&str]) -> Result<Posteriors<'a>, BayesError> {
        self.posteriors_of(self.targets(targets)?)
    }

    /// Returns the joint posterior of `targets`.
    ///
    /// # Errors
    /// Fails in the same cases as [`posteriors`](Self::posteriors).
    pub fn joint(&self, targets: &[&str]) -> Result<Joint<'a>, BayesError> {
        let network = self.network;
        let targets = self.targets(targets)?;
        let size: f64 = targets.iter().map(|&node| network.state_count(node) as f64).product();
        crate::limits::check_allocation(8.0 * size, self.memory)?;
        let kept: Vec<usize> =
            targets.iter().copied().filter(|&node| self.states[node] == MISSING).collect();
        let plan = self.outline(&self.relevant(&kept), &kept).plan(self.memory)?;
        let mut workspace = Workspace::default();
        workspace
            .collect(&plan, &self.table_values(), Reduction::Sum)
            .ok_or_else(|| self.impossible())?;
        let mut probabilities = vec![0.0; size as usize];
        // The root covers only the unobserved targets, so its cells are spread into the full table.
        for (mut cell, &probability) in workspace.root(&plan).iter().enumerate() {
            let mut index = 0;
            let mut stride = 1;
            for &node in targets.iter().rev() {
                let size = network.state_count(node);
                let mut state = usize::from(self.states[node]);
                if self.states[node] == MISSING {
                    state = cell % size;
                    cell /= size;
                }
                index += state * stride;
                stride *= size;
            }
            probabilities[index] = probability;
        }
        Ok(Joint {
            variables: targets.iter().map(|&node| &network.variables[node]).collect(),
            probabilities,
        })
    }

    /// Returns the most probable explanation (MPE), the most probable joint assignment of all
    /// variables. No variable can be pruned, so it may need more memory than any posterior.
    ///
    /// # Errors
    /// Fails if the evidence is impossible, or the answer needs too much memory.
    pub fn most_probable(&self) -> Result<Explanation, BayesError> {
        let plan = self.outline(&self.network.dag.order, &[]).plan(self.memory)?;
        let mut workspace = Workspace::default();
        let ln_joint = workspace
            .collect(&plan, &self.table_values(), Reduction::Max)
            .ok_or_else(|| self.impossible())?;
        let mut states = self.states.clone();
        workspace.assign_states(&plan, self.network, &mut states, None);
        Ok(Explanation { assignment: Evidence::decode(&self.network.variables, &states), ln_joint })
    }

    pub(super) fn unobserved(&self) -> Vec<usize> {
        (0..self.states.len()).filter(|&node| self.states[node] == MISSING).collect()
    }

    fn observed(&self) -> impl Iterator<Item = usize> {
        (0..self.states.len()).filter(|&node| self.states[node] != MISSING)
    }

    /// Looks up the nodes with these names, which must be distinct.
    pub(super) fn targets(&self, names: &[&str]) -> Result<Vec<usize>, BayesError> {
        let targets = self.network.dag.names.find_all(names)?;
        match repeated(&targets) {
            Some(&node) => {
                Err(BayesError::RepeatedVariable { name: self.network.dag.name(node).into() })
            }
            None => Ok(targets),
        }
    }

    /// Returns `targets`, the observed nodes, and their ancestors, in topological order. All other
    /// tables sum to 1, and can be ignored.
    pub(super) fn relevant(&self, targets: &[usize]) -> Vec<usize> {
        arcs::ancestry(&self.network.dag.parents, self.observed().chain(targets.iter().copied()))
    }

    fn table_values(&self) -> TableValues<'_> {
        TableValues::new(self.network, &self.states)
    }

    /// Plans the product of the tables of `nodes`, eliminating all unobserved variables but `kept`.
    fn outline(&self, nodes: &[usize], kept: &[usize]) -> PlanOutline {
        FactorProduct { network: self.network, nodes, states: &self.states, input: &[], kept }
            .outline()
    }

    /// Chooses the cheaper of one junction tree for all targets, and one tree for each target that
    /// is not an ancestor of another. Separate trees repeat work. But each has to connect only the
    /// parents of its own target's ancestors, so its buckets can be far smaller.
    fn outlines(&self, targets: &[usize]) -> Vec<PlanOutline> {
        let all = self.relevant(targets);
        let single_tree = self.outline(&all, &[]);
        let budget = if single_tree.check(self.memory).is_ok() {
            single_tree.cells()
        } else {
            f64::INFINITY
        };
        // Separate trees would spend most of this small budget on planning alone.
        if budget < 2.0 * CELLS_PER_PLANNED_TABLE * all.len() as f64 {
            return vec![single_tree];
        }
        let mut uncovered = vec![false; self.states.len()];
        for &target in targets {
            uncovered[target] = self.states[target] == MISSING;
        }
        let mut leaf_targets = Vec::new();
        let mut cost = 0.0;
        for &target in all.iter().rev() {
            if uncovered[target] {
                let nodes = self.relevant(&[target]);
                for &node in &nodes {
                    uncovered[node] = false;
                }
                cost += CELLS_PER_PLANNED_TABLE * nodes.len() as f64;
                leaf_targets.push(target);
            }
            if cost > budget {
                return vec![single_tree];
            }
        }
        let mut outlines = Vec::new();
        for target in leaf_targets {
            let outline = self.outline(&self.relevant(&[target]), &[]);
            cost += outline.cells();
            match outline.check(self.memory) {
                Err(_) if budget.is_infinite() => return vec![outline],
                Ok(()) if cost <= budget => outlines.push(outline),
                _ => return vec![single_tree],
            }
        }
        if outlines.is_empty() { vec![single_tree] } else { outlines }
    }

    /// Computes the marginal of each of `targets`, and the probability of the evidence.
    fn posteriors_of(&self, targets: Vec<usize>) -> Result<Posteriors<'a>, BayesError> {
        let network = self.network;
        let mut posteriors: Vec<Option<Vec<f64>>> = vec![None; self.states.len()];
        let mut workspace = Workspace::default();
        let mut ln_p_evidence = 0.0;
        let mut unobserved_targets: Vec<usize> =
            targets.iter().copied().filter(|&node| self.states[node] == MISSING).collect();
        let deferred = self.defer_single_parent_targets(&mut unobserved_targets);
        let mut wanted = vec![false; posteriors.len()];
        for &node in &unobserved_targets {
            wanted[node] = true;
        }
        for outline in self.outlines(&unobserved_targets) {
            let plan = outline.plan(self.memory)?;
            ln_p_evidence = workspace
                .collect(&plan, &self.table_values(), Reduction::Sum)
                .ok_or_else(|| self.impossible())?;
            if !unobserved_targets.is_empty() {
                workspace.distribute(&plan);
            }
            for node in plan.hidden().filter(|&node| std::mem::take(&mut wanted[node])) {
                posteriors[node] = workspace.marginal(&plan, node);
            }
        }
        for (node, parent) in deferred.into_iter().rev() {
            let mut marginal = vec![0.0; network.state_count(node)];
            for (parent_state, weight) in posteriors[parent].iter().flatten().enumerate() {
                let state_of = |member: usize| {
                    if member == parent { parent_state as u16 } else { self.states[member] }
                };
                let row = &network.tables[node][network.row_start(node, state_of)..];
                for (total, value) in marginal.iter_mut().zip(row) {
                    *total += weight * value;
                }
            }
            posteriors[node] = Some(normalized(marginal));
        }
        let marginal = |node: usize| {
            let observed = || point_mass(network.state_count(node), self.states[node]);
            (&network.variables[node], posteriors[node].take().unwrap_or_else(observed))
        };
        let marginals = Marginals(targets.into_iter().map(marginal).collect());
        // Without evidence, rounding would leave something like -1e-16.
        let ln_p_evidence =
            if self.observed().next().is_some() { ln_p_evidence.min(0.0) } else { 0.0 };
        Ok(Posteriors { ln_p_evidence, marginals })
    }

    /// Removes from `targets` each node that has exactly one unobserved parent and that nothing
    /// else depends on, and adds that parent instead. The node's posterior then follows directly
    /// from its parent's. Returns the removed nodes with their parents, children first.
    fn defer_single_parent_targets(&self, targets: &mut Vec<usize>) -> Vec<(usize, usize)> {
        let all = self.relevant(targets);
        let parents = &self.network.dag.parents;
        let mut needed = vec![false; self.states.len()];
        let mut wanted = vec![false; self.states.len()];
        for &node in targets.iter() {
            wanted[node] = true;
        }
        let mut deferred = Vec::new();
        for &node in all.iter().rev() {
            let mut hidden = parents[node].iter().filter(|&&parent| self.states[parent] == MISSING);
            match (hidden.next(), hidden.next()) {
                (Some(&parent), None) if wanted[node] && !needed[node] => {
                    wanted[node] = false;
                    wanted[parent] = true;
                    deferred.push((node, parent));
                }
                _ => {
                    for &parent in &parents[node] {
                        needed[parent] = true;
                    }
                }
            }
        }
        *targets = all.into_iter().filter(|&node| wanted[node]).collect();
        deferred
    }

    /// Builds the error for evidence of probability zero. It tries dropping each observation in
    /// turn, and lists only those without which the evidence would become possible.
    pub(super) fn impossible(&self) -> BayesError {
        // Dropping an observation can make the plan far larger, and an error message does not
        // justify much memory.
        const MAX_BYTES: u64 = 16 << 20;
        let mut reduced = self.clone();
        let mut workspace = Workspace::default();
        for node in self.observed().take(MAX_CONFLICT_CHECKS) {
            reduced.states[node] = MISSING;
            let plan =
                reduced.outline(&reduced.relevant(&[]), &[]).plan(MAX_BYTES.min(self.memory));
            let still_impossible = plan.is_ok_and(|plan| {
                workspace.collect(&plan, &reduced.table_values(), Reduction::Sum).is_none()
            });
            if !still_impossible {
                reduced.states[node] = self.states[node];
            }
        }
        let finding = |node: usize| self.network.variables[node].finding(self.states[node]);
        BayesError::Impossible { conflict: reduced.observed().map(finding).collect() }
    }
}
