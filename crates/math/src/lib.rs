#![doc = include_str!("../README.md")]

#[cfg(feature = "factor")]
pub mod factor;
mod float;
mod inputs;
pub mod lanes;
#[cfg(feature = "factor")]
mod logistic;
mod matrix;
mod minimize;
pub mod product;
mod sparse;
#[cfg(feature = "proptest")]
pub mod strategies;
mod transpose;
pub mod vector;

pub use faultwise_core::learning::*;
pub use faultwise_core::prelude::*;
pub use faultwise_core::{FromStart, Gradient, Minimum, Residuals};
// The hidden items are public only for the other Faultwise crates, and may change in any release.
#[doc(hidden)]
pub use fearless_simd;
pub use float::Float;
pub use inputs::{InputView, Inputs};
#[cfg(feature = "factor")]
pub use logistic::{Logistic, LogisticError, LogisticModel};
pub use matrix::{Matrix, MatrixView, MatrixViewMut};
pub use minimize::{Bfgs, Lbfgs, MinimizeError};
#[cfg(feature = "factor")]
pub use minimize::{LevenbergMarquardt, NormalEquations, ResidualFn, SumOfSquares};
pub use sparse::{SparseError, SparseRow, SparseRows};
#[doc(hidden)]
pub use transpose::{gather_columns, transpose};
