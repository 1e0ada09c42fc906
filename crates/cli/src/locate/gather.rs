//! The three ways to a spectrum: saved ones, other tools' coverage, and running the tests.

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

pub(super) struct Gathered {
    pub spectrum: Spectrum,
    pub root: PathBuf,
    pub left_out: Vec<(String, Omission)>,
    /// The time that the tests took, if we ran them.
    pub duration: Option<Duration>,
    /// Whether we ran the tests, and one failed.
    pub is_red: bool,
}

impl Gathered {
    /// `None` if the run was interrupted.
    pub(super) fn from(arguments: &Arguments, console: &Console) -> Result<Option<Self>> {
        let reports = arguments.junit.iter().map(Report::open).collect::<Result<Vec<_>, _>>()?;
        let here = || arguments.root.clone().unwrap_or(".".into());
        if !arguments.command.is_empty() {
            return Self::by_running(arguments, &reports, console);
        } else if arguments.coverage.is_empty() {
            let spectrum = Spectrum::open_all(&arguments.spectra, &console.progress())?;
            return Ok(Some(Self {
                spectrum,
                root: here(),
                left_out: Vec::new(),
                duration: None,
                is_red: false,
            }));
        }
        let mut joiner = Joiner::new(reports);
        let (bar, mut bytes) = (console.progress(), 0);
        for path in &arguments.coverage {
            let input = Input::open(path)?;
            let name = input.name().to_owned();
            joiner.read(Input::new(name, Watched { input, bar: &bar, bytes: &mut bytes })?)?;
        }
        drop(bar);
        Self::of(joiner.finish()?, here(), arguments).map(Some)
    }

    fn of(mut recording: Recording, root: PathBuf, arguments: &Arguments) -> Result<Self> {
        let left_out = std::mem::take(&mut recording.left_out);
        let spectrum = Spectrum::from_recording(recording, &root, arguments.with_test_code)?;
        Ok(Self { spectrum, root, left_out, duration: None, is_red: false })
    }

    #[cfg(unix)]
    fn by_running(
        arguments: &Arguments,
        reports: &[Report],
        console: &Console,
    ) -> Result<Option<Self>> {
        use std::ops::ControlFlow;

        use faultwise_io::junit::Status;
        use faultwise_runner::{Suite, SuiteError};

        let failed = reports
            .iter()
            .flat_map(|report| &report.cases)
            .filter(|case| case.status >= Status::Failed);
        let suite = Suite::new(&arguments.command)
            .timeout(arguments.timeout)
            .known_failures(failed.map(|case| &case.name));
        let suite = arguments.budget.into_iter().fold(suite, Suite::budget);
        let (interruptions, bar) = (crate::signals::Interruptions::catch()?, console.progress());
        let run = suite.run(&|progress: &Progress<'_>| {
            if interruptions.any() { ControlFlow::Break(()) } else { bar.report(progress) }
        });
        drop(bar);
        if interruptions.release() {
            return Ok(None);
        }
        let run = run.inspect_err(|error: &SuiteError| console.relay(error.output()))?;
        let (is_red, duration) = (run.is_red(), Some(run.duration));
        let root = arguments.root.clone().unwrap_or(run.root);
        Ok(Some(Self { is_red, duration, ..Self::of(run.recording, root, arguments)? }))
    }

    #[cfg(not(unix))]
    fn by_running(_: &Arguments, _: &[Report], _: &Console) -> Result<Option<Self>> {
        anyhow::bail!("running the tests needs Linux or macOS; here, give --junit and --coverage")
    }
}

/// Shows how much of the coverage has been read.
struct Watched<'a> {
    input: Input<'a>,
    bar: &'a dyn Monitor,
    bytes: &'a mut u64,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.input.read(buffer)?;
        *self.bytes += read as u64;
        _ = self.bar.report(&Progress::new("MB of coverage read", *self.bytes / 1_000_000, None));
        Ok(read)
    }
}
