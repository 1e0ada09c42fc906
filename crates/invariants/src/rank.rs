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

mod features;
mod logistic;
mod method;
mod pairs;
mod paper;
mod parts;
mod ranker;
mod relevance;
mod slots;
mod suspects;

use faultwise_core::{DataError, InvalidSetting};

pub use self::method::{Labelled, Method};
pub use self::pairs::{Label, Pair};
pub use self::ranker::{Ranked, Ranker};
pub use self::relevance::Relevance;
pub use self::suspects::Suspects;
use crate::{ReadError, TraceError};

/// Why a ranker could not be trained or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum RankError {
    #[error(transparent)]
    Trace(#[from] TraceError),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Svm(#[from] faultwise_svm::SvmError),
    #[error(transparent)]
    Logistic(#[from] faultwise_math::LogisticError),
    #[error(
        "{revealing} of the {invariants} invariants reveal a fault, and training needs some that do and some that do not"
    )]
    OneSided { revealing: usize, invariants: usize },
}
