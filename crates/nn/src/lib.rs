#![doc = include_str!("../README.md")]

mod architecture;
mod compiled;
mod data;
mod engine;
mod error;
mod mlp;
mod network;
mod perceptron;
#[cfg(feature = "factor")]
mod rbf;
mod row_predictor;
#[cfg(feature = "proptest")]
pub mod strategies;
mod surface;
mod train;

pub use architecture::{Activation, Architecture, Loss};
pub use compiled::Real;
pub use data::{ClassWeights, Label, Numeric, Target, WholeNumber};
pub use error::NnError;
pub use faultwise_core::learning::*;
pub use faultwise_core::prelude::*;
pub use faultwise_core::{Bounded, FromStart, Gradient, Objective};
pub use faultwise_math::{InputView, Inputs, SparseError, SparseRow, SparseRows};
pub use mlp::Mlp;
pub use perceptron::Perceptron;
#[cfg(feature = "factor")]
pub use rbf::{Rbf, RbfNetwork};
pub use row_predictor::RowPredictor;
pub use surface::LossSurface;
pub use train::{Adam, History, Sgd, Trainer};
