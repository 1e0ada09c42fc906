//! The file that `aging watch` writes: CSV, below a few comment lines that say what was measured.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{FormatError, Limit, Measured};
use crate::Sample;

// Each of the comment lines starts with one of these prefixes.
const VERSION: &str = "# faultwise aging recording version ";
const METRIC: &str = "# metric: ";
const LIMIT: &str = "# limit: ";
const LIMIT_SOURCE: &str = " bytes from ";

/// Writes samples as they come, so that the file can be read while it grows, or after the writer
/// was killed.
#[derive(Debug)]
pub struct Recording {
    file: File,
    older: Option<PathBuf>,
}

impl Recording {
    /// Starts a recording of `metric` at `path`. An overwritten recording could not be recovered,
    /// so an existing file at `path` is kept under the first free name of `PATH.1`, `PATH.2` and so
    /// on.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn create(path: impl AsRef<Path>, metric: &str, limit: Option<&Limit>) -> io::Result<Self> {
        // A separator or quote would start a cell of its own in a spreadsheet.
        let plain = |text: &str| text.replace(|c: char| c.is_control() || ",;|\"".contains(c), " ");
        let mut head = format!("{VERSION}1\n{METRIC}{}\n", plain(metric));
        if let Some(Limit { bytes, source }) = limit {
            head += &format!("{LIMIT}{bytes}{LIMIT_SOURCE}{}\n", plain(source));
        }
        let path = path.as_ref();
        let taken = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0);
        let mut numbered = (1_u64..).map(|number| path.with_added_extension(number.to_string()));
        let older =
            if taken { numbered.find(|name| fs::symlink_metadata(name).is_err()) } else { None };
        if let Some(older) = &older {
            fs::rename(path, older)?;
        }
        let mut file = File::create(path)?;
        file.write_all((head + "seconds,bytes\n").as_bytes())?;
        Ok(Self { file, older })
    }

    /// The new path of the file that was at this recording's path before, if there was one.
    pub fn older(&self) -> Option<&Path> {
        self.older.as_deref()
    }

    /// Adds a sample, in one write and without a buffer.
    ///
    /// # Errors
    /// It cannot be written. The samples before it stay readable.
    pub fn push(&mut self, sample: Sample) -> io::Result<()> {
        self.file.write_all(format!("{},{}\n", sample.seconds, sample.bytes).as_bytes())
    }
}

pub(super) fn is_recording(text: &str) -> bool {
    text.starts_with(VERSION)
}

/// Drops a recording's last line if it is incomplete, as after a full disk. Other files are unchanged.
pub(super) fn without_cut_off_sample(text: &str) -> &str {
    if is_recording(text) { text.trim_end_matches(|c| c != '\n' && c != '\r') } else { text }
}

/// Takes the metric and limit from the lines above a recording's header.
pub(super) fn describe(title: &[String], measured: &mut Measured) -> Result<(), FormatError> {
    let field = |label: &str| title.iter().find_map(|line| line.strip_prefix(label));
    match field(VERSION) {
        None => return Ok(()),
        Some("1") => {}
        Some(found) => return Err(FormatError::Newer { found: found.into() }),
    }
    if let Some(metric) = field(METRIC) {
        measured.metric = metric.into();
    }
    let limit = field(LIMIT).and_then(|limit| limit.split_once(LIMIT_SOURCE));
    measured.limit =
        limit.and_then(|(bytes, source)| Limit::if_positive(bytes.parse().ok()?, source));
    Ok(())
}
