//! `cargo nextest run`.

use std::fs;

use super::{Project, failing, left_out};

#[test]
#[ignore = "needs cargo-nextest"]
fn the_status_is_that_of_nextest() {
    let project = Project::new("rust");
    assert!(
        project
            .agrees_with_plain_run(1, "cargo nextest run")
            .stdout
            .starts_with("Read src/lib.rs:5")
    );
    project.agrees_with_plain_run(0, "cargo nextest run february");
    project.agrees_with_plain_run(2, "cargo nextest run nothing");
    project.append("src/lib.rs", "fn broken() -> u8 { \"\" }\n");
    assert!(
        project.agrees_with_plain_run(2, "cargo nextest run").stderr.contains("the build failed")
    );
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_applies_its_own_settings_to_the_measured_tests() {
    let project = Project::new("rust");
    let alone = "fn alone() { let lock = std::env::var(\"NOTES\").unwrap() + \"/lock\"; std::fs::create_dir(&lock).unwrap();
        std::env::var(\"WRAPPED\").unwrap();
        std::thread::sleep(std::time::Duration::from_millis(200)); std::fs::remove_dir(lock).unwrap() }
        #[test] fn first() { alone() } #[test] fn second() { alone() }";
    project.append("tests/apart.rs", alone);
    let config = "experimental = ['wrapper-scripts']\n[test-groups]\none = { max-threads = 1 }\n\
                  [scripts.wrapper.set]\ncommand = 'env WRAPPED=1'\n\
                  [[profile.default.scripts]]\nfilter = 'all()'\nrun-wrapper = 'set'\n\
                  [[profile.default.overrides]]\nfilter = 'binary(apart)'\ntest-group = 'one'\n\
                  [profile.default.junit]\npath = 'junit.xml'\n";
    project.append(".config/nextest.toml", config);
    let json = project.json(1, "-- cargo nextest run --no-fail-fast -j2 -E not(test(new_year))");
    assert_eq!(
        (&json["tests"], &json["ranking"][0]["element"], left_out(&json)),
        (&5.into(), &"src/lib.rs:5".into(), vec![])
    );

    // The report is still that of the plain run, which stopped at the first failure.
    project.json(1, "--budget 1m -- cargo nextest run -j1");
    let report =
        fs::read_to_string(project.root().join("target/nextest/default/junit.xml")).unwrap();
    assert!(report.contains("march_2200") && !report.contains("second"), "{report}");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn a_test_that_nextest_or_the_timeout_stops_is_ranked_where_it_hung() {
    let project = Project::new("rust");
    project.append("src/lib.rs", "pub mod more;\n#[test] fn hangs() { more::wait() }\n");
    project.append("src/more.rs", "pub fn wait() {\n    loop { std::thread::park() }\n}\n");
    project.append(
        ".config/nextest.toml",
        "[profile.hasty]\nslow-timeout = { period = '2s', terminate-after = 1 }\n",
    );
    let output = project.locate(1, "-- cargo nextest run -P hasty hangs").stdout;
    assert!(output.contains("calendar::hangs failed here: still running after"), "{output}");
    let json = project.json(1, "--timeout 2s -- cargo nextest run --status-level none hangs");
    assert_eq!(failing(&json, "src/more.rs:2"), 1);
}
