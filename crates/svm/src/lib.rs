#![doc = include_str!("../README.md")]

mod classifier;
mod error;
mod evaluate;
mod gram;
mod kernel;
#[cfg(feature = "libsvm")]
pub mod liblinear;
#[cfg(feature = "libsvm")]
pub mod libsvm;
mod linear;
mod machine;
mod one_class;
mod probability;
mod report;
mod rows;
mod scaling;
mod settings;
mod solver;
#[cfg(feature = "proptest")]
pub mod strategies;
mod svc;
mod svr;
mod train;
mod tuning;

pub use classifier::Classifier;
pub use error::SvmError;
pub use faultwise_core::learning::*;
pub use faultwise_core::prelude::*;
pub use faultwise_math::{InputView, Inputs, SparseError, SparseRow, SparseRows};
pub use kernel::{CustomKernel, Kernel};
pub use linear::{
    Coefficients, LinearClassifier, LinearRegressor, LinearReport, LinearSummary, LinearSvc,
    LinearSvr, LogisticRegression, Penalty, SvcLoss,
};
pub use machine::Machine;
pub use one_class::{OneClass, Region};
pub use report::{EquivalentParameter, Report, SolutionSummary, UnscaledColumn};
pub use rows::Row;
pub use svc::Svc;
pub use svr::{Regressor, Svr};
