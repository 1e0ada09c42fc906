//! Structure learning: finding a network's arcs from data.
//!
//! Each [`StructureLearner`] finds a graph for complete data. [`HillClimb`] and [`OrderSearch`]
//! maximize a score, [`PcStable`] uses independence tests, and [`Mmhc`] combines both. They share a
//! `Problem`, which holds the indexed data and the resolved [`Constraints`]. [`Learn`] wraps any of
//! them to handle missing values and to estimate the tables.

mod climb;
mod climber;
mod constraints;
mod mmpc;
mod network_learner;
mod order;
mod orient;
mod pc;
mod problem;
mod subsets;

use std::fmt::Debug;

use faultwise_core::Monitor;

pub use self::climb::{HillClimb, Mmhc};
pub use self::constraints::Constraints;
pub use self::mmpc::{Mmpc, MmpcAction, MmpcStep};
pub use self::network_learner::Learn;
pub use self::order::OrderSearch;
pub use self::pc::PcStable;
use crate::{BayesError, Dag, Data};

/// An algorithm that learns a graph from complete data. [`Learn`] extends any implementation with
/// parameter estimation, missing values and sequences.
pub trait StructureLearner: Debug + Send + Sync {
    /// Learns a graph over the variables of `data` that satisfies `constraints`.
    ///
    /// # Errors
    /// Fails if a setting or constraint is invalid, the data has no rows or a missing value, or the
    /// monitor cancels.
    fn structure(
        &self,
        data: &Data,
        constraints: &Constraints,
        monitor: &dyn Monitor,
    ) -> Result<Dag, BayesError>;
}
