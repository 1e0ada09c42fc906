//! Building a Rust workspace's test programs with coverage.
//!
//! Cargo does the building, into a folder of ours. It is also told to start each test program through
//! a script, which notes the arguments, the folder and the environment that it would have had.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use faultwise_io::coverage::Omission;

use super::SuiteError;
use super::arguments::option_value;
use super::cargo_config::{own_runner, runner_variable};
use super::libtest::Program;
use super::session::{Session, cache_of};

/// Only the workspace's own crates go through this, so other flags and the dependencies stay as they
/// are. Relocated counters live in the profile's file, and so survive an abort or a kill.
const COMPILER: &str =
    "#!/bin/sh\nexec \"$@\" -C instrument-coverage -C llvm-args=-runtime-counter-relocation\n";
const NOTER: &str = r#"#!/bin/sh
{ printf '%s\0' "$PWD" "$#" "$@"; env -0; } > "$FAULTWISE_RUN/start-$$"
[ -z "$NEXTEST" ] || exec "$@"
"#;
const DOC_NOTER: &str = "#!/bin/sh\necho \"$CARGO_PKG_NAME\" >> \"$FAULTWISE_RUN/documented\"\n";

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
