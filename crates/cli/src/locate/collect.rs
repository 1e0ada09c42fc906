//! Obtains a spectrum (which tests failed, and which lines each ran): from saved ones, from other
//! tools' coverage, or by running the tests.

use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use faultwise_core::{Monitor, Progress};
use faultwise_faultloc::Spectrum;
use faultwise_io::Input;
use faultwise_io::coverage::{Joiner, Omission, Recording};
use faultwise_io::junit::Report;

use super::Arguments;
use crate::console::Console;

/// A spectrum, and what is known about how it was obtained.
pub(super) struct Collected {
    pub spectrum: Spectrum,
    /// The folder that the elements' paths are relative to.
    pub root: PathBuf,
    /// The tests that are not in the spectrum, each with the reason.
    pub left_out: Vec<(String, Omission)>,
    /// The time that the tests took, if we ran them.
    pub duration: Option<Duration>,
    /// Whether a test failed when we ran them. It is false if the spectrum came from files.
    pub any_test_failed: bool,
}

impl Collected {
    fn new(spectrum: Spectrum, root: PathBuf) -> Self {
        Self { spectrum, root, left_out: Vec::new(), duration: None, any_test_failed: false }
    }

    fn from_recording(
        mut recording: Recording,
        root: PathBuf,
        arguments: &Arguments,
    ) -> Result<Self> {
        let left_out = std::mem::take(&mut recording.left_out);
        let spectrum = Spectrum::from_recording(recording, &root, arguments.with_test_code)?;
        Ok(Self { left_out, ..Self::new(spectrum, root) })
    }
}

/// Obtains the spectrum that the arguments ask for. Returns `None` if the user interrupted the
/// tests.
pub(super) fn collect(arguments: &Arguments, console: &Console) -> Result<Option<Collected>> {
    let reports = arguments.junit.iter().map(Report::open).collect::<Result<Vec<_>, _>>()?;
    if !arguments.command.is_empty() {
        return run_tests(arguments, &reports, console);
    }
    let root = arguments.root_or_current_folder();
    if arguments.coverage.is_empty() {
        let spectrum = Spectrum::open_all(&arguments.spectra, &console.progress())?;
        return Ok(Some(Collected::new(spectrum, root)));
    }
    let recording = read_coverage(&arguments.coverage, reports, console)?;
    Collected::from_recording(recording, root, arguments).map(Some)
}

/// Reads per-test coverage, and matches it with the outcomes in the JUnit `reports`.
fn read_coverage(paths: &[PathBuf], reports: Vec<Report>, console: &Console) -> Result<Recording> {
    let mut joiner = Joiner::new(reports);
    let progress = console.progress();
    let mut total_bytes = 0;
    for path in paths {
        let input = Input::open(path)?;
        let name = input.name().to_owned();
        let reader = ProgressReader { input, progress: &progress, total_bytes: &mut total_bytes };
        joiner.read(Input::new(name, reader)?)?;
    }
    drop(progress);
    Ok(joiner.finish()?)
}

#[cfg(unix)]
fn run_tests(
    arguments: &Arguments,
    reports: &[Report],
    console: &Console,
) -> Result<Option<Collected>> {
    use std::ops::ControlFlow;

    use faultwise_io::junit::Status;
    use faultwise_runner::Suite;

    let failed = reports
        .iter()
        .flat_map(|report| &report.cases)
        .filter(|case| case.status >= Status::Failed);
    let mut suite = Suite::new(&arguments.command)
        .timeout(arguments.timeout)
        .known_failures(failed.map(|case| &case.name));
    if let Some(budget) = arguments.budget {
        suite = suite.budget(budget);
    }

    let interruptions = crate::signals::Interruptions::catch()?;
    let bar = console.progress();
    let result = suite.run(&|progress: &Progress<'_>| {
        if interruptions.any() { ControlFlow::Break(()) } else { bar.report(progress) }
    });
    drop(bar);
    let was_interrupted = interruptions.release();
    if was_interrupted {
        return Ok(None);
    }
    if let Err(error) = &result {
        console.relay(error.output());
    }

    let run = result?;
    let any_test_failed = run.is_red();
    let root = arguments.root.clone().unwrap_or(run.root);
    let collected = Collected::from_recording(run.recording, root, arguments)?;
    Ok(Some(Collected { any_test_failed, duration: Some(run.duration), ..collected }))
}

#[cfg(not(unix))]
fn run_tests(_: &Arguments, _: &[Report], _: &Console) -> Result<Option<Collected>> {
    anyhow::bail!("running the tests needs Linux or macOS; here, give --junit and --coverage")
}

/// A reader that reports how much coverage has been read, counting earlier files too.
struct ProgressReader<'a> {
    input: Input<'a>,
    progress: &'a dyn Monitor,
    total_bytes: &'a mut u64,
}

impl Read for ProgressReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.input.read(buffer)?;
        *self.total_bytes += read as u64;
        let megabytes = *self.total_bytes / 1_000_000;
        _ = self.progress.report(&Progress::new("MB of coverage read", megabytes, None));
        Ok(read)
    }
}
