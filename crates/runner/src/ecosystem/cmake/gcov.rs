//! Turns gcc's counts into the lines that ran, through `gcov`.
//!
//! The compiler writes a *notes* file (`.gcno`) beside each object. A program writes a file of counts
//! (`.gcda`) for each object, at the same path below the folder in `GCOV_PREFIX`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use faultwise_io::Input;
use faultwise_io::coverage::read_gcov;
use faultwise_suite::{LineNumbers, LineSet};
use walkdir::WalkDir;

use crate::suite::{Context, SuiteError};

/// How many files one call of gcov gets, so that its command line stays short enough.
const FILES_PER_CALL: usize = 500;

pub(super) struct Gcov {
    program: OsString,
    pub(super) numbers: LineNumbers,
}

/// Whether anything in the folder `build` was compiled with `--coverage`.
pub(super) fn has_notes(build: &Path) -> bool {
    files_with_extension(build, "gcno").next().is_some()
}

fn files_with_extension(
    folder: &Path,
    extension: &'static str,
) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(move |path| path.extension().is_some_and(|found| found == extension))
}

impl Gcov {
    /// gcov reads only the files of its own version of gcc, so `gcc-13` goes with `gcov-13`.
    pub(super) fn for_compiler(context: &Context<'_>, compiler: &str) -> Self {
        let path = Path::new(compiler).canonicalize().unwrap_or(compiler.into());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.replace("g++", "gcov").replace("gcc", "gcov");
        let sibling = path.with_file_name(&name);
        let program = match context.variable("GCOV") {
            Some(program) => program,
            None if name.contains("gcov") && sibling.is_file() => sibling.into(),
            None => "gcov".into(),
        };
        Self { program, numbers: LineNumbers::default() }
    }

    /// Returns the lines that ran according to the counts below `prefix`, or `None` if there are none.
    ///
    /// # Errors
    /// gcov failed, or a source file below `root` is newer than its object.
    pub(super) fn covered_lines(
        &mut self,
        context: &Context<'_>,
        prefix: &Path,
        root: &Path,
    ) -> Result<Option<LineSet>, SuiteError> {
        let original_notes = |counts: &Path| {
            Path::new("/")
                .join(counts.strip_prefix(prefix).unwrap_or(counts))
                .with_extension("gcno")
        };
        let all_counts: Vec<PathBuf> = files_with_extension(prefix, "gcda")
            .filter(|counts| original_notes(counts).is_file())
            .collect();
        let mut objects = Vec::new();
        for some_counts in all_counts.chunks(FILES_PER_CALL) {
            for counts in some_counts {
                // gcov looks for the notes beside the counts.
                symlink(original_notes(counts), counts.with_extension("gcno"))?;
            }
            let mut gcov = context.command(&self.program);
            gcov.current_dir(prefix).args(["--json-format", "--stdout"]).args(some_counts);
            let json = context.query("gcov (set GCOV if it is not that of the compiler)", gcov)?;
            let add_object = |counts: &str, lines| {
                objects.push((original_notes(counts.as_ref()), lines));
                Ok(())
            };
            Input::new("gcov's output", io::Cursor::new(json))
                .and_then(|json| read_gcov(json, &mut self.numbers, add_object))
                .map_err(|cause| SuiteError::unreadable("the counts", cause))?;
        }
        let mut covered: Option<LineSet> = None;
        for (notes, lines) in objects {
            self.check_is_current(&notes, &lines, root)?;
            *covered.get_or_insert_default() |= lines;
        }
        Ok(covered)
    }

    /// The line numbers of an old build would point at the wrong code.
    fn check_is_current(
        &self,
        notes: &Path,
        lines: &LineSet,
        root: &Path,
    ) -> Result<(), SuiteError> {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let Some(compiled) = modified(notes) else { return Ok(()) };
        let files: HashSet<&Path> = lines.iter().map(|number| self.numbers.get(number).0).collect();
        for file in files {
            if modified(file).is_some_and(|edited| edited > compiled)
                && let Ok(path) = file.canonicalize()?.strip_prefix(root)
            {
                return Err(SuiteError::StaleBuild { path: path.into() });
            }
        }
        Ok(())
    }
}
