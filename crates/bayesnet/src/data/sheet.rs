//! A CSV table together with its file name, for error messages.

use faultwise_core::BoxError;
use faultwise_io::table::Table;
use faultwise_io::{Input, ReadError};

/// A table, and the name of its file.
pub(super) struct Sheet {
    pub name: String,
    pub table: Table,
}

impl Sheet {
    pub(super) fn read(input: Input<'_>) -> Result<Self, ReadError> {
        Ok(Self { name: input.name().to_owned(), table: Table::read(input)? })
    }

    pub(super) fn error(&self, cause: impl Into<BoxError>) -> ReadError {
        ReadError::new(&self.name, cause)
    }

    /// An error that names the line of `row`.
    pub(super) fn error_in(&self, row: usize, cause: impl Into<BoxError>) -> ReadError {
        self.error(cause).at_line(self.table.line(row))
    }

    pub(super) fn column(&self, name: &str) -> Result<usize, ReadError> {
        self.table.column(name).map_err(|cause| self.error(cause))
    }

    pub(super) fn columns(&self, names: &[String]) -> Result<Vec<usize>, ReadError> {
        names.iter().map(|name| self.column(name)).collect()
    }
}
