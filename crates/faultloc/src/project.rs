//! What the source files and the failures' messages add to a spectrum.

mod code;
mod frames;
mod language;
#[cfg(feature = "coverage")]
mod recording;
mod signals;
mod source;

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::{Component, Path};

use indexmap::IndexMap;
use rayon::prelude::*;

pub use self::frames::failure_message;
pub use self::source::SourceFile;
use crate::ranker::split_name;
use crate::{Outcome, Spectrum};

/// The source files behind a spectrum whose elements are named `PATH:LINE`.
#[derive(Clone, Debug)]
pub struct Project {
    files: Vec<SourceFile>,
    /// Each element's file and line, if that file was found.
    places: Vec<Option<(usize, u32)>>,
    /// For each failing test, the elements that were running as it failed, innermost first.
    frames: HashMap<usize, Vec<usize>>,
    /// Whether each element has changed, and how many times likelier the fault is then among those.
    changes: Option<(Vec<bool>, f64)>,
}

/// Where an element is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Place<'a> {
    /// Its file.
    pub file: &'a SourceFile,
    /// Its line, from 1.
    pub line: u32,
}

impl Project {
    /// Reads the files that the elements name, below `root`. There is no project if most elements
    /// name no file there.
    pub fn open(spectrum: &Spectrum, root: impl AsRef<Path>) -> Option<Self> {
        let mut paths = IndexMap::<&str, Option<usize>, foldhash::fast::RandomState>::default();
        let named =
            |name| split_name(name).map(|(path, line)| (paths.insert_full(path, None).0, line));
        let named: Vec<_> = spectrum.elements().map(named).collect();
        // A spectrum is somebody's data, and must not make us show files from elsewhere.
        let stays_inside = |path: &str| {
            Path::new(path)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        let root = root.as_ref();
        let read = |path: &&str| stays_inside(path).then(|| SourceFile::read(root, path)).flatten();
        let (read, mut files) = (
            paths.keys().copied().collect::<Vec<_>>().par_iter().map(read).collect::<Vec<_>>(),
            Vec::new(),
        );
        for (number, file) in paths.values_mut().zip(read) {
            *number = file.is_some().then_some(files.len());
            files.extend(file);
        }
        let places: Vec<_> = named
            .into_iter()
            .map(|named| named.and_then(|(path, line)| Some((paths[path]?, line))))
            .collect();
        if 2 * places.iter().flatten().count() <= places.len() {
            return None;
        }
        let root = root.canonicalize().ok()?;
        let known = frames::Files::new(&root, files.iter().map(SourceFile::path).enumerate());
        let element =
            |(file, line): (usize, u32)| spectrum.find(&format!("{}:{line}", files[file].path()));
        let failing = spectrum
            .tests()
            .iter()
            .enumerate()
            .filter(|(_, test)| test.outcome() == Outcome::Failed);
        let frames = failing
            .map(|(at, test)| {
                (at, known.frames(test.details()).into_iter().filter_map(element).collect())
            })
            .collect();
        Some(Self { files, places, frames, changes: None })
    }

    /// Marks the lines that have changed, by their file's path. Before the tests are looked at, the
    /// fault is then taken to be `odds` times likelier among the changed suspects than anywhere.
    #[must_use]
    pub fn with_changes(self, changes: &[(String, RangeInclusive<u32>)], odds: f64) -> Self {
        let mut by_file = HashMap::<&str, Vec<_>>::new();
        changes.iter().for_each(|(path, lines)| by_file.entry(path).or_default().push(lines));
        let is_changed = |element| {
            let Some(Place { file, line }) = self.place(element) else { return false };
            by_file
                .get(file.path())
                .is_some_and(|ranges| ranges.iter().any(|range| range.contains(&line)))
        };
        let changed = (0..self.places.len()).map(is_changed).collect();
        Self { changes: Some((changed, odds.max(0.0))), ..self }
    }

    /// Whether any of these changes is to a file of the project.
    pub fn is_touched_by(&self, changes: &[(String, RangeInclusive<u32>)]) -> bool {
        let paths: HashSet<&str> = self.files.iter().map(SourceFile::path).collect();
        changes.iter().any(|(path, _)| paths.contains(&path[..]))
    }

    /// Where `element` is, if its file was found.
    pub fn place(&self, element: usize) -> Option<Place<'_>> {
        self.places
            .get(element)
            .copied()?
            .map(|(file, line)| Place { file: &self.files[file], line })
    }

    /// Whether `element` is among the [changes](Self::with_changes).
    pub fn has_changed(&self, element: usize) -> bool {
        self.changes.as_ref().is_some_and(|(changed, _)| changed.get(element) == Some(&true))
    }

    /// The element at which a failing test panicked or raised, or the one that called out to where it did.
    pub fn failure_site(&self, test: usize) -> Option<usize> {
        self.frames.get(&test)?.first().copied()
    }

    pub(crate) fn fits(&self, spectrum: &Spectrum) -> bool {
        self.places.len() == spectrum.elements().len()
    }

    /// The number, within its file, of the function around `element`.
    pub(crate) fn function_number(&self, element: usize) -> Option<u32> {
        self.place(element).and_then(|Place { file, line }| file.line(line)?.function)
    }

    /// What each of the `suspects` gains in log-odds by having changed.
    pub(crate) fn change_bonus(&self, suspects: &[usize]) -> Vec<f64> {
        let changed = suspects.iter().filter(|&&element| self.has_changed(element)).count();
        let odds = self.changes.as_ref().map_or(0.0, |changes| changes.1);
        let bonus = (odds * suspects.len() as f64 / changed.max(1) as f64).min(f64::MAX).ln_1p();
        suspects
            .iter()
            .map(|&element| if self.has_changed(element) { bonus } else { 0.0 })
            .collect()
    }
}
