#![doc = include_str!("../README.md")]

mod catalog;
mod caution;
mod change;
mod emit;
mod file_kind;
mod history;
mod id_map;
mod listed;
mod names;
mod paths;
#[cfg(feature = "perceptron")]
mod perceptron;
mod plan;
mod ranker;
#[cfg(feature = "formats")]
mod read;
mod replay;
mod result;
mod sample;
#[cfg(feature = "sqlite")]
mod store;
#[cfg(feature = "proptest")]
pub mod strategies;
mod test_name;

pub use caution::Caution;
pub use change::Change;
pub use emit::{EmitError, Emitted, Syntax};
pub use faultwise_core::prelude::*;
pub use faultwise_core::{InvalidSetting, UnknownMethod};
#[cfg(feature = "formats")]
pub use faultwise_io::{Input, ReadError, junit};
pub use faultwise_suite::Outcome;
pub use history::History;
#[cfg(feature = "perceptron")]
pub use perceptron::{ChangeRisk, Depth, Observations, RiskError, RiskModel};
pub use plan::{Goal, Plan, PlannedTest, Reason, Request};
pub use ranker::{Ranker, RankerTraining, TrainingError};
#[cfg(feature = "formats")]
pub use read::{CsvHistory, open_test_list};
pub use replay::{Method, Recall, Replay, ReplayError, ReplayResult, Saving, Scores};
pub use result::TestResult;
#[cfg(feature = "sqlite")]
pub use store::{BuildCheck, Recorded, Store, StoreError, StoreProblem, Submission};
