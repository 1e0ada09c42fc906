//! Finds the descendants that have left both their process group and their parent, by a variable
//! that they inherit. This needs Linux.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use super::tree::Stat;
use super::watchdog::{MARKER_VARIABLE, marker};
use super::{Signal, send};

/// The descendants of some commands.
#[derive(Debug)]
pub(crate) struct Strays {
    value: String,
}

impl Strays {
    pub(crate) fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { value: format!("{}{}", marker(), COUNT.fetch_add(1, Ordering::Relaxed)) }
    }

    /// Makes the descendants of `command` recognizable.
    pub(crate) fn mark(&self, command: &mut Command) {
        command.env(MARKER_VARIABLE, &self.value);
    }

    /// Kills them. A daemon is a process in a session of its own, such as the server of sccache.
    pub(crate) fn kill(&self, spare_daemons: bool) {
        let Some(this) = Stat::of(std::process::id()) else { return };
        let entry = format!("{MARKER_VARIABLE}={}", self.value);
        for process in Stat::all() {
            if process.started < this.started || (spare_daemons && process.session != this.session)
            {
                continue;
            }
            let environment =
                fs::read(format!("/proc/{}/environ", process.pid)).unwrap_or_default();
            if environment.split(|&byte| byte == 0).any(|found| found == entry.as_bytes()) {
                send(process.pid, Signal::Kill);
            }
        }
    }
}
