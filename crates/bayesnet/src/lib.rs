#![doc = include_str!("../README.md")]

mod approximately;
mod bins;
mod count;
mod data;
mod dynamic;
mod error;
mod estimate;
mod evidence;
#[cfg(feature = "files")]
mod format;
mod graph;
mod independence;
mod infer;
mod learn;
mod limits;
mod network;
mod random;
mod sample;
mod score;
mod special;
#[cfg(feature = "proptest")]
pub mod strategies;
mod strength;
mod variable;

pub use data::{Column, Data, Sequences};
#[cfg(feature = "files")]
pub use data::{ColumnError, CsvReader};
pub use dynamic::{DynamicNetwork, Filter, Path, Track};
pub use error::BayesError;
pub use estimate::{Estimator, Fitted, Prior};
pub use evidence::Evidence;
pub use faultwise_core::prelude::*;
pub use faultwise_core::{CrossValidation, Folds, InvalidSetting, Rows, model_file};
#[cfg(feature = "files")]
pub use faultwise_io::{Input, ReadError};
#[cfg(feature = "files")]
pub use format::Format;
pub use graph::{Cpdag, Dag, Distance};
pub use independence::{Test, TestResult};
pub use infer::{Estimate, Explanation, Joint, JunctionTree, Marginals, Posteriors, Query};
pub use learn::{
    Constraints, HillClimb, Learn, Mmhc, Mmpc, MmpcAction, MmpcStep, OrderSearch, PcStable,
    StructureLearner,
};
pub use network::{Network, NetworkBuilder};
pub use random::RandomNetwork;
pub use score::{Family, Score};
pub use strength::Strength;
pub use variable::Variable;
