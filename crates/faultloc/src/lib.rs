#![doc = include_str!("../README.md")]

mod coarse;
mod cost;
mod error;
mod formula;
mod localization;
mod localizer;
mod method;
#[cfg(feature = "neural")]
mod neural;
mod project;
mod ranker;
mod ranking;
mod read;
mod save;
mod spectrum;
#[cfg(feature = "proptest")]
pub mod strategies;
mod study;

pub use coarse::{Coarse, Granularity};
pub use cost::Cost;
pub use error::LocateError;
pub use faultwise_core::prelude::*;
pub use faultwise_core::{InvalidSetting, UnknownMethod, model_file};
pub use faultwise_io::ReadError;
#[cfg(feature = "coverage")]
pub use faultwise_io::{Input, coverage, junit};
pub use faultwise_source::{SourceFile, SourceTree};
pub use faultwise_suite::{Location, Outcome};
pub use formula::{Counts, Formula};
pub use localization::{Localization, NetworkSettings, Tuning};
pub use localizer::{Evidence, Localizer};
pub use method::Method;
#[cfg(feature = "neural")]
pub use neural::{Bpn, Gl2Dnn, Rbfn};
pub use project::{Project, SourceLocation, failure_message};
pub use ranker::{Cause, Ranker};
#[cfg(feature = "training")]
pub use ranker::{KnownFault, RankerTraining};
pub use ranking::{Ranking, Tie};
pub use read::{FormatError, Version};
pub use spectrum::{Spectrum, SpectrumError, Test};
pub use study::{Results, Run, Study, Summary};
