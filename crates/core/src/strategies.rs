//! Proptest strategies for valid inputs, and for damaged files.

mod damage;

use std::ops::RangeInclusive;

use ndarray::{Array1, Array2};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub use self::damage::{Damaged, damaged};
use crate::{Dataset, Gene, Space};

/// Returns a configuration that runs the same `cases` cases every time. The environment variables
/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override the count and the seed.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Generates a valid gene of any kind. Some have equal bounds.
pub fn gene() -> impl Strategy<Value = Gene> {
    let width = prop_oneof![1 => Just(0.0), 9 => 1e-6..1e3];
    prop_oneof![
        (-1e3..1e3, width).prop_map(|(low, width): (f64, f64)| Gene::Real(low, low + width)),
        (1e-9..1e3, 1.0..1e6).prop_map(|(low, ratio): (f64, f64)| Gene::Log(low, low * ratio)),
        (-1000..1000_i64, 0..300_i64).prop_map(|(low, width)| Gene::Integer(low, low + width)),
        (1..8_usize).prop_map(Gene::Categorical),
    ]
}

/// Generates a space of mixed genes, with a dimension in the given range.
pub fn space(dimension: RangeInclusive<usize>) -> impl Strategy<Value = Space> {
    vec(gene(), dimension).prop_filter_map("a space needs a gene", |genes| Space::new(genes).ok())
}

/// Generates a matrix of this shape, with cells from -1 to 1.
pub fn table(rows: usize, columns: usize) -> impl Strategy<Value = Array2<f64>> {
    vec(-1.0..1.0, rows * columns).prop_map(move |cells: Vec<f64>| {
        Array2::from_shape_fn((rows, columns), |(row, column)| cells[row * columns + column])
    })
}

/// Generates a regression data set with one target. Half of the data sets have weights.
pub fn regression(
    rows: RangeInclusive<usize>,
    columns: RangeInclusive<usize>,
) -> impl Strategy<Value = Dataset<Array2<f64>, Array1<f64>>> {
    dataset(rows, columns, -1.0..1.0)
}

/// Generates a data set with class indices below `classes`. Half of the data sets have weights.
pub fn classification(
    rows: RangeInclusive<usize>,
    columns: RangeInclusive<usize>,
    classes: usize,
) -> impl Strategy<Value = Dataset<Array2<f64>, Array1<usize>>> {
    dataset(rows, columns, 0..classes)
}

fn dataset<T: Strategy + Clone>(
    rows: RangeInclusive<usize>,
    columns: RangeInclusive<usize>,
    target: T,
) -> impl Strategy<Value = Dataset<Array2<f64>, Array1<T::Value>>> {
    let parts = move |(rows, columns)| {
        let weights = proptest::option::of(vec(0.1..5.0, rows));
        (table(rows, columns), vec(target.clone(), rows), weights)
    };
    (rows, columns).prop_flat_map(parts).prop_map(|(inputs, targets, weights)| Dataset {
        inputs,
        targets: targets.into(),
        weights,
    })
}
