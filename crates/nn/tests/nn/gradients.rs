//! Tests of gradients against finite differences, and of invariants of the loss.

use approx::assert_abs_diff_eq;
use faultwise_core::Rows;
use faultwise_nn::ndarray::{Array2, array};
use faultwise_nn::strategies::{perceptron_with_data, seeded};
use faultwise_nn::{
    ClassWeights, Dataset, Gradient, Inputs, Loss, LossSurface, Mlp, Objective, Perceptron, Real,
    Scaling, SparseRows,
};
use proptest::prelude::*;

use crate::noise;

/// Returns the loss at the starting weights, followed by its gradient.
fn loss_and_gradient<F: Real>(surface: &LossSurface<'_, F>) -> Vec<f64> {
    let mut gradient = vec![0.0; surface.start().len()];
    let loss = surface.value_and_gradient(surface.start(), &mut gradient);
    [vec![loss], gradient].concat()
}

fn penalized_gradient<X: Inputs<Float: Real>>(
    model: &Perceptron<X::Float>,
    data: &Dataset<X, Array2<f64>>,
) -> Vec<f64> {
    loss_and_gradient(&Mlp::warm_start(model).l2(0.1).surface(data).unwrap())
}

/// Compares the slopes along a few random directions, each of which involves every weight.
fn check_differences(surface: &LossSurface<'_, f64>) {
    let start = surface.start();
    let gradient = loss_and_gradient(surface);
    for direction in noise::<f64>(3, start.len(), 1).rows() {
        let loss_at = |step: f64| {
            let moved: Vec<f64> = start
                .iter()
                .zip(direction)
                .map(|(weight, change)| weight + step * change)
                .collect();
            surface.value(&moved)
        };
        let slope: f64 =
            gradient[1..].iter().zip(direction).map(|(slope, change)| slope * change).sum();
        // The step is short so that it seldom crosses the kink of a ReLU.
        assert_abs_diff_eq!(
            (loss_at(1e-8) - loss_at(-1e-8)) / 2e-8,
            slope,
            epsilon = 2e-6 * (1.0 + gradient[0])
        );
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn narrow_gradients_match_differences((model, data) in perceptron_with_data(1..=9, 1..=300)) {
        check_differences(&Mlp::warm_start(&model).l2(0.1).surface(&data)?);
    }

    #[test]
    fn wide_gradients_match_differences((model, data) in perceptron_with_data(1..=75, 1..=140)) {
        check_differences(&Mlp::warm_start(&model).l2(0.1).surface(&data)?);
    }

    #[test]
    fn f32_agrees_with_f64((model, data) in perceptron_with_data::<f32>(1..=75, 1..=70)) {
        let precise = Perceptron::<f64>::new(model.architecture().clone(), &model.weights())?;
        let Dataset { inputs, targets, weights } = data.clone();
        let widened = Dataset { inputs: inputs.mapv(f64::from), targets, weights };
        assert_abs_diff_eq!(penalized_gradient(&model, &data)[..], penalized_gradient(&precise, &widened), epsilon = 1e-4);
    }

    #[test]
    fn sparse_rows_equal_dense_ones(
        (model, mut data) in perceptron_with_data::<f64>(1..=40, 1..=200), density in 0.0..0.4,
    ) {
        data.inputs.mapv_inplace(|cell| if cell.abs() < density { cell.signum() } else { 0.0 });
        let Dataset { inputs, targets, weights } = data.clone();
        let sparse = Dataset { inputs: SparseRows::from_dense(inputs.view())?, targets, weights };
        assert_abs_diff_eq!(penalized_gradient(&model, &sparse)[..], penalized_gradient(&model, &data), epsilon = 1e-12);
    }

    #[test]
    fn a_weight_counts_like_repeated_rows_in_any_order(
        (model, data) in perceptron_with_data::<f64>(1..=9, 2..=40),
    ) {
        let data = Dataset::new(data.inputs, data.targets);
        let counts: Vec<usize> = (0..data.row_count()).map(|row| row % 3).collect();
        let repeated: Vec<usize> = (0..counts.len()).rev().flat_map(|row| vec![row; counts[row]]).collect();
        let weighted = data.clone().weighted(counts.iter().map(|&count| count as f64).collect::<Vec<_>>());
        assert_abs_diff_eq!(penalized_gradient(&model, &weighted)[..], penalized_gradient(&model, &data.select_rows(&repeated)), epsilon = 1e-12);
    }
}

#[test]
fn a_job_large_enough_for_shards_and_cache_blocks_matches_differences() {
    let data = Dataset::new(noise::<f64>(700, 300, 1), noise::<f64>(700, 2, 2));
    let learner = Mlp::new([270, 40]).activation(faultwise_nn::Activation::Tanh);
    check_differences(&learner.surface(&data).unwrap());
}

#[test]
fn class_indices_equal_their_one_hot_rows() {
    let x = noise::<f64>(4, 2, 1);
    let classes = vec![2, 0, 1, 2];
    let rows = Array2::from_shape_fn((4, 3), |(row, class)| classes[row] == class);
    let learner =
        Mlp::new([3]).loss(Loss::SoftmaxCrossEntropy).class_weights(ClassWeights::Balanced);
    let numbered = loss_and_gradient(&learner.surface(&Dataset::new(&x, classes)).unwrap());
    assert_eq!(numbered, loss_and_gradient(&learner.surface(&Dataset::new(&x, rows)).unwrap()));
}

#[test]
fn class_weights_equal_the_row_weights_that_they_stand_for() {
    let data = Dataset::new(noise::<f64>(4, 2, 1), vec![false, true, false, false]);
    let with = |classes: ClassWeights, weights: [f64; 4]| {
        let data = data.clone().weighted(weights);
        loss_and_gradient(&Mlp::new([3]).class_weights(classes).surface(&data).unwrap())
    };
    let plain = with(ClassWeights::Equal, [1.0, 4.0, 1.0, 2.0]);
    assert_abs_diff_eq!(
        with(ClassWeights::Balanced, [1.0, 1.0, 1.0, 2.0])[..],
        plain,
        epsilon = 1e-14
    );
    let given = with(ClassWeights::Given(vec![0.5, 2.0]), [1.0, 1.0, 1.0, 2.0]);
    assert_abs_diff_eq!(given[..], plain, epsilon = 1e-14);
}

#[test]
fn huge_logits_give_a_finite_loss() {
    let x = array![[1e4_f32], [-1e4]];
    let learner = Mlp::new([]).scale_inputs(Scaling::None);
    let labels = Dataset::new(&x, vec![false, false]);
    assert_eq!(learner.surface(&labels).unwrap().value(&[1.0, 0.0]), 5e3);
    let classes = Dataset::new(&x, vec![0, 0]);
    assert_eq!(learner.surface(&classes).unwrap().value(&[0.0, 1.0, 0.0, 0.0]), 5e3);
}

#[test]
fn an_overflow_does_not_spoil_the_next_evaluation() {
    let data = Dataset::new(noise::<f32>(259, 2, 1), noise::<f64>(259, 1, 2));
    let surface = Mlp::new([3, 3]).surface(&data).unwrap();
    let before = loss_and_gradient(&surface);
    assert!(!surface.value(&vec![1e30; surface.start().len()]).is_finite());
    assert!(surface.value(&[1.0]).is_nan());
    assert_eq!(loss_and_gradient(&surface), before);
}
