//! The options for estimating probability tables, which `learn` and `fit` share.

use faultwise_bayesnet::{Estimator, Prior};

/// The prior with which the probability tables are estimated.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Estimating the tables")]
pub(super) struct EstimationOptions {
    /// The equivalent sample size of each table's BDeu prior; 0 is maximum likelihood
    #[arg(long, value_name = "ROWS", default_value_t = 1.0)]
    prior: f64,
    /// Instead, add this count to each cell; 1 is Laplace smoothing
    #[arg(long, value_name = "COUNT", conflicts_with = "prior")]
    pseudocount: Option<f64>,
}

impl EstimationOptions {
    pub(super) fn estimator(&self) -> Estimator {
        let prior = match self.pseudocount {
            Some(count) => Prior::PerCell(count),
            None => Prior::Bdeu(self.prior),
        };
        Estimator::new().prior(prior)
    }
}
