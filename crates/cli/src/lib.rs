//! Each job of the `faultwise` command as one function, with a result that serializes to the JSON that
//! the command prints.
//!
//! ```
//! use faultwise::locate::{self, Settings, Source};
//!
//! # let spectrum = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/faultloc/tcas-v1");
//! let settings = Settings::new(Source::Spectra(vec![spectrum.into()]));
//! let located = locate::locate(&settings, &faultwise::Silent)?;
//! let (element, _) = located.ranked().next().expect("a test failed");
//! println!("Read {} first", located.spectrum.name(element));
//! assert_eq!(serde_json::to_value(&located)?["failing"], 132);
//! # Ok::<(), faultwise::Error>(())
//! ```
//!
//! | Command | Functions |
//! |---|---|
//! | `locate` | [`locate::locate`] |
//! | `select` | [`select::record`], [`select::order`], [`select::import`], [`select::merge`], [`select::replay`] |
//! | `aging` | [`aging::check`], [`aging::forecast`], [`aging::watch`] |
//! | `invariants` | [`invariants::infer`], [`invariants::check`], [`invariants::rank`], [`invariants::train`] |
//! | `bayes` | [`bayes::learn`], [`bayes::fit`], [`bayes::query`], [`bayes::track`] |
//! | `fuzz` | [`fuzz::explain`], [`fuzz::plan`] |
//! | `svm` | those of [`faultwise_svm::libsvm`] and [`faultwise_svm::liblinear`] |
//!
//! The crates whose types these take and return are re-exported. A job can fail in many crates, so its
//! [`Error`] is that of `anyhow`, which can be downcast to the cause.

pub mod aging;
pub mod bayes;
pub mod fuzz;
pub mod invariants;
pub mod locate;
mod reporter;
pub mod select;
mod similar_values;

pub use anyhow::{Error, Result};
pub use faultwise_core::{Monitor, Progress, Seed, Silent};
pub use reporter::Reporter;
pub use {
    faultwise_aging, faultwise_bayesnet, faultwise_faultloc, faultwise_fuzzplan,
    faultwise_invariants, faultwise_runner, faultwise_svm, faultwise_testselect,
};
