//! Tests of the machines against LIBSVM's results, the optimality conditions, and each other.

mod bad_input;
mod damage;
mod defaults;
mod files;
mod laws;
mod linear_files;
mod linear_learners;
mod linear_optimality;
mod optimality;
mod reference;
mod resources;
mod storage;

use std::error::Error;
use std::path::{Path, PathBuf};

use faultwise_svm::ndarray::Array2;
use faultwise_svm::{Dataset, OneClass, Scaling, Seed, Svc, Svr};
use rand::RngExt;

// These learners do not scale, so a test can compute their kernel from the inputs.

fn unscaled_svc<L>() -> Svc<L> {
    Svc::new().scale_inputs(Scaling::None)
}

fn unscaled_svr() -> Svr {
    Svr::new().scale_inputs(Scaling::None).scale_targets(Scaling::None)
}

fn unscaled_one_class() -> OneClass {
    OneClass::new().scale_inputs(Scaling::None)
}

/// Formats an error with its causes, as the command prints it.
fn with_causes(error: &dyn Error) -> String {
    match error.source() {
        Some(cause) => format!("{error}: {}", with_causes(cause)),
        None => error.to_string(),
    }
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/svm").join(name)
}

/// Returns random points in a cube. Their classes are wavy, noisy layers along the first feature.
fn layered_data(rows: usize, columns: usize, classes: usize) -> Dataset<Array2<f64>, Vec<usize>> {
    let mut rng = Seed(7).rng();
    let inputs = Array2::from_shape_simple_fn((rows, columns), || rng.random_range(-1.0..1.0_f64));
    let heights = inputs
        .rows()
        .into_iter()
        .map(|row| row[0] + 0.3 * (3.0 * row[1]).sin() + rng.random_range(-0.2..0.2));
    let targets = heights
        .map(|height| (((height + 1.0) / 2.0 * classes as f64) as usize).min(classes - 1))
        .collect();
    Dataset::new(inputs, targets)
}
