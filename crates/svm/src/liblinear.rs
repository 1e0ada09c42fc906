//! LIBLINEAR's options and model files. Its data files are LIBSVM's.
//!
//! ```
//! use faultwise_svm::Learner;
//! use faultwise_svm::liblinear::{Examples, Input, Model, Options};
//!
//! let text = "+1 1:0.9 3:1\n+1 1:1 2:0.2\n-1 1:-0.8\n-1 2:-1 3:-0.5\n";
//! let examples = Examples::read(Input::new("toy", text.as_bytes())?)?;
//! let model = "-s 0 -c 10 -B 1".parse::<Options>()?.fit(&examples)?;
//!
//! let mut file = Vec::new();
//! model.write(&mut file)?;
//! assert!(file.starts_with(b"solver_type L2R_LR\nnr_class 2\n"));
//! let reloaded = Model::read(Input::new("toy.model", &file[..])?)?;
//! assert_eq!(reloaded.predict(&examples, false)?.labels, [1.0, 1.0, -1.0, -1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod model;
mod model_file;
mod options;
mod solver_type;
mod training;
mod validation;

pub use self::model::Model;
pub use self::options::Options;
pub use self::solver_type::SolverType;
pub use self::validation::{Search, Trial};
pub use crate::libsvm::{
    Examples, ExamplesError, Input, OptionError, PredictionMetrics, Predictions, ReadError,
};
