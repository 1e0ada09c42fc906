//! Real processes and real repositories.

mod git;
#[cfg(target_os = "linux")]
mod watch;
