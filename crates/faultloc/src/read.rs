//! Reading spectra from folders and archives.
//!
//! [`layout`] finds the files of a spectrum, and streams each one into a [`SpectrumFiles`]. That
//! parses it with [`matrix`], [`names`] or [`test_list`], and finally checks the files against each
//! other.

mod error;
mod files;
mod layout;
mod matrix;
mod names;
mod test_list;

use std::path::Path;

use faultwise_core::{Monitor, Silent};
use faultwise_io::{Input, ReadError};
use rayon::prelude::*;

pub use self::error::FormatError;
use self::files::SpectrumFiles;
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
        let source = layout::resolve_source(path.as_ref());
        if source.is_dir() {
            return layout::read_folder(&source, false, monitor)?.into_spectrum();
        }
        let archive = Input::open(source)?;
        let name = archive.name().to_owned();
        let mut folders = layout::read_archive(archive, false, monitor)?;
        match folders.len() {
            0 => Err(ReadError::new(name, FormatError::Missing { file: "matrix" })),
            1 => folders.remove(0).into_spectrum(),
            count => {
                let first = folders[0].folder.display().to_string();
                Err(ReadError::new(name, FormatError::SeveralSpectra { count, first }))
            }
        }
    }

    /// Reads several spectra in parallel, and [`merge`](Self::merge)s them in the order given. One
    /// that is named twice, by whatever path, is read once.
    ///
    /// # Errors
    /// As for [`open_with`](Self::open_with), naming the first spectrum that has an error.
    pub fn open_all(paths: &[impl AsRef<Path>], monitor: &dyn Monitor) -> Result<Self, ReadError> {
        let paths = layout::without_duplicates(paths);
        if let [only] = paths[..] {
            return Self::open_with(only, monitor);
        }
        let mut merged = Self::new();
        // Only a few are read at a time, since each holds its own copy of the names until it is
        // merged.
        for paths in paths.chunks(rayon::current_num_threads()) {
            let shards: Vec<_> =
                paths.par_iter().map(|path| Self::open_with(path, monitor)).collect();
            for (path, shard) in paths.iter().zip(shards) {
                merged.merge(shard?).map_err(|cause| ReadError::new(path.display(), cause))?;
            }
        }
        Ok(merged)
    }
}

/// A version of a program whose faults are known, for evaluating methods.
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
    /// Archives in a folder are read too. Beside its spectrum, each version has a file `faults`
    /// with the name of a faulty element on each line.
    ///
    /// The versions are sorted by program and name, with `v2` before `v10`.
    ///
    /// # Errors
    /// As for [`Spectrum::open`], or there is no version, one comes twice, or a fault is not an
    /// element.
    pub fn open_all(path: impl AsRef<Path>) -> Result<Vec<Self>, ReadError> {
        let path = path.as_ref();
        let read = |source: &Path| -> Result<Vec<Self>, ReadError> {
            let folders = if source.is_dir() {
                vec![layout::read_folder(source, true, &Silent)?]
            } else {
                layout::read_archive(Input::open(source)?, true, &Silent)?
            };
            folders.into_iter().map(SpectrumFiles::into_version).collect()
        };
        let batches: Vec<_> =
            layout::sources_below(path)?.par_iter().map(|source| read(source)).collect();
        let mut versions = Vec::new();
        for batch in batches {
            versions.extend(batch?);
        }
        versions.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
        if let Some([duplicate, _]) =
            versions.array_windows().find(|[a, b]| a.sort_key() == b.sort_key())
        {
            let version = format!("{}/{}", duplicate.program, duplicate.name);
            return Err(ReadError::new(path.display(), FormatError::VersionTwice { version }));
        }
        if versions.is_empty() {
            return Err(ReadError::new(path.display(), FormatError::Missing { file: "matrix" }));
        }
        Ok(versions)
    }

    /// Whether a method can be evaluated on it: a test fails, and a fault is among the elements.
    pub fn is_usable(&self) -> bool {
        self.spectrum.failing() > 0 && !self.faults.is_empty()
    }

    /// Comparing the length of the names first sorts `v2` before `v10`.
    fn sort_key(&self) -> (&str, usize, &str) {
        (&self.program, self.name.len(), &self.name)
    }
}
