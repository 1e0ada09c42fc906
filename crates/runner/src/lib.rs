#![doc = include_str!("../README.md")]

mod cgroup;
mod child;
mod git;
mod tree;
mod watch;

pub use faultwise_core::InvalidSetting;
pub use faultwise_core::prelude::*;
pub use git::{GitError, Head, Repository};
pub use watch::{Ending, Metric, Reading, Target, Watch, WatchError, Watching};
