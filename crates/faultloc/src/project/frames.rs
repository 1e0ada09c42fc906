//! The places and the message in what a failing test said.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;

const MAX_FRAMES: usize = 50;

/// Each `PATH:LINE` and `File "PATH", line LINE` in `details`, innermost first.
fn mentions(details: &str) -> Vec<(&str, u32)> {
    let number = |text: &str| {
        text[..text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len())]
            .parse()
            .ok()
    };
    let python = |(at, found): (usize, &str)| {
        Some((details[..at].rsplit_once('"')?.1, number(&details[at + found.len()..])?))
    };
    let plain = |(at, _): (usize, &str)| {
        let line = number(&details[at + 1..])?;
        details[..at]
            .rsplit([' ', '\t', '\n', '(', '"', '\'', ':'])
            .next()
            .filter(|path| path.contains('.'))
            .map(|path| (path, line))
    };
    let mut found: Vec<_> = details
        .match_indices("\", line ")
        .filter_map(python)
        .chain(details.match_indices(':').filter_map(plain))
        .collect();
    if found.iter().any(|(path, _)| path.ends_with(".py")) {
        found.reverse();
    }
    found
}

/// The project's files, to be found by how a failure mentions them.
pub(super) struct Files<'a> {
    root: &'a Path,
    by_name: HashMap<&'a OsStr, Vec<(usize, &'a str)>>,
}

impl<'a> Files<'a> {
    /// Takes each file's number and its path below `root`.
    pub(super) fn new(root: &'a Path, paths: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        paths.for_each(|file| {
            by_name.entry(Path::new(file.1).file_name().unwrap_or_default()).or_default().push(file)
        });
        Self { root, by_name }
    }

    /// The files and lines that were running as a test failed and said `details`, innermost first.
    pub(super) fn frames(&self, details: &str) -> Vec<(usize, u32)> {
        let frame = |(mentioned, line): (&str, u32)| {
            // It may be relative to a package of the project, or absolute on another machine.
            let mentioned = mentioned.replace('\\', "/");
            let mentioned = Path::new(mentioned.trim_start_matches("./"));
            let files = self.by_name.get(mentioned.file_name()?)?;
            let foreign = mentioned.is_absolute()
                && mentioned.canonicalize().is_ok_and(|real| !real.starts_with(self.root));
            let is_ours = !foreign && !mentioned.starts_with("/rustc");
            let fitting = files.iter().filter(|(_, path)| {
                is_ours && (mentioned.ends_with(path) || Path::new(path).ends_with(mentioned))
            });
            Some((
                fitting.min_by_key(|(_, path)| path.len().abs_diff(mentioned.as_os_str().len()))?.0,
                line,
            ))
        };
        mentions(details).into_iter().filter_map(frame).take(MAX_FRAMES).collect()
    }
}

/// The line that says what went wrong, out of all that a failing test said.
///
/// ```
/// let said = "running 1 test\n\nthread 'adds' panicked at src/lib.rs:9:5:\nattempt to add with overflow\n";
/// assert_eq!(faultwise_faultloc::failure_message(said), "attempt to add with overflow");
/// ```
pub fn failure_message(details: &str) -> &str {
    let mut lines = details.lines().map(str::trim).filter(|line| !line.is_empty());
    let after_panic = lines
        .clone()
        .skip_while(|line| !(line.contains("panicked at") && line.ends_with(':')))
        .nth(1);
    let telling = || {
        lines.clone().find(|line| {
            ["Error", "error", "Assertion", "overflow", "Exception"]
                .iter()
                .any(|word| line.contains(word))
        })
    };
    after_panic
        .or_else(telling)
        .or_else(|| lines.find(|line| !line.starts_with("running ")))
        .unwrap_or_default()
}
