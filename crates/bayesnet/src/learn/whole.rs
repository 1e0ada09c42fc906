//! Learning a whole network: its arcs and its tables.

use std::sync::Arc;

use faultwise_core::{Learner, Monitor, Seed, Silent};

use crate::error::go_on;
use crate::{
    BayesError, Constraints, Dag, Data, Estimator, Fitted, HillClimb, Mmhc, Network, OrderSearch,
    PcStable, Prior, StructureLearner,
};

/// How often the empty cells are drawn and the graph learned again, at most.
const ROUNDS: usize = 6;

/// Learns a [`Network`] from [`Data`], or a [`DynamicNetwork`](crate::DynamicNetwork) from
/// [`Sequences`](crate::Sequences).
///
/// Where cells are empty it runs stochastic structural EM: it fills them with draws from the network
/// so far, learns a graph from the filled rows, and estimates its tables from the real ones, until
/// the graph repeats or six times.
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
    /// By [`OrderSearch`], the most accurate method.
    pub fn new() -> Self {
        Self::default()
    }

    /// By this method.
    pub fn by(method: impl StructureLearner + 'static) -> Self {
        let (constraints, estimator) = (Constraints::new(), Estimator::new());
        Self { method: Arc::new(method), constraints, estimator, seed: Seed::default() }
    }

    /// What the graph must and must not have.
    #[must_use]
    pub fn constraints(self, constraints: Constraints) -> Self {
        Self { constraints, ..self }
    }

    /// How the tables are estimated.
    #[must_use]
    pub fn estimator(self, estimator: Estimator) -> Self {
        Self { estimator, ..self }
    }

    /// The seed of the draws for empty cells. A method has a seed of its own.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// As [`fit_with`](Learner::fit_with), but also tells how estimating the tables went.
    ///
    /// # Errors
    /// A setting or constraint is invalid, there are no rows, or the monitor cancelled.
    pub fn fitted(&self, data: &Data, monitor: &dyn Monitor) -> Result<Fitted, BayesError> {
        if data.missing_cells() == 0 {
            let dag = self.method.structure(data, &self.constraints, monitor)?;
            return self.estimator.fit(&dag, data);
        }
        let (data, mut rng) = (data.sorted(), self.seed.rng());
        // Drawing needs every row to be possible, and only rough tables.
        let rough = Estimator::new().prior(Prior::Bdeu(1.0)).tolerance(1e-3);
        let mut dag = Dag::of(data.names.clone(), vec![Vec::new(); data.columns.len()])?;
        for round in 0..ROUNDS {
            go_on(monitor, "rounds", round, Some(ROUNDS))?;
            let filled = rough.fit(&dag, &data)?.network.complete(&data, &mut rng)?;
            let new = self.method.structure(&filled, &self.constraints, monitor)?;
            if std::mem::replace(&mut dag, new).cpdag() == dag.cpdag() {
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

macro_rules! learners {
    ($($method:ty),+) => {$(
        /// As [`Learn::by`] this method.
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

learners!(HillClimb, Mmhc, OrderSearch, PcStable);
