//! The `--db` option.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::output::{self, FileKind};

#[derive(Debug, clap::Args)]
pub(super) struct DatabaseOption {
    /// The history file
    #[arg(long, value_name = "FILE", default_value = ".faultwise/tests.db", value_parser = output::any_but_dash())]
    pub db: PathBuf,
}

/// Checks that recording into `path` would not damage another kind of file.
pub(super) fn check_is_history(path: &Path) -> Result<()> {
    output::check_replaceable(path, FileKind::TestHistory)
}
