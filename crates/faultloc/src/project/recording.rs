//! From the coverage of a suite to a spectrum of the project's own code.

use std::path::{Component, Path, PathBuf};

use faultwise_io::coverage::{Ending, Recording};
use rayon::prelude::*;

use super::SourceFile;
use super::frames::Files;
use super::language::is_test_path;
use crate::{Outcome, Spectrum, SpectrumError};

/// Where JaCoCo's and Cobertura's paths may start.
const SOURCE_FOLDERS: [&str; 5] = ["", "src", "src/main/java", "src/main/kotlin", "src/test/java"];
/// Folders below a project that hold other people's code.
const FOREIGN: [&str; 5] = ["site-packages", "_deps", "third_party", "node_modules", ".cargo"];

/// `path` without `.`, and without the folders that a `..` undoes.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if !(part == Component::ParentDir && tidy.file_name().is_some() && tidy.pop()) {
            tidy.push(part);
        }
    }
    tidy
}

/// The path below `root` of a file that a coverage tool names, if it is there.
fn below(root: &Path, path: &Path) -> Option<PathBuf> {
    let path = tidy(path);
    // On Unix, a path from Windows looks relative.
    let has_drive =
        path.iter().next().is_some_and(|first| first.as_encoded_bytes().ends_with(b":"));
    if path.is_relative() && !has_drive {
        return SOURCE_FOLDERS
            .iter()
            .map(|folder| Path::new(folder).join(&path))
            .find(|path| root.join(path).is_file());
    }
    let inside = |path: &Path| path.strip_prefix(root).ok().map(Path::to_owned);
    match path.canonicalize() {
        Ok(real) => inside(&path).or(inside(&real)),
        // It was recorded on another machine.
        Err(_) => (1..path.iter().count())
            .map(|skipped| path.iter().skip(skipped).collect::<PathBuf>())
            .find(|tail| root.join(tail).is_file()),
    }
}

impl Spectrum {
    /// The spectrum of the lines that any test ran, named `PATH:LINE` with paths below `root`.
    ///
    /// Files outside `root` are left out, if any are inside. So are lines that hold only brackets, and
    /// test code, unless `with_test_code` or there is no other.
    ///
    /// # Errors
    /// There are more than 2 million tests or 20 million lines.
    pub fn from_recording(
        recording: Recording,
        root: &Path,
        with_test_code: bool,
    ) -> Result<Self, SpectrumError> {
        let root = root.canonicalize().unwrap_or(root.into());
        let Recording { mut lines, mut tests, .. } = recording;
        let found: Vec<_> = lines.files().map(|path| below(&root, path)).collect();
        let any_inside = found.iter().any(Option::is_some);
        let file = |(path, found): (&Path, Option<PathBuf>)| {
            let path = found.or((!any_inside).then(|| tidy(path)))?;
            let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
            let name = parts.join("/").replace("//", "/");
            let own = !parts.iter().any(|part| FOREIGN.contains(&&**part));
            own.then(|| {
                (
                    any_inside.then(|| SourceFile::read(&root, &name)).flatten(),
                    is_test_path(&name),
                    name,
                )
            })
        };
        let files: Vec<_> =
            lines.files().zip(found).collect::<Vec<_>>().into_par_iter().map(file).collect();

        // Some tools do not count the line that throws.
        let known = Files::new(
            &root,
            files.iter().enumerate().filter_map(|(at, file)| Some((at, &file.as_ref()?.2[..]))),
        );
        for test in tests.iter_mut().filter(|test| test.ending == Ending::Failed) {
            let exists = |&(file, line): &(usize, u32)| {
                files[file].iter().any(|it| it.0.as_ref().is_none_or(|it| it.line(line).is_some()))
            };
            test.covered.extend(
                known
                    .frames(&test.details)
                    .into_iter()
                    .filter(exists)
                    .map(|(file, line)| lines.line(file as u32, line)),
            );
        }

        let mut run = vec![false; lines.lines().len()];
        tests.iter().flat_map(|test| &test.covered).for_each(|number| run[number as usize] = true);
        let place = |(number, (file, line)): (u32, (u32, u32))| {
            let (source, is_test, name) =
                files[file as usize].as_ref().filter(|_| run[number as usize])?;
            let known = source.as_ref().and_then(|source| source.line(line));
            let in_test = *is_test || known.is_some_and(|line| line.in_test);
            known.is_none_or(|line| !line.traits.is_filler).then_some((name, line, number, in_test))
        };
        let mut places: Vec<_> = (0..).zip(lines.lines()).filter_map(place).collect();
        if !with_test_code && places.iter().any(|&(.., in_test)| !in_test) {
            places.retain(|&(.., in_test)| !in_test);
        }
        places.sort_unstable();

        let (mut spectrum, mut elements) = (Self::new(), vec![None; lines.lines().len()]);
        for (name, line, number, _) in places {
            elements[number as usize] =
                Some(spectrum.add_element(format!("{name}:{line}"))? as u32);
        }
        for test in tests {
            let outcome =
                if test.ending == Ending::Passed { Outcome::Passed } else { Outcome::Failed };
            let covered =
                test.covered.iter().filter_map(|number| Some(elements[number as usize]? as usize));
            spectrum.add_test(Some(&test.name), outcome, covered)?;
            spectrum.explain_last(if test.ending == Ending::TimedOut {
                "timed out"
            } else {
                &test.details
            });
        }
        Ok(spectrum)
    }
}
