//! Runs the commands that the docs and `--help` show.
//!
//! Each page gets a fresh copy of the folder that `tests/stage.sh` makes, and its commands run there
//! in order. With `FAULTWISE_COMMAND` set, they run that binary, such as an installed one.

mod pages;

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use rayon::prelude::*;

use self::pages::{Example, Page};
use crate::{helps, workspace};

/// Shell functions that log the exit status of each `faultwise` call, even inside a pipeline, and
/// stub the programs that only consume its output.
const PRELUDE: &str = r#"
faultwise() {
  local status=0
  "$FAULTWISE_COMMAND" "$@" || status=$?
  echo $status >> "$STATUSES"
  return $status
}
mvn() { :; }
dot() { cat; }
pidof() { sleep 0.3 >&- 2>&- & echo $!; }
"#;

#[test]
fn the_examples_run() {
    run(Examples::WithoutOtherRunners);
}

#[test]
#[ignore = "needs cargo-nextest, cmake, and pytest on PATH"]
fn the_examples_with_other_test_runners_run() {
    run(Examples::WithOtherRunners);
}

#[test]
fn the_commands_and_options_that_are_named_exist() {
    let pages = pages::all();
    let named = pages.iter().flat_map(|page| page.named.iter().map(move |command| (page, command)));
    let faults: Vec<_> = named
        .filter_map(|(page, command)| {
            Some(format!("{}: {} in `{command}`", page.name, unknown_word(command)?))
        })
        .collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_wrong_page_is_detected() {
    let folder = tempfile::tempdir().unwrap();
    let fault = |text: &str| {
        let page = Page::from_markdown("", text);
        let unknown = page.named.iter().find_map(|command| unknown_word(command));
        let failed = || page.examples.iter().find_map(|command| fault(command, folder.path()));
        unknown.map(str::to_owned).or_else(failed)
    };
    for right in [
        "    faultwise completions fish | wc",
        "```console\n$ faultwise --help\n...\nCommands:\n...\n```",
        "`faultwise bayes learn DATA [--method NAME]`",
    ] {
        assert_eq!(fault(right), None);
    }
    for wrong in [
        "    faultwise bayes show absent.bif | wc",
        "```sh\necho $(faultwise completions fish --quite)\n```",
        "```console\n$ faultwise --help\n...\nOrders:\n...\n```",
        "`faultwise bayes learn DATA [--meth NAME]`",
        "    faultwise bayes teach DATA...",
    ] {
        assert!(fault(wrong).is_some(), "{wrong}");
    }
}

/// Which examples to run. Other runners are nextest, pytest and ctest, which may not be installed.
#[derive(PartialEq)]
enum Examples {
    WithoutOtherRunners,
    WithOtherRunners,
}

/// Runs the examples of every page, and fails with all that went wrong.
fn run(examples: Examples) {
    let with_runners = examples == Examples::WithOtherRunners;
    let scratch = tempfile::tempdir().unwrap();
    let stage = scratch.path().join("stage");
    fs::create_dir(&stage).unwrap();
    std::os::unix::fs::symlink(workspace().join("fixtures"), stage.join("fixtures")).unwrap();
    let mut script = include_str!("../stage.sh").to_owned();
    if with_runners {
        script += "cmake -B build -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=--coverage && cmake --build build";
    }
    shell(&script, &stage, &scratch.path().join("statuses")).assert().success();

    let needs_runner = |example: &Example| {
        ["cargo nextest", "-- pytest", "-m pytest", "-- ctest", "pytest --"]
            .iter()
            .any(|runner| example.script.contains(runner))
    };
    let mut pages = pages::all();
    if with_runners {
        pages.retain(|page| page.examples.iter().any(needs_runner));
    } else {
        for page in &mut pages {
            page.examples.retain(|example| !needs_runner(example));
        }
        pages.retain(|page| !page.examples.is_empty());
    }
    assert!(pages.len() > if with_runners { 2 } else { 30 });
    let faults: Vec<_> = (pages.par_iter().enumerate())
        .filter_map(|(number, page)| {
            let folder = scratch.path().join(number.to_string());
            shell(&format!("cp -a stage {number}"), scratch.path(), &folder).assert().success();
            let fault = page.examples.iter().find_map(|example| fault(example, &folder))?;
            Some(format!("== {}\n{fault}", page.name))
        })
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Prepares bash to run `script` in `folder`, and to log each exit status of `faultwise` in the
/// file `statuses`.
fn shell(script: &str, folder: &Path, statuses: &Path) -> assert_cmd::Command {
    let built = || env!("CARGO_BIN_EXE_faultwise").into();
    let mut shell = assert_cmd::Command::new("bash");
    shell.arg("-c").arg([PRELUDE, script].concat()).current_dir(folder);
    shell.env("FAULTWISE_COMMAND", env::var_os("FAULTWISE_COMMAND").unwrap_or_else(built));
    shell.env("STATUSES", statuses).env("XDG_CACHE_HOME", folder.with_extension("cache"));
    shell.env_remove("CLICOLOR_FORCE").env_remove("CARGO_TARGET_DIR");
    shell.env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "Test");
        shell.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
    }
    shell.timeout(Duration::from_secs(300));
    shell
}

/// What is wrong with running `example` in `folder`, if anything.
fn fault(example: &Example, folder: &Path) -> Option<String> {
    let statuses = tempfile::NamedTempFile::new().unwrap();
    let ended = shell(&example.script, folder, statuses.path()).output().unwrap();
    let statuses = fs::read_to_string(statuses).unwrap();
    let output = &ended.stdout;
    let errors = String::from_utf8_lossy(&ended.stderr);
    let output = String::from_utf8_lossy(output);
    let ran = ended.status.code().is_some_and(|code| code != 127)
        && statuses.is_empty() != example.script.contains("faultwise ")
        && statuses.lines().all(|status| ["0", "1", "3"].contains(&status));
    let as_shown =
        example.output.as_deref().is_none_or(|shown| matches(&lines(shown), &lines(&output)));
    (!(ran && as_shown))
        .then(|| format!("$ {}\n{output}{errors}statuses: {statuses:?}", example.script))
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

/// Whether the output `found` matches the output `shown` in the docs, where a line `...` stands for any lines.
fn matches(shown: &[&str], found: &[&str]) -> bool {
    match shown {
        [] => found.is_empty(),
        ["...", rest @ ..] => (0..=found.len()).any(|skipped| matches(rest, &found[skipped..])),
        [line, rest @ ..] => found.first() == Some(line) && matches(rest, &found[1..]),
    }
}

/// The first subcommand or long option in `command` that `--help` does not know.
fn unknown_word(command: &str) -> Option<&str> {
    let (_, arguments) = command.split_once("faultwise ")?;
    let words = arguments.split_whitespace().take_while(|word| !["--", "#"].contains(word));
    let helps = helps();
    let mut path = String::new();
    for word in words.map(|word| word.trim_matches(['[', ']', '(', ')', '"', '.'])) {
        let help = &helps[&path];
        if word.starts_with("--") {
            let name = word.split('=').next().unwrap_or(word);
            if word != "--" && !help.split([' ', '\n', ',']).any(|known| known == name) {
                return Some(word);
            }
        } else if help.contains("\nCommands:") && word.starts_with(char::is_lowercase) {
            path = format!("{path} {word}").trim().to_owned();
            if !helps.contains_key(&path) {
                return Some(word);
            }
        }
    }
    None
}
