//! Running the tests of Rust's test programs, one at a time.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use faultwise_io::coverage::{Ending, LineSet, Omission};

use super::SuiteError;
use super::job::tail;
use super::llvm::Mappings;
use super::schedule::{Attempt, Harness};
use super::session::{Exit, Session};

/// A backtrace takes a tenth of a second.
const MAX_BACKTRACES: usize = 4;
const MAX_PANICS: usize = 8;

/// How cargo starts a test program.
pub(super) struct Program {
    pub(super) path: PathBuf,
    pub(super) arguments: Vec<OsString>,
    runner: Vec<OsString>,
    folder: PathBuf,
    pub(super) environment: Vec<(OsString, OsString)>,
}

impl Program {
    /// Reads what the script of [`Workspace`](super::workspace::Workspace) noted.
    pub(super) fn parse(note: &[u8], runner: &[OsString]) -> Option<Self> {
        let mut fields = note.split(|&byte| byte == 0);
        let text = |field: &[u8]| OsStr::from_bytes(field).to_owned();
        let (folder, count) =
            (text(fields.next()?), str::from_utf8(fields.next()?).ok()?.parse::<usize>().ok()?);
        let path = Path::new(&folder).join(text(fields.next()?));
        let arguments = fields.by_ref().take(count.saturating_sub(1)).map(text).collect();
        let entry = |field: &[u8]| {
            field
                .iter()
                .position(|&byte| byte == b'=')
                .map(|at| (text(&field[..at]), text(&field[at + 1..])))
        };
        // What was set only for our build would disturb a test that builds something itself.
        let is_ours = |value: &OsString| {
            value == "faultwise-note" || value.as_bytes().ends_with(b"/note-docs")
        };
        let environment = fields.filter_map(entry).filter(|(_, value)| !is_ours(value)).collect();
        Some(Self { path, arguments, runner: runner.into(), folder: folder.into(), environment })
    }

    /// The target's name, without cargo's hash.
    pub(super) fn name(&self) -> String {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        file.rsplit_once('-').map_or(&*file, |(name, _)| name).to_owned()
    }

    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().find(|(key, _)| key == name)?.1.to_str()
    }

    /// The program, with its profiles going into `folder`.
    pub(super) fn command(&self, folder: &Path) -> Command {
        let mut words = self.runner.iter().map(AsRef::as_ref).chain([self.path.as_os_str()]);
        let mut command = Command::new::<&OsStr>(words.next().unwrap_or_default());
        command.args(words);
        command.current_dir(&self.folder).env_clear().envs(self.environment.iter().cloned());
        command.env("LLVM_PROFILE_FILE", folder.join("%p-%m%c.profraw")).env("RUST_BACKTRACE", "0");
        command
    }
}

/// One test: its program, and its name there, unless the program has no harness and is the test.
pub(super) struct Selected {
    pub(super) program: usize,
    pub(super) name: Option<String>,
    /// Whether to run it even if it is marked to be ignored.
    pub(super) unignored: bool,
}

pub(super) struct Libtest<'a> {
    session: &'a Session<'a>,
    programs: Vec<Program>,
    tests: Vec<Selected>,
    limit: Option<Duration>,
    mappings: Mappings,
    backtraces: AtomicUsize,
}

impl<'a> Libtest<'a> {
    pub(super) fn new(
        session: &'a Session<'a>,
        programs: Vec<Program>,
        tests: Vec<Selected>,
        limit: Option<Duration>,
    ) -> Self {
        Self {
            session,
            programs,
            tests,
            limit,
            mappings: Mappings::default(),
            backtraces: AtomicUsize::new(0),
        }
    }
}

impl Harness for Libtest<'_> {
    fn run(&self, test: usize, folder: &Path, before: Option<&str>) -> Result<Attempt, SuiteError> {
        let Selected { program, name, unignored } = &self.tests[test];
        let (mut command, log) = (self.programs[*program].command(folder), folder.join("log"));
        match name {
            Some(name) => command
                .args(["--exact", name, "--nocapture"])
                .args(unignored.then_some("--include-ignored")),
            None => command.args(&self.programs[*program].arguments),
        };
        // Where the panic is in another crate, only a backtrace tells which of our lines called it.
        let is_foreign =
            |said: &str| said.contains("panicked at /") || said.contains("panicked at library/");
        if before.is_some_and(is_foreign)
            && self.backtraces.fetch_add(1, Ordering::Relaxed) < MAX_BACKTRACES
        {
            command.env("RUST_BACKTRACE", "1");
        }
        let exit = self.session.supervise(&mut command, &log, self.limit)?;
        let said = tail(&log)?;
        let result =
            said.lines().rfind(|line| line.starts_with("test result: ")).unwrap_or_default();
        Ok(match exit {
            Exit::Stopped(omission) => Err(omission),
            Exit::Hung => Ok((Ending::TimedOut, said)),
            Exit::Itself(status) if !status.success() => Ok((Ending::Failed, said)),
            // A test that calls `exit(0)` has no result, and cargo and nextest both let it pass.
            Exit::Itself(_) if name.is_some() && result.contains(" 0 passed;") => {
                Err(Omission::Skipped)
            }
            Exit::Itself(_) => Ok((Ending::Passed, said)),
        })
    }

    fn coverage(&self, test: usize, folder: &Path) -> Result<Option<LineSet>, SuiteError> {
        let said = tail(&folder.join("log"))?;
        self.mappings.lines(
            self.session,
            folder,
            &self.programs[self.tests[test].program].path,
            &panic_sites(&said),
        )
    }
}

/// The file and line of the first panics in what a test `said`.
fn panic_sites(said: &str) -> Vec<(&Path, u32)> {
    let sites = said.split("panicked at ").skip(1).filter_map(|place| {
        let mut parts = place.split(':');
        Some((Path::new(parts.next()?), parts.next()?.parse().ok()?))
    });
    sites.take(MAX_PANICS).collect()
}

#[cfg(test)]
mod tests {
    use faultwise_core::strategies::{damaged, seeded};

    use super::*;

    const NOTE: &str = "/project\x002\0target/lib-12ab\0--nocapture\0HOME=/home\0A=b=c\0";
    const SAID: &str = "thread 'leap' panicked at src/lib.rs:5:9:\nassertion failed\n";

    proptest::proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn damaged_output_gives_no_more_than_it_holds(file in damaged([NOTE, SAID])) {
            if let Some(program) = Program::parse(&file, &[]) {
                assert!(program.arguments.len() + program.environment.len() < file.len());
                assert!(program.name().len() <= 3 * file.len());
            }
            let said = String::from_utf8_lossy(&file);
            assert!(panic_sites(&said).len() <= said.matches("panicked").count());
        }
    }
}
