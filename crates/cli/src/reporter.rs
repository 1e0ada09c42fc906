//! How a job talks to its user while it runs.

use std::path::Path;

use faultwise_core::{Monitor, Silent};
use faultwise_io::{Input, ReadError};

/// Receives a job's progress, and what it has to say besides its result. [`Silent`] ignores it all.
pub trait Reporter: Monitor {
    /// Receives a sentence about something that the job assumed or skipped.
    fn remark(&self, text: &str);

    /// Receives a sentence about something that is probably a mistake.
    fn warning(&self, text: &str) {
        self.remark(text);
    }

    /// Receives what a test command prints, as it comes.
    fn command_output(&self, _bytes: &[u8]) {}
}

impl Reporter for Silent {
    fn remark(&self, _: &str) {}
}

/// Opens an input file. Whatever its reader skips or assumes becomes a remark.
pub(crate) fn open<'a>(path: &Path, reporter: &'a dyn Reporter) -> Result<Input<'a>, ReadError> {
    Ok(Input::open(path)?.on_note(|note| reporter.remark(&format!("note: {note}"))))
}
