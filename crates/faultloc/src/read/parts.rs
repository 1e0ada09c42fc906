//! Joining the files of one folder, which an archive may hold in any order.

use std::collections::HashMap;
use std::path::PathBuf;

use faultwise_core::Monitor;
use faultwise_io::{Input, ReadError, excerpt};

use super::lists::{Names, TestList};
use super::matrix::Matrix;
use super::{FormatError, Version, layout};
use crate::Spectrum;

/// What a file is for. The matrix is read last where there is a choice, so that a mismatch with the
/// names shows in its first row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Role {
    Names,
    Tests,
    Faults,
    Matrix,
}

#[derive(Default)]
pub(super) struct Parts {
    /// As messages call it.
    pub folder: PathBuf,
    /// With `.` and the like resolved.
    whole_path: PathBuf,
    files: HashMap<Role, String>,
    names: Option<Names>,
    tests: Option<TestList>,
    faults: Option<Names>,
    matrix: Option<Matrix>,
}

impl Parts {
    pub(super) fn new(folder: PathBuf, whole_path: PathBuf) -> Self {
        Self { folder, whole_path, ..Self::default() }
    }

    pub(super) fn add(
        &mut self,
        role: Role,
        input: Input<'_>,
        monitor: &dyn Monitor,
    ) -> Result<(), ReadError> {
        if let Some(other) = self.files.insert(role, input.name().to_owned()) {
            return Err(ReadError::new(input.name(), FormatError::Ambiguous { other }));
        }
        let lines =
            if role == Role::Matrix { input.expanding_freely() } else { input }.into_lines();
        match role {
            Role::Names => self.names = Some(Names::read(lines)?),
            Role::Tests => self.tests = Some(TestList::read(lines)?),
            Role::Faults => self.faults = Some(Names::read(lines)?),
            Role::Matrix => self.matrix = Some(Matrix::read(lines, self.names.as_ref(), monitor)?),
        }
        Ok(())
    }

    pub(super) fn has_matrix(&self) -> bool {
        self.matrix.is_some()
    }

    pub(super) fn into_spectrum(self) -> Result<Spectrum, ReadError> {
        let missing = |file| ReadError::new(self.folder.display(), FormatError::Missing { file });
        let mut matrix = self.matrix.ok_or_else(|| missing("matrix"))?;
        let names = self.names.ok_or_else(|| missing("spectra"))?;
        matrix.check_against(&names)?;
        if let Some(tests) = self.tests {
            tests.name_rows(&mut matrix)?;
        }
        Spectrum::from_columns(names.iter().map(|(name, _)| name), matrix.runs)
            .map_err(|cause| ReadError::new(self.folder.display(), cause))
    }

    pub(super) fn into_version(mut self) -> Result<Version, ReadError> {
        let (program, name) = layout::program_and_version(&self.whole_path);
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
