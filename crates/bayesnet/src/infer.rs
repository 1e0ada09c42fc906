//! Exact and approximate inference.
//!
//! All exact inference is bucket elimination. Variables are eliminated one at a time, each in a
//! bucket: a table over that variable and its remaining neighbours. Summing the variable out of its
//! bucket gives a *message*, which is multiplied into a later bucket. The buckets form a junction
//! tree, whose *root* is the last bucket.
//!
//! An inference has these stages:
//!
//! 1. A [`plan::FactorProduct`] names the tables to multiply.
//! 2. From it comes a [`plan::PlanOutline`]: an elimination order with a known cost.
//! 3. From that comes a [`plan::Plan`], which lays the buckets out in memory.
//! 4. A [`workspace::Workspace`] runs the plan. Its *collect* pass sends messages towards the root,
//!    and its *distribute* pass sends them back, which turns each bucket into a posterior.
//!
//! Queries, expectation maximization and the steps of a dynamic network differ only in the tables
//! that they multiply.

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
