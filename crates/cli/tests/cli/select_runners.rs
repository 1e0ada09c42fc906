//! Runs the output of `select order --emit` under the real runners.
//!
//! Each toy project is run once in full. Its report is recorded with times of our choosing, which fix
//! the order and what a budget leaves out. Then it gains tests that the history does not know.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use faultwise_testselect::junit::Report;
use faultwise_testselect::{Change, Outcome, Store, Submission, TestResult};

use crate::select::select;

/// A toy project in a temporary folder.
struct Project(tempfile::TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("changed", "README.md");
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    /// Runs a line as the docs give it, with `faultwise` on the path.
    fn shell(&self, line: &str) {
        let programs = Path::new(env!("CARGO_BIN_EXE_faultwise")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("bash");
        shell.args(["-ec", line]).current_dir(self.0.path()).env("PATH", path);
        let output =
            shell.env_remove("CARGO_TARGET_DIR").env_remove("NEXTEST_PROFILE").output().unwrap();
        let printed = [output.stdout, output.stderr].concat();
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&printed));
    }

    /// Returns the tests that `line` runs, in the order of the reports that it leaves in `reports`.
    fn tests_run_by(&self, line: &str, reports: &str) -> Vec<String> {
        _ = fs::remove_dir_all(self.path(reports));
        self.shell(line);
        let mut files: Vec<_> =
            fs::read_dir(self.path(reports)).unwrap().map(|entry| entry.unwrap().path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "xml"));
        files.sort();
        let results =
            files.iter().flat_map(|file| TestResult::from_junit(&Report::open(file).unwrap()));
        results
            .filter(|result| result.outcome != Outcome::Skipped)
            .map(|result| result.name)
            .collect()
    }

    /// Records that `quick` take 1, 2, 4... milliseconds, and the rest of `all` an hour.
    fn record_times(&self, all: &[String], quick: &[&str]) {
        assert!(quick.iter().all(|test| all.iter().any(|name| name == test)), "{all:#?}");
        let seconds = |test: &str| {
            quick
                .iter()
                .position(|name| *name == test)
                .map_or(3600.0, |index| 0.001 * f64::from(1 << index))
        };
        let results = all.iter().map(|test| TestResult::new(test, Outcome::Passed, seconds(test)));
        let report = [Submission::new(results.collect())];
        let mut store = Store::create(self.path(".faultwise/tests.db")).unwrap();
        for build in 0..5 {
            store.record(&build.to_string(), &Change::default(), &report).unwrap();
        }
        let text = select(0, self.0.path(), "order --changed changed --budget 1m").stdout;
        assert!(text.contains(&format!("leaving {} out", all.len() - quick.len())), "{text}");
    }
}

fn sorted(tests: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    let mut tests: Vec<String> = tests.into_iter().map(Into::into).collect();
    tests.sort();
    tests
}

/// A custom harness can give a test any name.
const CUSTOM_HARNESS: &str = r#"fn main() {
    let has = |flag| std::env::args().any(|argument| argument == flag);
    if has("--list") && !has("--ignored") {
        for name in ["a b), 'c' \"d\"", "x | all() & \\ /$HOME/ `y` *", "e#f [1]"] { println!("{name}: test"); }
    }
}"#;

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_leaves_out_exactly_the_plan_and_follows_priorities() {
    let library = "#[test] fn a() {} #[test] fn ab() {} #[test] fn größe() {} mod r#mod { #[test] fn same() {} }";
    let manifest = "[package]\nname = 'my-toy'\nedition = '2021'\n[[test]]\nname = 'odd'\nharness = false\n[workspace]";
    let project = Project::new(&[
        ("Cargo.toml", manifest),
        (".config/nextest.toml", "[profile.default]\ntest-threads = 1\njunit.path = 'junit.xml'"),
        ("src/lib.rs", library),
        ("tests/odd.rs", CUSTOM_HARNESS),
        ("tests/other.rs", "mod r#mod { #[test] fn same() {} }"),
        ("tests/gone.rs", "#[test] fn old() {}"),
    ]);
    let ran = |line: &str| project.tests_run_by(line, "target/nextest/default");
    let quick = ["my-toy::other#r#mod::same", "my-toy#ab", "my-toy::odd#e#f [1]"];
    project.record_times(&ran("cargo nextest run"), &quick);
    fs::remove_file(project.path("tests/gone.rs")).unwrap();
    project.write("tests/new.rs", "#[test] fn a() {}");
    let expected = ["my-toy::new#a", quick[0], quick[1], quick[2]];

    // A filter leaves nextest to its own order: by binary, then by name.
    let own_order = [quick[1], expected[0], quick[2], quick[0]];
    assert_eq!(
        ran(
            r#"cargo nextest run -E "$(faultwise select order --changed changed --budget 1m --emit nextest)""#
        ),
        own_order
    );
    project.shell("cargo nextest list --message-format oneline > tests.txt");
    let listed = r#"cargo nextest run -E "$(faultwise select order --changed changed --tests tests.txt --budget 61m --emit nextest)""#;
    assert_eq!(ran(listed).len(), expected.len(), "the new test takes the hour");

    // The report groups tests by binary, so the order comes from the log.
    let order = |options: &str| -> Vec<String> {
        project.shell(&format!(
            r#"faultwise select order --changed changed {options} --emit nextest-config > plan.toml
            cargo nextest run --color never --tool-config-file "faultwise:$PWD/plan.toml" 2> log"#
        ));
        let log = fs::read_to_string(project.path("log")).unwrap();
        let passed = log.lines().filter(|line| line.contains("PASS ["));
        passed.map(|line| line.split_once(") ").unwrap().1.replacen(' ', "#", 1)).collect()
    };
    assert_eq!(
        order("--tests tests.txt --budget 61m"),
        [quick[0], quick[1], quick[2], expected[0]]
    );
    let all = order("--budget 1m");
    assert_eq!(all.len(), 9, "without a list, the file only orders");
    assert_eq!(all[..4], expected);
}

const UNUSUAL_PYTHON_TESTS: &str = r#"
import pytest

def test_a(): pass
def test_größe(): pass

@pytest.mark.parametrize("text", ["a b", "x::y", "]['\"\\", "$(pwd) `x` *", "two\nlines", "é#,", "-k"])
def test_odd(text): pass

class TestOuter:
    class TestInner:
        def test_deep(self): pass
"#;

#[test]
#[ignore = "needs pytest"]
fn pytest_runs_exactly_the_plan_in_its_order() {
    let project = Project::new(&[
        ("tests/test_odd.py", UNUSUAL_PYTHON_TESTS),
        ("tests/a b.c/test_z.py", "def test_z(): pass"),
    ]);
    let ran = |before: &str, arguments: &str| {
        project.tests_run_by(
            &format!("{before}\npython3 -m pytest --junitxml reports/junit.xml {arguments}"),
            "reports",
        )
    };
    let quick = [
        r#"tests.test_odd#test_odd[]['"\\]"#,
        "tests.a b.c.test_z#test_z",
        "tests.test_odd.TestOuter.TestInner#test_deep",
        r"tests.test_odd#test_odd[two\nlines]",
        "tests.test_odd#test_größe",
        "tests.test_odd#test_odd[$(pwd) `x` *]",
        "tests.test_odd#test_odd[x::y]",
    ];
    project.record_times(&ran("", ""), &quick);
    project.write("tests/test_odd.py", &format!("{UNUSUAL_PYTHON_TESTS}\ndef test_ab(): pass"));
    let new = "tests.test_odd#test_ab";

    let plugin = "faultwise select order --changed changed --budget 1m --emit pytest-plugin > faultwise_plan.py";
    assert_eq!(ran(plugin, "-p faultwise_plan"), [&[new], &quick[..]].concat());
    let list = "python3 -m pytest -v --collect-only --verbosity=-1 > tests.txt
        faultwise select order --changed changed --tests tests.txt --budget 1m --emit pytest > plan.txt";
    let mut listed = ran(list, "@plan.txt");
    listed.remove(listed.iter().position(|test| test == new).unwrap());
    assert_eq!(listed, quick);
    let all = ran(
        "faultwise select order --changed changed --tests tests.txt --emit pytest > plan.txt",
        "@plan.txt",
    );
    assert_eq!(sorted(all), sorted(ran("", "")));
}

const POM: &str = "<project><modelVersion>4.0.0</modelVersion>
<groupId>toy</groupId><artifactId>toy</artifactId><version>1</version>
<properties><maven.compiler.release>11</maven.compiler.release>
  <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding></properties>
<dependencies><dependency>JUNIT</dependency></dependencies>
<build><plugins>
  <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
  <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
  <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
</plugins></build></project>";

/// Debian's repository is read-only, and Maven has nothing to add to it when offline.
const MAVEN: &str =
    "mvn --offline --batch-mode --quiet -Dmaven.repo.local=/usr/share/maven-repo test";

fn check_maven(dependency: &str, annotation: &str, parameterised: &str, cases: [&str; 2]) {
    let class = |package: &str, name: &str, methods: &[&str]| {
        let methods: String = methods
            .iter()
            .map(|method| format!("@{annotation} public void {method}() {{}}\n"))
            .collect();
        format!("package {package}; public class {name} {{\n{methods}}}")
    };
    let project = Project::new(&[
        ("pom.xml", &POM.replace("JUNIT", dependency)),
        ("src/test/java/a/BTest.java", &class("a", "BTest", &["m", "m2", "größe$x"])),
        ("src/test/java/x/a/BTest.java", &class("x.a", "BTest", &["m", "z"])),
        ("src/test/java/a/ServerIT.java", &class("a", "ServerIT", &["starts"])),
        ("src/test/java/a/ITLogin.java", &class("a", "ITLogin", &["starts"])),
        ("src/test/java/a/PTest.java", parameterised),
    ]);
    let ran = |arguments: &str| {
        project.tests_run_by(&format!("{MAVEN} {arguments}"), "target/surefire-reports")
    };
    let all = ran("");
    let quick = ["x.a.BTest#z", "x.a.BTest#m", "a.BTest#m2"];
    project.record_times(&all, &quick);
    project
        .write("src/test/java/a/BTest.java", &class("a", "BTest", &["m", "m2", "größe$x", "m3"]));
    // Surefire runs these two by default, although Failsafe's patterns match them too.
    project.write("src/test/java/a/ITaxTest.java", &class("a", "ITaxTest", &["m"]));
    project.write("src/test/java/a/TestEDIT.java", &class("a", "TestEDIT", &["m"]));
    let expected = quick.into_iter().chain(["a.BTest#m3", "a.ITaxTest#m", "a.TestEDIT#m"]);

    // Without a list, a parameterised method may have gained a case, and so runs.
    let mut unlisted = ran("$(faultwise select order --changed changed --budget 1m --emit maven)");
    assert_eq!(sorted(&unlisted), sorted(expected.clone().chain(cases)));
    unlisted.retain(|test| test.starts_with("x.a."));
    assert_eq!(unlisted, [quick[1], quick[0]], "JUnit keeps its own order");
    project.write("tests.txt", &all.join("\n"));
    assert_eq!(
        sorted(ran(
            "$(faultwise select order --changed changed --tests tests.txt --budget 1m --emit maven)"
        )),
        sorted(expected)
    );
}

#[test]
#[ignore = "needs Debian's maven, libsurefire-java and junit4"]
fn maven_leaves_out_exactly_the_plan_with_junit_4() {
    let parameterised = r#"package a; import org.junit.runners.Parameterized;
        @org.junit.runner.RunWith(Parameterized.class) public class PTest {
            @Parameterized.Parameters(name = "{0}") public static Object[] all() { return new Object[] {"a,b#c", "x y]"}; }
            @Parameterized.Parameter public String text;
            @org.junit.Test public void p() {}
        }"#;
    let junit = "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>";
    check_maven(junit, "org.junit.Test", parameterised, ["a.PTest#p[a,b#c]", "a.PTest#p[x y]]"]);
}

#[test]
#[ignore = "needs Debian's maven, libsurefire-java and junit5"]
fn maven_leaves_out_exactly_the_plan_with_junit_5() {
    let parameterised = r#"package a; import org.junit.jupiter.params.*;
        public class PTest { @ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2}) void p(int n) {} }"#;
    let junit = "<groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>debian</version>";
    check_maven(
        junit,
        "org.junit.jupiter.api.Test",
        parameterised,
        ["a.PTest#p{int}[1]", "a.PTest#p{int}[2]"],
    );
}
