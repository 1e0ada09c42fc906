//! Writing a spectrum in GZoltar's layout.

use std::io::{self, Write};
use std::path::Path;
use std::{fs, iter};

use faultwise_core::write_whole;
use faultwise_io::guarded;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{Outcome, Spectrum};

const FILES: [&str; 3] = ["matrix.gz", "spectra", "tests.csv"];

impl Spectrum {
    /// Writes the spectrum into `folder`, where [`open`](Self::open) finds it again, with what its
    /// tests are called and what they said. An earlier one there is replaced only once all is written.
    ///
    /// # Errors
    /// The folder holds anything but an earlier spectrum of ours, or cannot be written.
    pub fn save(&self, folder: impl AsRef<Path>) -> io::Result<()> {
        let folder = folder.as_ref();
        Self::check_destination(folder)?;
        fs::create_dir_all(folder)?;
        let files = FILES.map(|name| (folder.join(format!(".{name}")), folder.join(name)));
        let [matrix, names, tests] = &files;
        let written = write_whole(&matrix.0, |out| self.write_matrix(out))
            .and_then(|()| write_whole(&names.0, |out| self.write_names(out)))
            .and_then(|()| write_whole(&tests.0, |out| self.write_tests(out)));
        written.inspect_err(|_| files.iter().for_each(|(draft, _)| _ = fs::remove_file(draft)))?;
        // Without its matrix, a spectrum that was half replaced cannot be taken for a whole one.
        if matrix.1.exists() {
            fs::remove_file(&matrix.1)?;
        }
        files.iter().rev().try_for_each(|(draft, file)| fs::rename(draft, file))
    }

    /// Checks that [`save`](Self::save) would not mix a spectrum with other files in `folder`.
    ///
    /// # Errors
    /// It would.
    pub fn check_destination(folder: &Path) -> io::Result<()> {
        let names = if folder.exists() {
            fs::read_dir(folder)?.collect::<io::Result<_>>()?
        } else {
            Vec::new()
        };
        let is_ours = |entry: &fs::DirEntry| {
            entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.starts_with('.') || FILES.contains(&name))
        };
        match names.iter().find(|entry| !is_ours(entry)) {
            Some(other) => Err(io::Error::other(format!(
                "it holds {}; name a new folder",
                other.file_name().display()
            ))),
            None => Ok(()),
        }
    }

    fn write_names(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut names = iter::once("name").chain(self.elements());
        names.try_for_each(|name| writeln!(out, "{}", name.replace(['\n', '\r', '\0'], " ")))
    }

    fn write_tests(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "name,outcome,runtime,stacktrace")?;
        self.tests().iter().zip(1..).try_for_each(|(test, row): (_, u64)| {
            let name = test.name().map_or_else(|| format!("test {row}"), |name| cell(name, " "));
            let outcome = if test.outcome() == Outcome::Failed { "FAIL" } else { "PASS" };
            writeln!(out, "{name},{outcome},0,{}", cell(test.details(), "\t"))
        })
    }

    fn write_matrix(&self, out: &mut dyn Write) -> io::Result<()> {
        let (mut out, blank) = (
            GzEncoder::new(out, Compression::fast()),
            "0 ".repeat(self.elements().len()).into_bytes(),
        );
        for test in self.tests() {
            let mut row = blank.clone();
            test.covered().for_each(|element| row[2 * element] = b'1');
            out.write_all(&row)?;
            out.write_all(if test.outcome() == Outcome::Failed { b"-\n" } else { b"+\n" })?;
        }
        out.finish().map(drop)
    }
}

/// `text` as a cell of CSV on one line, with `joint` for its line breaks.
fn cell(text: &str, joint: &str) -> String {
    let text = guarded(&text.replace(['\n', '\r'], joint)).into_owned();
    if text.contains([',', ';', '\t', '"']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
