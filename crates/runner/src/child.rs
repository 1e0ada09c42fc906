//! A child process that leaves nothing running behind it.

use std::io;
use std::process::{self, Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::tree::Tree;

/// How long processes may take to end by themselves once they are asked to.
const GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);

/// The leader of a new process group. Dropping it ends the group and the descendants that left it.
#[derive(Debug)]
pub(crate) struct Child {
    process: process::Child,
    pub tree: Tree,
}

impl Child {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let process = command.spawn()?;
        Ok(Self { tree: Tree::of_group(process.id()), process })
    }

    pub(crate) fn id(&self) -> u32 {
        self.process.id()
    }

    /// Call this just before dropping: once the child is waited for, its id may go to another process.
    pub(crate) fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.process.try_wait()
    }

    /// Signals every member, and tells whether all have ended within the grace period.
    fn signal_and_wait(&mut self, force: bool) -> bool {
        let (start, mut signalled) = (Instant::now(), std::collections::HashSet::new());
        while start.elapsed() < GRACE {
            self.tree.refresh();
            let pids = self.tree.pids();
            if pids.is_empty() {
                return true;
            }
            // Those that start meanwhile may be doing the others' cleaning up, so only force hits them.
            if force || signalled.is_empty() {
                pids.into_iter()
                    .filter(|&pid| signalled.insert(pid))
                    .for_each(|pid| signal(pid, force));
            }
            std::thread::sleep(POLL);
        }
        false
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.signal_and_wait(false) {
            self.signal_and_wait(true);
        }
        // Without `/proc` the tree is empty, and this is all that ends the child.
        if self.process.kill().is_ok() {
            let _ = self.process.wait();
        }
    }
}

#[cfg(unix)]
fn signal(pid: u32, force: bool) {
    use rustix::process::{Pid, Signal, kill_process};

    if let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) {
        // It may have ended already.
        let _ = kill_process(pid, if force { Signal::KILL } else { Signal::TERM });
    }
}

#[cfg(not(unix))]
fn signal(_pid: u32, _force: bool) {}
