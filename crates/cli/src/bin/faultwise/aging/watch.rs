//! `faultwise aging watch`: samples a running process and judges its memory use.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use faultwise::aging::watch;
use faultwise_runner::{Metric, Target, Watch};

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

    fn target(&self) -> Target {
        let Some((program, rest)) = self.command.split_first() else {
            let pid = self.pid.expect("clap requires a command or an id");
            return Target::Pid(pid);
        };
        let mut command = Command::new(program);
        command.args(rest).stdout(io::stderr());
        if io::stdin().is_terminal() {
            // Outside the foreground group, reading the terminal would suspend it.
            command.stdin(Stdio::null());
        }
        Target::Command(command)
    }
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    let interrupted = crate::signals::Interruptions::catch()?;
    let Arguments { out, options, .. } = arguments;
    let reporter = console.reporter().until(&interrupted);
    let watched = watch(
        arguments.target(),
        &arguments.settings(),
        options.limits(),
        out.as_deref(),
        &reporter,
    )?;
    drop(reporter);
    if let Some(process) = &watched.findings.process
        && process.crashed
        && !console.is_for_a_person()
    {
        console.remark(format_args!("The process {}.", process.ending));
    }
    let status = options.report(&watched.findings, console)?;
    match watched.write_error {
        Some(error) => Err(error),
        None => Ok(status),
    }
}
