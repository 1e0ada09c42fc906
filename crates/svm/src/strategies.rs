//! Proptest strategies for valid kernels and data sets.

use std::ops::RangeInclusive;

use faultwise_core::Dataset;
pub use faultwise_core::strategies::seeded;
use ndarray::Array2;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::Kernel;

/// A linear, polynomial or RBF kernel that is positive semi-definite and suits scaled features.
pub fn kernel() -> impl Strategy<Value = Kernel> {
    prop_oneof![
        Just(Kernel::Linear),
        (1..4_u32, 0.05..0.5, 0.0..1.5).prop_map(|(degree, gamma, coef0)| Kernel::Polynomial {
            degree,
            gamma,
            coef0
        }),
        (0.05..4.0).prop_map(|gamma| Kernel::Rbf { gamma }),
    ]
}

/// A table with `rows` rows, but at least two, and up to 8 features from -1 to 1, of which many are
/// 0 or 1.
pub fn inputs(rows: RangeInclusive<usize>) -> impl Strategy<Value = Array2<f64>> {
    (rows.prop_map(|rows| rows.max(2)), 1..=8_usize).prop_flat_map(|(rows, columns)| {
        let cell = prop_oneof![3 => -1.0..1.0, 2 => Just(0.0), 1 => Just(1.0)];
        vec(cell, rows * columns).prop_map(move |cells| {
            Array2::from_shape_vec((rows, columns), cells).expect("the cells fill the shape")
        })
    })
}

/// [`inputs`] with targets from -3 to 3 that follow the first feature, but not closely.
pub fn regression(
    rows: RangeInclusive<usize>,
) -> impl Strategy<Value = Dataset<Array2<f64>, Vec<f64>>> {
    inputs(rows).prop_flat_map(|inputs| {
        vec(-1.0..1.0, inputs.nrows()).prop_map(move |noise: Vec<f64>| {
            let targets = inputs
                .column(0)
                .iter()
                .zip(noise)
                .map(|(first, noise)| 2.0 * first + noise)
                .collect();
            Dataset::new(inputs.clone(), targets)
        })
    })
}

/// [`inputs`] with labels from `classes` overlapping classes of similar size, but at least two.
pub fn classification(
    rows: RangeInclusive<usize>,
    classes: RangeInclusive<usize>,
) -> impl Strategy<Value = Dataset<Array2<f64>, Vec<usize>>> {
    (regression(rows), classes).prop_map(|(data, classes)| {
        let rows = data.targets.len();
        let mut order: Vec<usize> = (0..rows).collect();
        order.sort_by(|&a, &b| data.targets[a].total_cmp(&data.targets[b]));
        let mut labels = vec![0; rows];
        for (rank, &row) in order.iter().enumerate() {
            labels[row] = rank * classes.clamp(2, rows) / rows;
        }
        Dataset::new(data.inputs, labels)
    })
}
