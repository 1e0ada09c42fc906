//! The command, run as a user runs it.

mod aging;
mod bayes;
mod common;
mod invariants;
mod locate;
mod locate_files;
#[cfg(unix)]
mod locate_runners;
mod select;
mod select_runners;
mod svm;

use std::path::Path;

/// The command with these arguments, in the root of the workspace.
fn faultwise(arguments: &[&str]) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_faultwise"));
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").args(arguments);
    command
}

/// Runs a command that must end with `status`, and returns its standard output and error.
fn ends(status: i32, command: &mut assert_cmd::Command) -> (String, String) {
    let output = command.assert().code(status).get_output().clone();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}
