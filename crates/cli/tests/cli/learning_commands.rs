//! Tests that `svm`, `bayes`, `invariants` and `aging` all escape names from their input, and never
//! leave a half-written file.

use std::fs;

use crate::{Printed, expect_status, faultwise};

/// Hostile names: a spreadsheet formula, a terminal escape, a Unicode direction override, HTML markup,
/// and the end of a DOT string.
const NAME: &str = "=1+1\x1B[2J\u{202E}<script>&\"]";

/// Creates a folder of input files that contain [`NAME`]. In the tables below, `N` stands for it.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let cell = NAME.replace('"', "\"\"");
    let table = |header: &str, row: &dyn Fn(usize) -> String| {
        let rows: String = (0..80).map(|number| row(number) + "\n").collect();
        format!("{header}\n{rows}").replace('N', &format!("\"{cell}\""))
    };
    for (name, text) in [
        ("states.csv", table("N,b", &|row| ["N,x", "+y,-z", "+y,-z"][row % 3].into())),
        ("other.csv", table("N,b", &|row| format!("@{row},N"))),
        ("memory.csv", table("time,N", &|row| format!("{row},{}", 900 + row))),
        ("data", table("1 1:1", &|row| format!("{} 1:{row} 2:0.{row}", row % 2))),
        ("bad", format!("1 {NAME}\n")),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn names_stay_text_wherever_they_are_written() {
    let folder = folder();
    let run = |status, line: &str| {
        let words: Vec<_> = line.split(' ').map(|word| word.replace("NAME", NAME)).collect();
        let Printed { stdout: output, stderr: remarks } =
            expect_status(status, faultwise(&[]).args(words).current_dir(&folder));
        let all = format!("{output}{remarks}");
        // Escapes of the terminal are also stripped on the way to a pipe, which would lose the `[2J`.
        assert!(all.contains("[2J") && !all.contains(['\x1B', '\u{202E}']), "{line}: {all}");
        output
    };
    for (status, command, has_page) in [
        (0, "bayes learn states.csv -o net.bif", true),
        (0, "bayes show net.bif --blanket b", true),
        (0, "bayes query net.bif --given b=x --target NAME --mpe --joint", true),
        (0, "bayes sample net.bif", false),
        (2, "bayes learn states.csv --step missing", false),
        (0, "invariants infer states.csv -o saved.json", false),
        (0, "invariants rank states.csv", false),
        (1, "invariants check saved.json other.csv", false),
        (0, "aging check memory.csv", true),
        (0, "aging forecast memory.csv --horizon 5s", true),
    ] {
        run(status, command);
        let csv = run(status, &format!("{command} --format csv"));
        let mut cells = csv.split([',', '\n']).map(|cell| cell.trim_start_matches('"'));
        assert!(!cells.any(|cell| cell.starts_with("=1")), "{command}: {csv}");
        if has_page {
            run(status, &format!("{command} --html page.html"));
            let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
            assert!(page.contains("[2J") && !page.contains("<script") && !page.contains('\x1B'));
        }
    }
    let dot = run(0, "bayes convert net.bif --to dot");
    assert!(dot.contains(r#"<script>&amp;\"]";"#), "{dot}");
    for command in ["svm train bad", "svm predict data NAME -"] {
        run(2, command);
    }
    let refusal = expect_status(2, &mut faultwise(&["bayes", "show", "net.bif", NAME])).stderr;
    assert!(refusal.contains("<script>") && !refusal.contains('\u{202E}'), "{refusal}");
}

/// A file size limit simulates a full disk if its signal is ignored, and otherwise a kill.
#[cfg(unix)]
#[test]
fn a_kill_or_a_full_disk_leaves_the_old_file_whole() {
    let folder = folder();
    let pairs = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/invariants/pairs");
    for (command, file) in [
        ("svm train data", "my.model"),
        ("svm scale data -s", "ranges"),
        ("bayes learn states.csv -o", "net.bif"),
        ("bayes fit net.bif states.csv -o", "net.json"),
        ("bayes convert net.bif", "net.dot"),
        ("invariants infer states.csv -o", "saved.json"),
        ("invariants train \"$1\" -o", "ranker.json"),
    ] {
        let after = |preamble: &str| {
            let script = format!("{preamble} exec \"$0\" {command} {file}");
            let mut shell = std::process::Command::new("sh");
            shell
                .args(["-c", &script, env!("CARGO_BIN_EXE_faultwise"), pairs])
                .current_dir(&folder);
            (shell.output().unwrap().status.code(), fs::read(folder.path().join(file)).unwrap())
        };
        let (status, old) = after("");
        assert!(status == Some(0) && !old.is_empty(), "{command}");
        assert_eq!(after("trap '' XFSZ; ulimit -f 0;"), (Some(2), old.clone()), "{command}");
        assert_eq!(after("ulimit -c 0; ulimit -f 0;").1, old, "{command}");
    }
}
