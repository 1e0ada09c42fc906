//! Metrics for predicted classes and their probabilities.

use ndarray::{Array2, ArrayView1, Axis, concatenate};

use super::{Number, Predictions, finite, weighted_mean};
use crate::{DataError, Scorer};

/// Probabilities are raised to this before their logarithm is taken, so that one sure mistake costs
/// much, but not everything.
const LEAST_PROBABILITY: f64 = 1e-15;

/// The share of rows whose predicted labels, of any type, equal the true ones.
///
/// Floats are no labels: for probabilities use [`MostProbableAccuracy`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Accuracy;

impl<L: Eq> Scorer<Predictions<'_, L, L>> for Accuracy {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, L, L>) -> Result<f64, DataError> {
        let weights = cases.checked_weights()?;
        cases.check_same_columns()?;
        let pairs = cases.predicted.rows().into_iter().zip(cases.actual.rows());
        Ok(weighted_mean(pairs.map(|(predicted, actual)| (predicted == actual).into()), &weights))
    }
}

/// The share of rows whose most probable class is the true one. The lowest class wins a tie.
#[derive(Clone, Copy, Debug, Default)]
pub struct MostProbableAccuracy;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for MostProbableAccuracy {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let classes = Classes::of(cases)?;
        let hits = classes.decisions().map(|(predicted, actual)| (predicted == actual).into());
        Ok(weighted_mean(hits, &classes.weights))
    }
}

/// The harmonic mean of precision and recall for class 1 of two, predicted where its probability is
/// above a half. It is 0 when class 1 is neither present nor predicted.
#[derive(Clone, Copy, Debug, Default)]
pub struct F1;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for F1 {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let classes = Classes::of(cases)?;
        DataError::same_columns("predictions", 2, classes.predicted.ncols())?;
        let (mut found, mut claimed_or_present) = (0.0, 0.0);
        for ((predicted, actual), weight) in classes.decisions().zip(&classes.weights) {
            found += weight * (predicted * actual) as f64;
            claimed_or_present += weight * (predicted + actual) as f64;
        }
        Ok(if found > 0.0 { 2.0 * found / claimed_or_present } else { 0.0 })
    }
}

/// Minus the cross-entropy: the mean natural logarithm of the probability given to the true class.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegLogLoss;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegLogLoss {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let classes = Classes::of(cases)?;
        Ok(weighted_mean(classes.log_likelihoods().sum_axis(Axis(1)), &classes.weights))
    }
}

/// [`NegLogLoss`] with every class that occurs counting the same, however rare it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegBalancedLogLoss;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegBalancedLogLoss {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let classes = Classes::of(cases)?;
        let totals = |table: &Array2<f64>| {
            table.map_axis(Axis(0), |class| weighted_mean(class.to_vec(), &classes.weights))
        };
        let (sums, sizes) = (totals(&classes.log_likelihoods()), totals(&classes.actual));
        let occurring = sizes.mapv(|size| f64::from(size > 0.0)).to_vec();
        Ok(weighted_mean(sums / sizes, &occurring))
    }
}

/// The area under the ROC curve: the chance that a case of class 1 scores above one of class 0, a
/// tie counting half. The scores are one column of any numbers, or the probabilities of both classes.
#[derive(Clone, Copy, Debug, Default)]
pub struct RocAuc;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for RocAuc {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let weights = cases.checked_weights()?;
        let scores = finite("predictions", cases.predicted)?;
        DataError::same_columns("predictions", scores.ncols().min(2), scores.ncols())?;
        let scores = scores.column(scores.ncols() - 1);
        let actual = true_classes(cases, 2)?;
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let (mut area, mut negatives, mut positives) = (0.0, 0.0, 0.0);
        for tie in order.chunk_by(|&a, &b| scores[a] == scores[b]) {
            let mass = |class| tie.iter().map(|&row| weights[row] * actual[[row, class]]).sum();
            let (negative, positive): (f64, f64) = (mass(0), mass(1));
            area += positive * (negatives + negative / 2.0);
            negatives += negative;
            positives += positive;
        }
        if negatives > 0.0 && positives > 0.0 {
            Ok(area / (negatives * positives))
        } else {
            Err(DataError::OneTarget { needs: "the area under the ROC curve" })
        }
    }
}

/// Predicted and true probabilities, both with a column for each class.
struct Classes {
    predicted: Array2<f64>,
    actual: Array2<f64>,
    weights: Vec<f64>,
}

impl Classes {
    fn of<P: Number, A: Number>(cases: &Predictions<'_, P, A>) -> Result<Self, DataError> {
        let weights = cases.checked_weights()?;
        let predicted = per_class("predictions", finite("predictions", cases.predicted)?)?;
        let actual = true_classes(cases, predicted.ncols())?;
        Ok(Self { predicted, actual, weights })
    }

    /// The most probable class of each row: predicted, and true.
    fn decisions(&self) -> impl Iterator<Item = (usize, usize)> {
        let best = |row: ArrayView1<'_, f64>| {
            (0..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
        };
        self.predicted.rows().into_iter().map(best).zip(self.actual.rows().into_iter().map(best))
    }

    fn log_likelihoods(&self) -> Array2<f64> {
        self.predicted.mapv(|probability| probability.max(LEAST_PROBABILITY).ln()) * &self.actual
    }
}

/// Checks probabilities, and gives a lone column its complement as class 0.
fn per_class(what: &'static str, table: Array2<f64>) -> Result<Array2<f64>, DataError> {
    DataError::all_cells(what, table.view(), "from 0 to 1", |cell| (0.0..=1.0).contains(&cell))?;
    if table.ncols() == 1 {
        return Ok(concatenate![Axis(1), 1.0 - &table, table]);
    }
    // Several labels a row would otherwise be scored as classes, without a word.
    let sums = table.sum_axis(Axis(1)).insert_axis(Axis(1));
    DataError::all_cells("sums of class probabilities", sums.view(), "1", |sum| {
        (sum - 1.0).abs() < 1e-3
    })?;
    Ok(table)
}

fn true_classes<P, A: Number>(
    cases: &Predictions<'_, P, A>,
    classes: usize,
) -> Result<Array2<f64>, DataError> {
    let actual = finite("targets", cases.actual)?;
    if actual.ncols() > 1 || classes == 2 {
        let actual = per_class("targets", actual)?;
        DataError::same_columns("targets", classes, actual.ncols())?;
        return Ok(actual);
    }
    let expected = "the number of a predicted class, counted from 0";
    DataError::all_cells("targets", actual.view(), expected, |class| {
        class.fract() == 0.0 && (0.0..classes as f64).contains(&class)
    })?;
    let is_true = |(row, class)| f64::from(actual[[row, 0]] == class as f64);
    Ok(Array2::from_shape_fn((actual.nrows(), classes), is_true))
}
