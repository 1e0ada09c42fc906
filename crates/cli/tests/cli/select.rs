//! Tests of `faultwise select`, on reports and repositories that the tests make.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Printed, expect_status, faultwise};

/// Runs `faultwise select` in `folder`, with arguments that are separated by spaces.
pub(crate) fn select(status: i32, folder: &Path, arguments: &str) -> Printed {
    let mut command = faultwise(&["select"]);
    expect_status(status, command.args(arguments.split(' ')).current_dir(folder))
}

fn select_json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&select(0, folder, &format!("{arguments} --format json")).stdout).unwrap()
}

/// Writes a report of the tests `a.T0Test#m` and so on, which take a second each.
fn write_report(path: &Path, tests: usize, failing: Option<usize>) {
    let case = |test| {
        let result = if failing == Some(test) { "<failure/>" } else { "" };
        format!("<testcase classname='a.T{test}Test' name='m' time='1'>{result}</testcase>\n")
    };
    fs::write(path, format!("<testsuite>{}</testsuite>", (0..tests).map(case).collect::<String>()))
        .unwrap();
}

/// Returns a folder with a history of ten tests, in whose last build `a.T3Test#m` failed.
fn project() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for build in 1..=6 {
        write_report(&folder.path().join("junit.xml"), 10, (build == 6).then_some(3));
        select(0, folder.path(), &format!("record junit.xml --build {build}"));
    }
    fs::write(folder.path().join("changed"), "README.md").unwrap();
    folder
}

#[test]
fn a_history_may_be_compressed_or_piped() {
    let folder = project();
    let folder = folder.path();
    let plain = fs::read(folder.join(".faultwise/tests.db")).unwrap();
    let mut compressed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut compressed, &plain).unwrap();
    fs::write(folder.join("tests.db.gz"), compressed.finish().unwrap()).unwrap();
    assert_eq!(select_json(folder, "order --db tests.db.gz"), select_json(folder, "order"));
    let mut merge = faultwise(&["select", "merge", "-", "-o", "copy.db"]);
    expect_status(0, merge.current_dir(folder).write_stdin(plain));
    assert_eq!(select_json(folder, "order --db copy.db"), select_json(folder, "order"));
}

#[test]
fn record_counts_the_cases_and_refuses_a_broken_report_whole() {
    let folder = project();
    let folder = folder.path();
    let database = folder.join(".faultwise/tests.db");
    let before = fs::read(&database).unwrap();
    let expected = json!({"tests": 10, "failures": 1, "errors": 0, "skips": 0, "flaky": 0, "seconds": 10.0, "build": "6", "added": false});
    assert_eq!(select_json(folder, "record junit.xml --build 6"), expected);
    fs::write(folder.join("cut.xml"), "<testsuite>\n<testcase name='a'/>").unwrap();
    assert!(
        select(2, folder, "record junit.xml cut.xml --build 7").stderr.contains("cut.xml, line 2")
    );
    assert!(fs::read(&database).unwrap() == before);
}

#[test]
fn order_says_what_it_leaves_out_and_why_it_chose() {
    let folder = project();
    let folder = folder.path();
    assert!(select(0, folder, "order").stdout.contains("leaving 0 out"));
    fs::write(folder.join("changed"), "src/test/java/a/T7Test.java\n").unwrap();
    let text = select(0, folder, "order --changed changed --budget 10%").stdout;
    assert!(text.contains("leaving 0 out") && text.contains("may share code with"), "{text}");
    // Only a file of tests makes the rest of its package run.
    fs::write(folder.join("changed"), "src/main/java/a/T7Test.java\n").unwrap();
    let text = select(0, folder, "order --changed changed --budget 10%").stdout;
    for phrase in
        ["leaving 8 out", "over the budget of 1", "2 tests must run", "just failed", "edited in"]
    {
        assert!(text.contains(phrase), "{text}");
    }
    assert_eq!(select_json(folder, "order --changed changed --budget 5s")["left_out"], 5);
    let plan = select_json(folder, "order --changed changed --confidence 95%");
    assert!(plan["caution"].as_str().unwrap().contains("too short"));
}

#[test]
fn order_runs_everything_if_the_change_is_unknown_or_ambiguous() {
    let folder = project();
    let folder = folder.path();
    let Printed { stdout: text, stderr: remarks } = select(0, folder, "order --budget 10%");
    assert!(text.contains("leaving 0 out") && remarks.contains("--base or --changed"), "{text}");
    for (list, cause) in [("", "empty"), ("src/a.py src/b.py", "one changed file per line")] {
        fs::write(folder.join("changed"), list).unwrap();
        let plan = select_json(folder, "order --changed changed --budget 10%");
        assert_eq!(plan["left_out"], 0);
        assert!(plan["caution"].as_str().unwrap().contains(cause), "{plan}");
    }
    assert!(
        select(0, folder, "record junit.xml --build 7 --changed changed")
            .stderr
            .contains("single path")
    );
}

#[test]
fn record_warns_about_an_unknown_status() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("a.xml"),
        "<testsuite><testcase name='t' status='odd'/></testsuite>",
    )
    .unwrap();
    let remarks = select(0, folder.path(), "record a.xml --build 1").stderr;
    assert!(remarks.contains("a.xml") && remarks.contains("\"odd\""), "{remarks}");
}

#[test]
fn order_lists_names_only_for_a_list_of_tests() {
    let folder = project();
    let folder = folder.path();
    assert!(select(2, folder, "order --emit names").stderr.contains("--tests"));
    fs::write(folder.join("tests"), "a.T1Test#m\na.T3Test#m\n\u{1b}[2Jnew\n").unwrap();
    let Printed { stdout: names, stderr: remarks } =
        select(0, folder, "order --changed changed --tests tests --budget 1% --emit names");
    assert_eq!(names, "a.T3Test#m\n\u{1b}[2Jnew\n");
    assert!(remarks.contains("leaving 1 out"));
    assert!(!select(0, folder, "order --tests tests").stdout.contains('\u{1b}'));
}

#[test]
fn a_bad_goal_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for goal in ["--budget 20", "--budget 120%", "--confidence 95", "--budget 1m --confidence 9%"] {
        select(2, folder, &format!("order {goal}"));
    }
}

#[test]
fn a_class_that_could_not_be_set_up_runs_next_time() {
    let folder = project();
    let folder = folder.path();
    let case = "<testcase classname='a.T5Test' name='a.T5Test'><error/></testcase>";
    fs::write(folder.join("junit.xml"), format!("<testsuite>{case}</testsuite>")).unwrap();
    select(0, folder, "record junit.xml --build 7");
    let arguments = select(0, folder, "order --changed changed --budget 1% --emit maven").stdout;
    assert!(arguments.contains("T4Test") && !arguments.contains("T5Test"), "{arguments}");
}

#[test]
fn without_a_history_everything_runs_and_no_file_is_made() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(select(0, folder.path(), "order --budget 1% --emit nextest").stdout, "all()\n");
    select(2, folder.path(), "replay");
    select(2, folder.path(), "merge missing.db -o all.db");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
#[ignore = "needs git"]
fn git_gives_the_change_and_the_build() {
    let folder = project();
    let folder = folder.path();
    fs::write(folder.join("code.py"), "").unwrap();
    for arguments in ["init", "add --all", "commit --no-gpg-sign -m First"] {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(arguments.split(' '));
        assert!(git.current_dir(folder).output().unwrap().status.success());
    }
    assert_eq!(select_json(folder, "record junit.xml")["build"].as_str().unwrap().len(), 40);
    // An untracked log is not a change, and an empty change runs everything.
    fs::write(folder.join("tests.log"), "").unwrap();
    assert_eq!(select_json(folder, "order --base HEAD --budget 20%")["left_out"], 0);
    fs::write(folder.join("code.py"), "edited").unwrap();
    assert_eq!(select_json(folder, "order --base HEAD --budget 20%")["left_out"], 8);
    assert_eq!(select_json(folder, "record junit.xml")["added"], false, "the report is left over");
    let tracked = Command::new("git").arg("ls-files").current_dir(folder).output().unwrap();
    assert_eq!(tracked.stdout, b"changed\ncode.py\njunit.xml\n", "the history is not committed");

    // Each state of the code is a build, whatever the report holds.
    let [clean, edited, shard, other] =
        [("", 7), ("a", 8), ("a", 9), ("b", 10)].map(|(code, tests)| {
            fs::write(folder.join("code.py"), code).unwrap();
            write_report(&folder.join("junit.xml"), tests, None);
            select_json(folder, "record junit.xml")["build"].as_str().unwrap().to_owned()
        });
    assert!(clean.len() == 40 && edited.starts_with(&clean) && edited != clean);
    assert!(edited == shard && edited != other);

    fs::write(folder.join("pom.xml"), "").unwrap();
    assert_eq!(select_json(folder, "order --base HEAD --budget 20%")["left_out"], 0);
    for command in ["order", "record junit.xml"] {
        assert!(
            select(2, folder, &format!("{command} --base origin/mian"))
                .stderr
                .contains("origin/mian")
        );
    }
}

#[test]
fn a_history_is_imported_merged_and_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mut changes = "build,path\n".to_owned();
    let mut results = "build,test,outcome,seconds\n".to_owned();
    let words = ["cart", "user", "mail", "price", "stock", "search", "login", "tax"];
    for build in 0..40 {
        let broken = words[build * 3 % 8];
        changes += &format!("{build},src/{broken}.py\n");
        for word in words {
            results += &format!(
                "{build},test_{word},{},1\n",
                if word == broken { "fail" } else { "pass" }
            );
        }
    }
    fs::write(folder.join("changes.csv"), &changes).unwrap();
    fs::write(folder.join("results.csv"), results).unwrap();
    assert_eq!(select_json(folder, "import . --db a.db"), json!({"added": 40, "builds": 40}));
    assert_eq!(select_json(folder, "import . --db a.db")["added"], 0);
    assert_eq!(select_json(folder, "merge a.db a.db -o b.db"), json!({"added": 40, "builds": 40}));

    let replayed = select_json(folder, "replay . --order-out order.csv --html page.html");
    assert_eq!(replayed["failures"], json!({"builds": 28, "apfdc": 0.9375, "caught20": 1.0}));
    assert_eq!(select_json(folder, "replay --db b.db"), replayed);
    assert!(
        select_json(folder, "replay . --method random")["failures"]["apfdc"].as_f64() < Some(0.7)
    );
    let order = fs::read_to_string(folder.join("order.csv")).unwrap();
    assert!(order.starts_with("build,test\n0,test_cart\n") && order.lines().count() == 321);
    assert!(fs::read_to_string(folder.join("page.html")).unwrap().contains("A new failure"));
    select(2, folder, "replay . --order-out changes.csv");
    select(2, folder, "replay . --selected-only");
    assert_eq!(fs::read_to_string(folder.join("changes.csv")).unwrap(), changes);
}

#[test]
fn an_export_that_reuses_build_numbers_needs_a_prefix() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("results.csv"), "build,test,outcome,seconds\n1,t,pass,1\n").unwrap();
    fs::write(folder.join("changes.csv"), "Export of May\n\nbuild,path\n1,a.rs\n").unwrap();
    let remarks = select(0, folder, "import .").stderr;
    assert!(remarks.contains("changes.csv") && remarks.contains("Export of May"), "{remarks}");
    fs::write(folder.join("changes.csv"), "build,path\n1,b.rs\n").unwrap();
    assert!(select(2, folder, "import .").stderr.contains("--prefix"));
    assert_eq!(select_json(folder, "import . --prefix june-"), json!({"added": 1, "builds": 2}));
}

#[test]
fn jobs_that_are_killed_while_others_write_leave_whole_builds() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_report(&folder.join("junit.xml"), 5000, Some(1));
    let start = |build: String| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_faultwise"));
        command.args(["select", "record", "junit.xml", "--build", &build]);
        command.current_dir(folder).stdout(Stdio::null()).spawn().unwrap()
    };
    let journal = folder.join(".faultwise/tests.db-journal");
    let mut finished = 0;
    for round in 0..6 {
        let mut killed_job = start(format!("killed {round}"));
        // The journal exists only while a write is under way.
        while !journal.exists() && killed_job.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        let others = [0, 1].map(|job| start(format!("{round}.{job}")));
        std::thread::sleep(Duration::from_millis(2 * round));
        killed_job.kill().unwrap();
        finished += u64::from(killed_job.wait().unwrap().success());
        assert!(others.map(|mut job| job.wait().unwrap().success()) == [true; 2]);
    }
    let builds = select_json(folder, "order")["builds"].as_u64().unwrap();
    assert!((12 + finished..=18).contains(&builds), "{builds}");
    select(0, folder, "replay --order-out order.csv");
    let rows = fs::read_to_string(folder.join("order.csv")).unwrap().lines().count() as u64;
    assert_eq!(rows, 1 + 5000 * builds);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_history_whole() {
    let folder = project();
    let folder = folder.path();
    let database = folder.join(".faultwise/tests.db");
    let before = select_json(folder, "order");
    write_report(&folder.join("junit.xml"), 5000, Some(1));
    // The limit, in blocks of 512 bytes, stops the journal first, and then the file itself.
    for blocks in [1, database.metadata().unwrap().len() / 512 + 16] {
        let script = format!(
            "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" select record junit.xml --build 7"
        );
        let mut shell = assert_cmd::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_faultwise")]).current_dir(folder);
        assert!(expect_status(2, &mut shell).stderr.contains("tests.db"));
        assert_eq!(select_json(folder, "order"), before);
    }
}
