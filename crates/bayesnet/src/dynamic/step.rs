//! Inference within one time step, by the interface algorithm (Murphy 2002).
//!
//! The *interface* variables are those with a child in the next step. All that a step needs to know
//! about the past is a [`Belief`]: one table over the unobserved interface variables of the
//! previous step. The step multiplies that table with its own, and eliminates all variables except
//! its own interface, which gives the next belief.
//!
//! A step's junction tree is planned for the set of variables that are observed in it and in the
//! previous step, so observed variables cost nothing.

use std::sync::Arc;

use foldhash::HashMap;

use super::DynamicNetwork;
use crate::infer::plan::{FactorProduct, Plan};
use crate::infer::workspace::{Reduction, TableValues, Workspace, normalized, point_mass};
use crate::limits::DEFAULT_MEMORY_LIMIT;
use crate::variable::MISSING;
use crate::{BayesError, Evidence, Marginals, evidence};

/// The cache of plans is cleared when it holds this many.
const MAX_PLANS: usize = 4096;

/// The belief state after a step: everything that later steps need to know about the past.
#[derive(Clone, Debug)]
pub(super) struct Belief {
    /// The state of each variable, or `MISSING`.
    pub observed: Vec<u16>,
    /// The joint distribution of the unobserved interface variables, with the first changing
    /// slowest.
    pub table: Vec<f64>,
    /// The logarithms of `table` if its values would underflow. Otherwise it is empty.
    ln_table: Vec<f64>,
}

impl Belief {
    pub(super) fn bytes(&self) -> f64 {
        (72 + 2 * self.observed.len() + 8 * (self.table.len() + self.ln_table.len())) as f64
    }
}

/// The inference plan for one pattern of observed variables.
#[derive(Debug)]
pub(super) struct StepPlan {
    pub plan: Plan,
    /// The nodes that this step's belief covers.
    pub kept: Vec<usize>,
    /// The `_0` nodes that the previous step's belief covers.
    pub input: Vec<usize>,
    /// The slice that the step uses: 0 for the first step, and 1 for later ones.
    pub slice: usize,
}

/// Runs inference one step at a time, and caches the plans.
#[derive(Clone, Debug)]
pub(super) struct Stepper<'a> {
    pub dynamic: &'a DynamicNetwork,
    pub memory: u64,
    /// The plans, keyed by the slice and by which nodes are unobserved.
    plans: HashMap<(usize, Vec<bool>), Arc<StepPlan>>,
    pub workspace: Workspace,
    /// The state of each node in the most recently collected step.
    pub states: Vec<u16>,
}

impl<'a> Stepper<'a> {
    pub(super) fn new(dynamic: &'a DynamicNetwork) -> Self {
        let states = vec![MISSING; dynamic.network.variables.len()];
        Self {
            dynamic,
            memory: DEFAULT_MEMORY_LIMIT,
            plans: HashMap::default(),
            workspace: Workspace::default(),
            states,
        }
    }

    pub(super) fn encode(&self, evidence: &Evidence) -> Result<Vec<u16>, BayesError> {
        evidence::encode(&self.dynamic.names, &self.dynamic.variables, evidence.iter())
    }

    /// Returns the plan for `slice` with the currently observed nodes, from the cache if possible.
    fn step_plan(&mut self, slice: usize) -> Result<Arc<StepPlan>, BayesError> {
        let key = (slice, self.states.iter().map(|&state| state == MISSING).collect());
        if let Some(step_plan) = self.plans.get(&key) {
            return Ok(Arc::clone(step_plan));
        }
        let DynamicNetwork { network, slices, interface, .. } = self.dynamic;
        let hidden = |slice: usize| -> Vec<usize> {
            interface
                .iter()
                .map(|&variable| slices[slice][variable])
                .filter(|&node| self.states[node] == MISSING)
                .collect()
        };
        let input = if slice == 0 { Vec::new() } else { hidden(0) };
        let kept = hidden(slice);
        let product = FactorProduct {
            network,
            nodes: &slices[slice],
            states: &self.states,
            input: &input,
            kept: &kept,
        };
        let step_plan =
            Arc::new(StepPlan { plan: product.outline().plan(self.memory)?, kept, input, slice });
        if self.plans.len() == MAX_PLANS {
            self.plans.clear();
        }
        self.plans.insert(key, Arc::clone(&step_plan));
        Ok(step_plan)
    }

    /// Runs the collect pass for one step. Returns its plan, and the log-probability of its
    /// observations given the past.
    pub(super) fn collect(
        &mut self,
        step: usize,
        previous: Option<&Belief>,
        observed: &[u16],
        reduction: Reduction,
    ) -> Result<(Arc<StepPlan>, f64), BayesError> {
        let dynamic = self.dynamic;
        let slice = usize::from(previous.is_some());
        self.states.fill(MISSING);
        if let Some(previous) = previous {
            for &variable in &dynamic.interface {
                self.states[dynamic.slices[0][variable]] = previous.observed[variable];
            }
        }
        for (&node, &state) in dynamic.slices[slice].iter().zip(observed) {
            self.states[node] = state;
        }
        let step_plan = self.step_plan(slice)?;
        let input = previous.map_or(&[][..], |belief| &belief.table);
        let ln_input = previous.map_or(&[][..], |belief| &belief.ln_table);
        let values =
            TableValues { input, ln_input, ..TableValues::new(&dynamic.network, &self.states) };
        match self.workspace.collect(&step_plan.plan, &values, reduction) {
            Some(ln_p) => Ok((step_plan, ln_p)),
            None => {
                let found =
                    dynamic.variables.iter().zip(observed).filter(|&(_, &state)| state != MISSING);
                let found = found.map(|(variable, &state)| variable.finding(state)).collect();
                Err(BayesError::ImpossibleStep { step, found })
            }
        }
    }

    /// Returns the belief for the next step. It must follow `collect`.
    pub(super) fn belief(&mut self, step_plan: &StepPlan, observed: Vec<u16>) -> Belief {
        let table = self.workspace.root(&step_plan.plan).to_vec();
        Belief { observed, table, ln_table: self.workspace.ln_root().to_vec() }
    }

    /// Returns each variable's marginal in this step. It must follow `collect`. For smoothing, the
    /// caller first replaces the tree's root table with the smoothed belief.
    pub(super) fn marginals(&mut self, step_plan: &StepPlan) -> Marginals<'a> {
        let DynamicNetwork { network, variables, slices, .. } = self.dynamic;
        self.workspace.distribute(&step_plan.plan);
        let mut marginal = |node: usize| {
            if self.states[node] != MISSING {
                return point_mass(network.state_count(node), self.states[node]);
            }
            // A kept variable has no bucket of its own, so its marginal is summed from the root.
            self.workspace.marginal(&step_plan.plan, node).unwrap_or_else(|| {
                let faster_axes = step_plan.kept.iter().rev().take_while(|&&other| other != node);
                let blocks = self
                    .workspace
                    .root(&step_plan.plan)
                    .chunks_exact(faster_axes.map(|&other| network.state_count(other)).product());
                let mut sums = vec![0.0; network.state_count(node)];
                for (state, block) in (0..sums.len()).cycle().zip(blocks) {
                    sums[state] += block.iter().sum::<f64>();
                }
                normalized(sums)
            })
        };
        Marginals(
            variables
                .iter()
                .zip(&slices[step_plan.slice])
                .map(|(variable, &node)| (variable, marginal(node)))
                .collect(),
        )
    }

    /// Replaces the previous step's belief `table` with its posterior given this step. It must
    /// follow [`marginals`](Self::marginals).
    pub(super) fn smooth_previous(&self, step_plan: &StepPlan, table: &mut [f64]) {
        if table.len() > 1 {
            table.fill(0.0);
            let values = TableValues::new(&self.dynamic.network, &self.states);
            self.workspace.add_expected_counts(&step_plan.plan, &values, 1.0, &mut [], table);
        }
    }
}
