//! The evidence that a project's source files add to a spectrum.
//!
//! A [`Project`] links each element `PATH:LINE` to a line of a [`SourceFile`]. From that it knows
//! what each line's code looks like, which function it is in, where the failing tests raised their
//! errors, and which lines have changed. [`signals`] turns this into inputs for the ranker.
//!
//! A *suspect* is a line that at least one failing test ran.

mod line_features;
#[cfg(feature = "coverage")]
mod recording;
mod signals;
mod stack_trace;

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

pub(crate) use self::signals::SignalSink;
use self::stack_trace::FrameResolver;
pub use self::stack_trace::failure_message;
use crate::{Location, Outcome, SourceFile, SourceTree, Spectrum};

/// The source files behind a spectrum whose elements are named `PATH:LINE`.
#[derive(Clone, Debug)]
pub struct Project {
    files: Vec<Arc<SourceFile>>,
    /// The position of each element, if its file was found.
    positions: Vec<Option<FileLine>>,
    /// For each failing test, the elements in its stack trace, innermost first.
    stack_traces: HashMap<usize, Vec<usize>>,
    changes: Option<Changes>,
}

/// A line of a file, with the file given by its index.
#[derive(Clone, Copy, Debug)]
struct FileLine {
    file: usize,
    line: u32,
}

/// The lines that were recently edited, and how much more suspicious that makes them.
#[derive(Clone, Debug)]
struct Changes {
    /// Whether each element has changed.
    is_changed: Vec<bool>,
    /// How many times more likely the fault is among the changed suspects than among all suspects.
    odds: f64,
}

/// Where an element is in the source.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SourceLocation<'a> {
    /// Its file.
    pub file: &'a SourceFile,
    /// Its line, counted from 1.
    pub line: u32,
}

impl Project {
    /// Reads the files that the elements name, from a folder or a [`SourceTree`]. Returns `None` unless
    /// more than half of the elements name a file there.
    ///
    /// Functions are only found with the feature `parsers`. Without it the learned ranker is less
    /// accurate, and [`SourceFile::is_parsed`] is false.
    pub fn open(spectrum: &Spectrum, sources: impl Into<SourceTree>) -> Option<Self> {
        let sources = sources.into();
        let (files, positions) = read_named_files(spectrum, &sources);
        if 2 * positions.iter().flatten().count() <= positions.len() {
            return None;
        }

        let paths = files.iter().map(|file| file.path());
        let resolver = FrameResolver::new(sources.root(), paths.enumerate());
        let mut stack_traces = HashMap::new();
        for (index, test) in spectrum.tests().iter().enumerate() {
            if test.outcome() == Outcome::Failed {
                let elements = resolver.frames(test.details()).into_iter().filter_map(
                    |FileLine { file, line }| {
                        spectrum.find(&format!("{}:{line}", files[file].path()))
                    },
                );
                stack_traces.insert(index, elements.collect());
            }
        }
        Some(Self { files, positions, stack_traces, changes: None })
    }

    /// Marks the lines that have changed, given as ranges of lines with the path of their file.
    ///
    /// This sets a prior for the ranker: before it looks at the tests, it takes the fault to be
    /// `odds` times more likely among the changed suspects than among all suspects.
    #[must_use]
    pub fn with_changes(self, changes: &[(String, RangeInclusive<u32>)], odds: f64) -> Self {
        let mut ranges_by_path = HashMap::<&str, Vec<_>>::new();
        for (path, lines) in changes {
            ranges_by_path.entry(path).or_default().push(lines);
        }
        let has_changed = |element| {
            let Some(SourceLocation { file, line }) = self.location(element) else { return false };
            let Some(ranges) = ranges_by_path.get(file.path()) else { return false };
            ranges.iter().any(|range| range.contains(&line))
        };
        let is_changed = (0..self.positions.len()).map(has_changed).collect();
        Self { changes: Some(Changes { is_changed, odds: odds.max(0.0) }), ..self }
    }

    /// Whether any of these changes is to a file of the project.
    pub fn is_touched_by(&self, changes: &[(String, RangeInclusive<u32>)]) -> bool {
        let paths: HashSet<&str> = self.files.iter().map(|file| file.path()).collect();
        changes.iter().any(|(path, _)| paths.contains(path.as_str()))
    }

    /// Where `element` is, if its file was found.
    pub fn location(&self, element: usize) -> Option<SourceLocation<'_>> {
        let FileLine { file, line } = (*self.positions.get(element)?)?;
        Some(SourceLocation { file: &self.files[file], line })
    }

    /// Whether `element` is among the [changes](Self::with_changes).
    pub fn has_changed(&self, element: usize) -> bool {
        self.changes.as_ref().is_some_and(|changes| changes.is_changed.get(element) == Some(&true))
    }

    /// The innermost element in a failing test's stack trace. That is the line which panicked or
    /// raised, or the one that called the outside code which did.
    pub fn failure_site(&self, test: usize) -> Option<usize> {
        self.stack_traces.get(&test)?.first().copied()
    }

    /// Whether this project can have been opened for `spectrum`.
    pub(crate) fn matches(&self, spectrum: &Spectrum) -> bool {
        self.positions.len() == spectrum.elements().len()
    }

    /// The index, within its file, of the function that contains `element`.
    pub(crate) fn function_index(&self, element: usize) -> Option<usize> {
        let SourceLocation { file, line } = self.location(element)?;
        file.function_index(line)
    }

    /// The prior log-odds of each of the `suspects`, which are 0 unless it has changed.
    pub(crate) fn prior_logits(&self, suspects: &[usize]) -> Vec<f64> {
        let changed = suspects.iter().filter(|&&element| self.has_changed(element)).count();
        let odds = self.changes.as_ref().map_or(0.0, |changes| changes.odds);
        let logit = (odds * suspects.len() as f64 / changed.max(1) as f64).min(f64::MAX).ln_1p();
        suspects
            .iter()
            .map(|&element| if self.has_changed(element) { logit } else { 0.0 })
            .collect()
    }
}

/// Reads the files that the elements name, and returns them with the position of each element.
fn read_named_files(
    spectrum: &Spectrum,
    sources: &SourceTree,
) -> (Vec<Arc<SourceFile>>, Vec<Option<FileLine>>) {
    let mut paths = IndexSet::<&str, foldhash::fast::RandomState>::default();
    let path_and_line: Vec<Option<(usize, u32)>> = spectrum
        .elements()
        .map(|name| {
            let Location { path, line } = Location::parse(name)?;
            let (path_index, _) = paths.insert_full(path);
            Some((path_index, line))
        })
        .collect();
    let contents: Vec<Option<Arc<SourceFile>>> =
        Vec::from_iter(paths).into_par_iter().map(|path| sources.file(path)).collect();

    let mut files = Vec::new();
    let mut file_of_path = Vec::new();
    for content in contents {
        file_of_path.push(content.is_some().then_some(files.len()));
        files.extend(content);
    }
    let positions = path_and_line
        .into_iter()
        .map(|named| {
            let (path_index, line) = named?;
            Some(FileLine { file: file_of_path[path_index]?, line })
        })
        .collect();
    (files, positions)
}
