//! One process group, whose output goes to a file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process_group, test_kill_process_group, waitid,
};

use super::SuiteError;

/// How long a group has to save its coverage once it is asked to end.
const GRACE: Duration = Duration::from_secs(1);
/// How much of the end of a log is read.
const TAIL_BYTES: u64 = 32 << 10;

/// Dropping it ends the whole group.
pub(super) struct Job {
    child: Child,
    /// Hangs up when the leader has ended. That leaves it unreaped, so its id stays ours.
    ended: Receiver<()>,
    status: Option<ExitStatus>,
}

impl Job {
    /// Starts `command`. Its errors go to `log`, and its output too unless `output` is given.
    pub(super) fn start(
        command: &mut Command,
        log: &Path,
        output: Option<&Path>,
    ) -> Result<Self, SuiteError> {
        let log = File::create(log)?;
        let output = output.map_or_else(|| log.try_clone(), File::create)?;
        let child =
            command.process_group(0).stdin(Stdio::null()).stdout(output).stderr(log).spawn();
        let child = child.map_err(|cause| SuiteError::Start {
            program: command.get_program().display().to_string(),
            cause,
        })?;
        let (pid, (sender, ended)) = (Pid::from_child(&child), mpsc::channel());
        let job = Self { child, ended, status: None };
        std::thread::Builder::new().spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            while matches!(waitid(WaitId::Pid(pid), options), Err(Errno::INTR)) {}
            drop(sender);
        })?;
        Ok(job)
    }

    /// Waits up to `time`, and says whether the leader has ended.
    pub(super) fn has_ended(&self, time: Duration) -> bool {
        self.ended.recv_timeout(time) != Err(RecvTimeoutError::Timeout)
    }

    /// Ends whatever still runs, and gives the leader's status.
    pub(super) fn finish(&mut self) -> io::Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        // Signals fail where the group is already gone.
        let (group, running) = (Pid::from_child(&self.child), !self.has_ended(Duration::ZERO));
        let deadline = Instant::now() + GRACE;
        if running {
            _ = kill_process_group(group, Signal::TERM);
        }
        if !(running && self.has_ended(GRACE)) {
            _ = kill_process_group(group, Signal::KILL);
        }
        let status = *self.status.insert(self.child.wait()?);
        // The id of a group is not given out again while it has members.
        while running && test_kill_process_group(group).is_ok() {
            if Instant::now() > deadline {
                _ = kill_process_group(group, Signal::KILL);
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(status)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

/// The end of a log, from the start of a line.
pub(super) fn tail(log: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    let skipped = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.split_once('\n').filter(|_| skipped > 0).map_or(&*text, |(_, whole)| whole).to_owned())
}

/// Kills the processes whose environment has `entry`: those of ours that left their group.
pub(super) fn kill_marked(entry: &str) {
    for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(pid) =
            process.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?))
        else {
            continue;
        };
        let environment = std::fs::read(process.path().join("environ")).unwrap_or_default();
        if environment.split(|&byte| byte == 0).any(|found| found == entry.as_bytes()) {
            _ = rustix::process::kill_process(pid, Signal::KILL);
        }
    }
}
