//! From the user's tables to checked, scaled and weighted rows.

mod inputs;
mod samples;
mod scaling;
mod targets;

pub(crate) use self::inputs::Source;
pub(crate) use self::samples::{RawData, Samples};
pub use self::scaling::{Scaler, Scaling};
pub use self::targets::{ClassWeights, Target};
pub(crate) use self::targets::{Targets, most_probable};
