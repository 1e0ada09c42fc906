//! Radial basis function (RBF) networks with Gaussian units.
//!
//! [`Rbf`] places the centres by k-means, chooses one width for all Gaussians, and solves for the
//! output weights by ridge regression. The result is an [`RbfNetwork`]. Both use a `Basis` to
//! compute the distances from rows to centres.

mod basis;
mod kmeans;
mod learner;
mod network;

pub use self::learner::Rbf;
pub use self::network::RbfNetwork;
