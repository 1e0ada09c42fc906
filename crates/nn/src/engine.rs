//! The forward and backward passes of a perceptron.
//!
//! Rows are processed in blocks, and each block is transposed so that every SIMD lane holds a
//! different row. A layer of three units then fills the registers as well as one of three hundred.
//! The weights are broadcast, so they need no packing or transposing in either pass.
//!
//! A [`Layout`] says where each layer's weights lie in one padded vector, the "packed weights". A
//! `Block` holds the inputs and targets of some rows, and a `Pass` holds their activations and
//! deltas. (A delta is a derivative of the loss with respect to a unit's output or weighted sum.)
//! The [`Evaluator`] sums the loss and gradient over many blocks, on several threads if that is
//! faster.

mod activations;
mod block;
mod evaluator;
#[cfg(feature = "factor")]
mod jacobian;
mod layout;
mod losses;
mod pass;
mod predict;

pub(crate) use self::activations::activate;
pub(crate) use self::block::{RowSet, TrainingData};
pub(crate) use self::evaluator::Evaluator;
#[cfg(feature = "factor")]
pub(crate) use self::jacobian::linearize;
pub(crate) use self::layout::{Layer, Layout, Purpose};
pub(crate) use self::predict::{Outputs, predict};
