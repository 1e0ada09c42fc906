//! A hook in compiled test programs that writes their stacks, and the means to read those.
//!
//! The hook is `native/hook.c`. It needs glibc, and the stacks need binutils' `addr2line`. Where one of
//! them is missing, tests run without the hook, and there are only no stacks.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Context, SuiteError, cache};

const HOOK: &str = include_str!("native/hook.c");
/// The variable that names the folder for the files of the current test.
pub(crate) const TEST_FOLDER_VARIABLE: &str = "FAULTWISE_TEST";
const MAX_FRAMES: usize = 200;

/// Compiles the hook with these `flags` into the folder `cache`, unless it is there already.
pub(crate) fn compile_hook(
    context: &Context<'_>,
    compiler: &OsStr,
    flags: &[&str],
    cache: &Path,
) -> Result<Option<PathBuf>, SuiteError> {
    let hook = cache.join(format!("hook-{}.o", cache::digest((HOOK, compiler, flags))));
    if !hook.is_file() {
        let source = context.scratch("hook.c");
        fs::write(&source, HOOK)?;
        let output = tempfile::NamedTempFile::new_in(cache)?.into_temp_path();
        let mut command = context.command(compiler);
        command.args(["-fPIC", "-x", "c"]).args(flags).arg(source).arg("-o").arg(&output);
        match context.build("compiling a hook", command) {
            Ok(_) => output.persist(&hook).map_err(|failure| failure.error)?,
            Err(SuiteError::Step { .. } | SuiteError::Start { .. }) => return Ok(None),
            Err(error) => return Err(error),
        }
    }
    Ok(Some(hook))
}

/// Returns the stacks that the hook wrote into a test's `folder`, as lines of `at PATH:LINE`.
pub(crate) fn read_stacks(context: &Context<'_>, folder: &Path) -> String {
    let text = fs::read_to_string(folder.join("stack")).unwrap_or_default();
    let is_system_library =
        |program: &str| program.starts_with("/lib") || program.starts_with("/usr/lib");
    let frames: Vec<(&str, &str)> = text
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter(|(_, program)| !is_system_library(program))
        .take(MAX_FRAMES)
        .collect();
    let mut stacks = String::new();
    for frames in frames.chunk_by(|(_, a), (_, b)| a == b) {
        let (_, program) = frames[0];
        let mut command = context.command("addr2line");
        command
            .args(["--inlines", "--exe", program])
            .args(frames.iter().map(|(address, _)| address));
        let output = context.query("reading a stack", command).unwrap_or_default();
        for line in String::from_utf8_lossy(&output).lines().filter(|line| !line.contains('?')) {
            stacks += &format!("  at {line}\n");
        }
    }
    stacks
}
