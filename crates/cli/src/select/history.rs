//! Opens histories, and adds one to another.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use faultwise_testselect::{
    BuildCheck, CsvHistory, History, Input, Store, StoreError, StoreProblem,
};
use serde::Serialize;

use crate::Reporter;

/// Opens a history for writing. A new `.faultwise` folder gets a `.gitignore`, because a committed
/// history would go back in time with each switch of branch.
pub(super) fn create_store(path: &Path) -> Result<Store> {
    let new_folder =
        path.parent().filter(|folder| folder.ends_with(".faultwise") && !folder.exists());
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
///
/// # Errors
/// A file is missing or malformed.
pub fn read_csv_history(folder: &Path, reporter: &dyn Reporter) -> Result<History> {
    let csv = CsvHistory::open(folder, reporter)?;
    for note in &csv.notes {
        reporter.remark(&format!("note: {note}"));
    }
    Ok(csv.history)
}

/// Reads the history file at `path`, which may be compressed, or `-` for standard input.
///
/// # Errors
/// It cannot be read, or is not a history.
pub fn read_history(path: &Path) -> Result<History> {
    read_store(path, Store::history)
}

/// The result of [`import`] and [`merge`].
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// The number of builds that were added or updated.
    pub added: usize,
    /// The number of builds with results that the history now has.
    pub builds: usize,
}

/// Adds the history in the CSV files of `folder` to `database`. `prefix` goes before each build's id.
///
/// # Errors
/// A file cannot be read or written, or the database has a different build with the same id.
pub fn import(
    folder: &Path,
    database: &Path,
    prefix: Option<&str>,
    reporter: &dyn Reporter,
) -> Result<Added> {
    let history = with_prefix(read_csv_history(folder, reporter)?, prefix);
    add_histories(&[history], BuildCheck::Exports, database, reporter)
}

/// Adds the history files `sources` to `database`. `prefix` goes before each build's id.
///
/// # Errors
/// As for [`import`].
pub fn merge(
    sources: &[PathBuf],
    database: &Path,
    prefix: Option<&str>,
    reporter: &dyn Reporter,
) -> Result<Added> {
    let mut histories = Vec::new();
    for path in sources {
        histories.push(with_prefix(read_history(path)?, prefix));
    }
    add_histories(&histories, BuildCheck::Shards, database, reporter)
}

fn with_prefix(history: History, prefix: Option<&str>) -> History {
    match prefix {
        Some(prefix) => history.with_id_prefix(prefix),
        None => history,
    }
}

/// Adds all `histories` to `database`, or none. `check` says when two builds with one id conflict.
fn add_histories(
    histories: &[History],
    check: BuildCheck,
    database: &Path,
    reporter: &dyn Reporter,
) -> Result<Added> {
    let mut store = create_store(database)?;
    let added = match store.import_with(histories, check, reporter) {
        Err(error) if matches!(error.problem, StoreProblem::DifferentBuild { .. }) => bail!(
            "nothing was added to {}: {}; add each history on its own, with a --prefix for its builds",
            database.display(),
            error.problem
        ),
        result => result?,
    };
    Ok(Added { added, builds: store.ranker()?.build_count() })
}
