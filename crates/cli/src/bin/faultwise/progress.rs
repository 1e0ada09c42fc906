//! The status line: a progress bar while a library reports progress, and otherwise a spinner.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use faultwise_core::{Monitor, Progress};
use indicatif::{ProgressFinish, ProgressStyle};

/// The time between redraws. Work that ends sooner shows nothing.
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

/// A handle to the line. It draws on standard error, and is `None` unless that is a terminal.
#[derive(Clone, Debug)]
pub(crate) struct StatusLine(Option<Arc<Mutex<State>>>);

/// What the line shows, shared with the thread that redraws it.
#[derive(Debug, Default)]
struct State {
    /// The last report, or `None` while the spinner is shown.
    counts: Option<Counts>,
    /// The bar that is on the screen. Dropping it clears the line.
    drawn: Option<indicatif::ProgressBar>,
    /// How many callers need the terminal for themselves.
    pauses: usize,
}

/// A progress report: `done` of `total` items, which are called `unit`.
#[derive(Clone, Debug, Default)]
struct Counts {
    unit: String,
    done: u64,
    total: Option<u64>,
}

impl StatusLine {
    pub(crate) fn new(enabled: bool) -> Self {
        let line = Self((enabled && io::stderr().is_terminal()).then(Arc::default));
        if line.0.is_some() {
            let line = line.clone();
            let start = Instant::now();
            thread::spawn(move || {
                loop {
                    thread::sleep(REDRAW_INTERVAL);
                    if let Some(mut state) = line.state() {
                        state.draw(start.elapsed());
                    }
                }
            });
        }
        line
    }

    /// Clears the line, and keeps it clear while `print` runs.
    pub(crate) fn paused<T>(&self, print: impl FnOnce() -> T) -> T {
        self.hide();
        let result = print();
        self.show();
        result
    }

    /// Undoes one call of [`hide`](Self::hide).
    pub(crate) fn show(&self) {
        if let Some(mut state) = self.state() {
            state.pauses -= 1;
        }
    }

    /// Clears the line and stops drawing it.
    pub(crate) fn hide(&self) {
        if let Some(mut state) = self.state() {
            state.pauses += 1;
            state.drawn = None;
        }
    }

    fn state(&self) -> Option<MutexGuard<'_, State>> {
        Some(self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl State {
    fn draw(&mut self, elapsed: Duration) {
        if self.pauses > 0 {
            return;
        }
        let template = match self.counts {
            Some(Counts { total: Some(_), .. }) => {
                "{bar:30} {human_pos}/{human_len} {msg}, {elapsed}"
            }
            Some(_) => "{spinner} {human_pos} {msg}, {elapsed}",
            None => "{spinner} working, {elapsed}",
        };
        let bar = self.drawn.get_or_insert_with(|| {
            let bar = indicatif::ProgressBar::no_length();
            bar.with_elapsed(elapsed).with_finish(ProgressFinish::AndClear)
        });
        let Counts { unit, done, total } = self.counts.clone().unwrap_or_default();
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        let bar = bar.clone().with_message(unit);
        bar.update(|state| {
            state.set_len(total.unwrap_or(u64::MAX));
            state.set_pos(done);
        });
    }
}

/// Shows a library's reports until it is dropped.
#[derive(Debug)]
pub(crate) struct ProgressBar(pub(crate) StatusLine);

impl Monitor for ProgressBar {
    fn report(&self, progress: &Progress<'_>) -> ControlFlow<()> {
        // `try_lock` keeps the work from waiting for a redraw or for another thread's report.
        if let Some(Ok(mut state)) = self.0.0.as_ref().map(|state| state.try_lock()) {
            let counts = state.counts.get_or_insert_default();
            progress.unit.clone_into(&mut counts.unit);
            counts.done = progress.done;
            counts.total = progress.total;
        }
        ControlFlow::Continue(())
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        if let Some(mut state) = self.0.state() {
            state.counts = None;
        }
    }
}
