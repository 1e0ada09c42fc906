//! Finding the stack frames and the error message in the output of a failing test.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;

use super::FileLine;
use crate::Location;

/// Only this many of the innermost frames are used.
const MAX_FRAMES: usize = 50;
/// A line that contains one of these is likely to be the error message.
const ERROR_WORDS: [&str; 5] = ["Error", "error", "Assertion", "overflow", "Exception"];

/// Matches the paths in stack traces to the project's files.
pub(super) struct FrameResolver<'a> {
    root: &'a Path,
    /// The index and path of each file, by the last component of its path.
    files_by_name: HashMap<&'a OsStr, Vec<(usize, &'a str)>>,
}

impl<'a> FrameResolver<'a> {
    /// Takes the index of each file, and its path relative to `root`.
    pub(super) fn new(root: &'a Path, files: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let mut files_by_name = HashMap::<_, Vec<_>>::new();
        for (index, path) in files {
            let name = Path::new(path).file_name().unwrap_or_default();
            files_by_name.entry(name).or_default().push((index, path));
        }
        Self { root, files_by_name }
    }

    /// Returns the project's lines in the stack trace within a failing test's `output`, innermost
    /// first.
    pub(super) fn frames(&self, output: &str) -> Vec<FileLine> {
        Location::in_stack_trace(output)
            .into_iter()
            .filter_map(|Location { path, line }| {
                Some(FileLine { file: self.find_file(path)?, line })
            })
            .take(MAX_FRAMES)
            .collect()
    }

    /// Finds the file that `mentioned` refers to. The path may be relative to a package of the
    /// project, or absolute on another machine, so it is enough that one path ends with the other.
    fn find_file(&self, mentioned: &str) -> Option<usize> {
        let mentioned = mentioned.replace('\\', "/");
        let mentioned = Path::new(mentioned.trim_start_matches("./"));
        let candidates = self.files_by_name.get(mentioned.file_name()?)?;
        let is_outside_project = mentioned.is_absolute()
            && mentioned.canonicalize().is_ok_and(|real| !real.starts_with(self.root));
        let is_rust_standard_library = mentioned.starts_with("/rustc");
        if is_outside_project || is_rust_standard_library {
            return None;
        }
        let (index, _) = candidates
            .iter()
            .filter(|(_, path)| mentioned.ends_with(path) || Path::new(path).ends_with(mentioned))
            .min_by_key(|(_, path)| path.len().abs_diff(mentioned.as_os_str().len()))?;
        Some(*index)
    }
}

/// Returns the line of a failing test's output that says what went wrong.
///
/// ```
/// let output = "running 1 test\n\nthread 'adds' panicked at src/lib.rs:9:5:\nattempt to add with overflow\n";
/// assert_eq!(faultwise_faultloc::failure_message(output), "attempt to add with overflow");
/// ```
pub fn failure_message(output: &str) -> &str {
    let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_panic_header = |line: &str| line.contains("panicked at") && line.ends_with(':');
    let is_frame = |line: &str| line.starts_with("at ") || line.starts_with("File \"");
    let panic_message = lines().skip_while(|line| !is_panic_header(line)).nth(1);
    panic_message
        .or_else(|| {
            lines()
                .find(|line| !is_frame(line) && ERROR_WORDS.iter().any(|word| line.contains(word)))
        })
        .or_else(|| lines().find(|line| !line.starts_with("running ")))
        .unwrap_or_default()
}
