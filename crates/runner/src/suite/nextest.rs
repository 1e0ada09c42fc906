//! `cargo nextest run`: nextest selects the tests, and all programs run side by side.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use faultwise_io::coverage::Omission;
use serde::Deserialize;

use super::SuiteError;
use super::arguments::{option_value, without};
use super::libtest::{Libtest, Selected};
use super::schedule::{Planned, cores, run_all};
use super::session::Session;
use super::workspace::Workspace;

/// What `run` takes and `list` does not.
const RUN_SWITCHES: [&str; 9] = [
    "--fail-fast",
    "--ff",
    "--no-fail-fast",
    "--nff",
    "--no-capture",
    "--nocapture",
    "--hide-progress-bar",
    "--no-output-indent",
    "--no-input-handler",
];
const RUN_OPTIONS: [&str; 16] = [
    "-j",
    "--jobs",
    "--test-threads",
    "--retries",
    "--flaky-result",
    "--max-fail",
    "--no-tests",
    "--failure-output",
    "--success-output",
    "--status-level",
    "--final-status-level",
    "--show-progress",
    "--max-progress-running",
    "--message-format",
    "--message-format-version",
    "--target-dir",
];

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct List {
    rust_suites: BTreeMap<String, ListedProgram>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct ListedProgram {
    binary_path: PathBuf,
    #[serde(default)]
    testcases: BTreeMap<String, ListedTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct ListedTest {
    ignored: bool,
    filter_match: FilterMatch,
}

#[derive(Deserialize)]
struct FilterMatch {
    status: String,
    reason: Option<String>,
}

pub(super) fn run(session: &Session<'_>, verb: usize) -> Result<PathBuf, SuiteError> {
    let workspace = Workspace::find(session, verb)?;
    let arguments = &session.suite.command[verb + 2..];
    let (threads, limit) = settings(session, &workspace.root, arguments)?;
    let list = ["nextest", "list", "--message-format", "json"].map(OsString::from);
    let (output, mut programs) =
        workspace.build(&[&list[..], &without(arguments, &RUN_SWITCHES, &RUN_OPTIONS)].concat())?;
    let list: List = serde_json::from_slice(&output)
        .map_err(|cause| SuiteError::unreadable("nextest's list of tests", cause))?;

    let (mut tests, mut plan) = (Vec::new(), Vec::new());
    for (id, listed) in
        list.rust_suites.into_iter().filter(|(_, listed)| !listed.testcases.is_empty())
    {
        let program = programs.iter().position(|program| program.path == listed.binary_path);
        let program = program.ok_or_else(|| {
            SuiteError::unreadable(
                format_args!("how nextest starts {id}"),
                "it used another runner",
            )
        })?;
        programs[program].environment.push(("NEXTEST_TEST_PHASE".into(), "run".into()));
        for (name, ListedTest { ignored, filter_match }) in listed.testcases {
            let shown = format!("{id} {name}");
            if filter_match.status == "matches" {
                plan.push(Planned { name: shown, group: 0 });
                tests.push(Selected { program, name: Some(name), unignored: ignored });
            } else if ignored && filter_match.reason.is_some_and(|reason| reason == "ignored") {
                session.recording().left_out.push((shown, Omission::Skipped));
            }
        }
    }
    run_all(session, &Libtest::new(session, programs, tests, limit), &plan, threads)?;
    Ok(workspace.root.clone())
}

/// No more tests at a time than nextest would run, which is one where its settings keep some apart; and
/// the time after which it would end a test.
fn settings(
    session: &Session<'_>,
    root: &Path,
    arguments: &[OsString],
) -> Result<(usize, Option<Duration>), SuiteError> {
    let named = option_value(arguments, &["--config-file"]).map(|path| session.folder.join(path));
    let path = named.unwrap_or(root.join(".config/nextest.toml"));
    let text = fs::read_to_string(&path).unwrap_or_default();
    let settings: toml::Table =
        text.parse().map_err(|cause| SuiteError::unreadable(path.display(), cause))?;
    let profile = option_value(arguments, &["-P", "--profile"])
        .map(Into::into)
        .or(env::var("NEXTEST_PROFILE").ok());
    let mut chain = Vec::new();
    let mut next = profile.as_deref();
    while let Some(profile) =
        next.and_then(|name| settings.get("profile")?.get(name)).filter(|_| chain.len() < 100)
    {
        chain.push(profile);
        next = profile.get("inherits").and_then(toml::Value::as_str);
    }
    chain.extend(settings.get("profile").and_then(|profiles| profiles.get("default")));

    let rules =
        |key| chain.iter().filter_map(move |profile| profile.get(key)?.as_array()).flatten();
    if rules("scripts").any(|rule| rule.get("setup").is_some()) {
        return Err(SuiteError::Unsupported {
            option: "A setup script of nextest".into(),
            advice: "run it yourself, and choose a profile without it",
        });
    }
    let slow = chain.iter().find_map(|profile| profile.get("slow-timeout"));
    // An override may give some tests longer.
    let limit = slow
        .filter(|_| !rules("overrides").any(|rule| rule.get("slow-timeout").is_some()))
        .and_then(|slow| {
            let period = humantime::parse_duration(slow.get("period")?.as_str()?).ok()?;
            period.checked_mul(slow.get("terminate-after")?.as_integer()?.try_into().ok()?)
        });
    let keeps_apart =
        |rule: &toml::Value| rule.get("test-group").or(rule.get("threads-required")).is_some();
    if rules("overrides").chain(chain.iter().copied()).any(keeps_apart)
        || arguments.iter().any(|it| it == "--no-capture" || it == "--nocapture")
    {
        return Ok((1, limit));
    }
    let given = option_value(arguments, &["-j", "--jobs", "--test-threads"])
        .map(Into::into)
        .or(env::var("NEXTEST_TEST_THREADS").ok());
    let count = match given {
        Some(count) => count.parse().ok(),
        None => chain
            .iter()
            .find_map(|profile| profile.get("test-threads"))
            .and_then(toml::Value::as_integer),
    };
    // A negative count is that many fewer than the cores.
    let threads = count.map_or(cores(), |count: i64| {
        if count < 0 { cores() as i64 + count } else { count }.max(1) as usize
    });
    Ok((threads, limit))
}
