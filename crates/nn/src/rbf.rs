//! Networks of radial basis functions.

mod basis;
mod kmeans;
mod learner;
mod network;

pub use self::learner::Rbf;
pub use self::network::RbfNetwork;
