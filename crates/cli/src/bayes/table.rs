//! A table of observations, and how to read it.

use std::path::PathBuf;

use faultwise_bayesnet::{CsvReader, Data, ReadError, Sequences};

use crate::Reporter;

/// A table with a column for each variable. If either column of runs is named, its network is dynamic.
#[derive(Clone, Debug)]
pub struct Table {
    /// The file.
    pub path: PathBuf,
    /// Which columns and cells to use.
    pub reader: CsvReader,
    /// The column that identifies the run.
    pub sequence: Option<String>,
    /// The column that numbers the steps of a run.
    pub step: Option<String>,
}

impl Table {
    /// A table of independent rows, read with the default settings.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), reader: CsvReader::new(), sequence: None, step: None }
    }

    pub(super) fn has_runs(&self) -> bool {
        self.sequence.is_some() || self.step.is_some()
    }

    pub(super) fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub(super) fn read_rows(
        &self,
        reader: &CsvReader,
        reporter: &dyn Reporter,
    ) -> Result<Data, ReadError> {
        reader.read(crate::reporter::open(&self.path, reporter)?)
    }

    pub(super) fn read_runs(
        &self,
        reader: &CsvReader,
        reporter: &dyn Reporter,
    ) -> Result<Sequences, ReadError> {
        let input = crate::reporter::open(&self.path, reporter)?;
        reader.read_sequences(input, self.sequence.as_deref(), self.step.as_deref())
    }
}
