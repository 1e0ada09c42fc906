//! Tests of reading lists of changed files and lists of tests.

use std::fs;
use std::path::Path;

use faultwise_core::strategies::{damaged, seeded};
use faultwise_testselect::{Caution, Change, Predictor, Request, open_test_list};
use proptest::prelude::*;
use tempfile::NamedTempFile;

use crate::{TINY_BUDGET, numbered_tests, trained_on_passes};

fn list_file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".list").unwrap();
    fs::write(&file, content).unwrap();
    file
}

#[test]
fn every_format_of_a_change_gives_the_same_paths() {
    let expected = Change::new(["lib/é.py", "old.py", "setup.py"]);
    for text in [
        "lib/é.py\nold.py\nsetup.py",
        "./lib/e\u{301}.py\r\n\r\n  old.py \r\n.\\setup.py\r\n",
        "lib\\é.py\0old.py\0setup.py\0",
        "\"lib/\\303\\251.py\"\nold.py\nsetup.py\n",
        r#"["lib/\u00e9.py","old.py","setup.py"]"#,
        "[\n  \"lib\\\\é.py\",\n  \"old.py\",\n  \"setup.py\"\n]\n",
        "M\tlib/é.py\nR087\told.py\tsetup.py\n",
        "M\0lib/é.py\0R087\0old.py\0setup.py\0",
        "## main...origin/main\n?? lib/é.py\n?? junit.xml\nRM old.py -> setup.py\n",
        " M lib/é.py\0R  setup.py\0old.py\0",
        " \u{1b}[31mM\u{1b}[m lib/é.py\nD  old.py\nA  setup.py\n",
    ] {
        assert_eq!(Change::open(list_file(text)).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn a_space_is_part_of_a_path_if_the_format_or_the_disk_shows_that() {
    for text in ["\"a b.md\"", "[\"a b.md\"]", "a b.md\0", "M\ta b.md", " M \"a b.md\""] {
        assert_eq!(Change::open(list_file(text)).unwrap(), Change::new(["a b.md"]), "{text:?}");
    }
    let existing = NamedTempFile::with_suffix(" notes.md").unwrap();
    let path = existing.path().to_str().unwrap();
    assert_eq!(Change::open(list_file(path)).unwrap(), Change::new([path]));
}

#[test]
fn a_line_that_may_hold_several_paths_runs_everything() {
    let ranker = trained_on_passes(&numbered_tests(5));
    for text in [
        "Justfile lib/a.py",
        "lib/a.py\nsetup.py lib/b.py",
        "setup.py,lib/a.py",
        "setup.py;lib/a.py",
        "setup.py\tlib/a.py",
        "setup.py\\nlib/a.py",
        "\"setup.py\" \"lib/a.py\"",
        "['setup.py', 'lib/a.py']",
        "[{\"filename\":\"setup.py\"}]",
        "- setup.py\n- lib/a.py",
        "3\t1\tsetup.py",
        "1 .M N... 100644 100644 100644 1a 2b setup.py\0",
    ] {
        let request = Request::new(Change::open(list_file(text)).unwrap()).goal(TINY_BUDGET);
        let plan = ranker.predict(&request).unwrap();
        assert!(matches!(plan.caution, Some(Caution::AmbiguousChange(_))), "{text:?}");
        assert_eq!(plan.left_out().count(), 0);
    }
}

#[test]
fn absolute_paths_become_relative_to_the_root() {
    let change =
        Change::new(["/ci/shop/a.py", "/ci/shop2/b.py"]).relative_to(Path::new("/ci/shop"));
    assert_eq!(change.paths(), ["/ci/shop2/b.py", "a.py"]);
}

#[test]
fn untracked_files_count_unless_a_test_run_left_them() {
    let outputs =
        ["test-results/junit.xml", "out.json", "plan.txt", "plan.toml", ".faultwise/tests.db"];
    let inputs = ["deno.json", "pom.xml", "requirements.txt", "src/new.rs", "uv.lock"];
    assert_eq!(Change::default().with_untracked(outputs.iter().chain(&inputs)).paths(), inputs);
}

#[test]
fn test_lists_are_read_without_what_runners_print_around_them() {
    let pytest = "t.py::a\nt.py::b[ ]\n\n=== warnings summary ===\nt.py::a: old\n\u{1b}[32m2 tests collected in 0.01s\u{1b}[0m\n";
    assert_eq!(open_test_list(list_file(pytest)).unwrap(), ["t.py::a", "t.py::b[ ]"]);
    let nextest =
        "\u{1b}[35;1mshop\u{1b}[0m a [bin: /x] [cwd: /y]\nshop b [bin: /x] [cwd: /y] (skipped)\n";
    assert_eq!(open_test_list(list_file(nextest)).unwrap(), ["shop a"]);
}

#[test]
fn a_test_list_in_another_layout_is_refused_with_the_remedy() {
    for text in [
        "\n",
        "tests/test_a.py: 12\ntests/test_b.py: 1\n",
        "=== test session starts ===\ncollected 1 item\n\n<Dir x>\n  <Module t.py>\n    <Function a>\n\n=== 1 test collected in 0.01s ===\n",
        "shop:\n    cart::adds\n",
        "QueueTest.\n  Pops\n",
        "{\"rust-build-meta\":{}}\n",
        "cart::adds: test\n",
        "Test project /build\n  Test #1: zip\n",
    ] {
        let error = open_test_list(list_file(text)).unwrap_err().to_string();
        assert!(error.contains(".list") && error.contains("--verbosity=-1"), "{text:?}: {error}");
    }
}

#[test]
fn a_test_list_is_refused_if_pytest_could_not_collect_everything() {
    let text = "t.py::a\n\nERROR u.py\n1 test collected, 1 error in 0.1s\n";
    assert!(open_test_list(list_file(text)).unwrap_err().to_string().contains("could not collect"));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damaged_lists_are_read_or_refused_by_name(list in damaged([
        "\"caf\\303\\251.py\"\nR100\tb\tc\n M d\ne\0f\0",
        "t.py::a\nt.py::b[1]\n\n=== warnings ===\n2 tests collected in 0.01s\n",
    ])) {
        let file = list_file(list);
        let errors = [Change::open(&file).err(), open_test_list(&file).err()];
        prop_assert!(errors.iter().flatten().all(|error| error.file.ends_with(".list")));
    }
}
