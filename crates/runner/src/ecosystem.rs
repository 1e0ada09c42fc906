//! The test runners that we know. Each ecosystem is one folder.

mod cmake;
mod python;
mod rust;

use crate::TestRunner;

/// The registry. The first runner that recognizes a command gets it.
pub(crate) const RUNNERS: &[&dyn TestRunner] =
    &[&rust::Nextest, &rust::CargoTest, &cmake::Ctest, &python::Pytest];
