//! Ranking invariants by how likely they are to reveal a fault.
//!
//! An invariant of a buggy program reveals the fault if it does not hold once the fault is fixed. A
//! [`Ranker`] learns from [`Pair`]s of buggy and fixed programs what such invariants look like, and
//! then needs only the buggy one.
//!
//! ```
//! use faultwise_invariants::Traces;
//! use faultwise_invariants::rank::Ranker;
//!
//! let traces = Traces::new().bytes("sums.csv", "n,sum\n1,0\n2,0\n3,0\n");
//! let ranker = Ranker::pretrained();
//! let suspects = ranker.method().detector().suspects(&traces)?;
//! assert_eq!(ranker.rank(&suspects)?[0].invariant.text(), "sum == 0");
//! # Ok::<(), faultwise_invariants::rank::RankError>(())
//! ```

mod error;
mod features;
mod labelled;
mod logistic;
mod method;
mod pairs;
mod paper;
mod ranker;
mod relevance;
mod slots;
mod suspects;
mod variable_roles;

pub use self::error::RankError;
pub use self::labelled::Labelled;
pub use self::method::Method;
pub use self::pairs::{Label, Pair};
pub use self::ranker::{Ranked, Ranker};
pub use self::relevance::Relevance;
pub use self::suspects::Suspects;
