//! Finding users' files by their names.

use std::fs;
use std::path::{Path, PathBuf};

use crate::ReadError;

/// A file's name in lower case, without a `.gz` or `.xz` extension.
///
/// ```
/// assert_eq!(faultwise_io::plain_name("runs/Results.CSV.gz"), "results.csv");
/// assert_eq!(faultwise_io::plain_name("bugs.tgz"), "bugs.tar");
/// ```
pub fn plain_name(path: impl AsRef<Path>) -> String {
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    match name.rsplit_once('.') {
        Some((plain, "gz" | "xz")) => plain.into(),
        Some((stem, "tgz" | "txz")) => format!("{stem}.tar"),
        _ => name,
    }
}

/// The files and folders in `folder`, sorted.
///
/// # Errors
/// The folder cannot be listed.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let read_error = |cause| ReadError::new(folder.display(), cause);
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(read_error)? {
        paths.push(entry.map_err(read_error)?.path());
    }
    paths.sort();
    Ok(paths)
}
