#![doc = include_str!("../README.md")]

mod architecture;
mod compiled;
mod data;
mod engine;
mod error;
mod mlp;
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
pub use data::{ClassWeights, Scaler, Scaling, Target};
pub use error::NnError;
pub use faultwise_core::prelude::*;
pub use faultwise_core::{
    Bounded, CrossValidation, DataError, Dataset, Folds, FromStart, Gene, Gradient, InvalidSetting,
    Objective, Rows, Space, Stop, metrics, model_file, tune, tune_with,
};
pub use faultwise_math::{InputView, Inputs, SparseError, SparseRow, SparseRows};
pub use mlp::Mlp;
pub use perceptron::Perceptron;
#[cfg(feature = "factor")]
pub use rbf::{Rbf, RbfNetwork};
pub use row_predictor::RowPredictor;
pub use surface::LossSurface;
pub use train::{Adam, History, Sgd, Trainer};
