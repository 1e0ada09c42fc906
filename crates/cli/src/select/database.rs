//! The `--db` option, and opening a history.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use faultwise_testselect::{CsvHistory, History, Input, Store, StoreError};

use crate::console::Console;
use crate::output::{self, FileKind};

#[derive(Debug, clap::Args)]
pub(super) struct DatabaseOption {
    /// The history file
    #[arg(long, value_name = "FILE", default_value = ".faultwise/tests.db", value_parser = output::any_but_dash())]
    pub db: PathBuf,
}

/// Opens a history for writing. A new `.faultwise` folder gets a `.gitignore`, because a committed
/// history would go back in time with each switch of branch.
pub(super) fn create_store(path: &Path) -> Result<Store> {
    let new_folder =
        path.parent().filter(|folder| folder.ends_with(".faultwise") && !folder.exists());
    output::check_replaceable(path, FileKind::TestHistory)?;
    let store = Store::create(path)?;
    if let Some(folder) = new_folder {
        let file = folder.join(".gitignore");
        fs::write(&file, "*\n").with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(store)
}

/// Calls `read` on the history at `path`. SQLite needs a plain file, so a compressed or piped history
/// is copied to a temporary one.
pub(super) fn read_store<T>(
    path: &Path,
    read: impl FnOnce(&Store) -> Result<T, StoreError>,
) -> Result<T> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let needs_copy = extension == "gz" || extension == "xz" || path == Path::new("-");
    if !needs_copy {
        return Ok(read(&Store::open(path)?)?);
    }
    let mut input = Input::open(path)?;
    let mut copy = tempfile::NamedTempFile::new()?;
    std::io::copy(&mut input, &mut copy).with_context(|| input.name().to_owned())?;
    Store::open(copy.path()).and_then(|store| read(&store)).map_err(|mut error| {
        error.path = input.name().into();
        error.into()
    })
}

/// Reads a history in CSV, and says what the reader skipped or assumed.
pub(super) fn read_csv_history(folder: &Path, console: &Console) -> Result<History> {
    let csv = CsvHistory::open(folder, &console.progress())?;
    for note in &csv.notes {
        console.remark(format_args!("note: {note}"));
    }
    Ok(csv.history)
}
