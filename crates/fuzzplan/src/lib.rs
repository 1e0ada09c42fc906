#![doc = include_str!("../README.md")]

mod error;
mod explain;
mod goal;
mod limits;
mod log;
#[cfg(feature = "formats")]
mod log_file;
mod plan;
#[cfg(feature = "proptest")]
pub mod strategies;

pub use error::FuzzError;
pub use explain::{
    Combination, Covariate, Effect, Estimate, Explain, Explanation, Forecast, OptionEffect, Trend,
    Verdict,
};
pub use faultwise_bayesnet as bayesnet;
pub use faultwise_core::prelude::*;
pub use faultwise_core::{InvalidSetting, model_file};
#[cfg(feature = "formats")]
pub use faultwise_io::{Input, ReadError};
pub use goal::Goal;
pub use log::Log;
#[cfg(feature = "formats")]
pub use log_file::LogReader;
pub use plan::{Planner, Planning, Trial};
