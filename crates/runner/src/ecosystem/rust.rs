//! Rust: `cargo test` and `cargo nextest run`.
//!
//! Cargo builds the tests into a folder of ours, through a small program, the *shim*, that adds
//! LLVM's coverage to the project's own crates. Cargo and nextest also start each test program through
//! the shim, so we never have to work out how they would start it.

mod cargo;
mod cargo_output;
mod ended;
mod invocation;
mod llvm;
mod nextest;
mod nextest_output;
// The shim is compiled by the user's rustc. It is a module only so that it is formatted and linted.
#[cfg(test)]
#[expect(dead_code)]
#[allow(clippy::uninlined_format_args)]
mod shim;
mod workspace;

pub(super) use self::cargo::CargoTest;
pub(super) use self::nextest::Nextest;
