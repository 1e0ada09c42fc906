//! Collecting the parsed files of one spectrum, which an archive may hold in any order.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use faultwise_core::Monitor;
use faultwise_io::{Input, ReadError, excerpt};

use super::matrix::Matrix;
use super::names::{StringList, read_names};
use super::test_list::TestList;
use super::{FormatError, Version};
use crate::Spectrum;

/// Where GZoltar puts its text report, below the output folder that it was given.
pub(super) const GZOLTAR_REPORT_FOLDER: &str = "sfl/txt";

/// What a file is for. A folder's files are read in this order. The matrix comes last, so that a
/// mismatch with the names is found in its first row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum FileRole {
    Names,
    Tests,
    Faults,
    Matrix,
}

/// The files of one spectrum that have been parsed so far.
#[derive(Default)]
pub(super) struct SpectrumFiles {
    /// The folder as the user named it, for messages.
    pub folder: PathBuf,
    /// The folder with `.` and links resolved, from which a version gets its name.
    canonical_path: PathBuf,
    /// The name of the file that was read for each role.
    file_names: HashMap<FileRole, String>,
    names: Option<StringList>,
    tests: Option<TestList>,
    faults: Option<StringList>,
    matrix: Option<Matrix>,
}

impl SpectrumFiles {
    pub(super) fn new(folder: PathBuf, canonical_path: PathBuf) -> Self {
        Self { folder, canonical_path, ..Self::default() }
    }

    /// Parses one file. It is an error if there was already one with this role.
    pub(super) fn add(
        &mut self,
        role: FileRole,
        input: Input<'_>,
        monitor: &dyn Monitor,
    ) -> Result<(), ReadError> {
        if let Some(other) = self.file_names.insert(role, input.name().to_owned()) {
            return Err(ReadError::new(input.name(), FormatError::Ambiguous { other }));
        }
        // A matrix is mostly zeros, so it compresses far better than the usual limit allows.
        let lines =
            if role == FileRole::Matrix { input.expanding_freely() } else { input }.into_lines();
        match role {
            FileRole::Names => self.names = Some(read_names(lines)?),
            FileRole::Tests => self.tests = Some(TestList::read(lines)?),
            FileRole::Faults => self.faults = Some(read_names(lines)?),
            FileRole::Matrix => {
                self.matrix = Some(Matrix::read(lines, self.names.as_ref(), monitor)?)
            }
        }
        Ok(())
    }

    pub(super) fn has_matrix(&self) -> bool {
        self.matrix.is_some()
    }

    /// Checks the files against each other, and joins them.
    pub(super) fn into_spectrum(self) -> Result<Spectrum, ReadError> {
        let missing = |file| ReadError::new(self.folder.display(), FormatError::Missing { file });
        let mut matrix = self.matrix.ok_or_else(|| missing("matrix"))?;
        let names = self.names.ok_or_else(|| missing("spectra"))?;
        matrix.check_against(&names)?;
        if let Some(tests) = self.tests {
            tests.annotate(&mut matrix)?;
        }
        Spectrum::from_columns(names.iter().map(|(name, _)| name), matrix.runs)
            .map_err(|cause| ReadError::new(self.folder.display(), cause))
    }

    /// Builds the spectrum, and looks up its known faults.
    pub(super) fn into_version(mut self) -> Result<Version, ReadError> {
        let (program, name) = program_and_version(&self.canonical_path);
        let faults = self.faults.take();
        let faults = faults.ok_or(ReadError::new(self.folder.display(), FormatError::NoFaults))?;
        let spectrum = self.into_spectrum()?;
        let find = |(name, line): (&str, u64)| {
            spectrum.find(name).ok_or_else(|| {
                let cause = FormatError::UnknownFault { name: excerpt(name) };
                ReadError::new(&faults.file, cause).at_line(line)
            })
        };
        let faults = faults.iter().map(find).collect::<Result<_, _>>()?;
        Ok(Version { program, name, spectrum, faults })
    }
}

/// Returns the last two components of a version's folder, which name the program and the version.
fn program_and_version(folder: &Path) -> (String, String) {
    let mut names = folder.iter().rev().map(|name| name.to_string_lossy().into_owned());
    if folder.ends_with(GZOLTAR_REPORT_FOLDER) {
        // Skip the report folder's two components.
        names.nth(1);
    }
    let version = names.next().unwrap_or_default();
    let program = names.next().unwrap_or_default();
    (program, version)
}
