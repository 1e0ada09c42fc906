//! Learns a complete network: both its structure and its tables.

use std::sync::Arc;

use faultwise_core::{Learner, Monitor, Seed, Silent};

use crate::error::report_progress;
use crate::{
    BayesError, Constraints, Dag, Data, Estimator, Fitted, HillClimb, Mmhc, Network, OrderSearch,
    PcStable, Prior, StructureLearner,
};

/// The maximum number of rounds of structural EM.
const MAX_ROUNDS: usize = 6;

/// Learns a [`Network`] from [`Data`], or a [`DynamicNetwork`](crate::DynamicNetwork) from
/// [`Sequences`](crate::Sequences).
///
/// If values are missing, it runs stochastic structural expectation maximization (EM). Each round
/// fills them with draws from the current network, and learns a graph from the filled rows. The
/// rounds stop when the graph repeats, or after six. The tables are then estimated from the
/// original rows.
#[derive(Clone, Debug)]
pub struct Learn {
    method: Arc<dyn StructureLearner>,
    pub(crate) constraints: Constraints,
    estimator: Estimator,
    seed: Seed,
}

impl Default for Learn {
    fn default() -> Self {
        Self::by(OrderSearch::new())
    }
}

impl Learn {
    /// Creates a learner that uses [`OrderSearch`], the most accurate method.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates a learner that finds the structure with `method`.
    pub fn by(method: impl StructureLearner + 'static) -> Self {
        let constraints = Constraints::new();
        let estimator = Estimator::new();
        Self { method: Arc::new(method), constraints, estimator, seed: Seed::default() }
    }

    /// Sets the constraints on the graph.
    #[must_use]
    pub fn constraints(self, constraints: Constraints) -> Self {
        Self { constraints, ..self }
    }

    /// Sets how the tables are estimated.
    #[must_use]
    pub fn estimator(self, estimator: Estimator) -> Self {
        Self { estimator, ..self }
    }

    /// Sets the seed for filling missing values. The structure learner has its own seed.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Like [`fit_with`](Learner::fit_with), but also returns the log-likelihood and the EM
    /// statistics.
    ///
    /// # Errors
    /// Fails if a setting or constraint is invalid, there are no rows, or the monitor cancels.
    pub fn fitted(&self, data: &Data, monitor: &dyn Monitor) -> Result<Fitted, BayesError> {
        if data.missing_cells() == 0 {
            let dag = self.method.structure(data, &self.constraints, monitor)?;
            return self.estimator.fit(&dag, data);
        }
        let data = data.sorted();
        let mut rng = self.seed.rng();
        // Drawing the missing values needs only rough tables, so the tolerance is loose. It needs a
        // prior, so that no row has probability zero.
        let rough = Estimator::new().prior(Prior::Bdeu(1.0)).tolerance(1e-3);
        let mut dag = Dag::from_parents(data.names.clone(), vec![Vec::new(); data.columns.len()])?;
        for round in 0..MAX_ROUNDS {
            report_progress(monitor, "rounds", round, Some(MAX_ROUNDS))?;
            let filled = rough.fit(&dag, &data)?.network.impute(&data, &mut rng)?;
            let previous = dag.cpdag();
            dag = self.method.structure(&filled, &self.constraints, monitor)?;
            if dag.cpdag() == previous {
                break;
            }
        }
        self.estimator.fit_with(&dag, &data, monitor)
    }
}

impl Learner<Data> for Learn {
    type Model = Network;
    type Error = BayesError;

    fn fit(&self, data: &Data) -> Result<Network, BayesError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(&self, data: &Data, monitor: &dyn Monitor) -> Result<Network, BayesError> {
        Ok(self.fitted(data, monitor)?.network)
    }
}

macro_rules! impl_learner {
    ($($method:ty),+) => {$(
        /// Learns a whole network, as [`Learn::by`] does with this method.
        impl Learner<Data> for $method {
            type Model = Network;
            type Error = BayesError;

            fn fit(&self, data: &Data) -> Result<Network, BayesError> {
                self.fit_with(data, &Silent)
            }

            fn fit_with(&self, data: &Data, monitor: &dyn Monitor) -> Result<Network, BayesError> {
                Learn::by(Clone::clone(self)).fit_with(data, monitor)
            }
        }
    )+};
}

impl_learner!(HillClimb, Mmhc, OrderSearch, PcStable);
