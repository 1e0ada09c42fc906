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
use super::parts::{Parts, Role};

/// Where GZoltar puts its text report, seen from the folders that a user may name.
const REPORT_FOLDERS: [&str; 2] = ["sfl/txt", "txt"];

/// What an archive may hold between two files, or after its last: tar keeps a long name in memory.
const MAX_HEADER_BYTES: u64 = 16 << 20;
/// What it may hold in files that are no part of a spectrum.
const MAX_SKIPPED_BYTES: u64 = 4 << 30;

fn role(path: &Path) -> Option<Role> {
    match &*plain_name(path) {
        "matrix" | "matrix.txt" => Some(Role::Matrix),
        "spectra" | "spectra.csv" | "spectra.txt" => Some(Role::Names),
        "tests.csv" => Some(Role::Tests),
        "faults" | "faults.txt" => Some(Role::Faults),
        _ => None,
    }
}

pub(super) fn is_csv(file: &str) -> bool {
    plain_name(file).ends_with(".csv")
}

fn is_archive(path: &Path) -> bool {
    plain_name(path).ends_with(".tar")
}

fn has_matrix(folder: &Path) -> bool {
    let is_matrix = |path: &PathBuf| role(path) == Some(Role::Matrix) && !path.is_dir();
    entries(folder).is_ok_and(|paths| paths.iter().any(is_matrix))
}

/// The folder or archive that a user means by `path`.
pub(super) fn source(path: &Path) -> PathBuf {
    if path.is_file() && role(path).is_some() {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        return folder.unwrap_or(Path::new(".")).to_owned();
    }
    let below = REPORT_FOLDERS.iter().map(|report| path.join(report));
    let mut candidates = [path.to_owned()].into_iter().chain(below);
    candidates.find(|folder| has_matrix(folder)).unwrap_or_else(|| path.to_owned())
}

/// `paths` without those that lead where an earlier one does.
pub(super) fn distinct(paths: &[impl AsRef<Path>]) -> Vec<&Path> {
    let mut seen = HashSet::new();
    let target = |path| fs::canonicalize(source(path)).unwrap_or_else(|_| PathBuf::from(path));
    paths.iter().map(AsRef::as_ref).filter(|&path| seen.insert(target(path))).collect()
}

/// Every archive, and every folder with a matrix, at or below `path`.
pub(super) fn sources_below(path: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let (mut sources, mut pending, mut seen) = (Vec::new(), vec![path.to_owned()], HashSet::new());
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

fn wanted_role(path: &Path, with_faults: bool) -> Option<Role> {
    role(path).filter(|&role| with_faults || role != Role::Faults)
}

pub(super) fn read_folder(
    folder: &Path,
    with_faults: bool,
    monitor: &dyn Monitor,
) -> Result<Parts, ReadError> {
    let with_role = |path: PathBuf| Some((wanted_role(&path, with_faults)?, path));
    let mut files: Vec<_> = entries(folder)?.into_iter().filter_map(with_role).collect();
    files.retain(|(_, path)| !path.is_dir());
    files.sort();
    let whole_path = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let mut parts = Parts::new(folder.to_owned(), whole_path);
    for (role, path) in files {
        parts.add(role, Input::open(path)?, monitor)?;
    }
    Ok(parts)
}

/// Gives only so many more bytes.
struct Rationed<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        let left = self.1.get().checked_sub(read as u64);
        self.1.set(
            left.ok_or_else(|| io::Error::other("it has over 16 MiB that belong to no file"))?,
        );
        Ok(read)
    }
}

/// The folders of a tar archive that hold a matrix. Nothing is written to disk.
pub(super) fn read_archive(
    input: Input<'_>,
    with_faults: bool,
    monitor: &dyn Monitor,
) -> Result<Vec<Parts>, ReadError> {
    let name = PathBuf::from(input.name());
    let broken = |cause: io::Error| {
        ReadError::new(name.display(), FormatError::BrokenArchive { cause: cause.to_string() })
    };
    let not_an_archive = || ReadError::new(name.display(), FormatError::NotAnArchive);
    let mut folders: IndexMap<PathBuf, Parts> = IndexMap::new();
    let ration = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed(input.expanding_freely(), &ration));
    let (mut begun, mut skipped) = (false, 0_u64);
    for entry in archive.entries().map_err(broken)? {
        let mut entry = entry.map_err(|cause| match cause.kind() {
            // The kind of tar's own complaints, unlike those of the file or its decompression.
            io::ErrorKind::Other if !begun => not_an_archive(),
            _ => broken(cause),
        })?;
        begun = true;
        let inner = entry.path().map_err(broken)?;
        let path = name.join(inner.strip_prefix("/").unwrap_or(&inner));
        ration.set(u64::MAX);
        if let Some(role) =
            wanted_role(&path, with_faults).filter(|_| entry.header().entry_type().is_file())
        {
            let folder = path.parent().unwrap_or(&name);
            let new = || Parts::new(folder.to_owned(), folder.to_owned());
            let parts = folders.entry(folder.to_owned()).or_insert_with(new);
            parts.add(role, Input::new(path.display(), entry)?, monitor)?;
        } else {
            skipped = skipped.saturating_add(entry.size()).saturating_add(512);
            if skipped > MAX_SKIPPED_BYTES {
                return Err(ReadError::new(name.display(), FormatError::OtherFiles));
            }
            io::copy(&mut entry, &mut io::sink()).map_err(broken)?;
        }
        ration.set(MAX_HEADER_BYTES);
    }
    // The checksum of compressed data comes after the archive's own end.
    let rest = io::copy(&mut archive.into_inner(), &mut io::sink());
    let rest = rest.map_err(|cause| if begun { broken(cause) } else { not_an_archive() })?;
    // Two empty blocks end an archive, and the entries stop at the first.
    if rest == 0 {
        let cut_off = || broken(io::Error::other("it stops without its end mark"));
        return Err(if begun { cut_off() } else { not_an_archive() });
    }
    Ok(folders.into_values().filter(Parts::has_matrix).collect())
}

/// The last two names of a version's folder, which are those of the program and the version.
pub(super) fn program_and_version(folder: &Path) -> (String, String) {
    let folder =
        if folder.ends_with(REPORT_FOLDERS[0]) { folder.ancestors().nth(2) } else { Some(folder) };
    let mut names =
        folder.into_iter().flatten().rev().map(|name| name.to_string_lossy().into_owned());
    let version = names.next().unwrap_or_default();
    (names.next().unwrap_or_default(), version)
}
