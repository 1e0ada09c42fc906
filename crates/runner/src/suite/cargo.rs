//! `cargo test`: one program after another, and its tests side by side.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use faultwise_io::coverage::Omission;

use super::arguments::{option_value, without};
use super::job::Job;
use super::libtest::{Libtest, Program, Selected};
use super::schedule::{Planned, cores, run_all};
use super::session::{Exit, POLL, Session};
use super::workspace::Workspace;
use super::{SuiteError, is_red};

pub(super) fn run(session: &Session<'_>, verb: usize) -> Result<PathBuf, SuiteError> {
    let workspace = Workspace::find(session, verb)?;
    let arguments = &session.suite.command[verb..];
    let (own, passed_on) =
        arguments.split_at(arguments.iter().position(|it| it == "--").unwrap_or(arguments.len()));
    // Cargo would pass `--quiet` on, where it clashes with the format of a list.
    let own = without(own, &["-q", "--quiet"], &["--target-dir", "--message-format"]);
    let arguments = [&own, passed_on].concat();
    let (_, programs) = workspace.build(&arguments)?;

    let (mut tests, mut plan, mut threads) = (Vec::new(), Vec::new(), cores());
    for (index, program) in programs.iter().enumerate() {
        let asked = option_value(&program.arguments, &["--test-threads"])
            .or(program.variable("RUST_TEST_THREADS"));
        threads = asked.and_then(|count| count.parse().ok()).unwrap_or(threads);
        let unignored =
            program.arguments.iter().any(|it| it == "--ignored" || it == "--include-ignored");
        let package = program.variable("CARGO_PKG_NAME").unwrap_or_default();
        let target = Some(program.name()).filter(|target| *target != package.replace('-', "_"));
        let prefix = target.map_or(package.into(), |target| format!("{package}::{target}"));
        for name in list(session, program)? {
            let shown = name.as_ref().map_or(prefix.clone(), |name| format!("{prefix} {name}"));
            plan.push(Planned { name: shown, group: index });
            tests.push(Selected { program: index, name, unignored });
        }
    }
    run_all(session, &Libtest::new(session, programs, tests, None), &plan, threads)?;

    // A doc test may fail, or tests that share a process. A red suite must not be called green.
    let is_green = !plan.is_empty() && !is_red(&session.recording());
    if is_green
        && session.suite.budget.is_none()
        && !passes(session, &mut workspace.cargo(&arguments))?
    {
        let name = "cargo test as a whole, by a doc test or by tests that share state";
        session.recording().left_out.push((name.into(), Omission::FailedUnseen));
    }
    Ok(workspace.root.clone())
}

/// Whether `cargo` succeeds, without falling silent for longer than a test may take.
fn passes(session: &Session<'_>, cargo: &mut Command) -> Result<bool, SuiteError> {
    let log = session.scratch("whole.log");
    let (mut job, mut printed, mut since) = (Job::start(cargo, &log, None)?, 0, Instant::now());
    // Compiling the doc tests is silent too.
    while !job.has_ended(POLL)
        && since.elapsed() < session.suite.timeout.max(Duration::from_secs(300))
    {
        session.go_on()?;
        if std::mem::replace(&mut printed, fs::metadata(&log)?.len()) < printed {
            since = Instant::now();
        }
    }
    Ok(job.finish()?.success())
}

/// The tests that the user's filters leave. A program that cannot list any is one test without a name.
fn list(session: &Session<'_>, program: &Program) -> Result<Vec<Option<String>>, SuiteError> {
    // Asked for a list, a program without a harness would run instead. Every harness has this option.
    if memchr::memmem::find(&fs::read(&program.path)?, b"test-threads").is_none() {
        return Ok(vec![None]);
    }
    let (mut command, log) =
        (program.command(&session.scratch("build")), session.scratch("list.log"));
    command
        .args(without(&program.arguments, &["-q", "--quiet"], &["--format"]))
        .args(["--list", "--format", "terse"]);
    match session.supervise(&mut command, &log, None)? {
        Exit::Itself(status) if status.success() => {
            let listed = String::from_utf8_lossy(&fs::read(log)?).into_owned();
            let names = listed.lines().filter_map(|line| {
                line.strip_suffix(": test").or(line.strip_suffix(": benchmark"))
            });
            Ok(names.map(|name| Some(name.into())).collect())
        }
        _ => Err(session.broken("listing the tests", &log)),
    }
}
