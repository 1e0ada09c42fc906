//! Every way of predicting against plain loops.

use approx::assert_abs_diff_eq;
use faultwise_nn::ndarray::{Array1, Array2, ArrayView1, Axis};
use faultwise_nn::strategies::{perceptron_with_data, seeded};
use faultwise_nn::{
    Activation, Dataset, Learner, Loss, Mlp, Perceptron, Predictor, Real, SparseRows,
};
use proptest::prelude::*;

use crate::{noise, wave};

fn plain<F: Real>(model: &Perceptron<F>, row: ArrayView1<'_, F>) -> Array1<f64> {
    let (shape, weights) = (model.architecture(), model.weights());
    let (mut values, mut rest) = (row.mapv(F::widen), &weights[..]);
    for (layer, &outputs) in shape.widths.iter().enumerate().skip(1) {
        let (matrix, biases);
        (matrix, rest) = rest.split_at(values.len() * outputs);
        (biases, rest) = rest.split_at(outputs);
        let matrix = Array2::from_shape_vec((values.len(), outputs), matrix.to_vec()).unwrap();
        let unit = match shape.loss {
            _ if layer + 1 < shape.widths.len() => shape.activation,
            Loss::BinaryCrossEntropy => Activation::Logistic,
            _ => shape.output,
        };
        values = (values.dot(&matrix) + ArrayView1::from(biases)).mapv(|sum| match unit {
            Activation::Logistic => 1.0 / (1.0 + (-sum).exp()),
            Activation::Tanh => sum.tanh(),
            Activation::Relu => sum.max(0.0),
            _ => sum,
        });
    }
    if shape.loss == Loss::SoftmaxCrossEntropy { values.exp() / values.exp().sum() } else { values }
}

fn check<F: Real>(model: &Perceptron<F>, inputs: &Array2<F>, epsilon: f64) {
    let sparse = SparseRows::from_dense(inputs.view()).unwrap();
    let tables = [model.predict(inputs).unwrap(), model.predict(&sparse).unwrap()];
    let mut single = model.row_predictor();
    for (index, row) in inputs.rows().into_iter().enumerate() {
        let expected = plain(model, row);
        let agrees = |found: ArrayView1<'_, F>| {
            assert_abs_diff_eq!(found.mapv(F::widen), expected, epsilon = epsilon);
        };
        tables.iter().for_each(|table| agrees(table.row(index)));
        agrees(single.predict(&row.to_vec()).unwrap().into());
        agrees(single.predict_sparse(sparse.row(index)).unwrap().into());
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn f64_predictions_equal_plain_loops(
        (model, data) in perceptron_with_data::<f64>(1..=70, 1..=140), kept in 0.0..1.0,
    ) {
        check(&model, &data.inputs.mapv(|cell| if cell.abs() < kept { cell } else { 0.0 }), 1e-12);
    }

    #[test]
    fn f32_predictions_equal_plain_loops((model, data) in perceptron_with_data::<f32>(1..=70, 1..=40)) {
        check(&model, &data.inputs, 1e-4);
    }
}

#[test]
fn a_single_row_is_scaled_like_a_table_and_allocates_nothing() {
    let (x, y) = wave::<f32>(50, 1);
    let (x, classes) = (x * 100.0 + 7.0, y.mapv(|y| (y + 2.0) as usize));
    let learner = Mlp::new([40, 40]).epochs(3);
    let sparse = SparseRows::from_dense(x.view()).unwrap();
    for model in [learner.fit(&Dataset::new(&x, y * 9.0)), learner.fit(&Dataset::new(&x, classes))]
    {
        let model = model.unwrap();
        let (mut single, table) = (model.row_predictor(), model.predict(&x).unwrap());
        let (row, expected) = (x.row(9).to_vec(), table.row(9).to_vec());
        let counted = allocation_counter::measure(|| {
            assert_abs_diff_eq!(single.predict(&row).unwrap(), &expected[..], epsilon = 1e-4);
            assert_abs_diff_eq!(
                single.predict_sparse(sparse.row(9)).unwrap(),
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
    let (all, some) = (model.predict(&x).unwrap(), [4_999, 0, 2_571]);
    assert_eq!(model.predict(x.select(Axis(0), &some)).unwrap(), all.select(Axis(0), &some));
}
