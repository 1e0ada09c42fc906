//! Tests of the networks against JAX, finite differences and simple loops, and with invalid input.

mod bad_input;
mod classes;
mod gradients;
mod jax;
mod prediction;
#[cfg(feature = "factor")]
mod rbf;
mod scaling;
mod storage;
mod training;

use faultwise_nn::ndarray::{Array1, Array2};
use faultwise_nn::{Real, Seed};

/// Returns a matrix of reproducible noise from -1 to 1.
fn noise<F: Real>(rows: usize, columns: usize, seed: u64) -> Array2<F> {
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        F::of(Seed(seed).derive((row * columns + column) as u64).0 as f64 / 2_f64.powi(63) - 1.0)
    })
}

/// Returns three random inputs per row, and a smooth function of them as the target.
fn wave<F: Real>(rows: usize, seed: u64) -> (Array2<F>, Array1<f64>) {
    let x = noise::<f64>(rows, 3, seed);
    let y = x.rows().into_iter().map(|x| (3.0 * x[0]).sin() + x[1] * x[2]).collect();
    (x.mapv(F::of), y)
}

fn fixture(name: &str) -> String {
    format!("{}/../../fixtures/nn/{name}", env!("CARGO_MANIFEST_DIR"))
}
