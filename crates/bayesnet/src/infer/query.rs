//! Questions about one piece of evidence.

use super::plan::{Product, Sketch};
use super::run::{Case, Fold, Run, certain, normalized};
use super::{Explanation, Joint, Marginals, Posteriors};
use crate::graph::arcs;
use crate::limits::MEMORY;
use crate::variable::{MISSING, repeated};
use crate::{BayesError, Evidence, Network, evidence};

/// Planning for one table takes about as long as passing messages through this many cells.
const CELLS_PER_PLANNED_TABLE: f64 = 150.0;
/// The most findings that are sifted for those that conflict.
const MAX_SIFTED: usize = 200;

/// Exact inference. Each answer is computed over the ancestors of its targets and the evidence
/// alone, and is refused before any large allocation if it needs too much memory.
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
    /// Starts asking, given `evidence`.
    ///
    /// # Errors
    /// It names an unknown variable or state, or gives a variable two states.
    pub fn query(&self, evidence: impl Into<Evidence>) -> Result<Query<'_>, BayesError> {
        let states = evidence::encode(&self.dag.names, &self.variables, evidence.into().iter())?;
        Ok(Query { network: self, states, memory: MEMORY })
    }
}

impl<'a> Query<'a> {
    /// The most memory that an answer may take. The default is 2 GiB, and no more than 32 are used.
    #[must_use]
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// The distribution of each variable that is not in the evidence.
    ///
    /// # Errors
    /// The evidence is impossible, or the memory does not suffice.
    pub fn all_posteriors(&self) -> Result<Posteriors<'a>, BayesError> {
        self.posteriors_of(self.unobserved())
    }

    /// The distribution of each of `targets`. Without targets, only the probability of the evidence.
    ///
    /// # Errors
    /// A target is unknown, the evidence is impossible, or the memory does not suffice.
    pub fn posteriors(&self, targets: &[&str]) -> Result<Posteriors<'a>, BayesError> {
        self.posteriors_of(self.targets(targets)?)
    }

    /// The distribution of `targets` together.
    ///
    /// # Errors
    /// As for [`posteriors`](Self::posteriors).
    pub fn joint(&self, targets: &[&str]) -> Result<Joint<'a>, BayesError> {
        let (network, targets) = (self.network, self.targets(targets)?);
        let size: f64 = targets.iter().map(|&node| network.size(node) as f64).product();
        crate::limits::check_room(8.0 * size, self.memory)?;
        let kept: Vec<usize> =
            targets.iter().copied().filter(|&v| self.states[v] == MISSING).collect();
        let (plan, mut run) =
            (self.sketch(&self.relevant(&kept), &kept).plan(self.memory)?, Run::default());
        run.collect(&plan, &self.case(), Fold::Sum).ok_or_else(|| self.impossible())?;
        let mut probabilities = vec![0.0; size as usize];
        for (mut cell, &probability) in run.root(&plan).iter().enumerate() {
            let (mut place, mut stride) = (0, 1);
            for &node in targets.iter().rev() {
                let (size, mut state) = (network.size(node), usize::from(self.states[node]));
                if self.states[node] == MISSING {
                    (state, cell) = (cell % size, cell / size);
                }
                (place, stride) = (place + state * stride, stride * size);
            }
            probabilities[place] = probability;
        }
        Ok(Joint {
            variables: targets.iter().map(|&node| &network.variables[node]).collect(),
            probabilities,
        })
    }

    /// The most probable explanation: the states of all variables that are likeliest together. Every
    /// variable counts for it, so it may need more memory than any posterior.
    ///
    /// # Errors
    /// The evidence is impossible, or the memory does not suffice.
    pub fn most_probable(&self) -> Result<Explanation, BayesError> {
        let (plan, mut run) =
            (self.sketch(&self.network.dag.order, &[]).plan(self.memory)?, Run::default());
        let ln_joint =
            run.collect(&plan, &self.case(), Fold::Max).ok_or_else(|| self.impossible())?;
        let mut states = self.states.clone();
        run.decide(&plan, self.network, &mut states, None);
        Ok(Explanation { assignment: Evidence::decode(&self.network.variables, &states), ln_joint })
    }

    pub(super) fn unobserved(&self) -> Vec<usize> {
        (0..self.states.len()).filter(|&node| self.states[node] == MISSING).collect()
    }

    fn observed(&self) -> impl Iterator<Item = usize> {
        (0..self.states.len()).filter(|&node| self.states[node] != MISSING)
    }

    pub(super) fn targets(&self, names: &[&str]) -> Result<Vec<usize>, BayesError> {
        let targets = self.network.dag.names.find_all(names)?;
        match repeated(&targets) {
            Some(&node) => {
                Err(BayesError::RepeatedVariable { name: self.network.dag.name(node).into() })
            }
            None => Ok(targets),
        }
    }

    /// `targets`, the evidence, and their ancestors, parents first. All other tables sum to 1.
    pub(super) fn relevant(&self, targets: &[usize]) -> Vec<usize> {
        arcs::ancestry(&self.network.dag.parents, self.observed().chain(targets.iter().copied()))
    }

    fn case(&self) -> Case<'_> {
        Case::new(self.network, &self.states)
    }

    fn sketch(&self, nodes: &[usize], kept: &[usize]) -> Sketch {
        Product { network: self.network, nodes, states: &self.states, input: &[], kept }.sketch()
    }

    /// One tree for all targets, or else one for each target that is no ancestor of another. The
    /// latter repeats work, but never joins the parents of unrelated descendants.
    fn sketches(&self, targets: &[usize]) -> Vec<Sketch> {
        let all = self.relevant(targets);
        let whole = self.sketch(&all, &[]);
        let budget = if whole.check(self.memory).is_ok() { whole.cells() } else { f64::INFINITY };
        if budget < 2.0 * CELLS_PER_PLANNED_TABLE * all.len() as f64 {
            return vec![whole];
        }
        let mut open = vec![false; self.states.len()];
        targets.iter().for_each(|&target| open[target] = self.states[target] == MISSING);
        let (mut parts, mut cost) = (Vec::new(), 0.0);
        for &target in all.iter().rev() {
            if open[target] {
                let nodes = self.relevant(&[target]);
                nodes.iter().for_each(|&node| open[node] = false);
                cost += CELLS_PER_PLANNED_TABLE * nodes.len() as f64;
                parts.push(target);
            }
            if cost > budget {
                return vec![whole];
            }
        }
        let mut sketches = Vec::new();
        for target in parts {
            let sketch = self.sketch(&self.relevant(&[target]), &[]);
            cost += sketch.cells();
            match sketch.check(self.memory) {
                Err(_) if budget.is_infinite() => return vec![sketch],
                Ok(()) if cost <= budget => sketches.push(sketch),
                _ => return vec![whole],
            }
        }
        if sketches.is_empty() { vec![whole] } else { sketches }
    }

    fn posteriors_of(&self, targets: Vec<usize>) -> Result<Posteriors<'a>, BayesError> {
        let network = self.network;
        let mut found: Vec<Option<Vec<f64>>> = vec![None; self.states.len()];
        let (mut run, mut ln_p_evidence) = (Run::default(), 0.0);
        let mut open: Vec<usize> =
            targets.iter().copied().filter(|&v| self.states[v] == MISSING).collect();
        let dependent = self.leave_out_simple(&mut open);
        let mut wanted = vec![false; found.len()];
        open.iter().for_each(|&node| wanted[node] = true);
        for sketch in self.sketches(&open) {
            let plan = sketch.plan(self.memory)?;
            ln_p_evidence =
                run.collect(&plan, &self.case(), Fold::Sum).ok_or_else(|| self.impossible())?;
            if !open.is_empty() {
                run.distribute(&plan);
            }
            for node in plan.hidden().filter(|&node| std::mem::take(&mut wanted[node])) {
                found[node] = run.marginal(&plan, node);
            }
        }
        for (node, parent) in dependent.into_iter().rev() {
            let mut marginal = vec![0.0; network.size(node)];
            for (state, weight) in found[parent].iter().flatten().enumerate() {
                let state = |v: usize| if v == parent { state as u16 } else { self.states[v] };
                let row = &network.tables[node][network.row_start(node, state)..];
                marginal.iter_mut().zip(row).for_each(|(total, value)| *total += weight * value);
            }
            found[node] = Some(normalized(marginal));
        }
        let marginal = |node: usize| {
            let observed = || certain(network.size(node), self.states[node]);
            (&network.variables[node], found[node].take().unwrap_or_else(observed))
        };
        let marginals = Marginals(targets.into_iter().map(marginal).collect());
        // Without evidence, rounding would leave something like -1e-16.
        let ln_p_evidence =
            if self.observed().next().is_some() { ln_p_evidence.min(0.0) } else { 0.0 };
        Ok(Posteriors { ln_p_evidence, marginals })
    }

    /// Takes out of `targets` those that nothing else depends on and that have one unobserved parent,
    /// which becomes a target: its distribution gives theirs. Lists them with it, children first.
    fn leave_out_simple(&self, targets: &mut Vec<usize>) -> Vec<(usize, usize)> {
        let (all, parents) = (self.relevant(targets), &self.network.dag.parents);
        let (mut needed, mut wanted) =
            (vec![false; self.states.len()], vec![false; self.states.len()]);
        targets.iter().for_each(|&node| wanted[node] = true);
        let mut simple = Vec::new();
        for &node in all.iter().rev() {
            let mut hidden = parents[node].iter().filter(|&&parent| self.states[parent] == MISSING);
            match (hidden.next(), hidden.next()) {
                (Some(&parent), None) if wanted[node] && !needed[node] => {
                    (wanted[node], wanted[parent]) = (false, true);
                    simple.push((node, parent));
                }
                _ => parents[node].iter().for_each(|&parent| needed[parent] = true),
            }
        }
        *targets = all.into_iter().filter(|&node| wanted[node]).collect();
        simple
    }

    /// The error for evidence of probability zero. It leaves out findings that play no part.
    pub(super) fn impossible(&self) -> BayesError {
        // Dropping a finding can make a plan far larger, and this is only for a message.
        const MAX_BYTES: u64 = 16 << 20;
        let (mut least, mut run) = (self.clone(), Run::default());
        for node in self.observed().take(MAX_SIFTED) {
            least.states[node] = MISSING;
            let plan = least.sketch(&least.relevant(&[]), &[]).plan(MAX_BYTES.min(self.memory));
            if !plan.is_ok_and(|plan| run.collect(&plan, &least.case(), Fold::Sum).is_none()) {
                least.states[node] = self.states[node];
            }
        }
        let finding = |node: usize| self.network.variables[node].finding(self.states[node]);
        BayesError::Impossible { conflict: least.observed().map(finding).collect() }
    }
}
