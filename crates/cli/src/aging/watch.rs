//! Samples a running process, and judges its memory use.

use std::path::Path;

use anyhow::{Context, Result};
use faultwise_aging::Sample;
use faultwise_aging::read::{Limit, Recording};
use faultwise_runner::{Fate, Target, Watch};
use serde::Serialize;

use super::{Finding, Findings, Limits, Process};
use crate::Reporter;

/// The result of [`watch`].
#[derive(Debug, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Watched {
    /// The verdict.
    pub findings: Findings,
    /// Why the recording is incomplete, if it is.
    #[serde(skip)]
    pub write_error: Option<anyhow::Error>,
}

/// Samples a process until it ends, its time is up, or `reporter` cancels. With `out`, each sample is
/// also recorded in that file as it comes.
///
/// # Errors
/// The process cannot be found, started or measured, or the recording cannot be created.
pub fn watch(
    target: Target,
    settings: &Watch,
    limits: Limits,
    out: Option<&Path>,
    reporter: &dyn Reporter,
) -> Result<Watched> {
    let is_started = matches!(target, Target::Command(_));
    let name = match &target {
        Target::Pid(pid) => pid.to_string(),
        Target::Command(command) => command.get_program().display().to_string(),
    };
    let mut watching = settings.start(target)?;
    let metric = watching.metric().to_string();
    let found = watching
        .limit()
        .map(|(bytes, file)| Limit { bytes: bytes as f64, source: file.display().to_string() });
    let limit = limits.given_or(found);
    let mut tracker = limits.leak_check(limit.as_ref()).tracker()?;

    let mut recording = None;
    if let Some(path) = out {
        let created = Recording::create(path, &metric, limit.as_ref())
            .with_context(|| format!("cannot write {}", path.display()))?;
        if let Some(older) = created.older() {
            reporter.remark(&format!("Kept the older file as {}", older.display()));
        }
        recording = Some((created, path));
    }
    reporter
        .remark(&format!("Watching process {}. Ctrl-C gives the verdict so far.", watching.pid()));

    if is_started {
        // The first reading is discarded, because the new process has not loaded its program yet.
        watching.next_reading(reporter)?;
    }
    let mut write_error = None;
    while let Some(reading) = watching.next_reading(reporter)? {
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

    let process = describe(watching.finish()?);
    let series = vec![Finding::new(&tracker, None, name, metric, limit)];
    let findings = Findings { series, process: Some(process), is_input_incomplete: false };
    Ok(Watched { findings, write_error })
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
