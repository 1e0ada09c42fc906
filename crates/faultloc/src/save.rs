//! Writing a spectrum in GZoltar's layout.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use faultwise_core::write_whole_folder;
use faultwise_io::{Input, guarded};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{Outcome, Spectrum};

const MATRIX_FILE: &str = "matrix.gz";
const NAMES_FILE: &str = "spectra";
const TESTS_FILE: &str = "tests.csv";
const NAMES_HEADER: &str = "name";
const TESTS_HEADER: &str = "name,outcome,runtime,stacktrace";
/// How much of an existing file is read to tell whether it belongs to a spectrum.
const START_BYTES: u64 = 4096;

impl Spectrum {
    /// Writes the spectrum into `folder`, with the names and failure output of its tests, so that
    /// [`open`](Self::open) can read it again. An earlier spectrum there is replaced atomically.
    ///
    /// # Errors
    /// The folder holds anything but an earlier spectrum and hidden files, or cannot be written.
    pub fn save(&self, folder: impl AsRef<Path>) -> io::Result<()> {
        Self::check_destination(folder.as_ref())?;
        write_whole_folder(folder, &[MATRIX_FILE, NAMES_FILE, TESTS_FILE], |name, out| match name {
            MATRIX_FILE => self.write_matrix(out),
            NAMES_FILE => self.write_names(out),
            _ => self.write_tests(out),
        })
    }

    /// Checks that [`save`](Self::save) would neither replace another kind of file in `folder`, nor
    /// mix the spectrum with other files.
    ///
    /// # Errors
    /// It would do either.
    pub fn check_destination(folder: &Path) -> io::Result<()> {
        if !folder.exists() {
            return Ok(());
        }
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name();
            if !name.as_encoded_bytes().starts_with(b".") && !is_saved_file(&entry.path()) {
                return Err(io::Error::other(format!(
                    "it holds {}, which is not part of a saved spectrum; name another folder, or \
                     delete it first",
                    name.display()
                )));
            }
        }
        Ok(())
    }

    fn write_names(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{NAMES_HEADER}")?;
        for name in self.elements() {
            writeln!(out, "{}", name.replace(['\n', '\r', '\0'], " "))?;
        }
        Ok(())
    }

    fn write_tests(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{TESTS_HEADER}")?;
        for (index, test) in self.tests().iter().enumerate() {
            let name = match test.name() {
                Some(name) => csv_cell(name, " "),
                None => format!("test {}", index + 1),
            };
            let outcome = if test.outcome() == Outcome::Failed { "FAIL" } else { "PASS" };
            writeln!(out, "{name},{outcome},0,{}", csv_cell(test.details(), "\t"))?;
        }
        Ok(())
    }

    fn write_matrix(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = GzEncoder::new(out, Compression::fast());
        let zeros = "0 ".repeat(self.elements().len()).into_bytes();
        for test in self.tests() {
            let mut row = zeros.clone();
            for element in test.covered() {
                row[2 * element] = b'1';
            }
            out.write_all(&row)?;
            out.write_all(if test.outcome() == Outcome::Failed { b"-\n" } else { b"+\n" })?;
        }
        out.finish()?;
        Ok(())
    }
}

/// Whether `path` has the name of a file that `save` writes, and is empty or starts like that file.
fn is_saved_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    if ![MATRIX_FILE, NAMES_FILE, TESTS_FILE].iter().any(|saved| name == *saved) {
        return false;
    }
    // A save that was killed can leave a link to a file that it had not yet written.
    if !path.exists() {
        return true;
    }
    let mut start = Vec::new();
    let is_readable =
        Input::open(path).is_ok_and(|file| file.take(START_BYTES).read_to_end(&mut start).is_ok());
    if !is_readable {
        return false;
    }
    if name == MATRIX_FILE {
        return start.iter().all(|byte| b"01+- \r\n".contains(byte));
    }
    let header = if name == NAMES_FILE { NAMES_HEADER } else { TESTS_HEADER };
    String::from_utf8_lossy(&start).lines().next().is_none_or(|first| first == header)
}

/// Formats `text` as a CSV cell on one line, with `line_separator` in place of its line breaks.
fn csv_cell(text: &str, line_separator: &str) -> String {
    let text = guarded(&text.replace(['\n', '\r'], line_separator)).into_owned();
    if text.contains([',', ';', '\t', '"']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
