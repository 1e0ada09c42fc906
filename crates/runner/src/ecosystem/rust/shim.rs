//! The program that cargo and nextest start in place of rustc, rustdoc and each test program. The name
//! by which it is started chooses its job. It uses only `std`, and builds with old compilers too.
//!
//! It is not a shell script, because a shell drops variables such as `CARGO_BIN_EXE_my-app`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::UNIX_EPOCH;

/// The crates that give a program without Rust's test harness the same command line.
const COMPATIBLE_HARNESSES: [&str; 3] = ["libtest_mimic=", "libtest2_mimic=", "datatest_stable="];

fn main() -> io::Result<()> {
    let mut words: Vec<OsString> = env::args_os().collect();
    let own_path = PathBuf::from(words.remove(0));
    match own_path.file_name().and_then(OsStr::to_str) {
        Some("compile") => Err(compile(&words)?.exec()),
        Some("record") => {
            let folder = PathBuf::from(variable("FAULTWISE_STARTS"));
            let time = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
            restore_environment();
            write_invocation(&folder.join(format!("{:024}", time)), &words)
        }
        Some("run") => Err(run_test(&words)?.exec()),
        // As rustdoc it does nothing, since doc tests cannot be measured.
        _ => Ok(()),
    }
}

fn variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_default()
}

/// Returns the items of a variable that holds a list.
fn list(name: &str) -> Vec<OsString> {
    let value = variable(name);
    let items = value.as_bytes().split(|&byte| byte == 0x1F).filter(|item| !item.is_empty());
    items.map(|item| OsStr::from_bytes(item).into()).collect()
}

fn command_of(prefix: &[OsString], words: &[OsString]) -> Command {
    let mut all = prefix.iter().chain(words);
    let mut command = Command::new(all.next().cloned().unwrap_or_default());
    command.args(all);
    command
}

/// Returns the call of rustc, through any wrapper of the user's, with coverage for local crates.
fn compile(words: &[OsString]) -> io::Result<Command> {
    let mut command = command_of(&list("FAULTWISE_RUSTC_WRAPPER"), words);
    let has = |word: &str| words.iter().any(|found| found == word);
    let values_of = |option: &'static str| {
        let pairs = words.windows(2).filter(move |pair| pair[0] == option);
        pairs.filter_map(|pair| pair[1].to_str())
    };
    let name = values_of("--crate-name").next().unwrap_or_default();
    let suffix = values_of("-C").find_map(|value| value.strip_prefix("extra-filename="));
    let (suffix, folder) = match (suffix, values_of("--out-dir").next()) {
        (Some(suffix), Some(folder)) => (suffix, Path::new(folder)),
        // Cargo or a build script only asks the compiler something.
        _ => return Ok(command),
    };
    // Cargo caps the lints of exactly the crates that come from a registry or from git.
    let is_local = env::var_os("CARGO_PRIMARY_PACKAGE").is_some() || !has("--cap-lints");
    let runs_in_build = name.starts_with("build_script_") || has("proc-macro");
    if !is_local || runs_in_build {
        return Ok(command);
    }

    let is_harness = |name: &str| COMPATIBLE_HARNESSES.iter().any(|known| name.starts_with(known));
    if has("--test") || values_of("--extern").any(is_harness) {
        File::create(folder.join(format!("{}{}.harness", name, suffix)))?;
    }
    if env::var_os("FAULTWISE_COVERAGE").is_some() {
        // Relocated counters live in the profile's file, so they survive an abort or a kill.
        command.args(["-Cinstrument-coverage", "-Cllvm-args=-runtime-counter-relocation"]);
    }
    let is_program = values_of("--crate-type").all(|kind| kind == "bin");
    let is_for_host = values_of("--target").all(|target| variable("FAULTWISE_HOST") == target);
    if let (Some(hook), true) = (env::var_os("FAULTWISE_HOOK"), is_program && is_for_host) {
        let mut argument = OsString::from("-Clink-arg=");
        argument.push(hook);
        command.arg(argument);
    }
    Ok(command)
}

/// Returns the call of a test program by nextest, with its files going into a folder of its own.
fn run_test(words: &[OsString]) -> io::Result<Command> {
    let mut command = command_of(&list("FAULTWISE_RUNNER"), words);
    let starts = PathBuf::from(variable("FAULTWISE_STARTS"));
    restore_environment();
    if words.iter().any(|word| word == "--list") {
        command.env("LLVM_PROFILE_FILE", "/dev/null");
        return Ok(command);
    }
    let start = starts.join(process::id().to_string());
    let folder = start.with_extension("files");
    fs::create_dir_all(&folder)?;
    command.stderr(File::create(folder.join("errors"))?);
    command.env("LLVM_PROFILE_FILE", folder.join("%p-%m%c.profraw")).env("FAULTWISE_TEST", &folder);
    write_invocation(&start, words)?;
    Ok(command)
}

/// Undoes the variables that were set for our build, which would disturb a test that runs cargo.
fn restore_environment() {
    for entry in list("FAULTWISE_RESTORE") {
        let mut parts = entry.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        #[allow(unsafe_code, unused_unsafe)]
        // SAFETY: This program has only one thread.
        unsafe {
            match (parts.next(), parts.next()) {
                (Some(name), Some(value)) => env::set_var(name, value),
                (Some(name), None) => env::remove_var(name),
                (None, _) => {}
            }
        }
    }
}

/// Writes the folder, the number of words, the words and the environment, each followed by a zero byte.
fn write_invocation(path: &Path, words: &[OsString]) -> io::Result<()> {
    let mut fields = vec![env::current_dir()?.into_os_string(), words.len().to_string().into()];
    fields.extend_from_slice(words);
    for (name, value) in env::vars_os() {
        fields.extend([name, value]);
    }
    let mut content = Vec::new();
    for field in fields {
        content.extend_from_slice(field.as_bytes());
        content.push(0);
    }
    // The file must not be seen before it is complete.
    fs::write(path.with_extension("partial"), content)?;
    fs::rename(path.with_extension("partial"), path.with_extension("start"))
}
