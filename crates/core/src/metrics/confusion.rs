//! The confusion matrix, and the rates that follow from it.

use std::fmt;

use ndarray::{Array2, ArrayView2};

use super::Predictions;
use crate::{DataError, encode_labels};

/// How often each true class was predicted as each class.
///
/// ```
/// use faultwise_core::metrics::{ConfusionMatrix, Predictions};
///
/// let predicted = vec!["cat", "cat", "dog", "cat"];
/// let actual = vec!["cat", "dog", "dog", "cat"];
/// let matrix = ConfusionMatrix::new(&Predictions::new(&predicted, &actual))?;
/// assert_eq!(matrix.recall(&"dog"), 0.5);
/// assert_eq!(matrix.to_string(), "\
/// actual \\ predicted  cat  dog
/// cat                   2    0
/// dog                   1    1
/// ");
/// # Ok::<(), faultwise_core::DataError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ConfusionMatrix<Label> {
    classes: Vec<Label>,
    counts: Array2<f64>,
}

/// The matrix for this many classes takes 800 MB.
const MAX_CLASSES: usize = 10_000;

impl<Label: Ord + Clone> ConfusionMatrix<Label> {
    /// Counts the pairs of true and predicted labels, with their weights.
    ///
    /// # Errors
    /// Fails if the true and the predicted labels are not one column each or differ in length, a
    /// weight is invalid, or there are more than 10,000 classes.
    pub fn new(samples: &Predictions<'_, Label, Label>) -> Result<Self, DataError> {
        let weights = samples.checked_weights()?;
        DataError::same_columns("targets", 1, samples.actual.ncols())?;
        samples.check_same_columns()?;
        let labels: Vec<Label> = samples.actual.iter().chain(&samples.predicted).cloned().collect();
        let (classes, indices) = encode_labels(&labels);
        if classes.len() > MAX_CLASSES {
            return Err(DataError::TooManyClasses { found: classes.len(), max: MAX_CLASSES });
        }
        let (actual, predicted) = indices.split_at(weights.len());
        let mut counts = Array2::zeros((classes.len(), classes.len()));
        for (row, weight) in weights.iter().enumerate() {
            counts[[actual[row], predicted[row]]] += weight;
        }
        Ok(Self { classes, counts })
    }

    /// The classes that occur among the true or the predicted labels, in ascending order.
    pub fn classes(&self) -> &[Label] {
        &self.classes
    }

    /// The counts, with a row for each true class and a column for each predicted class.
    pub fn counts(&self) -> ArrayView2<'_, f64> {
        self.counts.view()
    }

    /// The fraction of the rows predicted as `class` that belong to it, or 0 if there are none.
    pub fn precision(&self, class: &Label) -> f64 {
        self.true_positives_divided_by(class, |index| self.counts.column(index).sum())
    }

    /// The fraction of the rows of `class` that were predicted as such, or 0 if there are none.
    pub fn recall(&self, class: &Label) -> f64 {
        self.true_positives_divided_by(class, |index| self.counts.row(index).sum())
    }

    /// The harmonic mean of the precision and the recall of `class`.
    pub fn f1(&self, class: &Label) -> f64 {
        // F1 equals the true positives divided by the mean of the true and the predicted total.
        self.true_positives_divided_by(class, |index| {
            self.counts.row(index).sum().midpoint(self.counts.column(index).sum())
        })
    }

    /// The mean F1 score of the classes that occur or were predicted.
    pub fn macro_f1(&self) -> f64 {
        let occurs = |index| self.counts.row(index).sum() + self.counts.column(index).sum() > 0.0;
        self.mean_over_classes(occurs, Self::f1)
    }

    /// The mean recall of the classes that occur.
    pub fn balanced_accuracy(&self) -> f64 {
        self.mean_over_classes(|index| self.counts.row(index).sum() > 0.0, Self::recall)
    }

    /// Divides the correct predictions of `class` by the `total` for its index.
    fn true_positives_divided_by(&self, class: &Label, total: impl Fn(usize) -> f64) -> f64 {
        match self.classes.binary_search(class) {
            Ok(index) if total(index) > 0.0 => self.counts[[index, index]] / total(index),
            _ => 0.0,
        }
    }

    fn mean_over_classes(
        &self,
        is_included: impl Fn(usize) -> bool,
        rate: impl Fn(&Self, &Label) -> f64,
    ) -> f64 {
        let included = (0..self.classes.len()).filter(|&index| is_included(index));
        let rates: Vec<f64> = included.map(|index| rate(self, &self.classes[index])).collect();
        rates.iter().sum::<f64>() / rates.len() as f64
    }
}

impl<Label: fmt::Display> fmt::Display for ConfusionMatrix<Label> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CORNER: &str = "actual \\ predicted";
        let names: Vec<String> = self.classes.iter().map(Label::to_string).collect();
        let counts = self.counts.map(|count| ((count * 100.0).round() / 100.0).to_string());
        let width = names.iter().chain(&counts).map(|text| text.chars().count()).max().unwrap_or(0);
        let first_width = width.max(CORNER.len());

        write!(f, "{CORNER:first_width$}")?;
        for name in &names {
            write!(f, "  {name:>width$}")?;
        }
        writeln!(f)?;
        for (name, row) in names.iter().zip(counts.rows()) {
            write!(f, "{name:first_width$}")?;
            for count in row {
                write!(f, "  {count:>width$}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
