//! Rust's test programs: building them with coverage, and running one test at a time.
//!
//! Cargo does the building, into a folder of ours. It is also told to start each test program through
//! a script, which notes the arguments, the folder and the environment that it would have had.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, io};

use faultwise_io::coverage::{Ending, LineSet, Omission};

use super::SuiteError;
use super::cargo_config::{own_runner, runner_variable};
use super::job::tail;
use super::llvm::Mappings;
use super::schedule::{Attempt, Harness, option_value};
use super::session::{Exit, Session, cache_of};

/// Only the workspace's own crates go through this, so other flags and the dependencies stay as they
/// are. Relocated counters live in the profile's file, and so survive an abort or a kill.
const COMPILER: &str =
    "#!/bin/sh\nexec \"$@\" -C instrument-coverage -C llvm-args=-runtime-counter-relocation\n";
const NOTER: &str = r#"#!/bin/sh
{ printf '%s\0' "$PWD" "$#" "$@"; env -0; } > "$FAULTWISE_RUN/start-$$"
[ -z "$NEXTEST" ] || exec "$@"
"#;
const DOC_NOTER: &str = "#!/bin/sh\necho \"$CARGO_PKG_NAME\" >> \"$FAULTWISE_RUN/documented\"\n";
/// A backtrace takes a tenth of a second.
const MOST_BACKTRACES: usize = 4;

/// A workspace, whose lock file is put back as it was when this is dropped.
pub(super) struct Workspace<'a> {
    session: &'a Session<'a>,
    /// `cargo`, and what comes before its command.
    cargo: &'a [OsString],
    pub(super) root: PathBuf,
    cache: PathBuf,
    host: String,
    /// What the user has cargo start programs through.
    runner: Vec<OsString>,
    lock_file: Option<Vec<u8>>,
}

/// How cargo starts a test program.
pub(super) struct Program {
    pub(super) path: PathBuf,
    pub(super) arguments: Vec<OsString>,
    runner: Vec<OsString>,
    folder: PathBuf,
    pub(super) environment: Vec<(OsString, OsString)>,
}

impl<'a> Workspace<'a> {
    pub(super) fn find(session: &'a Session<'a>, verb: usize) -> Result<Self, SuiteError> {
        let (cargo, arguments) = session.suite.command.split_at(verb);
        let ask = |words: &[&str]| {
            let answer = session.prepare(
                "finding the workspace",
                session.command(&cargo[0]).args(&cargo[1..]).args(words),
            )?;
            Ok::<_, SuiteError>(String::from_utf8_lossy(&answer).into_owned())
        };
        let manifest =
            option_value(arguments, &["--manifest-path"]).map(|path| ["--manifest-path", path]);
        let locate = ["locate-project", "--workspace", "--message-format=plain"];
        let root = PathBuf::from(
            ask(&[&locate[..], manifest.as_ref().map_or(&[], |pair| pair)].concat())?.trim_end(),
        );
        let root = root.parent().unwrap_or(&root).canonicalize()?;
        let host =
            ask(&["-vV"])?.lines().find_map(|line| Some(line.strip_prefix("host: ")?.to_owned()));
        let host =
            option_value(arguments, &["--target"]).map(Into::into).or(host).unwrap_or_default();
        let cache = cache_of(&root)?;
        for (name, script) in [("compile", COMPILER), ("note", NOTER), ("note-docs", DOC_NOTER)] {
            let path = cache.join(name);
            if fs::read(&path).ok().as_deref() != Some(script.as_bytes()) {
                fs::write(&path, script)?;
            }
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
        }
        let lock_file = match fs::read(root.join("Cargo.lock")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            read => Some(read?),
        };
        Ok(Self {
            session,
            cargo,
            root,
            cache,
            runner: own_runner(&session.folder, &host),
            host,
            lock_file,
        })
    }

    /// Cargo with these `arguments`, building with coverage into our folder.
    pub(super) fn cargo(&self, arguments: &[OsString]) -> Command {
        let (mut cargo, target) = (self.session.command(&self.cargo[0]), self.cache.join("target"));
        cargo
            .args(&self.cargo[1..])
            .args(arguments)
            .env("RUSTC_WORKSPACE_WRAPPER", self.cache.join("compile"));
        cargo
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_BUILD_BUILD_DIR", &target)
            .env("CARGO_TERM_COLOR", "never");
        cargo
            .env("LLVM_PROFILE_FILE", self.session.scratch("build/%m.profraw"))
            .env_remove("NEXTEST");
        cargo
    }

    /// Runs cargo with these `arguments`. Gives its output, and the programs that it would have tested.
    pub(super) fn build(
        &self,
        arguments: &[OsString],
    ) -> Result<(Vec<u8>, Vec<Program>), SuiteError> {
        let session = self.session;
        // Cargo splits a runner at spaces, so it finds ours by the PATH.
        let mut paths: Vec<_> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        paths.push(session.scratch("bin"));
        fs::create_dir_all(session.scratch("bin"))?;
        std::os::unix::fs::symlink(self.cache.join("note"), session.scratch("bin/faultwise-note"))?;
        let mut cargo = self.cargo(arguments);
        cargo
            .env("RUSTDOC", self.cache.join("note-docs"))
            .env(runner_variable(&self.host), "faultwise-note");
        cargo.env("PATH", std::env::join_paths(paths).map_err(io::Error::other)?);
        let output = session.prepare("the build", &mut cargo)?;

        let documented = fs::read_to_string(session.scratch("documented")).unwrap_or_default();
        session
            .recording()
            .left_out
            .extend(documented.lines().map(|package| (package.into(), Omission::DocTests)));
        let mut programs = Vec::new();
        for entry in fs::read_dir(session.scratch(""))? {
            let entry = entry?;
            if entry.file_name().as_bytes().starts_with(b"start-") {
                programs.extend(Program::parse(&fs::read(entry.path())?, &self.runner));
            }
        }
        programs.sort_by(|a, b| a.path.cmp(&b.path));
        programs.dedup_by(|a, b| a.path == b.path);
        Ok((output, programs))
    }
}

impl Drop for Workspace<'_> {
    fn drop(&mut self) {
        let path = self.root.join("Cargo.lock");
        // There is nobody left to tell of a failure.
        _ = match &self.lock_file {
            None => fs::remove_file(path),
            Some(before) if fs::read(&path).ok().as_ref() == Some(before) => Ok(()),
            Some(before) => faultwise_core::write_whole(path, |out| out.write_all(before)),
        };
    }
}

/// `arguments` without the `switches`, and without the `options` and their values.
pub(super) fn without(
    arguments: &[OsString],
    switches: &[&str],
    options: &[&str],
) -> Vec<OsString> {
    let (mut kept, mut rest) = (Vec::new(), arguments.iter());
    while let Some(argument) = rest.next() {
        if options.iter().any(|option| argument == option) {
            rest.next();
        } else if option_value(std::slice::from_ref(argument), options).is_none()
            && !switches.iter().any(|switch| argument == switch)
        {
            kept.push(argument.clone());
        }
    }
    kept
}

impl Program {
    fn parse(note: &[u8], runner: &[OsString]) -> Option<Self> {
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
            && self.backtraces.fetch_add(1, Ordering::Relaxed) < MOST_BACKTRACES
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
        let panics = said.split("panicked at ").skip(1).filter_map(|place| {
            let mut parts = place.split(':');
            Some((Path::new(parts.next()?), parts.next()?.parse().ok()?))
        });
        self.mappings.lines(
            self.session,
            folder,
            &self.programs[self.tests[test].program].path,
            &panics.take(8).collect::<Vec<_>>(),
        )
    }
}
