//! Collects the result of a Rust test whose process has ended.

use std::fs;
use std::path::Path;

use faultwise_suite::Outcome;

use super::llvm::Mappings;
use crate::suite::{Batch, Context, Finished, SuiteError, native};

const MAX_PANICS: usize = 8;

/// A test whose process has ended.
pub(super) struct Ended<'a> {
    pub(super) test: usize,
    pub(super) outcome: Outcome,
    /// The end of what it printed.
    pub(super) output: String,
    pub(super) program: &'a Path,
    /// The folder with its profiles and stacks.
    pub(super) folder: &'a Path,
}

impl Ended<'_> {
    /// Reads the test's files, and then removes them.
    pub(super) fn finish(
        self,
        context: &Context<'_>,
        mappings: &Mappings,
    ) -> Result<Finished, SuiteError> {
        let Self { test, outcome, output, program, folder } = self;
        let covered = mappings.covered_lines(folder, program, &panic_sites(&output))?;
        let mut details = String::new();
        if outcome.fails_build() {
            details = output + &native::read_stacks(context, folder);
        }
        // If the panic is in another crate, only a backtrace tells which of the project's lines called it.
        let needs_stack_trace =
            details.contains("panicked at /") || details.contains("panicked at library/");
        // A stray process may still write there. The whole scratch folder goes in the end.
        _ = fs::remove_dir_all(folder);
        Ok(Finished { test, outcome, details, covered, needs_stack_trace })
    }
}

/// Returns the value of `RUST_BACKTRACE`. A backtrace takes a tenth of a second.
pub(super) fn backtrace_setting(batch: Batch<'_>) -> &'static str {
    if batch.with_stack_traces { "1" } else { "0" }
}

/// Returns the file and the line of the first panics in a test's `output`.
fn panic_sites(output: &str) -> Vec<(&Path, u32)> {
    let sites = output.split("panicked at ").skip(1).filter_map(|place| {
        let mut parts = place.split(':');
        Some((Path::new(parts.next()?), parts.next()?.parse().ok()?))
    });
    sites.take(MAX_PANICS).collect()
}
