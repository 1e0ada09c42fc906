//! Exact and approximate inference.
//!
//! All exact inference is bucket elimination. Variables are eliminated one at a time, each in a
//! bucket: a table over that variable and its remaining neighbours. The buckets form a junction
//! tree.
//!
//! A [`plan::FactorProduct`] names the tables to multiply. It gives a [`plan::PlanOutline`], which
//! is an elimination order with a known cost, and that gives a [`plan::Plan`], which lays the
//! buckets out in memory. A [`workspace::Workspace`] then multiplies the tables into the buckets,
//! collects messages towards the root, and distributes them back. Queries, EM and the steps of a
//! dynamic network differ only in the tables that they multiply.

mod answers;
mod cell_map;
mod elimination;
mod junction_tree;
pub(crate) mod plan;
mod query;
mod sampling;
pub(crate) mod workspace;

pub use self::answers::{Explanation, Joint, Marginals, Posteriors};
pub use self::junction_tree::JunctionTree;
pub use self::query::Query;
pub use self::sampling::Estimate;
