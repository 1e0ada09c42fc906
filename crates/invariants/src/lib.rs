#![cfg_attr(feature = "record", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "record"),
    doc = "Infers likely invariants from traces, and checks runs against them."
)]

mod catalogue;
mod check;
mod detect;
mod equation;
mod error;
mod fact;
mod form;
mod frame;
mod invariants;
mod literal;
mod point;
#[cfg(feature = "rank")]
pub mod rank;
#[cfg(feature = "record")]
pub mod record;
#[cfg(feature = "proptest")]
pub mod strategies;
mod term;
mod trace;
mod value;

pub use faultwise_core::prelude::*;
pub use faultwise_core::{InvalidSetting, UnknownMethod, model_file};
pub use faultwise_io::ReadError;

pub use self::check::{Checked, Outcome, Verdict};
pub use self::detect::Detector;
pub use self::error::{Note, TraceError};
pub use self::invariants::{Invariant, Invariants};
pub use self::trace::Traces;
