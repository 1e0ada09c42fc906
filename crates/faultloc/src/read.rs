//! Reading spectra from folders and archives.

mod error;
mod layout;
mod lists;
mod matrix;
mod parts;

use std::path::Path;

use faultwise_core::{Monitor, Silent};
use faultwise_io::{Input, ReadError};
use rayon::prelude::*;

pub use self::error::FormatError;
use self::parts::Parts;
use crate::Spectrum;

impl Spectrum {
    /// Reads the spectrum at `path`, as a stream. That is one of:
    ///
    /// - a folder with `matrix` and `spectra`, or with GZoltar's `matrix.txt`, `spectra.csv` and
    ///   perhaps `tests.csv`, which may also lie below it in `sfl/txt`;
    /// - one of those files, which stands for its folder;
    /// - a tar archive that holds one such folder, or `-` for such an archive on standard input.
    ///
    /// Any of these files may be compressed with gzip or xz.
    ///
    /// # Errors
    /// A file is missing, cut off or malformed, or the files disagree. The cause is then a
    /// [`FormatError`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::open_with(path, &Silent)
    }

    /// [`open`](Self::open), reporting the tests read to `monitor`.
    ///
    /// # Errors
    /// As for [`open`](Self::open), or the monitor cancelled.
    pub fn open_with(path: impl AsRef<Path>, monitor: &dyn Monitor) -> Result<Self, ReadError> {
        let source = layout::source(path.as_ref());
        if source.is_dir() {
            return layout::read_folder(&source, false, monitor)?.into_spectrum();
        }
        let archive = Input::open(source)?;
        let name = archive.name().to_owned();
        let mut folders = layout::read_archive(archive, false, monitor)?;
        match (folders.pop(), folders.first()) {
            (Some(only), None) => only.into_spectrum(),
            (None, _) => Err(ReadError::new(name, FormatError::Missing { file: "matrix" })),
            (Some(_), Some(first)) => {
                let (count, first) = (folders.len() + 1, first.folder.display().to_string());
                Err(ReadError::new(name, FormatError::SeveralSpectra { count, first }))
            }
        }
    }

    /// Reads several spectra side by side, and [`merge`](Self::merge)s them in the order given. One
    /// that is named twice, by whatever path, is read once.
    ///
    /// # Errors
    /// As for [`open_with`](Self::open_with), naming the first spectrum that is at fault.
    pub fn open_all(paths: &[impl AsRef<Path>], monitor: &dyn Monitor) -> Result<Self, ReadError> {
        let paths = layout::distinct(paths);
        if let [only] = paths[..] {
            return Self::open_with(only, monitor);
        }
        let mut whole = Self::new();
        // A few at a time, since each holds its own copy of the names until it is merged.
        for paths in paths.chunks(rayon::current_num_threads()) {
            let shards: Vec<_> = paths.par_iter().map(|at| Self::open_with(at, monitor)).collect();
            for (path, shard) in paths.iter().zip(shards) {
                whole.merge(shard?).map_err(|cause| ReadError::new(path.display(), cause))?;
            }
        }
        Ok(whole)
    }
}

/// A version of a program whose faults are known, for judging methods.
#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    /// The name of the program.
    pub program: String,
    /// The name of the version.
    pub name: String,
    /// Its tests.
    pub spectrum: Spectrum,
    /// The faulty elements. Reaching any of them counts as finding the fault.
    pub faults: Vec<usize>,
}

impl Version {
    /// Reads every folder `PROGRAM/VERSION` at or below `path`, which is a folder or a tar archive.
    /// Archives in a folder are read too. Beside its spectrum, each version has a file `faults` with
    /// the name of a faulty element on each line.
    ///
    /// The versions are sorted by program and name, with `v2` before `v10`.
    ///
    /// # Errors
    /// As for [`Spectrum::open`], or there is no version, one comes twice, or a fault is no element.
    pub fn open_all(path: impl AsRef<Path>) -> Result<Vec<Self>, ReadError> {
        let path = path.as_ref();
        let read = |source: &Path| -> Result<Vec<Self>, ReadError> {
            let folders = match source.is_dir() {
                true => vec![layout::read_folder(source, true, &Silent)?],
                false => layout::read_archive(Input::open(source)?, true, &Silent)?,
            };
            folders.into_iter().map(Parts::into_version).collect()
        };
        let batches: Vec<_> = layout::sources_below(path)?.par_iter().map(|at| read(at)).collect();
        let mut versions = Vec::new();
        for batch in batches {
            versions.extend(batch?);
        }
        versions.sort_by(|a, b| a.key().cmp(&b.key()));
        if let Some([twice, _]) = versions.array_windows().find(|[a, b]| a.key() == b.key()) {
            let version = format!("{}/{}", twice.program, twice.name);
            return Err(ReadError::new(path.display(), FormatError::VersionTwice { version }));
        }
        if versions.is_empty() {
            return Err(ReadError::new(path.display(), FormatError::Missing { file: "matrix" }));
        }
        Ok(versions)
    }

    /// Whether a method can be judged on it: a test fails, and a fault is among the elements.
    pub fn is_usable(&self) -> bool {
        self.spectrum.failing() > 0 && !self.faults.is_empty()
    }

    fn key(&self) -> (&str, usize, &str) {
        (&self.program, self.name.len(), &self.name)
    }
}
