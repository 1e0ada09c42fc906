#![doc = include_str!("../README.md")]

mod analysis;
mod assessment;
mod check;
#[cfg(feature = "forecast")]
pub mod forecast;
#[cfg(any(
    feature = "csv",
    feature = "gc-log",
    feature = "jstat",
    feature = "prometheus",
    feature = "sysstat"
))]
pub mod read;
mod series;
#[cfg(feature = "proptest")]
pub mod strategies;
mod tracker;
pub mod trend;
mod verdict;

pub use assessment::{Assessment, Exhaustion};
pub use check::Check;
pub use faultwise_core::prelude::*;
pub use faultwise_core::{DataError, InvalidSetting, UnknownMethod, model_file};
pub use series::{Sample, Series, SeriesError};
pub use tracker::Tracker;
pub use verdict::{Reason, Verdict};
