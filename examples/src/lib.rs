//! Code that the examples share: options, fixture paths, output files and error reporting, and a
//! small web shop with a fuzzer for it.

pub mod fuzzing;
pub mod shop;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use faultwise_core::{Monitor, Progress, write_whole};
use faultwise_report::{Svg, Table, printable};
use indicatif::{ProgressBar, ProgressFinish};

/// The options of every example.
#[derive(Debug, clap::Args)]
pub struct Options {
    /// Your own data, in place of the project's
    #[arg(long, value_name = "PATH")]
    pub data: Option<PathBuf>,
    /// How many seeds to run each random method with
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    pub seeds: Option<u16>,
    /// Where to write the tables and figures [default: out/EXAMPLE]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

impl Options {
    /// Returns the path of the user's data, or else that of `fixture`, which is a path below `fixtures/`.
    pub fn data_or(&self, fixture: &str) -> PathBuf {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("fixtures");
        self.data.clone().unwrap_or_else(|| fixtures.join(fixture))
    }

    /// Creates the folder for the files of `example`. Call it before any long work.
    ///
    /// # Errors
    /// The folder cannot be created.
    pub fn out_folder(&self, example: &str) -> Result<OutFolder> {
        let path = self.out.clone().unwrap_or_else(|| Path::new("out").join(example));
        std::fs::create_dir_all(&path)
            .with_context(|| format!("cannot create {}", path.display()))?;
        Ok(OutFolder(path))
    }
}

/// The folder for the files of an example. Each file is written atomically.
#[derive(Debug)]
pub struct OutFolder(PathBuf);

impl OutFolder {
    /// Returns the folder's path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes a table as CSV.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn csv(&self, name: &str, table: &Table<'_>) -> Result<()> {
        self.write(name, |out| table.write_csv(out))
    }

    /// Writes a figure.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn svg(&self, name: &str, figure: &Svg) -> Result<()> {
        self.write(name, |out| write!(out, "{figure}"))
    }

    fn write(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let path = self.0.join(name);
        write_whole(&path, fill).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Returns a monitor that draws a progress bar on a terminal until it is dropped.
pub fn progress_bar() -> impl Monitor {
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    move |progress: &Progress<'_>| {
        bar.set_length(progress.total.unwrap_or(progress.done));
        bar.set_position(progress.done);
        ControlFlow::Continue(())
    }
}

/// Prints an example's report. On an error, it prints that and returns the exit status 2. A closed pipe
/// is not an error.
pub fn finish(report: Result<String>) -> ExitCode {
    let printed = report.and_then(|report| match writeln!(io::stdout(), "{report}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    });
    match printed {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {}", printable(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

/// Runs the Rust code in the workspace's README and docs as doc tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/learning.md")]
#[doc = include_str!("../../docs/linear.md")]
struct Readme;
