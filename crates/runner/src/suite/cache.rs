//! The folder in which we keep a project's builds and its scratch copy between runs.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Returns a name for `content` that is the same in each run of this program.
pub(crate) fn digest(content: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(content))
}

fn default_base() -> io::Result<PathBuf> {
    let caches = match env::var_os("XDG_CACHE_HOME").map(PathBuf::from) {
        Some(caches) if caches.is_absolute() => caches,
        _ => env::home_dir()
            .ok_or_else(|| io::Error::other("there is no home folder; set XDG_CACHE_HOME"))?
            .join(".cache"),
    };
    Ok(caches.join("faultwise"))
}

/// Returns the cache folder of `project` below `base`, or below the default one. It need not exist, and
/// the user may delete it between runs.
pub(super) fn path_for(base: Option<&Path>, project: &Path) -> io::Result<PathBuf> {
    let base = base.map_or_else(default_base, std::path::absolute)?;
    Ok(base.join("projects").join(digest(project.canonicalize()?)))
}

/// Creates the folder of [`path_for`], and returns it.
pub(super) fn create_for(base: Option<&Path>, project: &Path) -> io::Result<PathBuf> {
    let cache = path_for(base, project)?;
    fs::create_dir_all(&cache)?;
    Ok(cache)
}
