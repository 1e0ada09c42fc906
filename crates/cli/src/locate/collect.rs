//! Obtains a spectrum (which tests failed, and which lines each ran): from saved ones, from other
//! tools' coverage, or by running the tests.

use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::Result;
use faultwise_core::{Monitor, Progress};
use faultwise_faultloc::{SourceTree, Spectrum};
use faultwise_io::Input;
use faultwise_io::coverage::{Joiner, Recording};
use faultwise_io::junit::Report;

use super::{Located, Settings, Source};
use crate::Reporter;

/// Returns the result without a ranking, and the project's source files.
pub(super) fn collect(
    settings: &Settings,
    reporter: &dyn Reporter,
) -> Result<(Located, SourceTree)> {
    let root = settings.root_or_current_folder();
    let sources = SourceTree::new(root);
    match &settings.source {
        #[cfg(unix)]
        Source::Command(suite) => run_tests(suite.clone(), settings, reporter),
        Source::Coverage { junit, coverage } => {
            let recording = read_coverage(junit, coverage, reporter)?;
            Ok((from_recording(recording, &sources, settings)?, sources))
        }
        Source::Spectra(paths) => {
            Ok((Located::new(Spectrum::open_all(paths, reporter)?, root, settings.method), sources))
        }
    }
}

fn from_recording(
    mut recording: Recording,
    sources: &SourceTree,
    settings: &Settings,
) -> Result<Located> {
    let left_out = std::mem::take(&mut recording.left_out);
    let notes = std::mem::take(&mut recording.notes);
    let spectrum = Spectrum::from_recording(recording, sources.clone(), settings.with_test_code)?;
    Ok(Located { left_out, notes, ..Located::new(spectrum, sources.root(), settings.method) })
}

#[cfg(unix)]
fn run_tests(
    mut suite: faultwise_runner::Suite,
    settings: &Settings,
    reporter: &dyn Reporter,
) -> Result<(Located, SourceTree)> {
    use faultwise_runner::suite::{self, Notice};

    use super::{PlainRun, Verdict};

    if let Some(root) = &settings.root {
        suite = suite.root(root);
    }
    let suite = suite.measure_if_green(settings.save.is_some());
    let run = suite.run_with(reporter, &mut |notice| match notice {
        Notice::Output(bytes) => reporter.command_output(bytes),
        Notice::Silence(time) => reporter.warning(&format!(
            "`{suite}` has printed nothing for {time:?}; to stop a test that hangs, set a timeout"
        )),
        _ => {}
    })?;
    let verdict = match run.verdict {
        suite::Verdict::Passed => Verdict::Passed,
        suite::Verdict::Failed => Verdict::Failed,
        suite::Verdict::Undecided => Verdict::Undecided,
    };
    let mut located = from_recording(run.recording, &run.sources, settings)?;
    located.run = Some(PlainRun {
        verdict,
        stopped: run.stop.map(|stop| stop.to_string()),
        passed: run.passed,
        failures: run.failures,
        duration: run.duration,
    });
    Ok((located, run.sources))
}

/// Reads per-test coverage, and matches it with the outcomes in the JUnit reports.
fn read_coverage(
    junit: &[PathBuf],
    coverage: &[PathBuf],
    progress: &dyn Monitor,
) -> Result<Recording> {
    let mut joiner = Joiner::new(junit.iter().map(Report::open).collect::<Result<Vec<_>, _>>()?);
    let mut total_bytes = 0;
    for path in coverage {
        let input = Input::open(path)?;
        let name = input.name().to_owned();
        let reader = ProgressReader { input, progress, total_bytes: &mut total_bytes };
        joiner.read(Input::new(name, reader)?)?;
    }
    Ok(joiner.finish()?)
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
