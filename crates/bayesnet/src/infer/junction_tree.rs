//! A network compiled once for many queries.

use std::sync::Arc;

use faultwise_core::Predictor;

use super::plan::{FactorProduct, Plan};
use super::workspace::{Reduction, TableValues, Workspace};
use super::{Marginals, Posteriors};
use crate::limits::DEFAULT_MEMORY_LIMIT;
use crate::variable::MISSING;
use crate::{BayesError, Evidence, Network};

/// A junction tree for a whole network, with its working memory. It handles any evidence without
/// planning again, whereas a [`Query`](crate::Query) plans for one set of evidence and prunes the
/// nodes it does not need. Clones share the plan, so give each thread its own clone.
#[derive(Clone, Debug)]
pub struct JunctionTree<'a> {
    network: &'a Network,
    plan: Arc<Plan>,
    unobserved: Vec<u16>,
    workspace: Workspace,
}

impl<'a> JunctionTree<'a> {
    /// Compiles `network`.
    ///
    /// # Errors
    /// Fails if the tree would take more than 2 GiB.
    pub fn new(network: &'a Network) -> Result<Self, BayesError> {
        Self::with_memory_limit(network, DEFAULT_MEMORY_LIMIT)
    }

    /// Compiles `network` with a memory limit of `bytes`.
    ///
    /// # Errors
    /// Fails if the tree would take more than that.
    pub fn with_memory_limit(network: &'a Network, bytes: u64) -> Result<Self, BayesError> {
        let unobserved = vec![MISSING; network.variables.len()];
        let nodes = &network.dag.order;
        let product = FactorProduct { network, nodes, states: &unobserved, input: &[], kept: &[] };
        let plan = Arc::new(product.outline().plan(bytes)?);
        Ok(Self { network, plan, unobserved, workspace: Workspace::default() })
    }

    /// Returns the posterior of each variable that is not in the evidence.
    ///
    /// # Errors
    /// Fails if the evidence names an unknown variable or state, or is impossible.
    pub fn posteriors(
        &mut self,
        evidence: impl Into<Evidence>,
    ) -> Result<Posteriors<'a>, BayesError> {
        let Self { network, plan, unobserved, workspace } = self;
        let query = network.query(evidence)?;
        let values =
            TableValues { findings: &query.states, ..TableValues::new(network, unobserved) };
        let ln_p_evidence =
            workspace.collect(plan, &values, Reduction::Sum).ok_or_else(|| query.impossible())?;
        workspace.distribute(plan);
        let marginal =
            |node: usize| Some((&network.variables[node], workspace.marginal(plan, node)?));
        let marginals = Marginals(query.unobserved().into_iter().filter_map(marginal).collect());
        Ok(Posteriors { ln_p_evidence: ln_p_evidence.min(0.0), marginals })
    }
}

/// Predicts the most probable joint assignment of all variables.
impl Predictor<&Evidence> for Network {
    type Output = Evidence;
    type Error = BayesError;

    fn predict(&self, evidence: &Evidence) -> Result<Evidence, BayesError> {
        Ok(self.query(evidence)?.most_probable()?.assignment)
    }
}
