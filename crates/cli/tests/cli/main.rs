//! Tests of the `faultwise` command, which run it as a user does.

mod aging;
mod bayes;
#[cfg(target_os = "linux")]
mod browser;
mod common;
mod fuzz;
mod invariants;
mod learning_commands;
mod locate;
mod locate_files;
#[cfg(unix)]
mod locate_runners;
#[cfg(target_os = "linux")]
mod manual;
mod output_files;
mod select;
mod select_runners;
mod svm;
mod svm_linear;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The command with these arguments, in the root of the workspace.
fn faultwise(arguments: &[&str]) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_faultwise"));
    command.current_dir(workspace());
    command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").args(arguments);
    command
}

/// What a command printed.
struct Printed {
    stdout: String,
    stderr: String,
}

/// Runs a command, checks that it exits with `status`, and returns what it printed.
fn expect_status(status: i32, command: &mut assert_cmd::Command) -> Printed {
    let output = command.assert().code(status).get_output().clone();
    Printed {
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// The `--help` of each command and subcommand, under a name such as `bayes learn`.
fn helps() -> &'static BTreeMap<String, String> {
    static HELPS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
        let mut helps = BTreeMap::new();
        let mut unread = vec![String::new()];
        while let Some(command) = unread.pop() {
            let words: Vec<_> = command.split_whitespace().chain(["--help"]).collect();
            let help = expect_status(0, &mut faultwise(&words)).stdout;
            let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
            let listed = listed.filter(|line| !line.starts_with("   "));
            let names = listed.map_while(|line| line.split_whitespace().next());
            let names = names.filter(|&name| name != "help");
            unread.extend(names.map(|name| format!("{command} {name}").trim().to_owned()));
            helps.insert(command, help);
        }
        helps
    });
    &HELPS
}
