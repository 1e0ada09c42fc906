//! Tracing Rust code.
//!
//! [`#[trace]`](trace) records a function's parameters when it is entered, and again with its result
//! when it returns. [`point!`](crate::point) records any values at any place. Both do nothing but
//! load one flag until [`start`] is called. The file is in Daikon's format, version 2.
//!
//! ```
//! use faultwise_invariants::point;
//! use faultwise_invariants::record::{self, Observe, trace};
//!
//! #[derive(Default, Observe)]
//! struct Stack {
//!     items: Vec<i32>,
//!     pushes: usize,
//! }
//!
//! impl Stack {
//!     #[trace]
//!     fn push(&mut self, item: i32) {
//!         self.items.push(item);
//!         self.pushes += 1;
//!         point!("pushed", item, left = self.items.capacity() - self.items.len());
//!     }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("run.dtrace");
//! record::start(&path)?;
//! Stack::default().push(7);
//! record::stop()?;
//! assert!(std::fs::read_to_string(&path)?.contains("self.items[..]\n[7]\n"));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! Any thread may record. Each record goes to the file as it is made, so a panic, an abort or a kill
//! loses nothing before it, and a call that never returns keeps its entry.

#[doc(hidden)]
pub mod macro_support;
mod observe;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use faultwise_invariants_macros::{Observe, trace};
use foldhash::HashMap;

pub use self::observe::{Observe, Record};

const HEADER: &str = "decl-version 2.0\ninput-language Rust\nvar-comparability none\n\n";

/// The active recording, if there is one.
static RECORDING: Mutex<Option<Recording>> = Mutex::new(None);
/// The id of the active recording, or 0 if there is none.
static CURRENT_ID: AtomicU64 = AtomicU64::new(0);
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// A trace file that is being written.
struct Recording {
    path: PathBuf,
    file: File,
    /// For each point, the hashes of the variable lists that it was declared with. A generic function
    /// may have several, and all but the first get a numbered name.
    declared: HashMap<String, Vec<u64>>,
    /// After a failed write, nothing more is written.
    failure: Option<io::Error>,
}

impl Recording {
    fn write(&mut self, text: &str) {
        if self.failure.is_none() {
            self.failure = self.file.write_all(text.as_bytes()).err();
        }
    }
}

/// Locks the active recording. The user's code never runs under this lock, so the data is
/// consistent even if the lock is poisoned.
fn recording() -> MutexGuard<'static, Option<Recording>> {
    RECORDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts recording this process into a new file at `path`. If that is already running, nothing
/// happens, so each test of a suite may call this. Each process needs a path of its own.
///
/// # Errors
/// The file cannot be written, or a recording into another file is under way.
pub fn start(path: impl AsRef<Path>) -> io::Result<()> {
    let path = path.as_ref();
    let mut slot = recording();
    match &*slot {
        Some(current) if current.path == path => return Ok(()),
        Some(current) => {
            let message = format!("a recording into {} is under way", current.path.display());
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, message));
        }
        None => {}
    }
    let file =
        File::create(path).and_then(|mut file| file.write_all(HEADER.as_bytes()).map(|()| file));
    let file = file.map_err(|cause| write_error(path, &cause))?;
    *slot =
        Some(Recording { path: path.into(), file, declared: HashMap::default(), failure: None });
    CURRENT_ID.store(NEXT_ID.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
    Ok(())
}

/// Ends the recording, if there is one. The file is complete even without this call.
///
/// # Errors
/// A record could not be written, so the file lacks it and all later ones.
pub fn stop() -> io::Result<()> {
    let mut slot = recording();
    CURRENT_ID.store(0, Ordering::Relaxed);
    match slot.take() {
        Some(Recording { path, failure: Some(cause), .. }) => Err(write_error(&path, &cause)),
        _ => Ok(()),
    }
}

fn write_error(path: &Path, cause: &io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot write {}: {cause}", path.display()))
}

/// Records values at this place, as the point `FUNCTION():::NAME`. Each is a variable or a field, or
/// `name = expression`, of a type that implements [`Observe`](trait@crate::record::Observe).
///
/// ```
/// let mut sum = 0;
/// for i in 0..10 {
///     sum += i;
///     faultwise_invariants::point!("loop", i, sum, twice = 2 * sum);
/// }
/// ```
#[macro_export]
macro_rules! point {
    (@field $record:ident, $name:ident = $value:expr $(, $($rest:tt)*)?) => {
        $record.add(stringify!($name), Some(&$value));
        $crate::point!(@field $record, $($($rest)*)?);
    };
    (@field $record:ident, $value:expr $(, $($rest:tt)*)?) => {
        $record.add(stringify!($value), Some(&$value));
        $crate::point!(@field $record, $($($rest)*)?);
    };
    (@field $record:ident,) => {};
    ($name:literal, $($values:tt)+) => {
        $crate::record::macro_support::point(::core::any::type_name_of_val(&|| ()), $name, &|record| {
            $crate::point!(@field record, $($values)+);
        })
    };
}
