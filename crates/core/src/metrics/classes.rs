//! Metrics for predicted classes and their probabilities.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, concatenate};

use super::{Number, Predictions, finite, weighted_mean};
use crate::{DataError, Scorer};

/// Probabilities are raised to this before their logarithm is taken, so that one sure mistake costs
/// much, but not everything.
const MIN_PROBABILITY: f64 = 1e-15;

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

/// The share of rows whose most probable class is the true one. The lowest class wins a tie. Any
/// finite scores will do in place of probabilities.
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
        let classes = Classes::of_probabilities(cases)?;
        Ok(weighted_mean(classes.log_likelihoods().sum_axis(Axis(1)), &classes.weights))
    }
}

/// [`NegLogLoss`] with every class that occurs counting the same, however rare it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegBalancedLogLoss;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegBalancedLogLoss {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let classes = Classes::of_probabilities(cases)?;
        let totals = |table: &Array2<f64>| {
            table.map_axis(Axis(0), |class| weighted_mean(class.to_vec(), &classes.weights))
        };
        let (sums, sizes) = (totals(&classes.log_likelihoods()), totals(&classes.actual));
        let occurring = sizes.mapv(|size| f64::from(size > 0.0)).to_vec();
        Ok(weighted_mean(sums / sizes, &occurring))
    }
}

/// [`NegLogLoss`] for several labels a row: the mean over the labels, each a column of its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegLabelLogLoss;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegLabelLogLoss {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        cases.checked_weights()?;
        cases.check_same_columns()?;
        let labels = cases
            .predicted
            .axis_chunks_iter(Axis(1), 1)
            .zip(cases.actual.axis_chunks_iter(Axis(1), 1));
        let score = |(predicted, actual): (ArrayView2<'_, P>, ArrayView2<'_, A>)| {
            let (predicted, actual) = (predicted.view(), actual.view());
            NegLogLoss.score(&Predictions { predicted, actual, weights: cases.weights })
        };
        Ok(labels.map(score).sum::<Result<f64, _>>()? / cases.actual.ncols() as f64)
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
        let actual = true_classes(finite("targets", cases.actual)?, 2)?;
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
    /// The classes that the model knows. One more column stands for all others that occur.
    known: usize,
    actual: Array2<f64>,
    weights: Vec<f64>,
}

impl Classes {
    fn of<P: Number, A: Number>(cases: &Predictions<'_, P, A>) -> Result<Self, DataError> {
        let weights = cases.checked_weights()?;
        let mut predicted = per_class(finite("predictions", cases.predicted)?);
        let known = predicted.ncols();
        let unknown = |class: &A| class.to_f64() >= known as f64;
        if cases.predicted.ncols() > 1
            && cases.actual.ncols() == 1
            && cases.actual.iter().any(unknown)
        {
            // A fold may lack a rare class. The model then gives it no chance.
            predicted = concatenate![Axis(1), predicted, Array2::zeros((weights.len(), 1))];
            let capped = finite("targets", cases.actual)?.mapv(|class| class.min(known as f64));
            let actual = true_classes(capped, known + 1)?;
            return Ok(Self { predicted, known, actual, weights });
        }
        let actual = true_classes(finite("targets", cases.actual)?, known)?;
        Ok(Self { predicted, known, actual, weights })
    }

    fn of_probabilities<P: Number, A: Number>(
        cases: &Predictions<'_, P, A>,
    ) -> Result<Self, DataError> {
        let classes = Self::of(cases)?;
        check_probabilities("predictions", &finite("predictions", cases.predicted)?)?;
        Ok(classes)
    }

    /// The most probable class of each row: predicted, and true.
    fn decisions(&self) -> impl Iterator<Item = (usize, usize)> {
        let best = |row: ArrayView1<'_, f64>| crate::first_greatest(row);
        let predicted = self.predicted.slice(ndarray::s![.., ..self.known]).into_outer_iter();
        predicted.map(best).zip(self.actual.rows().into_iter().map(best))
    }

    fn log_likelihoods(&self) -> Array2<f64> {
        self.predicted.mapv(|probability| probability.max(MIN_PROBABILITY).ln()) * &self.actual
    }
}

/// Gives a lone column its complement as class 0.
fn per_class(table: Array2<f64>) -> Array2<f64> {
    if table.ncols() == 1 { concatenate![Axis(1), 1.0 - &table, table] } else { table }
}

fn check_probabilities(what: &'static str, table: &Array2<f64>) -> Result<(), DataError> {
    DataError::all_cells(what, table.view(), "from 0 to 1", |cell| (0.0..=1.0).contains(&cell))?;
    // Several labels a row would otherwise be scored as classes, without a word.
    let sums = table.sum_axis(Axis(1)).insert_axis(Axis(1));
    let expected = "1; for several labels a row, use NegLabelLogLoss";
    DataError::all_cells("sums of class probabilities", sums.view(), expected, |sum| {
        table.ncols() == 1 || (sum - 1.0).abs() < 1e-3
    })
}

fn true_classes(actual: Array2<f64>, classes: usize) -> Result<Array2<f64>, DataError> {
    if actual.ncols() > 1 || classes == 2 {
        check_probabilities("targets", &actual)?;
        let actual = per_class(actual);
        DataError::same_columns("targets", classes, actual.ncols())?;
        return Ok(actual);
    }
    let expected = "the number of a class, counted from 0";
    DataError::all_cells("targets", actual.view(), expected, |class| {
        class.fract() == 0.0 && (0.0..classes as f64).contains(&class)
    })?;
    let is_true = |(row, class)| f64::from(actual[[row, 0]] == class as f64);
    Ok(Array2::from_shape_fn((actual.nrows(), classes), is_true))
}
