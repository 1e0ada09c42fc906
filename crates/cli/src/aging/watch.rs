//! `faultwise aging watch`: samples a running process and judges its memory use.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use faultwise_aging::Sample;
use faultwise_aging::read::{Limit, Recording};
use faultwise_core::{Monitor, Progress};
use faultwise_runner::{Fate, Metric, Target, Watch};

use super::findings::{Finding, Findings, Process};
use super::{VerdictOptions, units};
use crate::Status;
use crate::console::Console;
use crate::output::FileKind;

/// Sample a running process and its children, then check for a leak (Linux)
#[derive(Debug, clap::Args)]
#[command(override_usage = "faultwise aging watch [OPTIONS] (--pid <N> | -- <COMMAND>...)")]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("target").required(true))]
pub(super) struct Arguments {
    /// The id of a running process. No signal is sent to it
    #[arg(long, value_name = "N", group = "target")]
    pid: Option<u32>,
    /// The time between samples
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = units::parse_time)]
    every: Duration,
    /// How long to watch [default: until the process ends, or Ctrl-C]
    #[arg(long = "for", value_name = "TIME", value_parser = units::parse_time)]
    duration: Option<Duration>,
    /// What to measure [default: the cgroup if it has a limit and holds nothing else, and no --limit
    /// is given; otherwise the process]
    #[arg(long, value_enum, ignore_case = true)]
    metric: Option<MetricName>,
    /// Record each sample as it comes, for `aging check`. An older recording is kept as FILE.1
    #[arg(long, short, alias = "output", value_name = "FILE", value_parser = crate::output::file_of(FileKind::MemoryRecording))]
    out: Option<PathBuf>,
    #[command(flatten)]
    options: VerdictOptions,
    /// A command to start, which is stopped when the watch ends. Its output goes to standard error
    #[arg(last = true, value_name = "COMMAND", group = "target")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum MetricName {
    /// The process and its children, with shared pages counted once
    Process,
    /// The working set of the cgroup that limits it
    Cgroup,
}

const EXAMPLES: &str = "\
Examples:
  faultwise aging watch --for 30m --gate --out server.csv -- ./server --port 8080
  faultwise aging watch --pid $(pidof server) --every 10s --limit 2GiB";

impl Arguments {
    fn settings(&self) -> Watch {
        let metric = match self.metric {
            Some(MetricName::Cgroup) => Some(Metric::Cgroup),
            None if self.options.limit.is_none() => None,
            _ => Some(Metric::Process),
        };
        Watch::new().every(self.every).duration(self.duration).metric(metric)
    }

    /// Returns the name of the process to watch, and how to find or start it.
    fn target(&self) -> (String, Target) {
        let Some((program, rest)) = self.command.split_first() else {
            let pid = self.pid.expect("clap requires a command or an id");
            return (pid.to_string(), Target::Pid(pid));
        };
        let mut command = Command::new(program);
        command.args(rest).stdout(io::stderr());
        if io::stdin().is_terminal() {
            // Outside the foreground group, reading the terminal would suspend it.
            command.stdin(Stdio::null());
        }
        (program.display().to_string(), Target::Command(command))
    }
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    let interrupted = crate::signals::Interruptions::catch()?;
    let (name, target) = arguments.target();
    let mut watching = arguments.settings().start(target)?;
    let metric = watching.metric().to_string();
    let found = watching
        .limit()
        .map(|(bytes, file)| Limit { bytes: bytes as f64, source: file.display().to_string() });
    let limit = arguments.options.limit_or(found);
    let mut tracker = arguments.options.check(limit.as_ref()).tracker()?;

    let mut recording = None;
    if let Some(path) = &arguments.out {
        let created = Recording::create(path, &metric, limit.as_ref())
            .with_context(|| format!("cannot write {}", path.display()))?;
        if let Some(older) = created.older() {
            console.remark(format_args!("Kept the older file as {}", older.display()));
        }
        recording = Some((created, path));
    }
    console.remark(format_args!(
        "Watching process {}. Ctrl-C gives the verdict so far.",
        watching.pid()
    ));

    let bar = console.progress();
    let monitor = |progress: &Progress<'_>| {
        if interrupted.any() { ControlFlow::Break(()) } else { bar.report(progress) }
    };
    if arguments.pid.is_none() {
        // The first reading is discarded, because the new process has not loaded its program yet.
        watching.next_reading(&monitor)?;
    }
    let mut write_error = None;
    while let Some(reading) = watching.next_reading(&monitor)? {
        let sample = Sample {
            seconds: reading.elapsed.as_micros() as f64 / 1e6,
            bytes: reading.bytes as f64,
        };
        tracker.push(sample.seconds, sample.bytes)?;
        // A write error is reported at the end, so a full disk does not lose the verdict of a long
        // soak test.
        if let Some((file, path)) = &mut recording
            && let Err(cause) = file.push(sample)
        {
            write_error =
                Some(anyhow::Error::new(cause).context(format!("cannot write {}", path.display())));
            recording = None;
        }
    }
    drop(bar);

    let process = describe(watching.finish()?);
    if process.crashed && !console.is_for_a_person() {
        console.remark(format_args!("The process {}.", process.ending));
    }
    let process = Some(process);
    let series = vec![Finding::new(&tracker, None, name, metric, limit)];
    let status = arguments.options.report(&Findings { series, process }, console)?;
    match write_error {
        Some(error) => Err(error),
        None => Ok(status),
    }
}

/// Says how the process ended, and whether that counts as a crash.
fn describe(ending: Fate) -> Process {
    let (crashed, ending) = match ending {
        Fate::Exited(status) if status.success() => (false, "ended by itself".into()),
        #[cfg(unix)]
        Fate::Exited(status)
            if std::os::unix::process::ExitStatusExt::signal(&status)
                == Some(signal_hook::consts::SIGKILL) =>
        {
            (true, "was killed by SIGKILL, as when the kernel is out of memory".into())
        }
        Fate::Exited(status) => (true, format!("failed with {status}")),
        Fate::StillRunning => (false, "still ran when the watch ended".into()),
        _ => (false, "ended during the watch; only its parent knows how".into()),
    };
    Process { crashed, ending }
}
