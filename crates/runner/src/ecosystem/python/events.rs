//! Reads the files that one pytest process and its children write. xdist starts several such *workers*.
//!
//! | File | Content |
//! |---|---|
//! | `PID.events` | an event on each line, as JSON |
//! | `PID.index` | the path and the number of marks of a source file on each line, as JSON |
//! | `PID.marks` | a byte for each line of each of those files, in their order |
//! | `PID.stack` | the stack, after a crash or a request for it |

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::suite::SuiteError;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum WorkerEvent {
    /// The tests are collected, and the worker waits for a plan.
    Collected {
        root: PathBuf,
        tests: Vec<String>,
    },
    Started {
        test: String,
    },
    /// `outcomes` has the result of each phase, subtest and retry.
    Ended {
        outcomes: Vec<String>,
        details: String,
        marks: Vec<usize>,
    },
    /// The tests import an installed copy of this file, which differs from it.
    Outdated {
        path: PathBuf,
    },
}

/// A file of JSON lines that is still being written.
struct GrowingFile {
    reader: BufReader<File>,
    line: Vec<u8>,
}

impl GrowingFile {
    fn open(path: &Path) -> Result<Self, SuiteError> {
        Ok(Self { reader: BufReader::new(File::open(path)?), line: Vec::new() })
    }

    /// Returns the next complete line, if there is one by now.
    fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>, SuiteError> {
        self.reader.read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            return Ok(None);
        }
        serde_json::from_slice(&std::mem::take(&mut self.line))
            .map_err(|cause| SuiteError::unreadable("the pytest plugin's events", cause))
    }
}

pub(super) struct Worker {
    pub(super) pid: u32,
    path: PathBuf,
    events: GrowingFile,
    index: GrowingFile,
    /// The number of marks in the files that were read from the index.
    mark_count: usize,
}

impl Worker {
    /// Opens the worker whose events are at `path`. Returns `None` for any other file.
    pub(super) fn open(path: &Path) -> Result<Option<Self>, SuiteError> {
        let pid = path.file_stem().and_then(|pid| pid.to_str()?.parse().ok());
        let (Some(pid), true) =
            (pid, path.extension().is_some_and(|extension| extension == "events"))
        else {
            return Ok(None);
        };
        let events = GrowingFile::open(path)?;
        let index = GrowingFile::open(&path.with_extension("index"))?;
        Ok(Some(Self { pid, path: path.into(), events, index, mark_count: 0 }))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn next_event(&mut self) -> Result<Option<WorkerEvent>, SuiteError> {
        self.events.next()
    }

    /// Returns the next source file that was imported, with the position of its mark for line 0.
    pub(super) fn next_file(&mut self) -> Result<Option<(PathBuf, usize)>, SuiteError> {
        let Some((path, size)) = self.index.next::<(PathBuf, usize)>()? else { return Ok(None) };
        let first_mark = self.mark_count;
        self.mark_count += size;
        Ok(Some((path, first_mark)))
    }

    /// Returns the marks that are set, which are those of the test in which the worker died.
    pub(super) fn current_marks(&self) -> Result<Vec<usize>, SuiteError> {
        let mut marks = Vec::new();
        File::open(self.path.with_extension("marks"))?
            .take(self.mark_count as u64)
            .read_to_end(&mut marks)?;
        Ok(memchr::memchr_iter(1, &marks).collect())
    }

    /// Returns why the worker died, and its stack with the innermost frame last, as in a traceback.
    pub(super) fn last_words(&self) -> String {
        let bytes = fs::read(self.path.with_extension("stack")).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let cause =
            text.lines().find(|line| line.starts_with("Fatal")).unwrap_or("Python ended abruptly");
        let frames = text.lines().rev().filter(|line| line.starts_with("  File "));
        [cause].into_iter().chain(frames).collect::<Vec<_>>().join("\n")
    }
}
