//! Real processes and real repositories.

mod git;
#[cfg(unix)]
mod output;
#[cfg(unix)]
mod own_runner;
#[cfg(target_os = "linux")]
mod watch;
#[cfg(unix)]
mod worktree;
