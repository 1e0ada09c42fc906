//! The files that the commands write. Their names are positional, and so easily mixed up.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use faultwise_svm::libsvm::Input;

use crate::console::Console;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Data,
    Model,
    Ranges,
    Predictions,
}

impl Content {
    /// What the first lines of a file show it to hold, if that is worth more than predictions.
    fn of(path: &Path) -> Option<Self> {
        let mut lines = Input::open(path).ok()?.into_lines();
        while let Some(line) = lines.next_line().ok()?.filter(|line| line.number <= 10_000) {
            let text = line.text().ok()?;
            if line.number == 1 && text.contains([',', ';']) {
                return Some(Self::Data);
            }
            let mut words = text.split_ascii_whitespace();
            match (words.next(), words.next()) {
                (Some("svm_type"), _) => return Some(Self::Model),
                (Some("x" | "y"), None) => return Some(Self::Ranges),
                (Some(label), Some(cell)) if label.parse::<f64>().is_ok() && cell.contains(':') => {
                    return Some(Self::Data);
                }
                _ => {}
            }
        }
        None
    }

    fn name(self) -> &'static str {
        ["data", "a model", "ranges", "predictions"][self as usize]
    }
}

/// A file to be written, or standard output for `-`.
pub(super) struct Output<'a>(&'a Path);

impl<'a> Output<'a> {
    /// Refuses to replace one of the `inputs`, or a file that holds something other than `content`.
    pub(super) fn new(path: &'a Path, content: Content, inputs: &[&Path]) -> Result<Self> {
        let output = Self(path);
        if !output.is_standard() && path.is_file() {
            if let Some(held) = Content::of(path).filter(|&held| held != content).map(Content::name)
            {
                bail!(
                    "{} would be replaced, but it holds {held}; name another file",
                    path.display()
                );
            }
            crate::output::spare_inputs(path, inputs)?;
        }
        Ok(output)
    }

    pub(super) fn is_standard(&self) -> bool {
        self.0 == Path::new("-")
    }

    /// Writes the file whole or not at all.
    pub(super) fn write(
        &self,
        console: &Console,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if self.is_standard() {
            return console.print(|out| fill(out));
        }
        faultwise_core::write_whole(self.0, fill)
            .with_context(|| format!("cannot write {}", self.0.display()))
    }
}
