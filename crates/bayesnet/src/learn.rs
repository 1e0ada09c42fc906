//! Learning a structure.

mod climb;
mod climber;
mod constraints;
mod families;
mod mmpc;
mod order;
mod orient;
mod pc;
mod subsets;
mod whole;

use std::fmt::Debug;

use faultwise_core::Monitor;

pub use self::climb::{HillClimb, Mmhc};
pub use self::constraints::Constraints;
pub use self::mmpc::{Mmpc, MmpcAction, MmpcStep};
pub use self::order::OrderSearch;
pub use self::pc::PcStable;
pub use self::whole::Learn;
use crate::{BayesError, Dag, Data};

/// A way to find the arcs that explain some data. [`Learn`] adds the parameters, empty cells and
/// sequences to any of them, yours too.
pub trait StructureLearner: Debug + Send + Sync {
    /// A graph over the variables of `data` that keeps `constraints`.
    ///
    /// # Errors
    /// A setting or constraint is invalid, the data has no rows or an empty cell, or the monitor
    /// cancelled.
    fn structure(
        &self,
        data: &Data,
        constraints: &Constraints,
        monitor: &dyn Monitor,
    ) -> Result<Dag, BayesError>;
}
