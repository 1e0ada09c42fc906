//! Inference.
//!
//! All exact inference is one computation. A [`plan`] eliminates variables one at a time, each in a
//! bucket that spans it and its neighbours; the buckets form a junction tree. A [`run`] multiplies
//! tables into the buckets, collects towards the root and distributes back. Queries, EM and each step
//! of a dynamic network differ only in the tables that they plan over.

mod answers;
mod elimination;
mod junction_tree;
mod map;
pub(crate) mod plan;
mod query;
pub(crate) mod run;
mod sampling;

pub use self::answers::{Explanation, Joint, Marginals, Posteriors};
pub use self::junction_tree::JunctionTree;
pub use self::query::Query;
pub use self::sampling::Estimate;
