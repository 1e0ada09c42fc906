#![doc = include_str!("../README.md")]

#[macro_use]
mod approximately;

#[cfg(any(
    feature = "csv",
    feature = "gc-log",
    feature = "jstat",
    feature = "prometheus",
    feature = "sysstat"
))]
pub mod read;
mod series;
pub mod trend;

pub use faultwise_core::InvalidSetting;
pub use faultwise_core::prelude::*;
pub use series::{Sample, Series, SeriesError};
