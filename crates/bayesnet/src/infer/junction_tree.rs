//! A network compiled once for many queries.

use std::sync::Arc;

use faultwise_core::Predictor;

use super::plan::{Plan, Product};
use super::run::{Case, Fold, Run};
use super::{Marginals, Posteriors};
use crate::limits::MEMORY;
use crate::variable::MISSING;
use crate::{BayesError, Evidence, Network};

/// A junction tree of a whole network, with the memory to work in. It answers any evidence without
/// planning again, where a [`Query`](crate::Query) plans for one and prunes what that does not need.
/// Clones share the tree, so give each thread its own.
#[derive(Clone, Debug)]
pub struct JunctionTree<'a> {
    network: &'a Network,
    plan: Arc<Plan>,
    unobserved: Vec<u16>,
    run: Run,
}

impl<'a> JunctionTree<'a> {
    /// Compiles `network`.
    ///
    /// # Errors
    /// The tree would take more than 2 GiB.
    pub fn new(network: &'a Network) -> Result<Self, BayesError> {
        Self::within(network, MEMORY)
    }

    /// Compiles `network`, within this many bytes.
    ///
    /// # Errors
    /// The tree would take more.
    pub fn within(network: &'a Network, bytes: u64) -> Result<Self, BayesError> {
        let unobserved = vec![MISSING; network.variables.len()];
        let nodes = &network.dag.order;
        let product = Product { network, nodes, states: &unobserved, input: &[], kept: &[] };
        let plan = Arc::new(product.sketch().plan(bytes)?);
        Ok(Self { network, plan, unobserved, run: Run::default() })
    }

    /// The distribution of each variable that is not in the evidence.
    ///
    /// # Errors
    /// The evidence names an unknown variable or state, or is impossible.
    pub fn posteriors(
        &mut self,
        evidence: impl Into<Evidence>,
    ) -> Result<Posteriors<'a>, BayesError> {
        let Self { network, plan, unobserved, run } = self;
        let query = network.query(evidence)?;
        let case = Case { findings: &query.states, ..Case::new(network, unobserved) };
        let ln_p_evidence =
            run.collect(plan, &case, Fold::Sum).ok_or_else(|| query.impossible())?;
        run.distribute(plan);
        let marginal = |node: usize| Some((&network.variables[node], run.marginal(plan, node)?));
        let marginals = Marginals(query.unobserved().into_iter().filter_map(marginal).collect());
        Ok(Posteriors { ln_p_evidence: ln_p_evidence.min(0.0), marginals })
    }
}

/// Predicts the most probable state of all variables together.
impl Predictor<&Evidence> for Network {
    type Output = Evidence;
    type Error = BayesError;

    fn predict(&self, evidence: &Evidence) -> Result<Evidence, BayesError> {
        Ok(self.query(evidence)?.most_probable()?.assignment)
    }
}
