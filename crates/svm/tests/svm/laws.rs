//! Equivalent inputs and settings give the same machine.

use approx::assert_abs_diff_eq;
use faultwise_core::conformance::{check_learner, check_table_learner};
use faultwise_svm::ndarray::{Array2, Axis, s};
use faultwise_svm::strategies::{classification, kernel, regression, seeded};
use faultwise_svm::{
    Dataset, Kernel, Learner, OneClass, Predictor, Rows, Seed, SparseRows, Svc, Svr,
};
use proptest::prelude::*;
use rand::RngExt;

use crate::optimality::kernel_value;
use crate::{layered_data, unscaled_one_class, unscaled_svc, unscaled_svr};

/// The same rows, with their columns spread over billions.
fn scattered(inputs: &Array2<f64>) -> SparseRows<f64> {
    let mut sparse = SparseRows::new(4_000_000_000);
    let step = 3_000_000_000 / inputs.ncols();
    for row in inputs.rows() {
        sparse
            .push(row.iter().enumerate().map(|(column, &value)| (column * step + 1, value)))
            .unwrap();
    }
    sparse
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn sparse_equals_dense(data in regression(4..=100), kernel in kernel()) {
        let svr = unscaled_svr().kernel(kernel).tolerance(1e-6);
        let dense = svr.fit(&data)?.predict(&data.inputs)?;
        for sparse in [SparseRows::from_dense(data.inputs.view())?, scattered(&data.inputs)] {
            let model = svr.fit(&Dataset::new(&sparse, &data.targets))?;
            assert_abs_diff_eq!(model.predict(&sparse)?, dense, epsilon = 1e-4);
        }
    }

    #[test]
    fn precomputed_and_custom_kernels_equal_the_built_in(data in regression(4..=60), kernel in kernel()) {
        let svr = unscaled_svr().tolerance(1e-6);
        let rows = data.inputs.nrows();
        let expected = svr.clone().kernel(kernel.clone()).fit(&data)?.predict(&data.inputs)?;
        let gram = Array2::from_shape_fn((rows, rows), |(a, b)| kernel_value(&kernel, data.inputs.row(a), data.inputs.row(b)));
        let precomputed = svr.clone().kernel(Kernel::Precomputed).fit(&Dataset::new(&gram, &data.targets))?;
        assert_abs_diff_eq!(precomputed.predict(&gram)?, expected, epsilon = 1e-4);
        let custom = Kernel::custom(move |u, v| {
            let (u, v): (Vec<f64>, Vec<f64>) = u.pairs(v).unzip();
            kernel_value(&kernel, (&u).into(), (&v).into())
        });
        assert_abs_diff_eq!(svr.kernel(custom).fit(&data)?.predict(&data.inputs)?, expected, epsilon = 1e-4);
    }

    #[test]
    fn a_weight_counts_like_a_repeated_row(data in regression(4..=60), kernel in kernel()) {
        let rows = data.targets.len();
        let repeated: Vec<usize> = (0..rows).flat_map(|row| vec![row; row % 3]).collect();
        let weighted = data.clone().weighted((0..rows).map(|row| (row % 3) as f64).collect::<Vec<_>>());
        let svr = unscaled_svr().kernel(kernel).tolerance(1e-7);
        let objective = |data| svr.fit(data).map(|model| model.machine().report().unwrap().problems[0].objective);
        assert_abs_diff_eq!(objective(&weighted)?, objective(&data.select_rows(&repeated))?, epsilon = 1e-4);
    }

    #[test]
    fn each_pair_of_classes_is_its_own_machine(data in classification(4..=120, 2..=5), kernel in kernel()) {
        let svc = unscaled_svc().kernel(kernel).tolerance(1e-6);
        let fit = |data: &Dataset<Array2<f64>, Vec<usize>>| {
            let has_class_1 = data.targets.contains(&1);
            if has_class_1 { svc.clone().class_weight(1, 3.0).fit(data) } else { svc.fit(data) }
        };
        let model = fit(&data)?;
        let classes = model.classes();
        let decisions = model.decision_values(&data.inputs)?;
        let pairs = (0..classes.len()).flat_map(|a| (a + 1..classes.len()).map(move |b| [classes[a], classes[b]]));
        for (pair, expected) in pairs.zip(decisions.columns()) {
            let rows: Vec<usize> = (0..data.targets.len()).filter(|&row| pair.contains(&data.targets[row])).collect();
            let alone = fit(&data.select_rows(&rows))?.decision_values(&data.inputs)?;
            assert_abs_diff_eq!(alone.column(0), expected, epsilon = 1e-3);
        }
    }

    #[test]
    fn the_predicted_class_is_the_most_probable(data in classification(4..=60, 2..=4), kernel in kernel()) {
        let model = unscaled_svc().kernel(kernel).probabilities(true).fit(&data)?;
        for (class, probabilities) in model.predict(&data.inputs)?.into_iter().zip(model.probabilities(&data.inputs)?.rows()) {
            let predicted = probabilities[model.classes().iter().position(|&other| other == class).unwrap()];
            prop_assert!(probabilities.iter().all(|&probability| probability > 0.0 && probability <= predicted));
            assert_abs_diff_eq!(probabilities.sum(), 1.0, epsilon = 1e-9);
        }
    }
}

/// Returns bag-of-words rows, in which a few words are common and most are rare.
fn documents(rows: usize) -> Dataset<Array2<f64>, Vec<bool>> {
    let mut rng = Seed(3).rng();
    let mut inputs = Array2::zeros((rows, 600));
    for (row, mut cells) in inputs.rows_mut().into_iter().enumerate() {
        for _ in 0..12 {
            let word = 590_f64.powf(rng.random()) as usize + row % 2 * 3;
            cells[word] += 0.3;
        }
    }
    Dataset::new(inputs, (0..rows).map(|row| row % 2 == 0).collect())
}

#[test]
fn text_like_rows_equal_their_dense_form_and_may_bring_new_words() {
    let data = documents(1400);
    let train = data.select_rows(&(0..1300).collect::<Vec<_>>());
    let unseen = data.inputs.slice(s![1300.., ..]);
    let sparse = Dataset::new(SparseRows::from_dense(train.inputs.view()).unwrap(), &train.targets);
    for kernel in [Kernel::Linear, Kernel::Rbf { gamma: 0.5 }] {
        let svc = unscaled_svc().kernel(kernel.clone()).tolerance(1e-5);
        let model = svc.fit(&sparse).unwrap();
        let decisions = model.decision_values(SparseRows::from_dense(unseen).unwrap()).unwrap();
        assert_abs_diff_eq!(
            decisions,
            svc.fit(&train).unwrap().decision_values(unseen).unwrap(),
            epsilon = 1e-3
        );

        let machine = model.machine();
        let terms = machine.report().unwrap().support.iter().zip(&machine.coefficients()[0]);
        let kernel_sum = |row| {
            terms
                .clone()
                .map(|(&vector, coefficient)| {
                    coefficient * kernel_value(&kernel, row, train.inputs.row(vector))
                })
                .sum::<f64>()
        };
        for (row, decision) in unseen.rows().into_iter().zip(decisions) {
            assert_abs_diff_eq!(kernel_sum(row) - machine.rho()[0], decision, epsilon = 1e-10);
        }
    }
}

#[test]
fn the_size_of_the_cache_changes_no_bit() {
    let text = documents(600);
    let text = Dataset::new(SparseRows::from_dense(text.inputs.view()).unwrap(), text.targets);
    let long = layered_data(4400, 4, 2);
    let wide = layered_data(500, 150, 4);
    let fit = |megabytes| {
        let svc = unscaled_svc().cache_megabytes(megabytes);
        let with_probabilities = svc.clone().probabilities(true).fit(&wide).unwrap();
        (
            svc.fit(&long).unwrap(),
            with_probabilities,
            unscaled_svc().c(100.0).cache_megabytes(megabytes).fit(&text).unwrap(),
        )
    };
    let with_large_cache = fit(200.0);
    assert!(fit(0.5) == with_large_cache && fit(0.001) == with_large_cache);
}

#[test]
fn single_precision_predicts_nearly_the_same() {
    let data = layered_data(600, 20, 3);
    for kernel in
        [Kernel::Rbf { gamma: 0.1 }, Kernel::Sigmoid { gamma: 0.02, coef0: -0.5 }, Kernel::Linear]
    {
        let model = unscaled_svc().kernel(kernel).fit(&data).unwrap();
        let single = model.decision_values(data.inputs.mapv(|value| value as f32)).unwrap();
        assert_abs_diff_eq!(single, model.decision_values(&data.inputs).unwrap(), epsilon = 1e-4);
    }
}

#[test]
fn linear_weights_give_the_decision_values() {
    let data = layered_data(200, 5, 3);
    let model = unscaled_svc().kernel(Kernel::Linear).fit(&data).unwrap();
    let weights = model.machine().linear_weights().unwrap().to_dense();
    let expected =
        data.inputs.dot(&weights.t()) - faultwise_svm::ndarray::aview1(model.machine().rho());
    assert_abs_diff_eq!(model.decision_values(&data.inputs).unwrap(), expected, epsilon = 1e-10);
    assert!(unscaled_svc().fit(&data).unwrap().machine().linear_weights().is_none());
}

#[test]
fn balancing_rescues_a_rare_class() {
    let mut data = layered_data(600, 2, 10);
    for class in &mut data.targets {
        *class = usize::from(*class == 5);
    }
    let found = |svc: Svc<usize>| svc.fit(&data).unwrap().predict(&data.inputs).unwrap().sum();
    assert!(found(unscaled_svc().c(0.1)) == 0 && found(unscaled_svc().c(0.1).balanced(true)) > 60);
}

#[test]
fn probabilities_are_calibrated_on_rows_that_were_held_out() {
    // The labels are noise, which the machine memorizes but cannot predict.
    let inputs = layered_data(300, 10, 2).inputs;
    let noise: Vec<usize> = (0..300).map(|row| row % 2).collect();
    let model = unscaled_svc()
        .c(100.0)
        .rbf(1.0)
        .probabilities(true)
        .fit(&Dataset::new(&inputs, &noise))
        .unwrap();
    assert_eq!(model.vote(&inputs).unwrap().to_vec(), noise);
    assert!(
        model
            .probabilities(&inputs)
            .unwrap()
            .iter()
            .all(|probability| (0.25..0.75).contains(probability))
    );

    let model = unscaled_svr()
        .c(100.0)
        .rbf(1.0)
        .probabilities(true)
        .fit(&Dataset::new(&inputs, &noise))
        .unwrap();
    assert_abs_diff_eq!(model.error_scale().unwrap(), 0.5, epsilon = 0.05);

    let region = unscaled_one_class().nu(0.2).probabilities(true).fit(&inputs).unwrap();
    let probabilities = region.probabilities(&inputs).unwrap();
    assert_abs_diff_eq!(
        probabilities.mapv(|probability| f64::from(probability < 0.5)).mean_axis(Axis(0)).unwrap()
            [()],
        0.2,
        epsilon = 0.04
    );
}

#[test]
fn every_learner_conforms() {
    let data = layered_data(150, 4, 4);
    let inputs = data.inputs.view();
    let regression_targets = data.inputs.column(0).to_owned();
    check_table_learner(&Svc::new().probabilities(true), inputs, &data.targets).unwrap();
    check_table_learner(
        &Svc::new().nu(0.3),
        data.inputs.mapv(|value| value as f32).view(),
        &data.targets,
    )
    .unwrap();
    check_table_learner(&Svr::new().nu(0.4), inputs, &regression_targets).unwrap();
    let empty = Array2::zeros((0, 4));
    check_learner(&OneClass::new(), &data.inputs, &[&empty], |model| model.decision_values(inputs))
        .unwrap();
    let large = layered_data(5000, 8, 2);
    check_learner(&Svc::new(), &large, &[], |model| model.decision_values(&large.inputs)).unwrap();
}
