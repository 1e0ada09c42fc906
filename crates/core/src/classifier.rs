//! The contract that all classifiers share.
//!
//! [`Classes`] lists a model's classes. [`ClassPredictor`] gives each row a label, a score for each
//! class and a probability for each class. They are two traits so that `classes` can be called
//! without naming an input type, and `scores` without naming a label type.

use std::collections::BTreeSet;

use ndarray::{Array1, Array2};

use crate::{BoxError, DataError, Predictor, argmax};

/// A model that tells classes with labels of this type apart.
pub trait Classes<Label> {
    /// The classes of the training data, in ascending order. The columns of scores and
    /// probabilities follow this list. It is empty if the model has no classes of this type.
    fn classes(&self) -> Vec<Label>;
}

/// A fitted classifier.
pub trait ClassPredictor<Input>: Predictor<Input> {
    /// For each row, a score for each class. A higher score means that the class is more likely,
    /// and the scores of different rows can be compared.
    ///
    /// # Errors
    /// Fails in the same cases as [`predict`](Predictor::predict).
    fn scores(&self, input: Input) -> Result<Array2<f64>, Self::Error>;

    /// For each row, the probability of each class.
    ///
    /// # Errors
    /// Fails like [`predict`](Predictor::predict), and if the model has no probabilities.
    fn probabilities(&self, input: Input) -> Result<Array2<f64>, Self::Error>;

    /// Whether the model can give [`probabilities`](Self::probabilities).
    fn has_probabilities(&self) -> bool {
        true
    }

    /// For each row, the position of its predicted class in [`Classes::classes`]. By default that
    /// is the class with the highest score.
    ///
    /// # Errors
    /// Fails in the same cases as [`predict`](Predictor::predict).
    fn class_indices(&self, input: Input) -> Result<Array1<usize>, Self::Error> {
        Ok(self.scores(input)?.rows().into_iter().map(argmax).collect())
    }

    /// For each row, the label of its predicted class.
    ///
    /// # Errors
    /// Fails like [`predict`](Predictor::predict), and if the model has no classes of this type.
    fn labels<Label: Clone>(&self, input: Input) -> Result<Array1<Label>, Self::Error>
    where
        Self: Classes<Label>,
        Self::Error: From<DataError>,
    {
        let classes = checked_classes(self)?;
        Ok(self.class_indices(input)?.mapv(|class| classes[class].clone()))
    }
}

/// Returns the distinct `labels` in ascending order, and the position of each label in that list.
///
/// ```
/// let (classes, indices) = faultwise_core::encode_labels(&["dog", "cat", "dog"]);
/// assert_eq!(classes, ["cat", "dog"]);
/// assert_eq!(indices, [1, 0, 1]);
/// ```
pub fn encode_labels<'a, Label: Ord + Clone + 'a>(
    labels: impl IntoIterator<Item = &'a Label> + Copy,
) -> (Vec<Label>, Vec<usize>) {
    let mut distinct = BTreeSet::new();
    for label in labels {
        distinct.insert(label);
    }
    let classes: Vec<Label> = distinct.into_iter().cloned().collect();
    let indices = labels.into_iter().map(|label| position(&classes, label)).collect();
    (classes, indices)
}

/// The position of `label` in the sorted `classes`, which must hold it.
pub(crate) fn position<Label: Ord>(classes: &[Label], label: &Label) -> usize {
    classes.partition_point(|class| class < label)
}

pub(crate) fn checked_classes<Label>(
    model: &(impl Classes<Label> + ?Sized),
) -> Result<Vec<Label>, DataError> {
    let classes = model.classes();
    if classes.is_empty() { Err(DataError::NoClasses) } else { Ok(classes) }
}

/// One of the three outputs of a classifier, as a table with a column for each class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassOutput {
    /// A 1 for the predicted class, and 0 for the others.
    Labels,
    /// [`ClassPredictor::scores`].
    Scores,
    /// [`ClassPredictor::probabilities`].
    Probabilities,
}

impl ClassOutput {
    /// Computes this output with a column for each of the sorted `classes`, which must include the
    /// model's own. A class that the model has never seen gets probability 0, or its lowest score.
    pub(crate) fn compute<Input, Label: Ord, Model>(
        self,
        model: &Model,
        input: Input,
        classes: &[Label],
    ) -> Result<Array2<f64>, BoxError>
    where
        Model: Classes<Label> + ClassPredictor<Input, Error: Into<BoxError>>,
    {
        let known_classes = checked_classes(model)?;
        let known = match self {
            Self::Labels => model.class_indices(input).map(|indices| {
                let shape = (indices.len(), known_classes.len());
                Array2::from_shape_fn(shape, |(row, class)| f64::from(indices[row] == class))
            }),
            Self::Scores => model.scores(input),
            Self::Probabilities if model.has_probabilities() => model.probabilities(input),
            Self::Probabilities => return Err(DataError::NoProbabilities.into()),
        };
        let known = known.map_err(Into::into)?;
        DataError::same_columns("classifier's outputs", known_classes.len(), known.ncols())?;

        let lowest = match self {
            Self::Scores => known.fold(f64::INFINITY, |lowest, &score| score.min(lowest)),
            Self::Labels | Self::Probabilities => 0.0,
        };
        let mut table = Array2::from_elem((known.nrows(), classes.len()), lowest);
        for (label, column) in known_classes.iter().zip(known.columns()) {
            let Ok(class) = classes.binary_search(label) else {
                return Err("the model has a class that is not in its training data".into());
            };
            table.column_mut(class).assign(&column);
        }
        Ok(table)
    }
}
