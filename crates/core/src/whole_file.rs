//! Atomic replacement of files.
//!
//! New content goes to a temporary file beside its destination, which is then renamed over the old
//! file. The writer holds a lock on the temporary file, and the operating system releases that lock
//! when the writer dies. So each write can remove what killed writers left in the same folder, without
//! touching the files of writers that are still running.

mod folder;

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub use self::folder::write_whole_folder;

const TEMPORARY_PREFIX: &str = ".faultwise-";
const TEMPORARY_SUFFIX: &str = ".partial";
/// The number of random letters and digits between the prefix and the suffix.
const RANDOM_LENGTH: usize = 16;
/// The longest chain of symbolic links that is followed, as on Linux.
const MAX_LINKS: usize = 40;

/// Writes what `fill` produces to `path`, atomically. If that fails, or the process is killed, the old
/// file stays as it was, and the next write to that folder removes the temporary file.
///
/// A symbolic link is followed, a replaced file keeps its permissions, and a pipe or device is written
/// to directly.
///
/// # Errors
/// Whatever `fill` or the file system reports.
pub fn write_whole(
    path: impl AsRef<Path>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let path = path.as_ref();
    if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        // Renaming over a pipe or a device, such as /dev/null, would replace it.
        return write_buffered(&File::create(path)?, fill);
    }
    let path = follow_links(path)?;
    let old = writable_metadata(&path)?;
    // The file is created like any other, because tempfile's own are readable by their owner only.
    let temporary = Temporary::create_beside(&path, |name| File::create_new(name))?;
    if let Some(old) = old {
        copy_permissions(&old, &temporary.handle)?;
    }
    write_buffered(&temporary.handle, fill)?;
    temporary.handle.sync_all()?;
    fs::rename(&temporary.path, path)
}

fn write_buffered(
    file: &File,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    fill(&mut out)?;
    out.flush()
}

/// Returns the absolute path that `path` leads to, even if nothing exists there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.parent().unwrap_or(&path).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Returns the metadata of the file at `path`, if there is one. A read-only file is an error, because
/// a rename would replace it regardless of its permissions.
fn writable_metadata(path: &Path) -> io::Result<Option<Metadata>> {
    match File::options().write(true).open(path) {
        Ok(file) => file.metadata().map(Some),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn copy_permissions(old: &Metadata, new: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away. For anyone else, the new file is their own.
        _ = fchown(new, Some(old.uid()), Some(old.gid()));
    }
    new.set_permissions(old.permissions())
}

/// A locked temporary file or folder. Dropping it removes it, unless it has been renamed.
struct Temporary {
    path: PathBuf,
    handle: File,
}

impl Temporary {
    /// Makes a temporary file or folder with `create`, in the folder that holds `destination`.
    fn create_beside(
        destination: &Path,
        create: impl Fn(&Path) -> io::Result<File>,
    ) -> io::Result<Self> {
        let folder = destination.parent().unwrap_or(destination);
        remove_abandoned(folder);
        loop {
            let created = tempfile::Builder::new()
                .prefix(TEMPORARY_PREFIX)
                .rand_bytes(RANDOM_LENGTH)
                .suffix(TEMPORARY_SUFFIX)
                .disable_cleanup(true)
                .make_in(folder, &create)?;
            let path = created.path().to_owned();
            let handle = created.into_file();
            // On a file system without locks, other writers cannot lock it either, and so leave it alone.
            _ = handle.lock();
            // Before it was locked, another writer may have taken it for abandoned and removed it.
            if path.try_exists()? {
                return Ok(Self { path, handle });
            }
        }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// Removes the temporary files and folders in `folder` whose writers have died.
fn remove_abandoned(folder: &Path) {
    let Ok(entries) = fs::read_dir(folder) else { return };
    for entry in entries.flatten() {
        if entry.file_name().to_str().is_some_and(is_temporary_name)
            && entry.file_type().is_ok_and(|kind| kind.is_file() || kind.is_dir())
            && let Ok(handle) = File::open(entry.path())
            && handle.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

fn is_temporary_name(name: &str) -> bool {
    name.strip_prefix(TEMPORARY_PREFIX)
        .and_then(|rest| rest.strip_suffix(TEMPORARY_SUFFIX))
        .is_some_and(|random| {
            random.len() == RANDOM_LENGTH && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
        })
}

/// Removes a file or folder if possible. A failure is ignored, since a later write tries again.
fn remove(path: &Path) {
    _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
}
