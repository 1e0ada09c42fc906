//! Atomic replacement of several files that belong together.
//!
//! A new folder is filled under a temporary name and then renamed. An existing folder cannot be
//! swapped like that, because it may be a mount point, someone's working directory, or hold other
//! files. Its files are switched through one symbolic link instead:
//!
//! 1. A staging folder inside it gets the new files in `new/`, hard links to the old ones in `old/`,
//!    and a symbolic link `current` to `old`.
//! 2. Each file is replaced by a symbolic link to its counterpart in `current/`. No content changes.
//! 3. `current` is replaced by a link to `new`. This one rename changes all the files at once.
//! 4. Each file in `current/` is renamed over its link, and the staging folder is removed.
//!
//! A reader therefore finds all old or all new files after any step. Step 4 also cleans up after a
//! writer that was killed, wherever it stopped.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::{copy_permissions, remove_abandoned, writable_metadata, write_buffered};

const STAGING: &str = ".faultwise-staging";

/// Writes the files called `names` into `folder`, which is created if it is missing. `fill` is called
/// once with each name. Other files in the folder stay as they are.
///
/// If this fails, or the process is killed, the folder has all the old files or all the new ones, and
/// the next call cleans up. That needs symbolic links. Without them, as on Windows, a kill may leave
/// the folder without the first of `names`, so that old and new files never pass for a whole set.
///
/// # Errors
/// Whatever `fill` or the file system reports.
pub fn write_whole_folder(
    folder: impl AsRef<Path>,
    names: &[&str],
    fill: impl Fn(&str, &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let folder = super::follow_links(folder.as_ref())?;
    let write_files_in = |destination: &Path| {
        for name in names {
            let file = File::create_new(destination.join(name))?;
            if let Some(old) = writable_metadata(&folder.join(name))? {
                copy_permissions(&old, &file)?;
            }
            write_buffered(&file, |out| fill(name, out))?;
            file.sync_all()?;
        }
        Ok(())
    };
    #[cfg(unix)]
    if !folder.exists() && create_new(&folder, write_files_in)? {
        return Ok(());
    }
    fs::create_dir_all(&folder)?;
    if let Some(parent) = folder.parent() {
        remove_abandoned(parent);
    }
    // Writers of one folder take turns, where the system can lock a folder.
    let _lock = File::open(&folder).inspect(|handle| _ = handle.lock());
    remove_staging(&folder, names)?;
    let replaced = replace_files(&folder, names, write_files_in);
    let removed = remove_staging(&folder, names);
    replaced.and(removed)
}

/// Creates `folder` with its files. Returns false if another writer created it meanwhile.
#[cfg(unix)]
fn create_new(folder: &Path, write_files_in: impl Fn(&Path) -> io::Result<()>) -> io::Result<bool> {
    fs::create_dir_all(folder.parent().unwrap_or(folder))?;
    let temporary = super::Temporary::create_beside(folder, |name| {
        loop {
            fs::create_dir(name)?;
            match File::open(name) {
                // Another writer took the folder for abandoned before it could be locked.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                opened => return opened,
            }
        }
    })?;
    write_files_in(&temporary.path)?;
    match fs::rename(&temporary.path, folder) {
        Ok(()) => Ok(true),
        Err(_) if folder.is_dir() => Ok(false),
        Err(error) => Err(error),
    }
}

/// Steps 1 to 3 of the module's description.
fn replace_files(
    folder: &Path,
    names: &[&str],
    write_files_in: impl Fn(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let staging = folder.join(STAGING);
    let new = staging.join("new");
    fs::create_dir_all(&new)?;
    write_files_in(&new)?;
    if symlink("old".as_ref(), &staging.join("current")).is_err() {
        return move_files_one_by_one(&new, folder, names);
    }
    let old = staging.join("old");
    fs::create_dir(&old)?;
    let replace_by_link = |path: &Path, target: &Path| {
        let link = staging.join("link");
        symlink(target, &link)?;
        fs::rename(link, path)
    };
    for name in names {
        let path = folder.join(name);
        if let Ok(file) = fs::canonicalize(&path)
            && fs::hard_link(&file, old.join(name)).is_err()
        {
            fs::copy(&file, old.join(name))?;
        }
        replace_by_link(&path, &Path::new(STAGING).join("current").join(name))?;
    }
    replace_by_link(&staging.join("current"), "new".as_ref())
}

/// The fallback without symbolic links. The first file is removed first and put in place last.
fn move_files_one_by_one(from: &Path, to: &Path, names: &[&str]) -> io::Result<()> {
    if let Some(first) = names.first().map(|name| to.join(name))
        && first.exists()
    {
        fs::remove_file(first)?;
    }
    for name in names.iter().rev() {
        fs::rename(from.join(name), to.join(name))?;
    }
    Ok(())
}

/// Step 4 of the module's description.
fn remove_staging(folder: &Path, names: &[&str]) -> io::Result<()> {
    for name in names {
        let path = folder.join(name);
        if let Ok(target) = fs::read_link(&path)
            && target.starts_with(STAGING)
        {
            if path.try_exists()? {
                fs::rename(folder.join(target), path)?;
            } else {
                fs::remove_file(path)?;
            }
        }
    }
    match fs::remove_dir_all(folder.join(STAGING)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Windows lets only privileged users create symbolic links.
#[cfg(not(unix))]
fn symlink(_target: &Path, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
