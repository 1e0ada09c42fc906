#![doc = include_str!("../README.md")]

mod cost;
mod error;
mod formula;
mod located;
mod method;
#[cfg(feature = "neural")]
mod neural;
mod ranking;
mod read;
mod spectrum;
#[cfg(feature = "proptest")]
pub mod strategies;
mod study;

pub use cost::Cost;
pub use error::LocateError;
pub use faultwise_core::prelude::*;
pub use faultwise_io::ReadError;
pub use formula::{Counts, Formula};
pub use located::{Located, NetworkSettings, Tuning};
pub use method::Method;
#[cfg(feature = "neural")]
pub use neural::{Bpn, Gl2Dnn, Rbfn};
pub use ranking::{Ranking, Tie};
pub use read::{FormatError, Version};
pub use spectrum::{Outcome, Spectrum, SpectrumError, Test};
pub use study::{Results, Run, Study, Summary};
