#![doc = include_str!("../README.md")]

mod cma;
mod de;
mod domain;
mod error;
pub mod ga;
mod method;
mod ordering;
mod population;
mod random;
mod run;
mod settings;
#[cfg(feature = "proptest")]
pub mod strategies;

pub use cma::CmaEs;
pub use de::De;
pub use error::EvoError;
pub use faultwise_core::prelude::*;
pub use faultwise_core::{
    AskTell, Bounded, Checkpoint, Gene, Generator, InvalidSetting, Minimum, Objective, Search,
    Space, SpaceError, Stop, TellError, model_file, tune, tune_with,
};
#[doc(inline)]
pub use ga::Ga;
pub use method::Method;
pub use rand;
pub use run::{Run, State};
