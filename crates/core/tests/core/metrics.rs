use approx::assert_abs_diff_eq;
use faultwise_core::metrics::*;
use faultwise_core::ndarray::array;
use faultwise_core::strategies::seeded;
use faultwise_core::{DataError, Rows, Scorer};
use proptest::collection::vec;
use proptest::prelude::*;

fn all_numeric_metrics(samples: &Predictions<'_, f64, bool>) -> [Result<f64, DataError>; 8] {
    [
        NegMeanSquaredError.score(samples),
        NegMeanAbsoluteError.score(samples),
        R2.score(samples),
        MostProbableAccuracy.score(samples),
        F1.score(samples),
        NegLogLoss.score(samples),
        NegBalancedLogLoss.score(samples),
        RocAuc.score(samples),
    ]
}

#[test]
fn each_metric_matches_its_definition() {
    let probabilities = vec![0.9, 0.6, 0.2, 0.3];
    let truth = vec![true, false, false, false];
    let logs = [0.9_f64, 0.4, 0.8, 0.7].map(f64::ln);
    let balanced = (logs[0] + logs[1..].iter().sum::<f64>() / 3.0) / 2.0;
    let expected =
        [-0.125, -0.3, 1.0 / 3.0, 0.75, 2.0 / 3.0, logs.iter().sum::<f64>() / 4.0, balanced, 1.0];
    let found = all_numeric_metrics(&Predictions::new(&probabilities, &truth)).map(Result::unwrap);
    assert_abs_diff_eq!(found[..], expected[..], epsilon = 1e-14);
    assert_eq!(Accuracy.score(&Predictions::new(&vec!["a", "b"], &vec!["a", "c"])), Ok(0.5));
}

#[test]
fn classes_may_be_indices_or_one_hot_rows_and_need_not_all_occur() {
    let probabilities = array![[0.7, 0.2, 0.1], [0.5, 0.1, 0.4]];
    let numbers = vec![0, 2];
    let rows = array![[1, 0, 0], [0, 0, 1]];
    for samples in
        [Predictions::new(&probabilities, &numbers), Predictions::new(&probabilities, &rows)]
    {
        assert_eq!(MostProbableAccuracy.score(&samples), Ok(0.5));
        let expected = (0.7_f64.ln() + 0.4_f64.ln()) / 2.0;
        assert_abs_diff_eq!(NegLogLoss.score(&samples).unwrap(), expected);
        assert_abs_diff_eq!(NegBalancedLogLoss.score(&samples).unwrap(), expected);
    }
    assert!(NegLogLoss.score(&Predictions::new(&probabilities, &vec![0, -1])).is_err());
}

#[test]
fn a_class_that_the_model_never_saw_is_a_miss_and_scores_need_not_be_probabilities() {
    let scores = array![[-0.1, -3.0], [-0.2, -0.1], [1.3, 0.0]];
    let truth = vec![0, 7, 1];
    assert_eq!(MostProbableAccuracy.score(&Predictions::new(&scores, &truth)), Ok(1.0 / 3.0));
    assert!(NegLogLoss.score(&Predictions::new(&scores, &truth)).is_err());
    let unseen = NegLogLoss.score(&Predictions::new(&array![[0.5, 0.5]], &vec![2]));
    assert_eq!(unseen, Ok(1e-15_f64.ln()));
}

#[test]
fn multi_label_data_is_not_mistaken_for_multi_class_data() {
    let probabilities = array![[0.9, 0.9], [0.1, 0.1]];
    let labels = array![[true, true], [false, false]];
    assert!(NegLogLoss.score(&Predictions::new(&probabilities, &labels)).is_err());
    assert!(MostProbableAccuracy.score(&Predictions::new(&probabilities, &labels)).is_err());
    assert_eq!(NegLabelLogLoss.score(&Predictions::new(&probabilities, &labels)), Ok(0.9_f64.ln()));
}

#[test]
fn every_metric_rejects_empty_misshapen_or_nan_input() {
    let truth = vec![true, false];
    for (predicted, actual) in
        [(vec![], &[][..]), (vec![0.5], &truth), (vec![0.5, f64::NAN], &truth)]
    {
        assert!(
            all_numeric_metrics(&Predictions::new(&predicted, actual)).iter().all(Result::is_err)
        );
    }
    let probabilities = vec![0.1, 0.2, 0.3];
    let same = vec![0.1; 3];
    assert!(matches!(
        R2.score(&Predictions::new(&probabilities, &same)),
        Err(DataError::OneTarget { .. })
    ));
    assert!(RocAuc.score(&Predictions::new(&probabilities, &vec![true; 3])).is_err());
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn weights_count_like_repeated_rows_and_roc_auc_matches_a_count_of_pairs(
        extra_rows in vec((0..=10_u8, any::<bool>(), 0..4_usize), 0..20),
    ) {
        // Each row is a probability in tenths, a label and a weight. The fixed rows ensure that
        // both classes occur.
        let rows = [vec![(3, true, 1), (3, false, 2)], extra_rows].concat();
        let probabilities: Vec<f64> = rows.iter().map(|row| f64::from(row.0) / 10.0).collect();
        let truth: Vec<bool> = rows.iter().map(|row| row.1).collect();
        let weights: Vec<f64> = rows.iter().map(|row| row.2 as f64).collect();
        let weighted = all_numeric_metrics(&Predictions::new(&probabilities, &truth).weighted(&weights)).map(Result::unwrap);

        let copies: Vec<usize> = (0..rows.len()).rev().flat_map(|row| std::iter::repeat_n(row, rows[row].2)).collect();
        let probabilities = probabilities.select_rows(&copies);
        let truth = truth.select_rows(&copies);
        let repeated = all_numeric_metrics(&Predictions::new(&probabilities, &truth)).map(Result::unwrap);
        assert_abs_diff_eq!(weighted[..], repeated[..], epsilon = 1e-12);

        let scores_of = |class| probabilities.iter().zip(&truth).filter(move |pair| *pair.1 == class).map(|pair| *pair.0);
        let wins: Vec<f64> =
            scores_of(true).flat_map(|a| scores_of(false).map(move |b| f64::from(a > b) + f64::from(a == b) / 2.0)).collect();
        assert_abs_diff_eq!(repeated[7], wins.iter().sum::<f64>() / wins.len() as f64, epsilon = 1e-12);
    }
}
