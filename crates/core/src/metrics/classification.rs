//! Metrics for predicted classes and their probabilities.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, concatenate};

use super::ConfusionMatrix;
use super::predictions::{Number, Predictions, to_finite_f64, weighted_mean};
use crate::{DataError, Scorer};

/// Probabilities are clipped to this minimum before the logarithm, so that one confident mistake
/// does not make the log loss infinite.
const MIN_PROBABILITY: f64 = 1e-15;

/// The fraction of rows whose predicted labels, of any type, equal the true ones.
///
/// Floats are not accepted as labels. To score a table of probabilities directly, use
/// [`MostProbableAccuracy`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Accuracy;

impl<L: Eq> Scorer<Predictions<'_, L, L>> for Accuracy {
    type Error = DataError;

    fn score(&self, samples: &Predictions<'_, L, L>) -> Result<f64, DataError> {
        let weights = samples.checked_weights()?;
        samples.check_same_columns()?;
        let pairs = samples.predicted.rows().into_iter().zip(samples.actual.rows());
        Ok(weighted_mean(pairs.map(|(predicted, actual)| (predicted == actual).into()), &weights))
    }
}

/// The fraction of rows whose most probable class is the true one. A tie goes to the lowest class
/// index. Any finite scores can be used in place of probabilities.
#[derive(Clone, Copy, Debug, Default)]
pub struct MostProbableAccuracy;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for MostProbableAccuracy {
    type Error = DataError;

    fn score(&self, samples: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let classes = ClassProbabilities::new(samples)?;
        let hits =
            classes.most_probable_classes().map(|(predicted, actual)| (predicted == actual).into());
        Ok(weighted_mean(hits, &classes.weights))
    }
}

/// Defines a metric that is read from the confusion matrix of the most probable classes.
macro_rules! confusion_metric {
    ($(#[$docs:meta])* $name:ident, $classes:ident => $score:expr) => {
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for $name {
            type Error = DataError;

            fn score(&self, samples: &Predictions<'_, P, A>) -> Result<f64, DataError> {
                let $classes = ClassProbabilities::new(samples)?;
                Ok($score)
            }
        }
    };
}

confusion_metric! {
    /// For two classes, the fraction of the rows predicted as positive that are positive. It is 0
    /// if none are predicted as positive.
    Precision, classes => classes.binary_confusion()?.precision(&1)
}

confusion_metric! {
    /// For two classes, the fraction of the positive rows that are predicted as positive. It is 0
    /// if no row is positive.
    Recall, classes => classes.binary_confusion()?.recall(&1)
}

confusion_metric! {
    /// For two classes, the harmonic mean of [`Precision`] and [`Recall`]. It is 0 if there are no
    /// true positives.
    F1, classes => classes.binary_confusion()?.f1(&1)
}

confusion_metric! {
    /// The mean F1 score of the classes that occur or are predicted, each against all others.
    MacroF1, classes => classes.confusion()?.macro_f1()
}

confusion_metric! {
    /// The mean recall of the classes that occur, which is also called macro recall.
    BalancedAccuracy, classes => classes.confusion()?.balanced_accuracy()
}

/// The negated cross-entropy: the mean natural logarithm of the probability given to the true class.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegLogLoss;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegLogLoss {
    type Error = DataError;

    fn score(&self, samples: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let classes = ClassProbabilities::from_probabilities(samples)?;
        Ok(weighted_mean(classes.log_likelihoods().sum_axis(Axis(1)), &classes.weights))
    }
}

/// [`NegLogLoss`] with equal total weight for every class that occurs, however rare it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegBalancedLogLoss;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegBalancedLogLoss {
    type Error = DataError;

    fn score(&self, samples: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let classes = ClassProbabilities::from_probabilities(samples)?;
        let totals = |table: &Array2<f64>| {
            table.map_axis(Axis(0), |class| weighted_mean(class.to_vec(), &classes.weights))
        };
        let sums = totals(&classes.log_likelihoods());
        let sizes = totals(&classes.actual);
        let occurring = sizes.mapv(|size| f64::from(size > 0.0)).to_vec();
        Ok(weighted_mean(sums / sizes, &occurring))
    }
}

/// [`NegLogLoss`] for multi-label classification: the mean over the labels, one per column.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegLabelLogLoss;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegLabelLogLoss {
    type Error = DataError;

    fn score(&self, samples: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        samples.checked_weights()?;
        samples.check_same_columns()?;
        let labels = samples
            .predicted
            .axis_chunks_iter(Axis(1), 1)
            .zip(samples.actual.axis_chunks_iter(Axis(1), 1));
        let score = |(predicted, actual): (ArrayView2<'_, P>, ArrayView2<'_, A>)| {
            let predicted = predicted.view();
            let actual = actual.view();
            NegLogLoss.score(&Predictions { predicted, actual, weights: samples.weights })
        };
        Ok(labels.map(score).sum::<Result<f64, _>>()? / samples.actual.ncols() as f64)
    }
}

/// The area under the ROC curve: the probability that a positive sample scores above a negative
/// one, with ties counting half. The scores may be any numbers.
///
/// With more than two classes, it is the mean area of each class that occurs against all others
/// (macro-averaged one-vs-rest).
#[derive(Clone, Copy, Debug, Default)]
pub struct RocAuc;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for RocAuc {
    type Error = DataError;

    fn score(&self, samples: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let weights = samples.checked_weights()?;
        let scores = expand_binary(to_finite_f64("predictions", samples.predicted)?);
        let actual = one_hot_targets(to_finite_f64("targets", samples.actual)?, scores.ncols())?;
        // Of two classes, only the positive one's scores count.
        let first_class = usize::from(scores.ncols() == 2);
        let areas: Vec<f64> = (first_class..scores.ncols())
            .filter_map(|class| roc_area(scores.column(class), actual.column(class), &weights))
            .collect();
        if areas.is_empty() {
            return Err(DataError::OneTarget { needs: "the area under the ROC curve" });
        }
        Ok(areas.iter().sum::<f64>() / areas.len() as f64)
    }
}

/// The area for one class, in which each row has a `membership` from 0 to 1. It is `None` if all
/// rows or none are members.
fn roc_area(
    scores: ArrayView1<'_, f64>,
    membership: ArrayView1<'_, f64>,
    weights: &[f64],
) -> Option<f64> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    // Going up through the scores, each positive outranks all negatives so far, and half of those
    // that it ties with.
    let mut area = 0.0;
    let mut negatives = 0.0;
    let mut positives = 0.0;
    for tie in order.chunk_by(|&a, &b| scores[a] == scores[b]) {
        let positive: f64 = tie.iter().map(|&row| weights[row] * membership[row]).sum();
        let negative: f64 = tie.iter().map(|&row| weights[row] * (1.0 - membership[row])).sum();
        area += positive * (negatives + negative / 2.0);
        negatives += negative;
        positives += positive;
    }
    (negatives > 0.0 && positives > 0.0).then(|| area / (negatives * positives))
}

/// Predicted and true probabilities, both with a column for each class.
struct ClassProbabilities {
    predicted: Array2<f64>,
    /// The number of classes that the model knows. If the targets have other classes, one extra
    /// column stands for all of them.
    known_classes: usize,
    actual: Array2<f64>,
    weights: Vec<f64>,
}

impl ClassProbabilities {
    fn new<P: Number, A: Number>(samples: &Predictions<'_, P, A>) -> Result<Self, DataError> {
        let weights = samples.checked_weights()?;
        let mut predicted = expand_binary(to_finite_f64("predictions", samples.predicted)?);
        let known_classes = predicted.ncols();
        let unknown = |class: &A| class.to_f64() >= known_classes as f64;
        if samples.predicted.ncols() > 1
            && samples.actual.ncols() == 1
            && samples.actual.iter().any(unknown)
        {
            // A training fold may lack a rare class, which then gets probability 0.
            predicted = concatenate![Axis(1), predicted, Array2::zeros((weights.len(), 1))];
            let capped = to_finite_f64("targets", samples.actual)?
                .mapv(|class| class.min(known_classes as f64));
            let actual = one_hot_targets(capped, known_classes + 1)?;
            return Ok(Self { predicted, known_classes, actual, weights });
        }
        let actual = one_hot_targets(to_finite_f64("targets", samples.actual)?, known_classes)?;
        Ok(Self { predicted, known_classes, actual, weights })
    }

    fn from_probabilities<P: Number, A: Number>(
        samples: &Predictions<'_, P, A>,
    ) -> Result<Self, DataError> {
        let classes = Self::new(samples)?;
        check_probabilities("predictions", &to_finite_f64("predictions", samples.predicted)?)?;
        Ok(classes)
    }

    /// Returns the predicted and the true class of each row.
    fn most_probable_classes(&self) -> impl Iterator<Item = (usize, usize)> {
        let most_probable = |row: ArrayView1<'_, f64>| crate::argmax(row);
        let predicted =
            self.predicted.slice(ndarray::s![.., ..self.known_classes]).into_outer_iter();
        predicted.map(most_probable).zip(self.actual.rows().into_iter().map(most_probable))
    }

    fn confusion(&self) -> Result<ConfusionMatrix<usize>, DataError> {
        let (predicted, actual): (Vec<usize>, Vec<usize>) = self.most_probable_classes().unzip();
        ConfusionMatrix::new(&Predictions::new(&predicted, &actual).weighted(&self.weights))
    }

    fn binary_confusion(&self) -> Result<ConfusionMatrix<usize>, DataError> {
        match self.predicted.ncols() {
            2 => self.confusion(),
            found => Err(DataError::NotBinary { found }),
        }
    }

    fn log_likelihoods(&self) -> Array2<f64> {
        self.predicted.mapv(|probability| probability.max(MIN_PROBABILITY).ln()) * &self.actual
    }
}

/// Expands a single column `p` to the two columns `1 - p` and `p`. Other tables are unchanged.
fn expand_binary(table: Array2<f64>) -> Array2<f64> {
    if table.ncols() == 1 { concatenate![Axis(1), 1.0 - &table, table] } else { table }
}

fn check_probabilities(what: &'static str, table: &Array2<f64>) -> Result<(), DataError> {
    DataError::all_cells(what, table.view(), "from 0 to 1", |cell| (0.0..=1.0).contains(&cell))?;
    // Without this check, multi-label data would silently be scored as multi-class data.
    let sums = table.sum_axis(Axis(1)).insert_axis(Axis(1));
    let expected = "1; for multi-label data, use NegLabelLogLoss";
    DataError::all_cells("sums of class probabilities", sums.view(), expected, |sum| {
        table.ncols() == 1 || (sum - 1.0).abs() < 1e-3
    })
}

/// Converts class indices to one-hot rows. Targets that are already probabilities are only checked.
fn one_hot_targets(actual: Array2<f64>, classes: usize) -> Result<Array2<f64>, DataError> {
    if actual.ncols() > 1 || classes == 2 {
        check_probabilities("targets", &actual)?;
        let actual = expand_binary(actual);
        DataError::same_columns("targets", classes, actual.ncols())?;
        return Ok(actual);
    }
    let expected = "a class index, counted from 0";
    DataError::all_cells("targets", actual.view(), expected, |class| {
        class.fract() == 0.0 && (0.0..classes as f64).contains(&class)
    })?;
    let is_true = |(row, class)| f64::from(actual[[row, 0]] == class as f64);
    Ok(Array2::from_shape_fn((actual.nrows(), classes), is_true))
}
