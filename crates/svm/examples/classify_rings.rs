//! Trains a classifier to tell two concentric rings apart, and tests it on points that it has not
//! seen.
//!
//!     cargo run -p faultwise-svm --example classify_rings

use faultwise_svm::ndarray::Array2;
use faultwise_svm::{Dataset, Learner, Predictor, Svc, SvmError};

/// Returns `count` points that alternate between the two rings, starting at the angle `phase`.
fn rings(count: usize, phase: f64) -> Dataset<Array2<f64>, Vec<&'static str>> {
    let mut points = Array2::zeros((count, 2));
    let mut labels = Vec::new();
    for row in 0..count {
        let (label, radius) = if row % 2 == 0 { ("inner", 0.4) } else { ("outer", 1.0) };
        let angle = phase + row as f64;
        points[[row, 0]] = radius * angle.cos();
        points[[row, 1]] = radius * angle.sin();
        labels.push(label);
    }
    Dataset::new(points, labels)
}

fn main() -> Result<(), SvmError> {
    // No straight line separates the rings, so this needs a non-linear kernel such as RBF.
    let model = Svc::new().c(10.0).rbf(1.0).fit(&rings(200, 0.0))?;
    println!("The model has {} support vectors.", model.machine().support_vectors().rows());

    let test = rings(50, 0.5);
    let predicted = model.predict(&test.inputs)?;
    let correct = predicted.iter().zip(&test.targets).filter(|(a, b)| a == b).count();
    println!("It classifies {correct} of {} new points correctly.", test.targets.len());
    Ok(())
}
