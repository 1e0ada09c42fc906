//! Writing a spectrum in GZoltar's layout.

use std::io::{self, Write};
use std::path::Path;
use std::{fs, iter};

use faultwise_core::write_whole;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{Outcome, Spectrum};

const FILES: [&str; 3] = ["matrix.gz", "spectra", "tests.csv"];

impl Spectrum {
    /// Writes the spectrum into `folder`, where [`read`](Self::read) finds it again, with what its
    /// tests are called and what they said.
    ///
    /// # Errors
    /// The folder holds anything but an earlier spectrum of ours, or cannot be written.
    pub fn save(&self, folder: impl AsRef<Path>) -> io::Result<()> {
        let folder = folder.as_ref();
        Self::check_destination(folder)?;
        fs::create_dir_all(folder)?;
        // Without its matrix, a spectrum that was half replaced cannot be taken for a whole one.
        let draft = folder.join(".matrix.gz");
        write_whole(&draft, |out| self.write_matrix(out))?;
        fs::remove_file(folder.join(FILES[0])).or_else(|error| {
            if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
        })?;
        write_whole(folder.join(FILES[1]), |out| {
            iter::once("name")
                .chain(self.elements())
                .try_for_each(|name| writeln!(out, "{}", one_line(name)))
        })?;
        write_whole(folder.join(FILES[2]), |out| {
            writeln!(out, "name,outcome,runtime,stacktrace")?;
            self.tests().iter().zip(1..).try_for_each(|(test, row): (_, u64)| {
                let name = test.name().map_or_else(|| format!("test {row}"), one_line);
                let outcome = if test.outcome() == Outcome::Failed { "FAIL" } else { "PASS" };
                writeln!(out, "{name},{outcome},0,{}", test.details().replace(['\n', '\r'], "\t"))
            })
        })?;
        fs::rename(draft, folder.join(FILES[0]))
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

fn one_line(name: &str) -> String {
    name.replace(['\n', '\r'], " ")
}
