//! Trains a small perceptron to tell whether a point lies inside a circle, and measures its
//! accuracy on held-out points.

use faultwise_nn::metrics::{MostProbableAccuracy, Predictions};
use faultwise_nn::ndarray::{Array2, Axis};
use faultwise_nn::{Adam, Dataset, Folds, Learner, Mlp, Predictor, Rows, Scorer, Seed};
use rand::RngExt;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut rng = Seed(1).rng();
    let points = Array2::from_shape_simple_fn((1_000, 2), || rng.random_range(-1.0..1.0_f32));
    // Boolean targets make the network a binary classifier.
    let is_inside = points.map_axis(Axis(1), |point| point[0].hypot(point[1]) < 0.7);
    let data = Dataset::new(points, is_inside);

    let split = Folds::holdout(data.row_count(), 0.2, 1)?.fold(0);
    let train = data.select_rows(&split.train);
    let test = data.select_rows(&split.test);

    let model = Mlp::new([16]).trainer(Adam::new(0.01)).early_stopping(0.2).fit(&train)?;
    if let Some(history) = model.history() {
        println!("kept epoch {} of {}", history.kept_epoch, history.loss.len());
    }

    let probabilities = model.predict(&test.inputs)?;
    let accuracy = MostProbableAccuracy.score(&Predictions::new(&probabilities, &test.targets))?;
    println!("accuracy on {} held-out points: {accuracy:.3}", test.row_count());
    Ok(())
}
