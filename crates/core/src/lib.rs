#![doc = include_str!("../README.md")]

pub mod any_float;
mod approximately;
mod ask_tell;
mod calibration;
mod classifier;
#[cfg(feature = "conformance")]
pub mod conformance;
mod data;
mod deterministic;
mod folds;
mod grid;
mod importance;
pub mod metrics;
mod minimum;
pub mod model_file;
mod monitor;
mod names;
mod out_of_fold;
mod problem;
mod seed;
mod setting;
mod space;
#[cfg(feature = "proptest")]
pub mod strategies;
mod traits;
mod transform;
mod tuning;
mod validation;
mod whole_file;

pub use approx;
pub use ask_tell::{AskTell, TellError};
pub use calibration::{Calibrated, CalibratedModel, CalibrationError, Isotonic, Sigmoid};
pub use classifier::{ClassOutput, ClassPredictor, Classes, encode_labels};
pub use data::{DataError, Dataset, Rows, Table, check_finite, check_weights};
pub use deterministic::{all_or_first_error, argmax};
pub use folds::{Fold, Folds, FoldsError};
pub use grid::{GridError, GridSearch};
pub use importance::{Importance, permutation_importance};
pub use minimum::{Checkpoint, Minimum, Stop};
pub use monitor::{Cancel, Monitor, Progress, Silent};
pub use names::{UnknownMethod, method_named, quoted_list};
pub use ndarray;
pub use out_of_fold::{OutOfFold, ValidationError};
pub use problem::{Bounded, FromStart, Gradient, Objective, Residuals, Search};
pub use seed::{Generator, Seed};
pub use setting::InvalidSetting;
pub use space::{Gene, Space, SpaceError};
pub use traits::{Learner, Optimizer, Predictor, Scorer};
pub use transform::{
    ColumnStatistics, FittedPipeline, Impute, Imputer, MinMax, OneHot, OneHotEncoder, Pipeline,
    PipelineError, Scaler, Scaling, Standardize, Transform, Transformer,
};
pub use tuning::{TuneError, Tuned, tune, tune_with};
pub use validation::{CrossValidation, Scores};
pub use whole_file::{write_whole, write_whole_folder};

/// A boxed error that can be sent between threads. Generic code uses it to hold the errors of the
/// caller's learners, scorers and optimizers.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The items that every Faultwise library re-exports at its root, so that users need only one
/// dependency.
pub mod prelude {
    pub use crate::{
        Cancel, Learner, Monitor, Optimizer, Predictor, Progress, Scorer, Seed, Silent, approx,
        ndarray,
    };
}

/// The items that the crates of learners re-export at their root: everything that is needed to
/// preprocess, evaluate, tune and save a model.
pub mod learning {
    pub use crate::{
        Calibrated, CalibratedModel, ClassOutput, ClassPredictor, Classes, CrossValidation,
        DataError, Dataset, FittedPipeline, Folds, Gene, GridSearch, Impute, Imputer,
        InvalidSetting, MinMax, OneHot, OneHotEncoder, OutOfFold, Pipeline, PipelineError, Rows,
        Scaler, Scaling, Space, Standardize, Stop, Transform, Transformer, TuneError, Tuned,
        ValidationError, encode_labels, metrics, model_file, permutation_importance, tune,
        tune_with,
    };
}
