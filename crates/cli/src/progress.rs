//! A library's progress reports, as a bar.

use std::ops::ControlFlow;
use std::time::Duration;

use faultwise_core::{Monitor, Progress};
use indicatif::{ProgressFinish, ProgressStyle};

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(200);

/// Draws on standard error, and only if that is a terminal.
#[derive(Debug)]
pub(crate) struct ProgressBar(indicatif::ProgressBar);

impl ProgressBar {
    pub(crate) fn new(wanted: bool) -> Self {
        let bar = if wanted {
            indicatif::ProgressBar::no_length()
        } else {
            indicatif::ProgressBar::hidden()
        };
        Self(bar.with_finish(ProgressFinish::AndClear))
    }
}

impl Monitor for ProgressBar {
    fn report(&self, progress: &Progress<'_>) -> ControlFlow<()> {
        let bar = &self.0;
        if bar.is_hidden() || bar.elapsed() < PATIENCE {
            return ControlFlow::Continue(());
        }
        let new_unit = bar.message() != progress.unit;
        if new_unit {
            let template = match progress.total {
                Some(_) => "{bar:30} {human_pos}/{human_len} {msg}, {elapsed}",
                None => "{spinner} {human_pos} {msg}, {elapsed}",
            };
            bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        }
        bar.update(|state| {
            state.set_len(progress.total.unwrap_or(u64::MAX));
            state.set_pos(progress.done);
        });
        if new_unit {
            bar.set_message(progress.unit.to_owned());
        }
        ControlFlow::Continue(())
    }
}
