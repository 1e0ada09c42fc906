//! The user's cargo command and workspace, and how to run cargo there with the shim.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_config2::{Config, PathAndArgs, ResolveOptions};
use cargo_metadata::{Metadata, MetadataCommand};

use crate::suite::arguments::{
    find_program, option_value, option_values, split_at_dashes, without,
};
use crate::suite::{Context, Measure, SuiteError, cache, native};

const SHIM: &str = include_str!("shim.rs");
/// What separates the items of a list in the shim's variables.
const LIST_SEPARATOR: &str = "\x1F";
/// The options of cargo itself that are followed by a value.
const GLOBAL_OPTIONS: [&str; 4] = ["--color", "--config", "-C", "-Z"];

/// A command line of cargo, split around its subcommand.
#[derive(Debug)]
pub(super) struct CargoCommand {
    /// Any launcher, `cargo`, and its toolchain and options.
    program: Vec<OsString>,
    arguments: Vec<OsString>,
}

impl CargoCommand {
    /// Returns `None` unless cargo's subcommand is one of `spellings`.
    pub(super) fn parse(words: &[OsString], spellings: &[&[&str]]) -> Option<Self> {
        let mut position =
            find_program(words, |name| name == "cargo" || name == "cargo-nextest")? + 1;
        while let Some(word) =
            words.get(position)?.to_str().filter(|word| word.starts_with(['+', '-']))
        {
            position += if GLOBAL_OPTIONS.contains(&word) { 2 } else { 1 };
        }
        let (program, rest) = words.split_at(position);
        let spelling =
            spellings.iter().find(|spelling| rest.iter().take(spelling.len()).eq(**spelling))?;
        Some(Self { program: program.into(), arguments: rest[spelling.len()..].into() })
    }

    /// The command without arguments. It stands in for a script that runs cargo.
    pub(super) fn bare() -> Self {
        Self { program: vec!["cargo".into()], arguments: Vec::new() }
    }

    /// Removes each `--config` that sets a runner, which would take the place of the shim. Returns the
    /// runner that is set last.
    fn take_runner(&mut self) -> Option<Vec<OsString>> {
        let mut runner = None;
        for words in [&mut self.program, &mut self.arguments] {
            let (own, passed_on) = split_at_dashes(words);
            let mut kept = without(own, &[], &["--config"]);
            for setting in option_values(own, &["--config"]) {
                match runner_in(setting) {
                    Some(words) => runner = Some(words),
                    None => kept.extend(["--config".into(), setting.into()]),
                }
            }
            if runner.is_some() {
                *words = [&kept, passed_on].concat();
            }
        }
        runner
    }
}

/// Returns the words of a setting such as `target.TRIPLE.runner = "wine"`.
fn runner_in(setting: &str) -> Option<Vec<OsString>> {
    let table: toml::Table = setting.parse().ok()?;
    let runner = table.get("target")?.as_table()?.values().next()?.get("runner")?;
    Some(match runner.as_str() {
        Some(words) => words.split_whitespace().map(Into::into).collect(),
        None => runner.as_array()?.iter().filter_map(toml::Value::as_str).map(Into::into).collect(),
    })
}

pub(super) struct Workspace<'a> {
    context: &'a Context<'a>,
    command: CargoCommand,
    pub(super) metadata: Metadata,
    /// The program through which the user has cargo start tests, with its arguments.
    pub(super) runner: Vec<OsString>,
    /// The folder in which the shim writes down each start of a test program.
    pub(super) starts: PathBuf,
    /// The variables that make cargo use the shim.
    environment: Vec<(String, OsString)>,
}

impl<'a> Workspace<'a> {
    /// `shim_job` is what the shim does in place of a test program: `record` or `run`.
    pub(super) fn open(
        context: &'a Context<'a>,
        mut command: CargoCommand,
        measure: Measure,
        shim_job: &str,
    ) -> Result<Self, SuiteError> {
        let given_runner = command.take_runner();
        let metadata = read_metadata(context, &command)?;
        let unreadable = |cause| SuiteError::unreadable("cargo's configuration", cause);
        let host = &*read_host(context)?;
        let options = ResolveOptions::default().host_triple(host).env(context.variables());
        let config = Config::load_with_options(context.folder(), options).map_err(unreadable)?;
        let (own_arguments, _) = split_at_dashes(&command.arguments);
        let targets = config.build_target_for_cli(option_values(own_arguments, &["--target"]));
        let targets = targets.map_err(unreadable)?;
        let target =
            targets.first().filter(|target| *target != "host-tuple").map_or(host, String::as_str);
        let runner = match given_runner {
            Some(runner) => runner,
            None => config.runner(target).map_err(unreadable)?.map(words_of).unwrap_or_default(),
        };

        let cache = context.cache(metadata.workspace_root.as_std_path())?;
        let hook = native::compile_hook(context, "cc".as_ref(), &["-c"], &cache)?;
        // Cargo does not know what the shim adds, so each version of it needs a build of its own.
        let home =
            cache.join(format!("rust-{}", cache::digest((SHIM, &hook, measure == Measure::Lines))));
        install_shim(context, config.rustc(), &home)?;
        let test_shim = context.scratch(shim_job);
        let starts = context.scratch(format!("{shim_job}-starts"));
        fs::create_dir_all(&starts)?;
        if !test_shim.is_symlink() {
            symlink(home.join("compile"), &test_shim)?;
        }

        let mut environment: Vec<(String, OsString)> = vec![
            ("CARGO_TARGET_DIR".into(), home.join("target").into()),
            ("CARGO_BUILD_BUILD_DIR".into(), home.join("target").into()),
            ("RUSTC_WRAPPER".into(), home.join("compile").into()),
            ("RUSTDOC".into(), home.join("document").into()),
            ("LLVM_PROFILE_FILE".into(), "/dev/null".into()),
            ("FAULTWISE_HOST".into(), host.into()),
            ("FAULTWISE_RUNNER".into(), runner.join(LIST_SEPARATOR.as_ref())),
            ("FAULTWISE_STARTS".into(), starts.clone().into()),
        ];
        let wrapper = config.build.rustc_wrapper.clone().unwrap_or_default();
        environment.push(("FAULTWISE_RUSTC_WRAPPER".into(), wrapper.into()));
        for target in [host, target] {
            let name =
                format!("CARGO_TARGET_{}_RUNNER", target.to_uppercase().replace(['-', '.'], "_"));
            environment.push((name, test_shim.clone().into()));
        }
        environment.extend(hook.map(|hook| ("FAULTWISE_HOOK".into(), hook.into())));
        if measure == Measure::Lines {
            environment.push(("FAULTWISE_COVERAGE".into(), "1".into()));
        }
        environment.push(("FAULTWISE_RESTORE".into(), original_values(context, &environment)));
        Ok(Self { context, command, metadata, runner, starts, environment })
    }

    pub(super) fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// The user's arguments after the subcommand, split before any `--`.
    pub(super) fn arguments(&self) -> (&[OsString], &[OsString]) {
        split_at_dashes(&self.command.arguments)
    }

    /// Returns a call of cargo that uses the shim. `arguments` must not have a `--`.
    pub(super) fn cargo(&self, subcommand: &[&str], arguments: &[OsString]) -> Command {
        let mut cargo = self.context.command(&self.command.program[0]);
        cargo.args(&self.command.program[1..]).args(subcommand);
        cargo.args(without(arguments, &["--locked"], &["--target-dir"]));
        // Without this, an edit of a manifest since the plain run would make cargo write in the project.
        if self.root().join("Cargo.lock").is_file()
            && !self.command.program.contains(&"--locked".into())
        {
            cargo.arg("--locked");
        }
        cargo.envs(self.environment.iter().cloned());
        cargo
    }
}

fn words_of(program: PathAndArgs) -> Vec<OsString> {
    [program.path.into()].into_iter().chain(program.args).collect()
}

fn read_metadata(context: &Context<'_>, command: &CargoCommand) -> Result<Metadata, SuiteError> {
    // `cargo-nextest` can be started by itself, but has no `metadata`.
    let is_cargo = find_program(&command.program, |name| name == "cargo").is_some();
    let program = if is_cargo { &command.program } else { &CargoCommand::bare().program };
    let mut cargo = context.command(&program[0]);
    cargo.args(&program[1..]).args(["metadata", "--no-deps", "--format-version", "1"]);
    if let Some(path) = option_value(&command.arguments, &["--manifest-path"]) {
        cargo.args(["--manifest-path", path]);
    }
    let output = context.build("finding the workspace", cargo)?;
    MetadataCommand::parse(String::from_utf8_lossy(&output))
        .map_err(|cause| SuiteError::unreadable("cargo's metadata", cause))
}

/// Returns the compiler's own target. cargo-config2 would ask cargo, which takes several times as long.
fn read_host(context: &Context<'_>) -> Result<String, SuiteError> {
    let mut rustc = context.command(context.variable("RUSTC").unwrap_or("rustc".into()));
    rustc.arg("-vV");
    let output = context.build("asking rustc for its version", rustc)?;
    let output = String::from_utf8_lossy(&output);
    let host = output.lines().find_map(|line| line.strip_prefix("host: "));
    Ok(host.ok_or_else(|| SuiteError::unreadable("rustc's version", "it names no host"))?.into())
}

/// Compiles the shim into the folder `home`, unless it is there already.
fn install_shim(context: &Context<'_>, rustc: &PathAndArgs, home: &Path) -> Result<(), SuiteError> {
    if home.join("compile").is_file() {
        return Ok(());
    }
    fs::create_dir_all(home)?;
    let folder = tempfile::tempdir_in(home)?;
    fs::write(folder.path().join("shim.rs"), SHIM)?;
    // The compiler itself comes after any wrappers.
    let mut command =
        context.command(rustc.args.last().map_or(rustc.path.as_os_str(), |last| last));
    command.args(["--edition=2021", "--cap-lints=allow", "-Cstrip=symbols", "--out-dir"]);
    command.arg(folder.path()).arg(folder.path().join("shim.rs"));
    context.build("compiling a helper program", command)?;
    fs::hard_link(folder.path().join("shim"), folder.path().join("document"))?;
    fs::rename(folder.path().join("document"), home.join("document"))?;
    Ok(fs::rename(folder.path().join("shim"), home.join("compile"))?)
}

/// Lists `NAME=VALUE` for each of these variables that the user has set, and `NAME` for each other.
fn original_values(context: &Context<'_>, environment: &[(String, OsString)]) -> OsString {
    let mut entries = Vec::new();
    for name in environment.iter().map(|(name, _)| name.as_str()).chain(["FAULTWISE_RESTORE"]) {
        entries.push(match context.variable(name) {
            Some(value) => [name.into(), value].join("=".as_ref()),
            None => name.into(),
        });
    }
    entries.join(LIST_SEPARATOR.as_ref())
}
