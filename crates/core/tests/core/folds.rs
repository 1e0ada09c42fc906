use faultwise_core::strategies::seeded;
use faultwise_core::{Folds, FoldsError};
use proptest::collection::vec;
use proptest::prelude::*;

/// Checks that each fold partitions the rows, and that the folds together test each row once.
fn check_partition(folds: &Folds) {
    let all: Vec<usize> = (0..folds.rows()).collect();
    let sorted = |mut rows: Vec<usize>| {
        rows.sort_unstable();
        rows
    };
    assert_eq!(sorted(folds.iter().flat_map(|fold| fold.test).collect()), all);
    for fold in folds.iter() {
        assert!(!fold.test.is_empty() && !fold.train.is_empty());
        assert_eq!(sorted([fold.train, fold.test].concat()), all);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn stratified_folds_keep_the_class_proportions(classes in vec(0..4_u8, 6..60), count in 2..7_usize, seed: u64) {
        let folds = Folds::stratified(&classes, count, seed)?;
        check_partition(&folds);
        for class in 0..4 {
            let expected = classes.iter().filter(|&&found| found == class).count() as f64 / count as f64;
            for fold in folds.iter() {
                let tested = fold.test.iter().filter(|&&row| classes[row] == class).count();
                prop_assert!((tested as f64 - expected).abs() < 1.0);
            }
        }
    }

    #[test]
    fn no_group_is_on_both_sides(extra_rows in vec(0..9_u8, 0..50), count in 2..5_usize, seed: u64) {
        let groups = [vec![0, 1, 2, 3], extra_rows].concat();
        for folds in [Folds::grouped(&groups, count)?, Folds::shuffled_groups(&groups, count, seed)?] {
            check_partition(&folds);
            for fold in folds.iter() {
                prop_assert!(fold.test.iter().all(|&a| fold.train.iter().all(|&b| groups[a] != groups[b])));
            }
        }
    }

    #[test]
    fn time_ordered_folds_train_on_all_of_the_past_only(rows in 6..60_usize, count in 1..6_usize) {
        let folds = Folds::time_ordered(rows, count)?;
        for fold in folds.iter() {
            prop_assert!(!fold.train.is_empty());
            prop_assert_eq!(fold.train, (0..fold.test[0]).collect::<Vec<_>>());
        }
        prop_assert_eq!(folds.fold(count - 1).test.last().copied(), Some(rows - 1));
    }
}

#[test]
fn the_seed_decides_the_shuffle() {
    let folds = |seed: u64| Folds::shuffled(30, 3, seed).unwrap();
    check_partition(&folds(1));
    assert_eq!(folds(1), folds(1));
    assert_ne!(folds(1), folds(2));

    let of_groups = |seed: u64| Folds::shuffled_groups(0..30, 3, seed).unwrap();
    assert_ne!(of_groups(0), of_groups(1));
    assert_ne!(of_groups(0).fold(0).test, Vec::from_iter((0..30).step_by(3)));
}

#[test]
fn a_holdout_has_rare_classes_on_both_sides_where_it_can() {
    let classes = [vec!["pass"; 100], vec!["fail"; 2], vec!["skip"]].concat();
    let fold = Folds::stratified_holdout(&classes, 0.1, 0).unwrap().fold(0);
    let tested = |class| fold.test.iter().filter(|&&row| classes[row] == class).count();
    assert_eq!((tested("pass"), tested("fail"), tested("skip"), fold.train.len()), (10, 1, 0, 92));
}

#[test]
fn impossible_splits_give_clear_errors() {
    let message = |folds: Result<Folds, FoldsError>| folds.unwrap_err().to_string();
    assert_eq!(message(Folds::shuffled(9, 1, 0)), "folds is 1, but must be at least 2");
    assert_eq!(
        message(Folds::shuffled(2, 3, 0)),
        "these folds need at least 3 rows, but there are 2"
    );
    assert_eq!(
        message(Folds::grouped([7; 9], 2)),
        "these folds need at least 2 groups, but there are 1"
    );
    assert_eq!(message(Folds::time_ordered(9, 0)), "folds is 0, but must be at least 1");
    assert_eq!(
        message(Folds::holdout(9, f64::NAN, 0)),
        "share is NaN, but must be above 0 and below 1"
    );
}
