//! The source files below a folder.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::SourceFile;

const MAX_FILE_BYTES: u64 = 64 << 20;

/// A file that is read by the first thread that asks for it.
type LazyFile = OnceLock<Option<Arc<SourceFile>>>;

/// The source files below a folder. Each is read and parsed when it is first asked for. Clones share
/// the parsed files.
#[derive(Clone, Debug)]
pub struct SourceTree {
    root: PathBuf,
    files: Arc<Mutex<HashMap<String, Arc<LazyFile>>>>,
}

impl SourceTree {
    /// The files below `root`.
    pub fn new(root: impl AsRef<Path>) -> Self {
        let root = root.as_ref();
        Self { root: root.canonicalize().unwrap_or(root.into()), files: Arc::default() }
    }

    /// The folder, as an absolute path if it exists.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the file at `path`, which is relative to the root.
    ///
    /// The result is `None` if the file is missing or has over 64 MiB. It is also `None` if the path
    /// leaves the root, so a path from untrusted data cannot reveal other files.
    pub fn file(&self, path: &str) -> Option<Arc<SourceFile>> {
        let file = {
            let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(files.entry(path.into()).or_default())
        };
        file.get_or_init(|| self.read(path).map(Arc::new)).clone()
    }

    fn read(&self, path: &str) -> Option<SourceFile> {
        let mut parts = Path::new(path).components();
        if !parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return None;
        }
        let full_path = self.root.join(path);
        let metadata = fs::metadata(&full_path).ok()?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return None;
        }
        let bytes = fs::read(full_path).ok()?;
        Some(SourceFile::parse(path, String::from_utf8_lossy(&bytes).into_owned()))
    }
}

impl<P: AsRef<Path>> From<P> for SourceTree {
    fn from(root: P) -> Self {
        Self::new(root)
    }
}
