//! `ctest`.

use super::{Project, failing, left_out};

fn build(project: &Project, flags: &str) {
    project.run_tool(&["cmake", "-B", "build", &format!("-DCMAKE_C_FLAGS={flags}")]);
    project.run_tool(&["cmake", "--build", "build"]);
}

#[test]
#[ignore = "needs cmake and gcc"]
fn the_status_is_that_of_ctest_with_or_without_a_ranking() {
    let project = Project::new("c");
    build(&project, "");
    assert!(
        project.agrees_with_plain_run(1, "ctest --test-dir build").stdout.contains("--coverage")
    );
    project.agrees_with_plain_run(0, "ctest --test-dir build -E 2200");
    project.agrees_with_plain_run(2, "ctest --test-dir build -R nothing --no-tests=error");

    build(&project, "--coverage");
    for options in ["-j 2", "-Q", "--stop-on-failure -V"] {
        let output =
            project.agrees_with_plain_run(1, &format!("ctest --test-dir build {options}")).stdout;
        assert!(
            output.starts_with("Read dates.c:5") && output.contains("0 of 3 passing"),
            "{output}"
        );
    }
    project.replace("dates.c", "static int", "\n\nstatic int");
    let output = project.locate(1, "-- ctest --test-dir build").stdout;
    assert!(
        output.contains("dates.c was changed after it was compiled") && !output.contains("Read"),
        "{output}"
    );
}

#[test]
#[ignore = "needs cmake and gcc"]
fn a_test_that_hangs_keeps_its_counts_and_shows_where_it_was() {
    let project = Project::new("c");
    project.append("wait.c", "int pause(void);\nvoid wait_long(void) {\n    pause();\n}\n");
    project.append("tests/hang.c", "void wait_long(void);\nint main(void) { wait_long(); }\n");
    let more = "add_executable(hang tests/hang.c wait.c)\nadd_test(NAME [[it hangs (a+b)]] COMMAND hang)\n\
                set_tests_properties([[it hangs (a+b)]] PROPERTIES TIMEOUT 2)\n\
                set_tests_properties(april_1900 PROPERTIES DISABLED ON)\n";
    project.append("CMakeLists.txt", more);
    build(&project, "--coverage -g");
    let output = project.locate(1, "-- ctest --test-dir build -E 2200").stdout;
    assert!(output.contains("it hangs (a+b) failed here: still running after"), "{output}");
    assert!(output.contains("Left out (skipped): april_1900"), "{output}");
}

#[test]
#[ignore = "needs cmake and gcc"]
fn measured_tests_keep_their_fixtures_and_their_environment() {
    let project = Project::new("c");
    let more = "add_test(NAME reads COMMAND sh -c [[rm $NOTES/made && test $A = 1 && ./test_dates 1 1 31]])\n\
                set_tests_properties(reads PROPERTIES FIXTURES_REQUIRED file ENVIRONMENT A=1)\n\
                add_test(NAME makes COMMAND sh -c [[touch $NOTES/made]])\n\
                set_tests_properties(makes PROPERTIES FIXTURES_SETUP file)\n";
    project.append("CMakeLists.txt", more);
    build(&project, "--coverage");
    let json = project.json(1, "--budget 1m -- ctest --test-dir build");
    assert_eq!((&json["tests"], failing(&json, "dates.c:5")), (&5.into(), 1));
    assert_eq!(left_out(&json), ["makes passed"]);
}
