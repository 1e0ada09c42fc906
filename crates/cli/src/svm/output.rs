//! The files that the commands write. Their names are positional, and so easily mixed up.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use faultwise_svm::libsvm::Input;

use crate::console::Console;

/// A file to be written, or standard output for `-`.
pub(super) struct Output<'a>(&'a Path);

impl<'a> Output<'a> {
    /// Refuses to replace a data file, or with anything but a model, a model.
    pub(super) fn new(path: &'a Path, is_model: bool) -> Result<Self> {
        let output = Self(path);
        if !output.is_standard()
            && path.is_file()
            && let Ok(input) = Input::open(path)
        {
            let mut lines = input.into_lines();
            for _ in 0..100 {
                let Ok(Some(line)) = lines.next_line() else { break };
                let mut words = line.text().unwrap_or_default().split_ascii_whitespace();
                let held = match (words.next(), words.next()) {
                    (Some("svm_type"), _) if is_model => break,
                    (Some("svm_type"), _) => "a model",
                    (Some(label), Some(cell))
                        if label.parse::<f64>().is_ok() && cell.contains(':') =>
                    {
                        "data"
                    }
                    _ => continue,
                };
                bail!(
                    "{} would be replaced, but it holds {held}; name another file",
                    path.display()
                );
            }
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
