//! Shows on the console what a job of the library reports.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use anstream::adapter::StripBytes;
use faultwise::Reporter;
use faultwise_core::{Monitor, Progress};

use crate::console::Console;
use crate::progress::ProgressBar;
use crate::signals::Interruptions;

pub(crate) struct ConsoleReporter<'a> {
    console: &'a Console,
    bar: ProgressBar,
    interruptions: Option<&'a Interruptions>,
    relay: Mutex<Relay>,
}

/// The state of passing on a command's output.
#[derive(Default)]
struct Relay {
    /// Removes terminal codes, which may span two chunks.
    stripper: StripBytes,
    /// Whether the last line is incomplete. The status line is hidden meanwhile, or it would erase that.
    is_within_line: bool,
}

impl<'a> ConsoleReporter<'a> {
    pub(crate) fn new(console: &'a Console) -> Self {
        Self { console, bar: console.progress(), interruptions: None, relay: Mutex::default() }
    }

    /// Cancels the job once one of the `interruptions` has come.
    pub(crate) fn until(mut self, interruptions: &'a Interruptions) -> Self {
        self.interruptions = Some(interruptions);
        self
    }

    /// Completes the last line of the command's output, so that something else can be printed.
    fn end_line(&self) {
        if self.relay.lock().unwrap_or_else(PoisonError::into_inner).is_within_line {
            self.command_output(b"\n");
        }
    }
}

impl Monitor for ConsoleReporter<'_> {
    fn report(&self, progress: &Progress<'_>) -> ControlFlow<()> {
        if self.interruptions.is_some_and(Interruptions::any) {
            return ControlFlow::Break(());
        }
        self.bar.report(progress)
    }
}

impl Reporter for ConsoleReporter<'_> {
    fn remark(&self, text: &str) {
        self.end_line();
        self.console.remark(text);
    }

    fn warning(&self, text: &str) {
        self.end_line();
        self.console.warning(text);
    }

    fn command_output(&self, bytes: &[u8]) {
        if self.console.is_quiet() {
            return;
        }
        let mut relay = self.relay.lock().unwrap_or_else(PoisonError::into_inner);
        let mut text = Vec::with_capacity(bytes.len());
        for part in relay.stripper.strip_next(bytes) {
            text.extend_from_slice(part);
        }
        let Some(&last) = text.last() else { return };
        if !relay.is_within_line {
            self.bar.0.hide();
        }
        // There is nowhere left to report that standard error is closed.
        _ = io::stderr().write_all(&text);
        relay.is_within_line = last != b'\n';
        if !relay.is_within_line {
            self.bar.0.show();
        }
    }
}

impl Drop for ConsoleReporter<'_> {
    fn drop(&mut self) {
        self.end_line();
    }
}
