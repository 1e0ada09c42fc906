//! Sampling a process's memory at a steady pace.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fmt, io};

use faultwise_core::{InvalidSetting, Monitor, Progress};

use crate::cgroup::Cgroup;
use crate::process::{ProcessGroup, Tree};

/// The longest that a cancelled watch, or the end of its process, goes unnoticed.
const MAX_SLEEP: Duration = Duration::from_millis(100);

/// What to watch.
#[derive(Debug)]
pub enum Target {
    /// A process that runs already. It is never signalled.
    Pid(u32),
    /// A command to start, and to end with the watch.
    Command(Command),
}

/// What to measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The proportional set size of the process and its descendants, which counts shared pages once.
    Process,
    /// The working set of the control group whose limit binds the process.
    Cgroup,
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Process => "proportional set size (PSS) of the process and its children",
            Self::Cgroup => "working set of the process's cgroup",
        })
    }
}

/// Why a process cannot be watched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum WatchError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("watching a process's memory needs Linux")]
    Unsupported,
    #[error("no process with the id {pid} is running")]
    NoProcess { pid: u32 },
    #[error("cannot start {program:?}: {cause}")]
    Start { program: PathBuf, cause: io::Error },
    #[error("the process is in no cgroup that has a memory limit")]
    NoCgroup,
    #[error("cannot read the memory or state of process {pid}: {cause}")]
    Read { pid: u32, cause: io::Error },
}

/// The settings of a watch.
#[derive(Clone, Debug)]
pub struct Watch {
    every: Duration,
    duration: Option<Duration>,
    metric: Option<Metric>,
}

impl Default for Watch {
    fn default() -> Self {
        Self { every: Duration::from_secs(1), duration: None, metric: None }
    }
}

impl Watch {
    /// A reading each second, until the process ends.
    pub fn new() -> Self {
        Self::default()
    }

    /// The time between readings: a millisecond or more.
    #[must_use]
    pub fn every(self, every: Duration) -> Self {
        Self { every, ..self }
    }

    /// Ends the watch after this long.
    #[must_use]
    pub fn duration(self, duration: impl Into<Option<Duration>>) -> Self {
        Self { duration: duration.into(), ..self }
    }

    /// What to measure. By default it is the cgroup if that has a limit and holds no other
    /// processes, whose growth would be blamed on this one; otherwise it is the process.
    #[must_use]
    pub fn metric(self, metric: impl Into<Option<Metric>>) -> Self {
        Self { metric: metric.into(), ..self }
    }

    /// Finds or starts the process.
    ///
    /// # Errors
    /// A setting is out of range, or the process cannot be found, started or measured as asked.
    pub fn start(&self, target: Target) -> Result<Watching, WatchError> {
        let every = self.every.as_secs_f64();
        InvalidSetting::require("every", every, every >= 0.001, "at least 0.001 seconds")?;
        if !cfg!(target_os = "linux") {
            return Err(WatchError::Unsupported);
        }
        // A child starts in our group, so this is known before anything runs.
        let member = if let Target::Pid(pid) = target { pid } else { std::process::id() };
        let mut tree = Tree::under(member);
        if !tree.root_runs() {
            return Err(WatchError::NoProcess { pid: member });
        }
        let cgroup = match (self.metric, Cgroup::limiting(member)) {
            (Some(Metric::Cgroup), group) => Some(group.ok_or(WatchError::NoCgroup)?),
            (None, Some(group)) => {
                tree.refresh();
                let mut ours: HashSet<u32> = tree.pids().collect();
                ours.insert(std::process::id());
                group.holds_only(&ours).then_some(group)
            }
            _ => None,
        };
        let subject = match target {
            Target::Pid(pid) => Subject::Found(pid, tree),
            Target::Command(mut command) => {
                Subject::Started(ProcessGroup::spawn(&mut command).map_err(|cause| {
                    WatchError::Start { program: command.get_program().into(), cause }
                })?)
            }
        };
        Ok(Watching {
            settings: self.clone(),
            subject,
            cgroup,
            start: Instant::now(),
            due: Duration::ZERO,
            readings: 0,
        })
    }
}

#[derive(Debug)]
enum Subject {
    Found(u32, Tree),
    Started(ProcessGroup),
}

/// Memory in use at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// The time since the watch started.
    pub elapsed: Duration,
    /// The value of the watch's [`Metric`].
    pub bytes: u64,
}

/// The state of the process when its watch ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// It still ran. If the watch had started it, the watch then ended it.
    StillRunning,
    /// The command had ended, by itself or by someone else's signal.
    Exited(ExitStatus),
    /// The process given by its id had ended. Only its parent knows how.
    Gone,
}

/// A watch under way.
#[derive(Debug)]
pub struct Watching {
    settings: Watch,
    subject: Subject,
    cgroup: Option<Cgroup>,
    start: Instant,
    due: Duration,
    readings: u64,
}

impl Watching {
    /// The id of the process.
    pub fn pid(&self) -> u32 {
        match &self.subject {
            Subject::Found(pid, _) => *pid,
            Subject::Started(child) => child.id(),
        }
    }

    /// What the readings measure.
    pub fn metric(&self) -> Metric {
        if self.cgroup.is_some() { Metric::Cgroup } else { Metric::Process }
    }

    /// The kernel's limit on that metric, if it has one, and the file that states it.
    pub fn limit(&self) -> Option<(u64, PathBuf)> {
        self.cgroup.as_ref().map(|group| (group.limit, group.limit_file()))
    }

    /// Waits for the next reading. There is none once the time is up, the process has ended, or
    /// `monitor` stops the watch.
    ///
    /// # Errors
    /// The memory cannot be read, as for another user's process.
    pub fn next_reading(&mut self, monitor: &dyn Monitor) -> Result<Option<Reading>, WatchError> {
        let Watch { every, duration, .. } = self.settings;
        let total = duration.map(|duration| duration.div_duration_f64(every) as u64 + 1);
        let end = duration.unwrap_or(Duration::MAX);
        loop {
            let progress = Progress::new("samples", self.readings, total);
            if monitor.report(&progress).is_break() || !self.tree().root_runs() {
                return Ok(None);
            }
            if let Some(wait) = self.due.min(end).checked_sub(self.start.elapsed()) {
                std::thread::sleep(wait.min(MAX_SLEEP));
                continue;
            } else if self.due > end {
                return Ok(None);
            }
            let elapsed = self.start.elapsed();
            // Readings that were missed are not made up for.
            self.due = self.due.saturating_add(every).max(elapsed);
            self.tree().refresh();
            let bytes = match &self.cgroup {
                Some(group) => group.working_set(),
                None => self.tree().memory(),
            };
            // A process that ends during a reading leaves part of one.
            if self.tree().root_runs() {
                let bytes = bytes.map_err(|cause| WatchError::Read { pid: self.pid(), cause })?;
                self.readings += 1;
                return Ok(Some(Reading { elapsed, bytes }));
            }
        }
    }

    /// Ends the watch, and whatever it started.
    ///
    /// # Errors
    /// The command's exit status cannot be read.
    pub fn finish(mut self) -> Result<Fate, WatchError> {
        let pid = self.pid();
        Ok(match &mut self.subject {
            Subject::Found(_, tree) if tree.root_runs() => Fate::StillRunning,
            Subject::Found(..) => Fate::Gone,
            Subject::Started(child) => {
                let status = child.status().map_err(|cause| WatchError::Read { pid, cause })?;
                status.map_or(Fate::StillRunning, Fate::Exited)
            }
        })
    }

    fn tree(&mut self) -> &mut Tree {
        match &mut self.subject {
            Subject::Found(_, tree) => tree,
            Subject::Started(child) => &mut child.tree,
        }
    }
}
