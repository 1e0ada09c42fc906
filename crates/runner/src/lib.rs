#![doc = include_str!("../README.md")]

mod cgroup;
#[cfg(all(feature = "suite", unix))]
mod ecosystem;
mod git;
mod process;
#[cfg(all(feature = "suite", unix))]
pub mod suite;
mod watch;

pub use faultwise_core::InvalidSetting;
pub use faultwise_core::prelude::*;
#[cfg(all(feature = "suite", unix))]
pub use faultwise_io::coverage;
pub use git::{ChangedFiles, GitError, Head, Repository};
#[cfg(all(feature = "suite", unix))]
pub use suite::{Suite, SuiteError, SuiteRun, TestRunner, Worktree};
pub use watch::{Fate, Metric, Reading, Target, Watch, WatchError, Watching};
