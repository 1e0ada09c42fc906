//! Proptest strategies for valid architectures, perceptrons and data sets.

use std::ops::RangeInclusive;

pub use faultwise_core::strategies::{classification, regression, seeded, table};
pub use faultwise_math::strategies::sparse_rows;
use ndarray::{Array2, Axis};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{Activation, Architecture, Dataset, Loss, Perceptron, Real};

/// Generates an architecture with up to three hidden layers, widths in `widths`, and any activation
/// and loss.
pub fn architecture(widths: RangeInclusive<usize>) -> impl Strategy<Value = Architecture> {
    let any_activation = || {
        select(&[Activation::Linear, Activation::Logistic, Activation::Tanh, Activation::Relu][..])
    };
    let loss =
        select(&[Loss::SquaredError, Loss::BinaryCrossEntropy, Loss::SoftmaxCrossEntropy][..]);
    (vec(widths, 2..=5), any_activation(), any_activation(), loss)
        .prop_map(|(widths, activation, output, loss)| {
            let output = if loss == Loss::SquaredError { output } else { Activation::Linear };
            Architecture { widths, activation, output, loss }
        })
        .prop_filter("softmax needs two classes", |architecture| architecture.check().is_ok())
}

/// Generates a perceptron of any [`architecture`], with weights like those at the start of
/// training.
pub fn perceptron<F: Real>(widths: RangeInclusive<usize>) -> impl Strategy<Value = Perceptron<F>> {
    (architecture(widths), any::<u64>()).prop_filter_map(
        "weights are finite",
        |(architecture, seed)| {
            // Biases of exactly zero would put ReLUs on their kink.
            let nudge = |(index, weight): (usize, f64)| weight + 0.05 * (index as f64 + 0.5).sin();
            let weights: Vec<f64> = architecture
                .random_weights(seed.into())
                .into_iter()
                .enumerate()
                .map(nudge)
                .collect();
            Perceptron::new(architecture, &weights).ok()
        },
    )
}

/// Generates a [`perceptron`] with a matching data set. Half of the data sets have weights.
pub fn perceptron_with_data<F: Real>(
    widths: RangeInclusive<usize>,
    rows: RangeInclusive<usize>,
) -> impl Strategy<Value = (Perceptron<F>, Dataset<Array2<F>, Array2<f64>>)> {
    (perceptron::<F>(widths), rows).prop_flat_map(|(model, rows)| {
        let inputs = model.architecture().inputs();
        let outputs = model.architecture().outputs();
        let weights = proptest::option::of(vec(0.1..5.0, rows));
        (table(rows, inputs), table(rows, outputs), weights).prop_map(
            move |(inputs, targets, weights)| {
                let probabilities = targets.mapv(|cell| 0.5 + 0.49 * cell);
                let targets = match model.architecture().loss {
                    Loss::SquaredError => targets,
                    Loss::BinaryCrossEntropy => probabilities,
                    Loss::SoftmaxCrossEntropy => {
                        &probabilities / &probabilities.sum_axis(Axis(1)).insert_axis(Axis(1))
                    }
                };
                (model.clone(), Dataset { inputs: inputs.mapv(F::of), targets, weights })
            },
        )
    })
}
