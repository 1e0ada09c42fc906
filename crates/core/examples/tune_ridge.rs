//! Implements ridge regression on one feature as a `Learner`, and tunes its penalty with a grid
//! search and cross-validation.

use faultwise_core::metrics::{NegMeanSquaredError, by};
use faultwise_core::ndarray::Array1;
use faultwise_core::{
    BoxError, CrossValidation, DataError, Dataset, Folds, Gene, GridSearch, Learner, Predictor,
    Rows, Space, tune,
};

type Data = Dataset<Array1<f64>, Array1<f64>>;

struct Ridge {
    penalty: f64,
}

struct Line {
    slope: f64,
}

impl Learner<Data> for Ridge {
    type Model = Line;
    type Error = DataError;

    fn fit(&self, data: &Data) -> Result<Line, DataError> {
        data.check_rows()?;
        let slope = data.inputs.dot(&data.targets) / (data.inputs.dot(&data.inputs) + self.penalty);
        Ok(Line { slope })
    }
}

impl Predictor<&Array1<f64>> for Line {
    type Output = Array1<f64>;
    type Error = DataError;

    fn predict(&self, inputs: &Array1<f64>) -> Result<Array1<f64>, DataError> {
        Ok(inputs * self.slope)
    }
}

fn main() -> Result<(), BoxError> {
    // The targets are twice the inputs, plus a fast sine wave that acts as noise.
    let inputs = Array1::<f64>::linspace(-1.0, 1.0, 30);
    let targets = inputs.mapv(|x| 2.0 * x + (50.0 * x).sin());
    let data = Dataset::new(inputs, targets);

    let folds = Folds::shuffled(data.row_count(), 5, 42)?;
    let validation = CrossValidation::new(&data, &folds, by(NegMeanSquaredError));
    let space = Space::new([Gene::Log(1e-3, 1e2)])?;
    let tuned = tune(&GridSearch::new(), &space, |point| Ridge { penalty: point[0] }, &validation)?;

    println!("best penalty: {:.3}", tuned.learner.penalty);
    println!("cross-validated mean squared error: {:.3}", -tuned.score);
    println!("slope on all the data: {:.3}", tuned.learner.fit(&data)?.slope);
    Ok(())
}
