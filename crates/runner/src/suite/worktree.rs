//! A scratch copy of a project, for anything that edits its source.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::cache;

/// The folders that are not copied, besides those that a marker file identifies.
const SKIPPED_FOLDERS: [&str; 7] =
    [".faultwise", ".git", ".hg", ".svn", ".tox", ".nox", "__pycache__"];
/// A folder with one of these files is a build folder, a cache or a Python environment.
const MARKER_FILES: [&str; 3] = ["CACHEDIR.TAG", "CMakeCache.txt", "pyvenv.cfg"];

/// For each copied file, the stamps of the original and of the copy just after it was made.
type Stamps = HashMap<String, [Stamp; 2]>;
/// A file's size, and the time of its last change in seconds and nanoseconds.
type Stamp = (u64, i64, i64);

/// A scratch copy of a project, in the cache folder. Only one process can have it open at a time.
///
/// The copy lasts between runs, with its build folders, and only changed files are copied again. So a
/// build in it is incremental. It has no version control folders, and none of the project's build
/// folders or Python environments.
///
/// ```no_run
/// use faultwise_runner::{Silent, Suite, Worktree};
///
/// let mut copy = Worktree::open("my-project")?;
/// copy.write("src/lib.rs", "pub fn answer() -> u8 { 42 }")?;
/// let run = Suite::new(["cargo", "test"]).folder(copy.root()).measure_if_green(false).run(&Silent)?;
/// println!("With that edit: {:?}", run.verdict);
/// copy.reset()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Worktree {
    project: PathBuf,
    root: PathBuf,
    cache: PathBuf,
    _lock: File,
}

impl Worktree {
    /// Opens the copy of the project in the folder `project`, and makes it equal to that project. It
    /// waits while another process has the copy open.
    ///
    /// # Errors
    /// A file cannot be read or copied.
    pub fn open(project: impl AsRef<Path>) -> io::Result<Self> {
        let project = project.as_ref();
        Self::open_in(project, cache::create_for(None, project)?)
    }

    /// Does the same as [`open`](Self::open), but keeps the copy below the folder `cache`.
    ///
    /// # Errors
    /// A file cannot be read or copied.
    pub fn open_in(project: impl AsRef<Path>, cache: impl AsRef<Path>) -> io::Result<Self> {
        let project = project.as_ref().canonicalize()?;
        // A project may depend on the name of its folder.
        let root =
            cache.as_ref().join("copy").join(project.file_name().unwrap_or("project".as_ref()));
        fs::create_dir_all(&root)?;
        let lock = File::create(cache.as_ref().join("copy.lock"))?;
        lock.lock()?;
        let cache = cache.as_ref().canonicalize()?;
        let mut copy = Self { project, root: root.canonicalize()?, cache, _lock: lock };
        copy.reset()?;
        Ok(copy)
    }

    /// The top folder of the copy.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Replaces the content of the file at `path`, which is relative to the root.
    ///
    /// # Errors
    /// The file cannot be written, or the path leads out of the copy, as through a symbolic link.
    pub fn write(&mut self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
        let path = path.as_ref();
        let file = self.root.join(path).canonicalize().map_err(|cause| in_file(path, cause))?;
        if !file.starts_with(&self.root) {
            return Err(in_file(path, io::Error::other("it lies outside the scratch copy")));
        }
        fs::write(file, content).map_err(|cause| in_file(path, cause))
    }

    /// Makes the copy equal to the project again. A file that is copied gets the current time, so that
    /// build tools notice it.
    ///
    /// # Errors
    /// A file cannot be read or copied.
    pub fn reset(&mut self) -> io::Result<()> {
        self.remove_extra_files()?;
        let stamps_file = self.cache.join("copy.json");
        let old_stamps = fs::read(&stamps_file).unwrap_or_default();
        let old_stamps: Stamps = serde_json::from_slice(&old_stamps).unwrap_or_default();
        let mut stamps = Stamps::new();
        let is_copied =
            |entry: &walkdir::DirEntry| !is_skipped(entry) && entry.path() != self.cache;
        for entry in WalkDir::new(&self.project).min_depth(1).into_iter().filter_entry(is_copied) {
            let entry = entry?;
            let relative = entry.path().strip_prefix(&self.project).map_err(io::Error::other)?;
            let copy = self.root.join(relative);
            if entry.file_type().is_dir() {
                fs::create_dir_all(copy)?;
                continue;
            }
            let key = relative.to_string_lossy().into_owned();
            let original = stamp(&entry.metadata()?);
            let current = copy.symlink_metadata().ok().map(|copy| [original, stamp(&copy)]);
            if current.is_none() || current.as_ref() != old_stamps.get(&key) {
                self.copy_file(&entry, &copy).map_err(|cause| in_file(entry.path(), cause))?;
            }
            if let Ok(copy) = copy.symlink_metadata() {
                stamps.insert(key, [original, stamp(&copy)]);
            }
        }
        faultwise_core::write_whole(&stamps_file, |out| Ok(serde_json::to_writer(out, &stamps)?))
    }

    /// Removes what the project does not have, except for the copy's own build folders.
    fn remove_extra_files(&self) -> io::Result<()> {
        let mut entries = WalkDir::new(&self.root).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry?;
            let relative = entry.path().strip_prefix(&self.root).map_err(io::Error::other)?;
            let original = self.project.join(relative).symlink_metadata();
            // Python would take the bytecode of an edit that was made within the same second.
            if is_skipped(&entry) && entry.file_name() != "__pycache__" {
                entries.skip_current_dir();
            } else if is_skipped(&entry)
                || !original.is_ok_and(|file| file.file_type() == entry.file_type())
            {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                    fs::remove_dir_all(entry.path())?;
                } else {
                    fs::remove_file(entry.path())?;
                }
            }
        }
        Ok(())
    }

    /// Copies a file or a symbolic link. Sockets, pipes and devices are left out.
    fn copy_file(&self, original: &walkdir::DirEntry, copy: &Path) -> io::Result<()> {
        if copy.symlink_metadata().is_ok() {
            fs::remove_file(copy)?;
        }
        if original.file_type().is_file() {
            fs::copy(original.path(), copy)?;
            File::open(copy)?.set_modified(std::time::SystemTime::now())?;
        } else if original.file_type().is_symlink() {
            // A link into the project must lead into the copy, and any other link to where it did.
            let target = match original.path().canonicalize() {
                Ok(target) => match target.strip_prefix(&self.project) {
                    Ok(relative) => self.root.join(relative),
                    Err(_) => target,
                },
                Err(_) => fs::read_link(original.path())?,
            };
            symlink(target, copy)?;
        }
        Ok(())
    }
}

fn is_skipped(entry: &walkdir::DirEntry) -> bool {
    let has_marker = || MARKER_FILES.iter().any(|marker| entry.path().join(marker).exists());
    entry.file_type().is_dir()
        && (SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name) || has_marker())
}

/// The time of the last change of status cannot be set back, as that of the last write can.
fn stamp(file: &Metadata) -> Stamp {
    (file.len(), file.ctime(), file.ctime_nsec())
}

fn in_file(path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
}
