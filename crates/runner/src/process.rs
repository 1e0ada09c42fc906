//! Child processes that leave nothing running behind them.
//!
//! A [`ProcessGroup`] owns a child and all that it starts. Its [`Tree`] follows the descendants that
//! leave the group. The [`watchdog`] ends all groups if this process is killed.

#[cfg(all(feature = "suite", unix))]
mod strays;
mod tree;
#[cfg(unix)]
mod watchdog;

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

#[cfg(all(feature = "suite", unix))]
pub(crate) use self::strays::Strays;
pub(crate) use self::tree::{Tree, field};

/// How long processes may take to end by themselves once they are asked to.
const GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    /// Asks a thread to write its stack trace. This is SIGURG, which a process ignores by default.
    #[cfg(all(feature = "suite", unix))]
    WriteStack,
    Terminate,
    Kill,
}

/// The leader of a new process group. Dropping it ends the group, and the descendants that left it.
#[derive(Debug)]
pub(crate) struct ProcessGroup {
    leader: Child,
    pub(crate) tree: Tree,
    is_finished: bool,
}

impl ProcessGroup {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        {
            std::os::unix::process::CommandExt::process_group(command, 0);
            watchdog::start();
        }
        let leader = command.spawn()?;
        #[cfg(unix)]
        watchdog::add_group(leader.id());
        Ok(Self { tree: Tree::of_group(leader.id()), leader, is_finished: false })
    }

    pub(crate) fn id(&self) -> u32 {
        self.leader.id()
    }

    /// Returns the leader's status if it has ended. Finish the group soon after that, because its id
    /// can be reused once it is empty.
    pub(crate) fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.leader.try_wait()
    }

    /// Sends `signal` to whatever still runs, and kills what is left after the grace period. Returns
    /// the leader's status.
    pub(crate) fn finish(&mut self, signal: Signal) -> io::Result<ExitStatus> {
        if !self.is_finished {
            // Listing the system's processes takes longer than a quick test, so it is avoided if possible.
            let may_have_members = self.status()?.is_none()
                || self.tree.pids().any(|pid| pid != self.id())
                || group_exists(self.id());
            if may_have_members && !self.signal_and_wait(signal) {
                self.signal_and_wait(Signal::Kill);
            }
            self.is_finished = true;
            #[cfg(unix)]
            watchdog::remove_group(self.id());
        }
        self.leader.wait()
    }

    /// Returns whether all members have ended within the grace period.
    fn signal_and_wait(&mut self, signal: Signal) -> bool {
        let deadline = Instant::now() + GRACE;
        let mut is_first_round = true;
        while self.has_members() {
            if Instant::now() > deadline {
                return false;
            }
            // A process that starts later may be cleaning up for the others, so it is only killed.
            if is_first_round || signal == Signal::Kill {
                self.send(signal);
            }
            is_first_round = false;
            std::thread::sleep(POLL);
        }
        true
    }

    fn has_members(&mut self) -> bool {
        let leader_runs = matches!(self.status(), Ok(None));
        self.tree.refresh();
        // On Linux the tree is complete. It also leaves out zombies, which keep a group in existence.
        leader_runs
            || !self.tree.is_empty()
            || (!cfg!(target_os = "linux") && group_exists(self.id()))
    }

    #[cfg(unix)]
    fn send(&mut self, signal: Signal) {
        if let Some(group) = to_pid(self.id()) {
            // It may have ended already.
            _ = rustix::process::kill_process_group(group, signal.into());
        }
        for pid in self.tree.pids_outside_group() {
            send(pid, signal);
        }
    }

    #[cfg(not(unix))]
    fn send(&mut self, _: Signal) {
        _ = self.leader.kill();
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        _ = self.finish(Signal::Terminate);
    }
}

#[cfg(unix)]
impl From<Signal> for rustix::process::Signal {
    fn from(signal: Signal) -> Self {
        match signal {
            #[cfg(feature = "suite")]
            Signal::WriteStack => Self::URG,
            Signal::Terminate => Self::TERM,
            Signal::Kill => Self::KILL,
        }
    }
}

#[cfg(unix)]
fn to_pid(pid: u32) -> Option<rustix::process::Pid> {
    rustix::process::Pid::from_raw(pid.try_into().ok()?)
}

/// Sends `signal` to one process, unless it has ended.
#[cfg(unix)]
pub(crate) fn send(pid: u32, signal: Signal) {
    if let Some(pid) = to_pid(pid) {
        _ = rustix::process::kill_process(pid, signal.into());
    }
}

#[cfg(all(feature = "suite", unix))]
pub(crate) fn is_running(pid: u32) -> bool {
    if cfg!(target_os = "linux") {
        return !Tree::under(pid).is_empty();
    }
    to_pid(pid).is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok())
}

#[cfg(unix)]
fn group_exists(id: u32) -> bool {
    to_pid(id).is_some_and(|group| rustix::process::test_kill_process_group(group).is_ok())
}

#[cfg(not(unix))]
fn group_exists(_: u32) -> bool {
    false
}
