#![doc = include_str!("../README.md")]

mod emit;
mod history;
mod names;
#[cfg(feature = "perceptron")]
mod perceptron;
mod plan;
mod ranker;
#[cfg(feature = "formats")]
mod read;
mod replay;
#[cfg(feature = "sqlite")]
mod store;
#[cfg(feature = "proptest")]
pub mod strategies;
mod tally;

pub use emit::{EmitError, Emitted, Syntax};
pub use faultwise_core::prelude::*;
pub use faultwise_core::{InvalidSetting, UnknownMethod};
#[cfg(feature = "formats")]
pub use faultwise_io::{Input, ReadError, junit};
pub use history::{Change, History, Outcome, TestResult};
#[cfg(feature = "perceptron")]
pub use perceptron::{ChangeRisk, Depth, Observations, RiskError, RiskModel};
pub use plan::{Caution, Goal, Plan, Planned, Reason, Request};
pub use ranker::{Ranker, RankerTraining};
#[cfg(feature = "formats")]
pub use read::open_test_list;
pub use replay::{Catch, Method, Replay, ReplayError, Replayed, Saving, Scores};
#[cfg(feature = "sqlite")]
pub use store::{Recorded, Store, StoreError, StoreProblem, Submission};
