//! Tests of the SQLite file that stores a history.

use std::fs;
use std::path::Path;

use faultwise_core::Silent;
use faultwise_core::strategies::{damaged, seeded};
use faultwise_testselect::strategies::{change, history, results as any_results};
use faultwise_testselect::{
    BuildCheck, Change, History, Learner, Outcome, Predictor, RankerTraining, Recorded, Request,
    Store, StoreProblem, Submission, TestResult,
};
use proptest::prelude::*;

use crate::{fixture, numbered_tests, results};

fn record(store: &mut Store, build: &str, results: Vec<TestResult>) -> Recorded {
    store.record(build, &Change::new(["src/a.rs"]), &[Submission::new(results)]).unwrap()
}

#[derive(Debug, PartialEq)]
struct Build {
    id: String,
    change: Change,
    results: Vec<TestResult>,
}

/// Returns the builds with their results sorted by name, so that the tests' ids do not matter.
fn contents(history: &History) -> Vec<Build> {
    let sorted = |(id, change, mut results): (&str, &Change, Vec<TestResult>)| {
        results.sort_by(|a, b| a.name.cmp(&b.name));
        Build { id: id.into(), change: change.clone(), results }
    };
    history.builds().map(sorted).collect()
}

/// Checks that the ranker which the store has cached equals one that is trained on its whole
/// history.
fn assert_checkpoints_are_current(store: &Store) {
    let request = Request::new(Change::new(["src/cart.py"]));
    let from_scratch = RankerTraining::new().fit(&store.history().unwrap()).unwrap();
    assert_eq!(store.ranker().unwrap().predict(&request), from_scratch.predict(&request));
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn late_shards_leave_the_ranker_as_if_it_had_learned_from_scratch(
        history in history(70..=100),
        shards in prop::collection::vec((1..110_usize, change(), any_results()), 6),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::create(folder.path().join("tests.db")).unwrap();
        store.import(std::slice::from_ref(&history)).unwrap();
        prop_assert_eq!(contents(&store.history().unwrap()), contents(&history));
        for (build, change, results) in shards {
            store.record(&build.to_string(), &change, &[Submission::new(results)]).unwrap();
            assert_checkpoints_are_current(&store);
        }
    }

    #[test]
    fn merging_in_any_order_or_twice_gives_one_history(a in history(0..=8), b in history(0..=8)) {
        let folder = tempfile::tempdir().unwrap();
        let merged = |name: &str, histories: &[History]| {
            let mut store = Store::create(folder.path().join(name)).unwrap();
            store.import(histories).unwrap();
            store.history().unwrap()
        };
        let a = merged("a", &[a]);
        let b = merged("b", &[b]);
        let both = merged("ab", &[a.clone(), b.clone()]);
        prop_assert_eq!(contents(&both), contents(&merged("bab", &[b.clone(), a, b])));
    }
}

#[test]
fn recording_a_report_twice_changes_no_byte() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tests.db");
    let mut store = Store::create(&path).unwrap();
    let report = [Submission::new(results(&numbered_tests(5), &["t1"])).ran_at("noon")];
    assert_eq!(store.record("a", &Change::default(), &report).unwrap(), Recorded::Added);
    let before = fs::read(&path).unwrap();
    for build in ["a", "a later commit"] {
        assert_eq!(store.record(build, &Change::default(), &report).unwrap(), Recorded::NothingNew);
    }
    let again = [Submission::new(results(&numbered_tests(5), &["t1"]))];
    assert_eq!(store.record("a", &Change::default(), &again).unwrap(), Recorded::NothingNew);
    assert!(fs::read(&path).unwrap() == before);
}

#[test]
fn shards_that_write_at_once_make_whole_builds() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("new/tests.db");
    let tests = numbered_tests(40);
    std::thread::scope(|scope| {
        for shard in tests.chunks(10) {
            scope.spawn(move || {
                for build in 0..8 {
                    let mut store = Store::create(path).unwrap();
                    record(&mut store, &build.to_string(), results(shard, &[&format!("t{build}")]));
                    store.ranker().unwrap();
                }
            });
        }
    });
    let store = Store::open(path).unwrap();
    assert!(store.history().unwrap().builds().map(|(.., results)| results.len()).eq([40; 8]));
    assert_checkpoints_are_current(&store);
}

#[test]
fn a_rerun_that_passes_does_not_erase_the_failure() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Store::create(folder.path().join("tests.db")).unwrap();
    record(&mut store, "a", results(&["t"], &["t"]));
    record(&mut store, "a", results(&["t"], &[]));
    assert_eq!(contents(&store.history().unwrap())[0].results[0].outcome, Outcome::Mixed);
}

#[test]
fn a_commit_that_fails_on_a_second_branch_has_just_failed_there() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Store::create(folder.path().join("tests.db")).unwrap();
    let mut record = |build, branch, failing: &[&str]| {
        let report = [Submission::new(results(&["t"], failing))];
        store.record(build, &Change::default().on_branch(branch), &report).unwrap()
    };
    record("a", "feature", &[]);
    record("b", "other", &[]);
    assert_eq!(record("a", "main", &[]), Recorded::NothingNew);
    assert_eq!(record("a", "main", &["t"]), Recorded::Added);
    assert_eq!(record("a", "main", &["t"]), Recorded::NothingNew);
    let Build { id, change, results } = contents(&store.history().unwrap()).pop().unwrap();
    assert_eq!((&*id, results[0].outcome), ("a@main", Outcome::Failed));
    assert_eq!(change, Change::default().on_branch("main"));
}

#[test]
fn different_builds_with_one_number_are_not_merged() {
    let one_build = |path: &str, failing: &[&str]| {
        let mut history = History::new();
        history.push("7", Change::new([path]), &results(&["t"], failing));
        history
    };
    let folder = tempfile::tempdir().unwrap();
    let mut store = Store::create(folder.path().join("tests.db")).unwrap();
    let mut import = |history, check| store.import_with(&[history], check, &Silent);
    assert_eq!(import(one_build("a.rs", &[]), BuildCheck::Exports).unwrap(), 1);
    assert_eq!(import(one_build("a.rs", &[]), BuildCheck::Exports).unwrap(), 0);
    for (history, check) in [
        (one_build("b.rs", &[]), BuildCheck::Exports),
        (one_build("", &["t"]), BuildCheck::Exports),
        (one_build("b.rs", &["t"]), BuildCheck::Shards),
    ] {
        let problem = import(history, check).unwrap_err().problem;
        assert!(matches!(problem, StoreProblem::DifferentBuild { .. }), "{problem}");
    }
    import(one_build("b.rs", &["t"]).with_id_prefix("may-"), BuildCheck::Exports).unwrap();
    let builds = contents(&store.history().unwrap());
    let outcomes: Vec<_> =
        builds.iter().map(|build| (build.id.as_str(), build.results[0].outcome)).collect();
    assert_eq!(outcomes, [("7", Outcome::Passed), ("may-7", Outcome::Failed)]);
}

#[test]
fn a_test_keeps_its_latest_file_in_any_order_of_merging() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Store::create(folder.path().join("tests.db")).unwrap();
    let [old, new] = ["old.rb", "new.rb"].map(|file| {
        let result = TestResult { file: file.into(), ..TestResult::new("t", Outcome::Passed, 1.0) };
        record(&mut store, file, vec![result]);
        store.history().unwrap()
    });
    for (name, both) in [("a", [old.clone(), new.clone()]), ("b", [new, old])] {
        let mut merged = Store::create(folder.path().join(name)).unwrap();
        merged.import(&both).unwrap();
        assert_eq!(contents(&merged.history().unwrap())[0].results[0].file, "new.rb");
    }
}

/// Copies the fixture of version 1 into `folder`, and runs `sql` on the copy.
fn copy_of_version_1(folder: &Path, sql: &str) -> std::path::PathBuf {
    let path = folder.join("tests.db");
    fs::write(&path, fs::read(fixture("history-v1.db")).unwrap()).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    path
}

#[test]
fn version_1_opens_even_with_a_damaged_cache() {
    let folder = tempfile::tempdir().unwrap();
    for edit in
        ["", "UPDATE checkpoints SET memory = x'05ff'", "UPDATE checkpoints SET release = 'old'"]
    {
        let store = Store::open(copy_of_version_1(folder.path(), edit)).unwrap();
        let builds = contents(&store.history().unwrap());
        let sizes: Vec<_> =
            builds.iter().map(|build| (build.id.as_str(), build.results.len())).collect();
        assert_eq!(sizes, [("first", 6), ("second", 9)]);
        assert_eq!(builds[1].change, Change::new(["ledger.py"]).on_branch("topic"));
        assert!(builds[0].results.contains(&TestResult::new(
            "times_out",
            Outcome::Failed,
            2.03132_f32.into()
        )));
        assert_checkpoints_are_current(&store);
    }
}

#[test]
fn a_damaged_number_in_the_cache_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tests.db");
    record(&mut Store::create(&path).unwrap(), "a", results(&numbered_tests(5), &["t1"]));
    let database = rusqlite::Connection::open(&path).unwrap();
    let mut bytes: Vec<u8> =
        database.query_row("SELECT memory FROM checkpoints", [], |row| row.get(0)).unwrap();
    // This byte is the first test's number of runs.
    bytes[2] = 100;
    database.execute("UPDATE checkpoints SET memory = ?1", [bytes]).unwrap();
    assert_checkpoints_are_current(&Store::open(&path).unwrap());
}

#[test]
fn other_files_are_refused_and_left_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |path: &Path| {
        let before = fs::read(path).unwrap();
        let error = Store::create(path).and_then(|store| store.history()).unwrap_err();
        assert!(fs::read(path).unwrap() == before && error.path == path);
        error.problem
    };
    let edited = |edit| refusal(&copy_of_version_1(folder.path(), edit));
    assert!(matches!(edited("PRAGMA user_version = 2"), StoreProblem::Newer { found: 2, .. }));
    assert!(matches!(edited("PRAGMA application_id = 0"), StoreProblem::NotAHistory));
    assert!(matches!(edited("DELETE FROM tests WHERE id = 3"), StoreProblem::Damaged { .. }));
    assert!(matches!(
        edited("UPDATE builds SET runs = x'ffffffff0f'"),
        StoreProblem::Damaged { .. }
    ));
    assert!(matches!(refusal(&fixture("junit/ctest.xml")), StoreProblem::NotAHistory));
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_damaged_history_is_used_or_refused_by_name(file in damaged([fs::read(fixture("history-v1.db")).unwrap()])) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tests.db");
        fs::write(&path, file).unwrap();
        match Store::open(&path).and_then(|store| store.history().and(store.ranker())) {
            Ok(ranker) => prop_assert!(ranker.predict(&Request::new(Change::new(["ledger.py"]))).is_ok()),
            Err(error) => prop_assert_eq!(error.path, path),
        }
    }
}
