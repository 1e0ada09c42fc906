//! Finding the files of a spectrum in a folder or an archive.

use std::cell::Cell;
use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use faultwise_core::Monitor;
use faultwise_io::{Input, ReadError, entries, plain_name};
use indexmap::IndexMap;

use super::FormatError;
use super::files::{FileRole, GZOLTAR_REPORT_FOLDER, SpectrumFiles};

/// Where GZoltar's text report may be, relative to a folder that a user names.
const REPORT_FOLDERS: [&str; 2] = [GZOLTAR_REPORT_FOLDER, "txt"];

/// The maximum number of bytes between two files of an archive, or after the last. It is limited
/// because the tar crate keeps a long file name in memory.
const MAX_HEADER_BYTES: u64 = 16 << 20;
/// The maximum total size of an archive's files that are not part of a spectrum.
const MAX_SKIPPED_BYTES: u64 = 4 << 30;
const TAR_HEADER_BYTES: u64 = 512;

/// What a file is for, according to its name.
fn role(path: &Path) -> Option<FileRole> {
    match &*plain_name(path) {
        "matrix" | "matrix.txt" => Some(FileRole::Matrix),
        "spectra" | "spectra.csv" | "spectra.txt" => Some(FileRole::Names),
        "tests.csv" => Some(FileRole::Tests),
        "faults" | "faults.txt" => Some(FileRole::Faults),
        _ => None,
    }
}

fn is_archive(path: &Path) -> bool {
    plain_name(path).ends_with(".tar")
}

fn has_matrix(folder: &Path) -> bool {
    let is_matrix = |path: &PathBuf| role(path) == Some(FileRole::Matrix) && !path.is_dir();
    entries(folder).is_ok_and(|paths| paths.iter().any(is_matrix))
}

/// Returns the folder or archive that a user means by `path`.
pub(super) fn resolve_source(path: &Path) -> PathBuf {
    if path.is_file() && role(path).is_some() {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        return folder.unwrap_or(Path::new(".")).to_owned();
    }
    let below = REPORT_FOLDERS.iter().map(|report| path.join(report));
    let mut candidates = [path.to_owned()].into_iter().chain(below);
    candidates.find(|folder| has_matrix(folder)).unwrap_or_else(|| path.to_owned())
}

/// Returns `paths` without those that refer to the same spectrum as an earlier one.
pub(super) fn without_duplicates(paths: &[impl AsRef<Path>]) -> Vec<&Path> {
    let mut seen = HashSet::new();
    let target =
        |path| fs::canonicalize(resolve_source(path)).unwrap_or_else(|_| PathBuf::from(path));
    paths.iter().map(AsRef::as_ref).filter(|&path| seen.insert(target(path))).collect()
}

/// Returns every archive, and every folder with a matrix, at or below `path`.
pub(super) fn sources_below(path: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let mut sources = Vec::new();
    let mut pending = vec![path.to_owned()];
    // Remembering the folders that were visited guards against cycles of links.
    let mut seen = HashSet::new();
    while let Some(path) = pending.pop() {
        if !path.is_dir() || has_matrix(&path) {
            sources.push(path);
        } else if seen.insert(fs::canonicalize(&path).ok()) {
            let inside = entries(&path)?.into_iter().rev();
            pending.extend(inside.filter(|path| path.is_dir() || is_archive(path)));
        }
    }
    Ok(sources)
}

/// The role of a file, unless it lists faults and those are not wanted.
fn wanted_role(path: &Path, with_faults: bool) -> Option<FileRole> {
    role(path).filter(|&role| with_faults || role != FileRole::Faults)
}

/// Parses the files of the spectrum in `folder`.
pub(super) fn read_folder(
    folder: &Path,
    with_faults: bool,
    monitor: &dyn Monitor,
) -> Result<SpectrumFiles, ReadError> {
    let with_role = |path: PathBuf| Some((wanted_role(&path, with_faults)?, path));
    let mut files: Vec<_> = entries(folder)?.into_iter().filter_map(with_role).collect();
    files.retain(|(_, path)| !path.is_dir());
    files.sort();
    let canonical_path = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let mut spectrum_files = SpectrumFiles::new(folder.to_owned(), canonical_path);
    for (role, path) in files {
        spectrum_files.add(role, Input::open(path)?, monitor)?;
    }
    Ok(spectrum_files)
}

/// A reader that fails once it has read more than a limit, which its creator can reset at any time.
struct LimitedReader<'a, R> {
    inner: R,
    remaining: &'a Cell<u64>,
}

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        let Some(remaining) = self.remaining.get().checked_sub(read as u64) else {
            return Err(io::Error::other("it has over 16 MiB that belong to no file"));
        };
        self.remaining.set(remaining);
        Ok(read)
    }
}

/// Reads each folder of a tar archive that has a matrix. Nothing is written to disk.
pub(super) fn read_archive(
    input: Input<'_>,
    with_faults: bool,
    monitor: &dyn Monitor,
) -> Result<Vec<SpectrumFiles>, ReadError> {
    let name = PathBuf::from(input.name());
    let broken = |cause: io::Error| {
        ReadError::new(name.display(), FormatError::BrokenArchive { cause: cause.to_string() })
    };
    let not_an_archive = || ReadError::new(name.display(), FormatError::NotAnArchive);

    // The limit applies between files, and is lifted while a file's content is read.
    let remaining = Cell::new(MAX_HEADER_BYTES);
    let reader = LimitedReader { inner: input.expanding_freely(), remaining: &remaining };
    let mut archive = tar::Archive::new(reader);
    let mut folders: IndexMap<PathBuf, SpectrumFiles> = IndexMap::new();
    let mut has_entries = false;
    let mut skipped_bytes = 0_u64;
    for entry in archive.entries().map_err(broken)? {
        let mut entry = entry.map_err(|cause| match cause.kind() {
            // The tar crate's own errors have this kind, and those of reading or decompressing do
            // not.
            io::ErrorKind::Other if !has_entries => not_an_archive(),
            _ => broken(cause),
        })?;
        has_entries = true;
        let inner_path = entry.path().map_err(broken)?;
        let path = name.join(inner_path.strip_prefix("/").unwrap_or(&inner_path));
        remaining.set(u64::MAX);
        if entry.header().entry_type().is_file()
            && let Some(role) = wanted_role(&path, with_faults)
        {
            let folder = path.parent().unwrap_or(&name);
            let files = folders
                .entry(folder.to_owned())
                .or_insert_with(|| SpectrumFiles::new(folder.to_owned(), folder.to_owned()));
            files.add(role, Input::new(path.display(), entry)?, monitor)?;
        } else {
            skipped_bytes =
                skipped_bytes.saturating_add(entry.size()).saturating_add(TAR_HEADER_BYTES);
            if skipped_bytes > MAX_SKIPPED_BYTES {
                return Err(ReadError::new(name.display(), FormatError::OtherFiles));
            }
            io::copy(&mut entry, &mut io::sink()).map_err(broken)?;
        }
        remaining.set(MAX_HEADER_BYTES);
    }

    // Read to the very end, because the checksum of compressed data comes after the archive. An
    // archive ends with two empty blocks and the entries stop at the first, so something must be
    // left.
    match io::copy(&mut archive.into_inner(), &mut io::sink()) {
        Ok(0) | Err(_) if !has_entries => Err(not_an_archive()),
        Ok(0) => Err(broken(io::Error::other("it stops without its end mark"))),
        Err(cause) => Err(broken(cause)),
        Ok(_) => Ok(folders.into_values().filter(SpectrumFiles::has_matrix).collect()),
    }
}
