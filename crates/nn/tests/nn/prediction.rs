//! Compares every way of predicting with a simple reference implementation.

use approx::assert_abs_diff_eq;
use faultwise_nn::ndarray::{Array1, Array2, ArrayView1, Axis};
use faultwise_nn::strategies::{perceptron_with_data, seeded};
use faultwise_nn::{
    Activation, Dataset, Learner, Loss, Mlp, Perceptron, Predictor, Real, SparseRows,
};
use proptest::prelude::*;

use crate::{noise, wave};

fn reference_forward_pass<F: Real>(model: &Perceptron<F>, row: ArrayView1<'_, F>) -> Array1<f64> {
    let architecture = model.architecture();
    let weights = model.weights();
    let mut values = row.mapv(F::widen);
    let mut rest = &weights[..];
    for (layer, &outputs) in architecture.widths.iter().enumerate().skip(1) {
        let (matrix, biases);
        (matrix, rest) = rest.split_at(values.len() * outputs);
        (biases, rest) = rest.split_at(outputs);
        let matrix = Array2::from_shape_vec((values.len(), outputs), matrix.to_vec()).unwrap();
        let activation = match architecture.loss {
            _ if layer + 1 < architecture.widths.len() => architecture.activation,
            Loss::BinaryCrossEntropy => Activation::Logistic,
            _ => architecture.output,
        };
        values = (values.dot(&matrix) + ArrayView1::from(biases)).mapv(|sum| match activation {
            Activation::Logistic => 1.0 / (1.0 + (-sum).exp()),
            Activation::Tanh => sum.tanh(),
            Activation::Relu => sum.max(0.0),
            _ => sum,
        });
    }
    if architecture.loss == Loss::SoftmaxCrossEntropy {
        values.exp() / values.exp().sum()
    } else {
        values
    }
}

fn check<F: Real>(model: &Perceptron<F>, inputs: &Array2<F>, epsilon: f64) {
    let sparse = SparseRows::from_dense(inputs.view()).unwrap();
    let tables = [model.predict(inputs).unwrap(), model.predict(&sparse).unwrap()];
    let mut row_predictor = model.row_predictor();
    for (index, row) in inputs.rows().into_iter().enumerate() {
        let expected = reference_forward_pass(model, row);
        let agrees = |found: ArrayView1<'_, F>| {
            assert_abs_diff_eq!(found.mapv(F::widen), expected, epsilon = epsilon);
        };
        for table in &tables {
            agrees(table.row(index));
        }
        agrees(row_predictor.predict(&row.to_vec()).unwrap().into());
        agrees(row_predictor.predict_sparse(sparse.row(index)).unwrap().into());
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn f64_predictions_equal_plain_loops(
        (model, data) in perceptron_with_data::<f64>(1..=70, 1..=140), density in 0.0..1.0,
    ) {
        check(&model, &data.inputs.mapv(|cell| if cell.abs() < density { cell } else { 0.0 }), 1e-12);
    }

    #[test]
    fn f32_predictions_equal_plain_loops((model, data) in perceptron_with_data::<f32>(1..=70, 1..=40)) {
        check(&model, &data.inputs, 1e-4);
    }
}

#[test]
fn a_single_row_is_scaled_like_a_table_and_allocates_nothing() {
    let (x, y) = wave::<f32>(50, 1);
    let x = x * 100.0 + 7.0;
    let classes = y.mapv(|y| (y + 2.0) as usize);
    let learner = Mlp::new([40, 40]).epochs(3);
    let sparse = SparseRows::from_dense(x.view()).unwrap();
    for model in [learner.fit(&Dataset::new(&x, y * 9.0)), learner.fit(&Dataset::new(&x, classes))]
    {
        let model = model.unwrap();
        let mut row_predictor = model.row_predictor();
        let table = model.predict(&x).unwrap();
        let row = x.row(9).to_vec();
        let expected = table.row(9).to_vec();
        let counted = allocation_counter::measure(|| {
            assert_abs_diff_eq!(
                row_predictor.predict(&row).unwrap(),
                &expected[..],
                epsilon = 1e-4
            );
            assert_abs_diff_eq!(
                row_predictor.predict_sparse(sparse.row(9)).unwrap(),
                &expected[..],
                epsilon = 1e-4
            );
        });
        assert_eq!(counted.count_total, 0);
    }
}

#[test]
fn a_row_gets_the_same_bits_wherever_it_stands_in_a_large_table() {
    let x = noise::<f32>(5_000, 60, 1);
    let model = Mlp::new([100]).epochs(1).fit(&Dataset::new(&x, x.sum_axis(Axis(1)))).unwrap();
    let all = model.predict(&x).unwrap();
    let some = [4_999, 0, 2_571];
    assert_eq!(model.predict(x.select(Axis(0), &some)).unwrap(), all.select(Axis(0), &some));
}
