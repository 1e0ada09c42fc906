//! Validates, scales and weights the user's data.
//!
//! [`RawData`] erases the types of a data set. [`Samples`] validates it, and consists of
//! [`InputMatrix`] and [`Targets`]. A [`Scaler`] is then fitted to the training rows.

mod inputs;
mod samples;
mod scaling;
mod targets;

pub(crate) use self::inputs::InputMatrix;
pub(crate) use self::samples::{RawData, Samples};
pub use self::scaling::{Scaler, Scaling};
pub use self::targets::{ClassWeights, Target};
pub(crate) use self::targets::{Targets, most_probable};
