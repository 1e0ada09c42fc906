//! Running a perceptron forwards and backwards.
//!
//! Rows are taken a block at a time, with each vector lane holding another row. A layer of three
//! units then fills the registers as well as one of three hundred, and the weights, being broadcast,
//! need no packing or transposing in either direction.

mod block;
mod evaluator;
#[cfg(feature = "factor")]
mod jacobian;
mod layout;
mod losses;
mod pass;
mod predict;
mod units;

pub(crate) use self::block::{Examples, Selection};
pub(crate) use self::evaluator::Evaluator;
#[cfg(feature = "factor")]
pub(crate) use self::jacobian::linearize;
pub(crate) use self::layout::{Layer, Layout, Purpose};
pub(crate) use self::predict::{Outputs, predict};
pub(crate) use self::units::activate;
