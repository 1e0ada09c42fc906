//! Permutation importance (Breiman, 2001): how much worse a model does without each feature.

use ndarray::Array2;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::{BoxError, Dataset, InvalidSetting, Seed, Table, all_or_first_error};

/// How much a model's score falls when one column is shuffled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// The mean fall over the shuffles.
    pub mean: f64,
    /// The sample standard deviation of the falls.
    pub standard_deviation: f64,
}

/// Shuffles each column of `data` `repeats` times, and returns how much that lowers the score of
/// `model`. `evaluate` is usually [`metrics::by`](crate::metrics::by) of a metric.
///
/// Use rows that the model was not trained on. Correlated columns stand in for each other, so each
/// of them looks less important than they are together.
///
/// # Errors
/// Fails if `repeats` is below 2, or if `evaluate` fails.
pub fn permutation_importance<Model, X, Y, E>(
    model: &Model,
    data: &Dataset<X, Y>,
    evaluate: impl Fn(&Model, &Dataset<Array2<X::Cell>, Y>) -> Result<f64, E> + Sync,
    repeats: usize,
    seed: impl Into<Seed>,
) -> Result<Vec<Importance>, BoxError>
where
    Model: Sync,
    X: Table<Cell: Clone + Send + Sync>,
    Y: Clone + Send + Sync,
    E: Into<BoxError>,
{
    InvalidSetting::at_least("repeats", repeats, 2)?;
    let seed = seed.into();
    let original = Dataset {
        inputs: data.inputs.table().to_owned(),
        targets: data.targets.clone(),
        weights: data.weights.clone(),
    };
    let baseline = evaluate(model, &original).map_err(Into::into)?;

    let importance = |column: usize| -> Result<Importance, BoxError> {
        let mut shuffled = original.clone();
        let mut values = original.inputs.column(column).to_vec();
        let mut rng = seed.derive(column as u64).rng();
        let mut falls = Vec::new();
        for _ in 0..repeats {
            values.shuffle(&mut rng);
            shuffled.inputs.column_mut(column).assign(&ndarray::aview1(&values));
            falls.push(baseline - evaluate(model, &shuffled).map_err(Into::into)?);
        }
        let falls = ndarray::aview1(&falls);
        Ok(Importance { mean: falls.sum() / repeats as f64, standard_deviation: falls.std(1.0) })
    };
    all_or_first_error((0..original.inputs.ncols()).into_par_iter().map(importance))
}
