//! Turning the recorded coverage of a test suite into a spectrum of the project's own code.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use faultwise_source::is_test_path;
use faultwise_suite::Recording;
use rayon::prelude::*;

use super::FileLine;
use super::line_features::is_trivial;
use super::stack_trace::FrameResolver;
use crate::{Outcome, SourceFile, SourceTree, Spectrum, SpectrumError};

/// The folders that JaCoCo's and Cobertura's paths may be relative to.
const SOURCE_FOLDERS: [&str; 5] = ["", "src", "src/main/java", "src/main/kotlin", "src/test/java"];
/// Folders within a project that hold other people's code.
const THIRD_PARTY_FOLDERS: [&str; 5] =
    ["site-packages", "_deps", "third_party", "node_modules", ".cargo"];

/// A covered file that belongs to the project.
struct ProjectFile {
    /// Its path as element names give it, with `/` between the components.
    name: String,
    source: Option<Arc<SourceFile>>,
    is_test_file: bool,
}

/// A covered line that becomes an element. The derived order sorts by file name, and then by line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CoveredLine<'a> {
    file_name: &'a str,
    line: u32,
    /// Its number in the recording.
    id: usize,
    is_test_code: bool,
}

impl Spectrum {
    /// Builds the spectrum of the lines that any test ran, named `PATH:LINE` with paths relative to
    /// `sources`, which is a folder or a [`SourceTree`].
    ///
    /// Files outside that folder are left out, unless there are none inside it. Lines that hold only
    /// brackets are left out. So is test code, unless `with_test_code` is true or there is no other
    /// code.
    ///
    /// # Errors
    /// There are more than 2 million tests or 20 million lines.
    pub fn from_recording(
        mut recording: Recording,
        sources: impl Into<SourceTree>,
        with_test_code: bool,
    ) -> Result<Self, SpectrumError> {
        let sources = sources.into();
        let files = project_files(&recording, &sources);
        add_stack_trace_lines(&mut recording, &files, sources.root());

        let mut lines = covered_lines(&recording, &files);
        if !with_test_code && lines.iter().any(|line| !line.is_test_code) {
            lines.retain(|line| !line.is_test_code);
        }
        lines.sort_unstable();

        let mut spectrum = Self::new();
        let mut element_of_line = vec![None; recording.lines.lines().len()];
        for CoveredLine { file_name, line, id, .. } in lines {
            element_of_line[id] = Some(spectrum.add_element(format!("{file_name}:{line}"))? as u32);
        }
        for test in recording.tests {
            let covered = test.covered.iter().filter_map(|id| element_of_line[id as usize]);
            let covered = covered.map(|element| element as usize);
            spectrum.add_test(Some(&test.id.to_string()), test.outcome, covered)?;
            spectrum.set_last_test_details(&test.details);
        }
        Ok(spectrum)
    }
}

/// Returns an entry for each file of the recording, which is `None` if it is not the project's own.
fn project_files(recording: &Recording, sources: &SourceTree) -> Vec<Option<ProjectFile>> {
    let root = sources.root();
    let paths: Vec<(&Path, Option<PathBuf>)> =
        recording.lines.files().map(|path| (path, relative_to_root(root, path))).collect();
    let any_inside_root = paths.iter().any(|(_, relative)| relative.is_some());
    let project_file = |(recorded, relative): (&Path, Option<PathBuf>)| {
        let path = if any_inside_root { relative? } else { normalize_lexically(recorded) };
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        if parts.iter().any(|part| THIRD_PARTY_FOLDERS.contains(&part.as_ref())) {
            return None;
        }
        let name = parts.join("/").replace("//", "/");
        let source = if any_inside_root { sources.file(&name) } else { None };
        Some(ProjectFile { is_test_file: is_test_path(&name), source, name })
    };
    paths.into_par_iter().map(project_file).collect()
}

/// Marks the lines in each failing test's stack trace as covered by it, because some coverage tools
/// do not count the line that throws.
fn add_stack_trace_lines(recording: &mut Recording, files: &[Option<ProjectFile>], root: &Path) {
    let names = files
        .iter()
        .enumerate()
        .filter_map(|(index, file)| Some((index, file.as_ref()?.name.as_str())));
    let resolver = FrameResolver::new(root, names);
    for test in recording.tests.iter_mut().filter(|test| test.outcome == Outcome::Failed) {
        for FileLine { file, line } in resolver.frames(&test.details) {
            let source = files[file].as_ref().and_then(|file| file.source.as_ref());
            let is_past_the_end = source.is_some_and(|source| source.text(line).is_none());
            if !is_past_the_end {
                test.covered.insert(recording.lines.line(file as u32, line));
            }
        }
    }
}

/// Returns the project's lines that some test ran, except for trivial ones such as a lone brace.
fn covered_lines<'a>(
    recording: &Recording,
    files: &'a [Option<ProjectFile>],
) -> Vec<CoveredLine<'a>> {
    let mut is_covered = vec![false; recording.lines.lines().len()];
    for test in &recording.tests {
        for id in &test.covered {
            is_covered[id as usize] = true;
        }
    }
    let mut covered = Vec::new();
    for (id, (file, line)) in recording.lines.lines().enumerate() {
        let Some(file) = &files[file as usize] else { continue };
        let source = file.source.as_deref().filter(|source| source.text(line).is_some());
        if is_covered[id] && !source.is_some_and(|source| is_trivial(source.code(line))) {
            let is_test_code =
                file.is_test_file || source.is_some_and(|source| source.is_test_code(line));
            covered.push(CoveredLine { file_name: &file.name, line, id, is_test_code });
        }
    }
    covered
}

/// Removes each `.` from `path`, and each `..` with the folder before it.
fn normalize_lexically(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => {
                normal.pop();
            }
            _ => normal.push(part),
        }
    }
    normal
}

/// Finds the file that a coverage tool calls `path`, and returns its path relative to `root`.
fn relative_to_root(root: &Path, path: &Path) -> Option<PathBuf> {
    let path = normalize_lexically(path);
    let exists_below_root = |relative: &PathBuf| root.join(relative).is_file();
    // On Unix, an absolute path from Windows looks relative.
    let has_drive =
        path.iter().next().is_some_and(|first| first.as_encoded_bytes().ends_with(b":"));
    if path.is_relative() && !has_drive {
        return SOURCE_FOLDERS
            .iter()
            .map(|folder| Path::new(folder).join(&path))
            .find(exists_below_root);
    }
    let strip_root = |path: &Path| path.strip_prefix(root).ok().map(Path::to_owned);
    match path.canonicalize() {
        Ok(real) => strip_root(&path).or(strip_root(&real)),
        // The path was recorded on another machine, so look for its longest suffix that exists
        // here.
        Err(_) => (1..path.iter().count())
            .map(|skipped| path.iter().skip(skipped).collect())
            .find(exists_below_root),
    }
}
