//! Tests of the behaviour that all commands share.

use crate::{Printed, expect_status, faultwise, helps};

#[test]
fn every_help_shows_an_example() {
    assert!(helps().contains_key("completions") && helps().contains_key("bayes learn"));
    for (command, help) in helps() {
        assert!(help.contains("Example"), "{command}");
    }
}

#[test]
fn completions_are_printed() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            expect_status(0, &mut faultwise(&["completions", shell])).stdout.contains("threads")
        );
    }
}

#[test]
fn bad_usage_exits_with_2() {
    for arguments in [&[][..], &["nothing"], &["completions", "bash", "--threads", "0"]] {
        let Printed { stdout: output, stderr: error } = expect_status(2, &mut faultwise(arguments));
        assert!(output.is_empty() && error.contains("--help"));
    }
}

#[test]
fn a_bad_name_for_an_output_is_refused_before_the_work() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input"), "precious").unwrap();
    let refusal = |command: &str, name| {
        let mut command = faultwise(&command.split(' ').chain([name]).collect::<Vec<_>>());
        expect_status(2, command.current_dir(&folder)).stderr
    };
    let with_known_kind = [
        "locate none --html",
        "locate none --sarif",
        "select replay none --html",
        "select replay none --order-out",
        "aging check none --html",
        "aging forecast none --horizon 1s --html",
        "bayes show none --html",
        "fuzz plan none --choices a --distinct b -o",
        "invariants infer none -o",
        "invariants train none -o",
    ];
    let with_plain_file = ["aging watch --out", "bayes sample none -o", "bayes learn none -o"];
    let with_folder_or_history =
        ["locate none --save", "select merge none -o", "select record none --db"];
    for command in with_known_kind {
        assert!(refusal(command, "input").contains("would be replaced"), "{command}");
    }
    for command in [&with_known_kind[..], &with_plain_file].concat() {
        assert!(refusal(command, "no/such").contains("there is no folder no"), "{command}");
        assert!(refusal(command, ".").contains("it is a folder"), "{command}");
    }
    for command in [&with_known_kind[..], &with_plain_file, &with_folder_or_history].concat() {
        assert!(refusal(command, "-").contains("cannot use standard"), "{command}");
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    std::fs::write(folder.path().join("package.json"), "{}").unwrap();
    for command in [
        "bayes learn none -o",
        "bayes convert none",
        "fuzz explain none --choices a --distinct b -o",
    ] {
        assert!(refusal(command, "package.json").contains("would be replaced"), "{command}");
    }
    std::fs::write(folder.path().join("table.csv"), "a,b\n1,2\n").unwrap();
    assert!(refusal("svm train input", "table.csv").contains("would be replaced"));
}

#[test]
fn json_escapes_terminal_control_characters() {
    let mut command = faultwise(&["bayes", "learn", "-", "--format", "json"]);
    let table = "a\u{9B}2J,b\u{202E}\n".to_owned() + &"x,x\ny,y\n".repeat(20);
    let output = expect_status(0, command.write_stdin(table)).stdout;
    assert!(output.is_ascii() && output.contains(r"a\u009b2J"), "{output}");
    assert!(serde_json::from_str::<serde_json::Value>(&output).is_ok());
}

#[test]
fn every_reader_of_tables_says_what_it_skipped_and_decodes_windows_1252() {
    let mut table = b"Essai du matin\n\nseconds,heap,r\xE9sultat\n".to_vec();
    for row in 0..60 {
        table.extend(format!("{row},{},", 1 + row % 2).bytes());
        table.extend(if row % 3 == 0 { &b"\xE9chec\n"[..] } else { b"ok\n" });
    }
    for command in [
        "aging check -",
        "invariants infer -",
        "bayes learn - --drop seconds",
        "fuzz explain - --choices heap --drop seconds --goal re\u{301}sultat=e\u{301}chec",
    ] {
        let arguments: Vec<_> = command.split(' ').collect();
        let notes = expect_status(0, faultwise(&arguments).write_stdin(table.clone())).stderr;
        assert!(notes.contains("skipped line 1 above the table"), "{command}: {notes}");
        assert!(notes.contains("read as windows-1252"), "{command}: {notes}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_an_error_and_not_a_crash() {
    let line =
        |cell: &dyn Fn(u64) -> String| (0..3900).map(cell).collect::<Vec<_>>().join(",") + "\n";
    let mut table = line(&|column| format!("v{column}"));
    for row in 0..8 {
        table +=
            &line(&|column| (faultwise_core::Seed(column).derive(row).0 % 100_000).to_string());
    }
    let mut shell = assert_cmd::Command::new("sh");
    let script = "ulimit -c 0; ulimit -v 200000; exec \"$0\" invariants infer - --threads 1";
    shell.args(["-c", script, env!("CARGO_BIN_EXE_faultwise")]).write_stdin(table);
    assert!(expect_status(2, &mut shell).stderr.contains("memory"));
}

#[test]
fn standard_input_stands_for_one_file() {
    let mut command = faultwise(&["aging", "check", "-", "-"]);
    assert!(
        expect_status(2, command.write_stdin("t,rss\n0,1\n1,2\n")).stderr.contains("only one file")
    );
}

#[cfg(unix)]
#[test]
fn a_kill_or_a_full_disk_while_saving_leaves_the_old_model() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model.json");
    let old = std::fs::read(crate::workspace().join("fixtures/bayesnet/network-1.json")).unwrap();
    std::fs::write(&model, &old).unwrap();
    // Past the limit on a file's size, a write kills the process, or fails if the signal is ignored.
    for (signal, status) in [("", None), ("trap '' XFSZ;", Some(2))] {
        let script = format!("{signal} ulimit -c 0; ulimit -f 1; exec \"$@\"");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_faultwise"), "bayes", "convert"]);
        shell.arg(crate::workspace().join("fixtures/bayesnet/campaign.bif")).arg(&model);
        assert_eq!(shell.output().unwrap().status.code(), status);
        assert_eq!(std::fs::read(&model).unwrap(), old);
    }
}
