//! Tests of the evidence that source files add.

use std::fs;

use approx::assert_abs_diff_eq;
use faultwise_core::strategies::seeded;
use faultwise_faultloc::{Coarse, Granularity, Outcome, Project, Ranker, Spectrum};
use faultwise_io::coverage::{Recording, TestId, TestRun};
use proptest::prelude::*;
use tempfile::TempDir;

/// Writes these files, and returns their spectrum when one failing test ran every line and printed
/// `output`.
fn project(files: &[(&str, &str)], output: &str) -> (TempDir, Spectrum) {
    let folder = tempfile::tempdir().unwrap();
    let mut recording = Recording::default();
    let mut covered = Vec::new();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        let file = recording.lines.file(&path);
        covered
            .extend((1..=text.lines().count() as u32).map(|line| recording.lines.line(file, line)));
    }
    recording.tests.push(TestRun {
        id: TestId::new("", "t"),
        outcome: Outcome::Failed,
        details: output.into(),
        covered: covered.into_iter().collect(),
    });
    let spectrum = Spectrum::from_recording(recording, folder.path(), false).unwrap();
    (folder, spectrum)
}

/// Lists the number of each line that is ranked, followed by the name of its function.
fn ranked_lines(name: &str, text: &str) -> String {
    let (folder, spectrum) = project(&[(name, text), ("tests/all.rs", "check();\n")], "");
    let project = Project::open(&spectrum, &folder).unwrap();
    let mut listing = String::new();
    for element in 0..spectrum.elements().len() {
        let location = project.location(element).unwrap();
        let function = location.file.function(location.line).map_or("", |(name, _)| name);
        listing += &format!("{}{function} ", location.line);
    }
    listing
}

#[test]
fn tests_comments_and_lone_braces_are_left_out_of_rust() {
    let text = r##"#[cfg(test)] use helper::thing;
fn outer<'a>(
    text: &'a [u8; 2],
) -> char {
    // fn fake() {
    let raw = r#"}" fn other() {"#;
    if raw == "\"}" {
        '}'
    } else {
        fn inner() { }
        '\''
    }
}
#[cfg(not(test))]
const LIMIT: u8 = 1;
#[cfg(test)]
mod checks {
    fn helper() { call(); }
}
#[tokio::test]
async fn alone() { call(); }
fn last() {}
"##;
    assert_eq!(
        ranked_lines("lib.rs", text),
        "2outer 3outer 4outer 6outer 7outer 8outer 10inner 11outer 14 15 22last "
    );
}

#[test]
fn functions_are_found_in_python_and_java() {
    let python = "class A:\n    async def f(\n  x):\n        s = '''\ndef fake():\n'''\n        def g():\n            pass\n        return s\n    limit = 1\n";
    assert_eq!(ranked_lines("a.py", python), "1 2f 3f 4f 7g 8g 9f 10 ");
    let java = "class A {\n  @Wraps(1)\n  int f(char c) {\n    if (c == '{') {\n      return g(c);\n    }\n  }\n  int x = 1;\n}\n";
    assert_eq!(ranked_lines("A.java", java), "1 2 3f 4f 5f 8 ");
}

const FIVE_STATEMENTS: &str =
    "def f(x):\n    a = g(x)\n    b = g(a)\n    c = g(b)\n    d = g(c)\n    return d\n";

#[test]
fn the_innermost_frame_of_the_project_is_where_a_test_failed() {
    for (file, output) in [
        (
            "src/m.py",
            "Traceback\n  File \"/ci/src/m.py\", line 2, in f\n  File \"/ci/src/m.py\", line 4, in f\n  File \"/lib/json.py\", line 3",
        ),
        ("src/m.py", "src/m.py:2: in f\nsrc/m.py:4: KeyError"),
        (
            "cart/src/m.rs",
            "panicked at /rustc/0/library/core/src/m.rs:3:5:\n  at ./src/m.rs:4:9\n  at ./src/m.rs:2:9",
        ),
        (
            "src/a/M.java",
            "at java.util.List.get(List.java:3)\n\tat a.M.f(M.java:4)\n\tat a.M.f(M.java:2)",
        ),
    ] {
        let (folder, spectrum) = project(&[(file, FIVE_STATEMENTS)], output);
        let site = Project::open(&spectrum, &folder).unwrap().failure_site(0).unwrap();
        assert_eq!(spectrum.name(site), format!("{file}:4"));
    }
}

#[test]
fn a_failure_or_a_change_at_a_line_raises_its_probability() {
    let probability = |output: &str, changed: u32| {
        let (folder, spectrum) = project(&[("m.py", FIVE_STATEMENTS)], output);
        let project = Project::open(&spectrum, &folder)
            .unwrap()
            .with_changes(&[("m.py".into(), changed..=changed)], 9.0);
        Ranker::pretrained().rank(&spectrum, Some(&project)).unwrap().scores()
            [spectrum.find("m.py:4").unwrap()]
    };
    assert!(
        probability("m.py:4: KeyError", 99) > 1.3 * probability("", 99) && probability("", 4) > 0.7
    );
}

#[test]
fn a_saved_spectrum_reads_back_unchanged_and_replaces_only_a_spectrum() {
    let (folder, mut spectrum) =
        project(&[("m.py", FIVE_STATEMENTS)], "KeyError: 'a,PASS,1'\nm.py:4");
    for name in ["test[1,2]", "=1+1", "a,FAIL,0,-b;", "\"x\";@y", "'-z"] {
        spectrum.add_test(Some(name), Outcome::Passed, [1]).unwrap();
    }
    let saved = folder.path().join("saved");
    for _ in 0..2 {
        spectrum.save(&saved).unwrap();
        assert_eq!(Spectrum::open(&saved).unwrap(), spectrum);
    }
    assert!(std::fs::read_to_string(saved.join("tests.csv")).unwrap().contains("\n'=1+1,"));
    assert!(spectrum.save(&folder).unwrap_err().to_string().contains("name another folder"));
}

#[test]
fn a_spectrum_cannot_name_files_outside_the_project() {
    let (folder, _) = project(&[("inner/m.py", FIVE_STATEMENTS), ("secret", FIVE_STATEMENTS)], "");
    for name in ["../secret:1".to_owned(), format!("{}:1", folder.path().join("secret").display())]
    {
        let mut spectrum = Spectrum::new();
        spectrum.add_element(name).unwrap();
        assert!(Project::open(&spectrum, folder.path().join("inner")).is_none());
    }
}

#[test]
fn lines_are_grouped_into_functions_and_files() {
    let (folder, spectrum) =
        project(&[("a.py", "def f():\n    x()\ndef g():\n    y()\n"), ("b.py", "z()\n")], "");
    let project = Project::open(&spectrum, &folder);
    let names = |granularity| {
        Coarse::new(&spectrum, project.as_ref(), granularity)
            .unwrap()
            .spectrum()
            .elements()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        (names(Granularity::Function), names(Granularity::File)),
        ("a.py#f:1 a.py#g:3 b.py".into(), "a.py b.py".into())
    );
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_source_text_can_be_ranked(
        pieces in prop::collection::vec(prop::sample::select(&["fn ", "def ", "f", "(", ")", "{", "}", "\n", "  ", "\"", "'", "\\", "é", "r#", "/*", "*/", "//", "#[test]", ";", "@", ":1", ".py"][..]), 0..60),
        name in prop::sample::select(&["a.rs", "a.py", "a.c"][..]),
    ) {
        let text = format!("x\n{}", pieces.concat());
        let (folder, spectrum) = project(&[(name, &text)], &text);
        let project = Project::open(&spectrum, &folder).unwrap();
        assert_abs_diff_eq!(Ranker::pretrained().rank(&spectrum, Some(&project))?.scores().iter().sum::<f64>(), 1.0, epsilon = 1e-9);
    }
}
