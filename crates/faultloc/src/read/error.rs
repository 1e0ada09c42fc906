//! The ways in which the files of a spectrum can be invalid.

/// The cause of a [`ReadError`](crate::ReadError), which adds the file and the line. Columns are
/// counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum FormatError {
    #[error(
        "it has no `{file}`; a spectrum is a folder with `matrix` and `spectra`, or with \
         GZoltar's `matrix.txt` and `spectra.csv`"
    )]
    Missing { file: &'static str },
    #[error("it has no `faults`, which lists the names of the faulty elements")]
    NoFaults,
    #[error("it is neither a folder with `matrix` and `spectra`, nor a tar archive of one")]
    NotAnArchive,
    #[error("the archive is cut off or damaged: {cause}")]
    BrokenArchive { cause: String },
    #[error("its files that are not part of a spectrum take more than the limit of 4 GiB")]
    OtherFiles,
    #[error("{other} could be meant as well; remove one of them")]
    Ambiguous { other: String },
    #[error("it holds {count} spectra, such as {first}; unpack it, and name those that you mean")]
    SeveralSpectra { count: usize, first: String },
    #[error("it holds the version {version} twice")]
    VersionTwice { version: String },
    #[error(
        "a spreadsheet has split the names into columns; use the file as GZoltar wrote it, with \
         one name on each line"
    )]
    SavedBySpreadsheet,
    #[error("it holds no {what}")]
    Empty { what: &'static str },
    #[error("the row has {found} columns, but the one in line {first_line} has {expected}")]
    Ragged { found: usize, expected: usize, first_line: u64 },
    #[error("the row has {columns} columns, but {names_file} names {names} elements")]
    NameCount { columns: usize, names: usize, names_file: String },
    #[error("column {column} holds `{found}`, but must be 0 or 1")]
    Cell { column: usize, found: String },
    #[error("the outcome is `{found}`, but must be + (passed) or - (failed)")]
    Outcome { found: String },
    #[error("the row ends in `{found}` after {columns} columns, without an outcome (+ or -)")]
    NoOutcome { columns: usize, found: String },
    #[error("the file is cut off: its last row stops after {columns} columns, without an outcome")]
    CutOff { columns: usize },
    #[error("the last row is test {rows}, but {tests_file} lists {tests}; one of them is cut off")]
    TestCount { rows: usize, tests: usize, tests_file: String },
    #[error("`{found}` has no outcome, which must be PASS or FAIL, after a comma")]
    TestOutcome { found: String },
    #[error("the outcome of `{name}` differs from that in row {row} of the matrix")]
    OutcomesDiffer { name: String, row: usize },
    #[error("the fault `{name}` is not an element of the spectrum")]
    UnknownFault { name: String },
    #[error("its names, or its traces, take more than the limit of 1 GiB")]
    NamesTooLong,
    #[error("reading was cancelled")]
    Cancelled,
}
