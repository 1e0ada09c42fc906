#![doc = include_str!("../README.md")]

pub mod any_float;
mod approximately;
mod ask_tell;
#[cfg(feature = "conformance")]
pub mod conformance;
mod data;
mod first;
mod folds;
mod grid;
pub mod metrics;
mod minimum;
pub mod model_file;
mod monitor;
mod names;
mod problem;
mod seed;
mod setting;
mod space;
#[cfg(feature = "proptest")]
pub mod strategies;
mod traits;
mod tuning;
mod validation;
mod whole_file;

pub use approx;
pub use ask_tell::{AskTell, TellError};
pub use data::{DataError, Dataset, Rows, Table, check_finite, check_weights};
pub use first::{all_or_first_error, first_greatest};
pub use folds::{Fold, Folds, FoldsError};
pub use grid::{GridError, GridSearch};
pub use minimum::{Checkpoint, Minimum, Stop};
pub use monitor::{Cancel, Monitor, Progress, Silent};
pub use names::{UnknownMethod, listed, method_named};
pub use ndarray;
pub use problem::{Bounded, FromStart, Gradient, Objective, Residuals, Search};
pub use seed::{Generator, Seed};
pub use setting::InvalidSetting;
pub use space::{Gene, Space, SpaceError};
pub use traits::{Learner, Optimizer, Predictor, Scorer};
pub use tuning::{TuneError, Tuned, tune, tune_with};
pub use validation::{CrossValidation, Scores, ValidationError};
pub use whole_file::write_whole;

/// Any error that can cross threads. Generic code uses it for the errors of the parts it was given.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// What every Faultwise library re-exports at its root, so that one dependency is enough.
pub mod prelude {
    pub use crate::{
        Cancel, Learner, Monitor, Optimizer, Predictor, Progress, Scorer, Seed, Silent, approx,
        ndarray,
    };
}
