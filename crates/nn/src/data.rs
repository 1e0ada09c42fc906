//! Validates, scales and weights the user's data.
//!
//! [`RawData`] erases the types of a data set. [`Samples`] validates it, and consists of
//! [`InputMatrix`] and [`Targets`]. For a classifier, [`OutputClasses`] says which output belongs
//! to which class.

mod classes;
mod inputs;
mod samples;
mod target;
mod targets;

pub(crate) use self::classes::OutputClasses;
pub(crate) use self::inputs::InputMatrix;
pub(crate) use self::samples::{RawData, Samples};
pub use self::target::{Label, Numeric, Target, WholeNumber};
pub use self::targets::ClassWeights;
pub(crate) use self::targets::{ExistingOutputs, Targets};
