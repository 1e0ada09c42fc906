//! Tests which existing files a command may replace with its output. It may replace an empty file,
//! or one of the kind that it writes, and must refuse any other. The exit status 0 is success, and
//! 2 is a refusal.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::{expect_status, faultwise, workspace};

/// Commands that take the name of their output last, each with a name that it accepts.
const WRITING_COMMANDS: [(&str, &str); 10] = [
    ("svm train rows", "out"),
    ("svm predict rows model", "out"),
    ("svm predict -b 1 rows model", "out"),
    ("svm scale rows -s", "out"),
    ("locate spectrum --no-git --html", "out.html"),
    ("locate spectrum --no-git --sarif", "out.sarif"),
    ("bayes convert net.bif", "out.bif"),
    ("bayes convert net.bif", "out.dot"),
    ("bayes sample net.bif -n 5 -o", "out.csv"),
    ("invariants infer table.csv -o", "out.json"),
];

/// The contents of files that Faultwise did not write, and so must not replace. Several resemble
/// one of its outputs.
const FOREIGN_CONTENTS: [&str; 8] = [
    "[package]\nname = \"shop\"\n",
    "x\n",
    "1 2\n3 4\n",
    "a,b\n1,2\n",
    "<!DOCTYPE html>\n<title>My page</title>\n",
    "{\"runs\": [{\"tool\": {\"driver\": {\"name\": \"Other\"}}}]}",
    "digraph {\n  a -> b [color=red];\n}\n",
    "\0\u{1}\u{2}",
];

/// Creates a folder with the input files that [`WRITING_COMMANDS`] name. `rows` is LIBSVM data,
/// `model` is trained on it, and `spectrum` is the coverage of two tests.
fn folder_with_inputs() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("spectrum")).unwrap();
    write("spectrum/matrix", "1 1 -\n1 0 +\n");
    write("spectrum/spectra", "a.c:1\na.c:2\n");
    write("rows", &"1 1:1\n-1 1:-1\n".repeat(5));
    write("table.csv", &format!("x,y\n{}", "1,2\n3,4\n".repeat(10)));
    fs::copy(workspace().join("fixtures/bayesnet/campaign.bif"), folder.path().join("net.bif"))
        .unwrap();
    run(folder.path(), 0, "svm train -b 1 rows model");
    folder
}

/// Runs `command` in `folder`, checks that it exits with `status`, and returns its standard error.
fn run(folder: &Path, status: i32, command: &str) -> String {
    expect_status(status, faultwise(&[]).args(command.split(' ')).current_dir(folder)).stderr
}

#[test]
fn only_an_empty_file_or_one_of_the_same_kind_is_replaced() {
    let folder = folder_with_inputs();
    for (command, name) in WRITING_COMMANDS {
        let command = format!("{command} {name}");
        let path = folder.path().join(name);
        for content in FOREIGN_CONTENTS {
            fs::write(&path, content).unwrap();
            let message = run(folder.path(), 2, &command);
            assert!(message.contains("delete it first"), "{command}: {message}");
            assert_eq!(fs::read_to_string(&path).unwrap(), content, "{command}");
        }
        fs::write(&path, "").unwrap();
        run(folder.path(), 0, &command);
        assert_ne!(fs::metadata(&path).unwrap().len(), 0, "{command}");
        run(folder.path(), 0, &command);
    }
}

#[test]
fn recordings_and_histories_do_not_replace_other_files() {
    let folder = folder_with_inputs();
    fs::write(folder.path().join("junit.xml"), "<testsuite><testcase name='a'/></testsuite>")
        .unwrap();
    fs::write(folder.path().join("one-byte"), "x").unwrap();
    for command in
        ["aging watch --out one-byte -- true", "select record junit.xml --build 1 --db one-byte"]
    {
        assert!(run(folder.path(), 2, command).contains("would be replaced"), "{command}");
    }
}

#[test]
fn one_output_does_not_replace_another_of_the_same_run() {
    let folder = folder_with_inputs();
    let message = run(folder.path(), 2, "locate spectrum --no-git --html both --sarif both");
    assert!(message.contains("is not a SARIF log"), "{message}");
}

#[test]
fn a_spectrum_replaces_only_a_saved_spectrum_that_is_not_an_input() {
    let folder = folder_with_inputs();
    let save = "locate spectrum --no-git --save saved";
    run(folder.path(), 0, save);
    run(folder.path(), 0, save);
    assert!(run(folder.path(), 2, "locate saved --save saved").contains("an input too"));
    fs::write(folder.path().join("saved/tests.csv"), "test,owner\n").unwrap();
    assert!(run(folder.path(), 2, save).contains("it holds tests.csv"));
}

#[test]
fn a_network_may_be_in_a_legacy_encoding_but_not_binary() {
    let folder = tempfile::tempdir().unwrap();
    let network = b"% m\xE9t\xE9o\nnode x { states = (a b); } potential (x) { data = (0.4 0.6); }";
    fs::write(folder.path().join("latin.net"), network).unwrap();
    run(folder.path(), 0, "bayes convert latin.net out.bif");
    fs::write(folder.path().join("binary.net"), b"\xAC\xED\0\x05sr").unwrap();
    assert!(run(folder.path(), 2, "bayes convert binary.net out.bif").contains("binary data"));
}

#[cfg(unix)]
#[test]
fn a_device_such_as_dev_null_is_accepted_as_an_output() {
    let folder = folder_with_inputs();
    run(folder.path(), 0, "svm predict rows model /dev/null");
    run(folder.path(), 0, "locate spectrum --no-git --html /dev/null --sarif /dev/null");
}
