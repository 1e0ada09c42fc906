//! `faultwise select`, on reports and repositories that the tests make.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{ends, faultwise};

/// Runs `faultwise select` in `folder`, with words that hold no spaces.
pub(crate) fn select(status: i32, folder: &Path, words: &str) -> (String, String) {
    let mut command = faultwise(&["select"]);
    ends(status, command.args(words.split(' ')).current_dir(folder))
}

fn answer(folder: &Path, words: &str) -> Value {
    serde_json::from_str(&select(0, folder, &format!("{words} --format json")).0).unwrap()
}

/// Writes a report of the tests `a.T0Test#m` and so on, of a second each.
fn report(path: &Path, tests: usize, failing: Option<usize>) {
    let case = |test| {
        let result = if failing == Some(test) { "<failure/>" } else { "" };
        format!("<testcase classname='a.T{test}Test' name='m' time='1'>{result}</testcase>\n")
    };
    fs::write(path, format!("<testsuite>{}</testsuite>", (0..tests).map(case).collect::<String>()))
        .unwrap();
}

/// A folder with a history of ten tests, in whose last build `a.T3Test#m` failed.
fn project() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for build in 1..=6 {
        report(&folder.path().join("junit.xml"), 10, (build == 6).then_some(3));
        select(0, folder.path(), &format!("record junit.xml --build {build}"));
    }
    folder
}

#[test]
fn a_history_may_be_compressed_or_piped() {
    let folder = project();
    let (folder, plain) =
        (folder.path(), fs::read(folder.path().join(".faultwise/tests.db")).unwrap());
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, &plain).unwrap();
    fs::write(folder.join("tests.db.gz"), packed.finish().unwrap()).unwrap();
    assert_eq!(answer(folder, "order --db tests.db.gz"), answer(folder, "order"));
    let mut merge = faultwise(&["select", "merge", "-", "-o", "copy.db"]);
    ends(0, merge.current_dir(folder).write_stdin(plain));
    assert_eq!(answer(folder, "order --db copy.db"), answer(folder, "order"));
}

#[test]
fn record_counts_the_cases_and_refuses_a_broken_report_whole() {
    let folder = project();
    let (folder, database) = (folder.path(), folder.path().join(".faultwise/tests.db"));
    let before = fs::read(&database).unwrap();
    let expected = json!({"tests": 10, "failures": 1, "errors": 0, "skips": 0, "flaky": 0, "seconds": 10.0, "build": "6", "added": false});
    assert_eq!(answer(folder, "record junit.xml --build 6"), expected);
    fs::write(folder.join("cut.xml"), "<testsuite>\n<testcase name='a'/>").unwrap();
    assert!(select(2, folder, "record junit.xml cut.xml --build 7").1.contains("cut.xml, line 2"));
    assert!(fs::read(&database).unwrap() == before);
}

#[test]
fn order_says_what_it_leaves_out_and_why_it_chose() {
    let folder = project();
    let folder = folder.path();
    assert!(select(0, folder, "order").0.contains("leaving 0 out"));
    fs::write(folder.join("changed"), "src/test/java/a/T7Test.java\n").unwrap();
    let (text, _) = select(0, folder, "order --changed changed --budget 10%");
    assert!(
        text.contains("leaving 8 out")
            && text.contains("over the budget of 1")
            && text.contains("2 tests must run")
            && text.contains("just failed")
            && text.contains("edited in"),
        "{text}"
    );
    assert_eq!(answer(folder, "order --budget 5s")["left_out"], 5);
    assert!(
        answer(folder, "order --confidence 95%")["caution"].as_str().unwrap().contains("too short")
    );

    assert!(select(2, folder, "order --emit names").1.contains("--tests"));
    fs::write(folder.join("tests"), "a.T1Test#m\na.T3Test#m\n\u{1b}[2Jnew\n").unwrap();
    let (names, remarks) = select(0, folder, "order --tests tests --budget 1% --emit names");
    assert_eq!(names, "a.T3Test#m\n\u{1b}[2Jnew\n");
    assert!(remarks.contains("leaving 1 out"));
    assert!(!select(0, folder, "order --tests tests").0.contains('\u{1b}'));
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
    let (arguments, _) = select(0, folder, "order --budget 1% --emit maven");
    assert!(arguments.contains("T4Test") && !arguments.contains("T5Test"), "{arguments}");
}

#[test]
fn without_a_history_everything_runs_and_no_file_is_made() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(select(0, folder.path(), "order --budget 1% --emit nextest").0, "all()\n");
    select(2, folder.path(), "replay");
    select(2, folder.path(), "merge missing.db -o all.db");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
#[ignore = "needs git"]
fn git_gives_the_change_and_the_build() {
    let folder = project();
    let folder = folder.path();
    fs::write(folder.join("code.txt"), "").unwrap();
    for words in ["init", "add --all", "commit --no-gpg-sign -m First"] {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(words.split(' '));
        assert!(git.current_dir(folder).output().unwrap().status.success());
    }
    assert_eq!(answer(folder, "record junit.xml")["build"].as_str().unwrap().len(), 40);
    assert_eq!(answer(folder, "order --base HEAD --budget 20%")["left_out"], 8);
    let tracked = Command::new("git").arg("ls-files").current_dir(folder).output().unwrap();
    assert_eq!(tracked.stdout, b"code.txt\njunit.xml\n", "the history is not committed");

    // Each state of the code is a build, whatever the report holds.
    let [clean, edited, shard, other] =
        [("", 7), ("a", 8), ("a", 9), ("b", 10)].map(|(code, tests)| {
            fs::write(folder.join("code.txt"), code).unwrap();
            report(&folder.join("junit.xml"), tests, None);
            answer(folder, "record junit.xml")["build"].as_str().unwrap().to_owned()
        });
    assert!(clean.len() == 40 && edited.starts_with(&clean) && edited != clean);
    assert!(edited == shard && edited != other);

    fs::write(folder.join("pom.xml"), "").unwrap();
    assert_eq!(answer(folder, "order --base HEAD --budget 20%")["left_out"], 0);
    for command in ["order", "record junit.xml"] {
        assert!(
            select(2, folder, &format!("{command} --base origin/mian")).1.contains("origin/mian")
        );
    }
}

#[test]
fn a_history_is_imported_merged_and_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let (mut changes, mut results) =
        ("build,path\n".to_owned(), "build,test,outcome,seconds\n".to_owned());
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
    assert_eq!(answer(folder, "import . --db a.db"), json!({"added": 40, "builds": 40}));
    assert_eq!(answer(folder, "import . --db a.db")["added"], 0);
    assert_eq!(answer(folder, "merge a.db a.db -o b.db"), json!({"added": 40, "builds": 40}));

    let replayed = answer(folder, "replay . --order-out order.csv --html page.html");
    assert_eq!(replayed["failures"], json!({"builds": 28, "apfdc": 0.9375, "caught20": 1.0}));
    assert_eq!(answer(folder, "replay --db b.db"), replayed);
    assert!(answer(folder, "replay . --method random")["failures"]["apfdc"].as_f64() < Some(0.7));
    let order = fs::read_to_string(folder.join("order.csv")).unwrap();
    assert!(order.starts_with("build,test\n0,test_cart\n") && order.lines().count() == 321);
    assert!(fs::read_to_string(folder.join("page.html")).unwrap().contains("A new failure"));
    select(2, folder, "replay . --order-out changes.csv");
    select(2, folder, "replay . --selected-only");
    assert_eq!(fs::read_to_string(folder.join("changes.csv")).unwrap(), changes);
}

#[test]
fn jobs_that_are_killed_while_others_write_leave_whole_builds() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    report(&folder.join("junit.xml"), 5000, Some(1));
    let start = |build: String| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_faultwise"));
        command.args(["select", "record", "junit.xml", "--build", &build]);
        command.current_dir(folder).stdout(Stdio::null()).spawn().unwrap()
    };
    let journal = folder.join(".faultwise/tests.db-journal");
    let mut finished = 0;
    for round in 0..6 {
        let mut doomed = start(format!("doomed {round}"));
        // The journal exists only while a write is under way.
        while !journal.exists() && doomed.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        let others = [0, 1].map(|job| start(format!("{round}.{job}")));
        std::thread::sleep(Duration::from_millis(2 * round));
        doomed.kill().unwrap();
        finished += u64::from(doomed.wait().unwrap().success());
        assert!(others.map(|mut job| job.wait().unwrap().success()) == [true; 2]);
    }
    let builds = answer(folder, "order")["builds"].as_u64().unwrap();
    assert!((12 + finished..=18).contains(&builds), "{builds}");
    select(0, folder, "replay --order-out order.csv");
    let rows = fs::read_to_string(folder.join("order.csv")).unwrap().lines().count() as u64;
    assert_eq!(rows, 1 + 5000 * builds);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_history_whole() {
    let folder = project();
    let (folder, database) = (folder.path(), folder.path().join(".faultwise/tests.db"));
    let before = answer(folder, "order");
    report(&folder.join("junit.xml"), 5000, Some(1));
    // The limit, in blocks of 512 bytes, stops the journal first, and then the file itself.
    for blocks in [1, database.metadata().unwrap().len() / 512 + 16] {
        let script = format!(
            "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" select record junit.xml --build 7"
        );
        let mut shell = assert_cmd::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_faultwise")]).current_dir(folder);
        assert!(ends(2, &mut shell).1.contains("tests.db"));
        assert_eq!(answer(folder, "order"), before);
    }
}
