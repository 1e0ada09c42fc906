//! LIBSVM's files and options.
//!
//! ```
//! use faultwise_svm::libsvm::{Examples, Input, Model, Options};
//! use faultwise_svm::Learner;
//!
//! let text = "+1 1:0.9 3:1\n+1 1:1 2:0.2\n-1 1:-0.8\n-1 2:-1 3:-0.5\n";
//! let examples = Examples::read(Input::new("toy", text.as_bytes())?)?;
//! let model = "-t 0 -c 10".parse::<Options>()?.fit(&examples)?;
//!
//! let mut file = Vec::new();
//! model.write(&mut file)?;
//! assert!(file.starts_with(b"svm_type c_svc\nkernel_type linear\n"));
//! let reloaded = Model::read(Input::new("toy.model", &file[..])?)?;
//! assert_eq!(reloaded.predict(&examples, false)?.labels, [1.0, 1.0, -1.0, -1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Index `i` of a file is column `i - 1`. Index 0, which some programs write, is column
//! 4,294,967,294.

mod error;
mod examples;
mod header;
mod model;
mod number;
mod options;
mod plain_line;
mod predictions;
mod read_model;
mod scaling;
mod svm_type;
mod training;
mod write_model;

pub use faultwise_io::{Input, ReadError};

pub use self::error::ExamplesError;
pub use self::examples::Examples;
pub(crate) use self::examples::{MISSING_LAST_NEWLINE, words};
pub(crate) use self::header::{Header, HeaderFormat};
pub use self::model::{Fitted, Model};
pub use self::number::PrintfG;
pub(crate) use self::number::parse_finite;
pub use self::options::{OptionError, Options};
pub(crate) use self::options::{ValidValues, weighted_class};
pub use self::predictions::{PredictionMetrics, Predictions};
pub use self::scaling::Scaling;
pub use self::svm_type::SvmType;
