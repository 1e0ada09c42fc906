//! Inference within one step: the interface algorithm (Murphy 2002).
//!
//! The past enters a step as one table over the interface variables that were not observed. A step is
//! planned for what it and the step before observe, so observed variables cost nothing.

use std::sync::Arc;

use foldhash::HashMap;

use super::DynamicNetwork;
use crate::infer::plan::{Plan, Product};
use crate::infer::run::{Case, Fold, Run, certain, normalized};
use crate::limits::MEMORY;
use crate::variable::MISSING;
use crate::{BayesError, Evidence, Marginals, evidence};

/// The memory of plans is emptied at this many.
const MAX_PLANS: usize = 4096;

/// What is known after a step.
#[derive(Clone, Debug)]
pub(super) struct Belief {
    /// The state of each variable, or `MISSING`.
    pub observed: Vec<u16>,
    /// Over the rest of the interface, the first variable changing slowest.
    pub table: Vec<f64>,
    /// Its logarithms if floats cannot hold it, or nothing.
    ln_table: Vec<f64>,
}

impl Belief {
    pub(super) fn bytes(&self) -> f64 {
        (72 + 2 * self.observed.len() + 8 * (self.table.len() + self.ln_table.len())) as f64
    }
}

#[derive(Debug)]
pub(super) struct Layout {
    pub plan: Plan,
    /// The nodes of the step's slice that its belief is over.
    pub kept: Vec<usize>,
    /// The nodes of the first slice that the belief before is over.
    pub input: Vec<usize>,
    pub slice: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Stepper<'a> {
    pub dynamic: &'a DynamicNetwork,
    pub memory: u64,
    /// By the slice, and which nodes are not observed.
    layouts: HashMap<(usize, Vec<bool>), Arc<Layout>>,
    pub run: Run,
    /// The state of each node in the last step that was collected.
    pub states: Vec<u16>,
}

impl<'a> Stepper<'a> {
    pub(super) fn new(dynamic: &'a DynamicNetwork) -> Self {
        let states = vec![MISSING; dynamic.network.variables.len()];
        Self { dynamic, memory: MEMORY, layouts: HashMap::default(), run: Run::default(), states }
    }

    pub(super) fn encode(&self, evidence: &Evidence) -> Result<Vec<u16>, BayesError> {
        evidence::encode(&self.dynamic.names, &self.dynamic.variables, evidence.iter())
    }

    fn layout(&mut self, slice: usize) -> Result<Arc<Layout>, BayesError> {
        let key = (slice, self.states.iter().map(|&state| state == MISSING).collect());
        if let Some(layout) = self.layouts.get(&key) {
            return Ok(Arc::clone(layout));
        }
        let DynamicNetwork { network, slices, interface, .. } = self.dynamic;
        let hidden = |slice: usize| -> Vec<usize> {
            interface
                .iter()
                .map(|&v| slices[slice][v])
                .filter(|&node| self.states[node] == MISSING)
                .collect()
        };
        let (input, kept) = (if slice == 0 { Vec::new() } else { hidden(0) }, hidden(slice));
        let product = Product {
            network,
            nodes: &slices[slice],
            states: &self.states,
            input: &input,
            kept: &kept,
        };
        let layout =
            Arc::new(Layout { plan: product.sketch().plan(self.memory)?, kept, input, slice });
        if self.layouts.len() == MAX_PLANS {
            self.layouts.clear();
        }
        self.layouts.insert(key, Arc::clone(&layout));
        Ok(layout)
    }

    /// Collects the step numbered `step`, and gives its layout and the log-probability that it adds.
    pub(super) fn collect(
        &mut self,
        step: usize,
        before: Option<&Belief>,
        observed: &[u16],
        fold: Fold,
    ) -> Result<(Arc<Layout>, f64), BayesError> {
        let (dynamic, slice) = (self.dynamic, usize::from(before.is_some()));
        self.states.fill(MISSING);
        for (variable, before) in dynamic.interface.iter().flat_map(|&v| before.map(|b| (v, b))) {
            self.states[dynamic.slices[0][variable]] = before.observed[variable];
        }
        dynamic.slices[slice]
            .iter()
            .zip(observed)
            .for_each(|(&node, &state)| self.states[node] = state);
        let layout = self.layout(slice)?;
        let input = before.map_or(&[][..], |belief| &belief.table);
        let ln_input = before.map_or(&[][..], |belief| &belief.ln_table);
        let case = Case { input, ln_input, ..Case::new(&dynamic.network, &self.states) };
        match self.run.collect(&layout.plan, &case, fold) {
            Some(ln_p) => Ok((layout, ln_p)),
            None => {
                let found =
                    dynamic.variables.iter().zip(observed).filter(|pair| *pair.1 != MISSING);
                let found = found.map(|(variable, &state)| variable.finding(state)).collect();
                Err(BayesError::ImpossibleStep { step, found })
            }
        }
    }

    /// After collecting, what the step leaves for the next.
    pub(super) fn belief(&mut self, layout: &Layout, observed: Vec<u16>) -> Belief {
        let table = self.run.root(&layout.plan).to_vec();
        Belief { observed, table, ln_table: self.run.ln_root().to_vec() }
    }

    /// After collecting, the distribution of each variable that agrees with the root.
    pub(super) fn marginals(&mut self, layout: &Layout) -> Marginals<'a> {
        let DynamicNetwork { network, variables, slices, .. } = self.dynamic;
        self.run.distribute(&layout.plan);
        let mut marginal = |node: usize| {
            if self.states[node] != MISSING {
                return certain(network.size(node), self.states[node]);
            }
            self.run.marginal(&layout.plan, node).unwrap_or_else(|| {
                let faster = layout.kept.iter().rev().take_while(|&&other| other != node);
                let stretches = self
                    .run
                    .root(&layout.plan)
                    .chunks_exact(faster.map(|&v| network.size(v)).product());
                let mut sums = vec![0.0; network.size(node)];
                for (state, stretch) in (0..sums.len()).cycle().zip(stretches) {
                    sums[state] += stretch.iter().sum::<f64>();
                }
                normalized(sums)
            })
        };
        Marginals(
            variables
                .iter()
                .zip(&slices[layout.slice])
                .map(|(v, &node)| (v, marginal(node)))
                .collect(),
        )
    }

    /// After [`marginals`](Self::marginals), replaces the table of the belief before by the one that
    /// agrees with this step.
    pub(super) fn look_back(&self, layout: &Layout, table: &mut [f64]) {
        if table.len() > 1 {
            table.fill(0.0);
            let case = Case::new(&self.dynamic.network, &self.states);
            self.run.add_families(&layout.plan, &case, 1.0, &mut [], table);
        }
    }
}
