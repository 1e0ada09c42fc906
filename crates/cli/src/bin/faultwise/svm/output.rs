//! The output files of the `svm` commands, for which `-` stands for standard output.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::console::Console;
use crate::output::{self, FileKind};

/// A file to be written, or standard output.
pub(super) struct Output<'a> {
    path: &'a Path,
    kind: FileKind<'static>,
}

impl<'a> Output<'a> {
    /// Checks, before the work starts, that a file of this `kind` may be written to `path`.
    pub(super) fn new(path: &'a Path, kind: FileKind<'static>, inputs: &[&Path]) -> Result<Self> {
        let output = Self { path, kind };
        if !output.is_stdout() {
            output::check_location(path).with_context(|| path.display().to_string())?;
            output::check_not_an_input(path, inputs)?;
            output::check_replaceable(path, kind)?;
        }
        Ok(output)
    }

    pub(super) fn is_stdout(&self) -> bool {
        self.path == Path::new("-") || self.path == Path::new("/dev/stdout")
    }

    /// Writes the content. As in LIBSVM, no remark says so.
    pub(super) fn write(
        &self,
        console: &Console,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if self.is_stdout() {
            console.print(|out| fill(out))
        } else {
            output::write(self.path, self.kind, fill)
        }
    }
}

/// Returns the `given` path of a model, or by default `DATA.model` in the current folder.
pub(super) fn model_path(data: &Path, given: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = given {
        return Ok(path.to_owned());
    }
    ensure!(
        data != Path::new("-"),
        "the data comes from standard input, so the model needs a name"
    );
    let mut name = data.file_name().unwrap_or_default().to_owned();
    name.push(".model");
    Ok(name.into())
}
