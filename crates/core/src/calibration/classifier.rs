//! A wrapper that gives any classifier calibrated probabilities.

use ndarray::{Array1, Array2};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Isotonic, Sigmoid};
use crate::classifier::position;
use crate::metrics::Predictions;
use crate::model_file::{self, Stored};
use crate::{
    BoxError, ClassOutput, ClassPredictor, Classes, DataError, Dataset, Folds, FoldsError, Learner,
    Monitor, OutOfFold, Predictor, Rows, Seed, Silent, Table, ValidationError, encode_labels,
};

/// No class gets less than this before the classes are normalized, so their sum is never zero.
const MIN_PROBABILITY: f64 = 1e-15;

/// Why a calibrated classifier could not be fitted or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants only wrap other errors")]
pub enum CalibrationError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Folds(#[from] FoldsError),
    #[error(transparent)]
    Validation(#[from] ValidationError),
    /// The wrapped learner or model failed.
    #[error(transparent)]
    Model(BoxError),
}

/// Wraps a classifier's learner, and turns its scores into probabilities.
///
/// The calibration is fitted to out-of-fold scores, and the classifier then to all rows. Each class
/// is calibrated against all others, and the probabilities are then normalized.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibrated<L> {
    learner: L,
    is_isotonic: bool,
    folds: usize,
    seed: Seed,
}

impl<L> Calibrated<L> {
    /// Calibrates with a [`Sigmoid`].
    pub fn sigmoid(learner: L) -> Self {
        Self { learner, is_isotonic: false, folds: 5, seed: Seed::default() }
    }

    /// Calibrates with an [`Isotonic`] map.
    pub fn isotonic(learner: L) -> Self {
        Self { is_isotonic: true, ..Self::sigmoid(learner) }
    }

    /// Sets the number of stratified folds. The default is 5.
    #[must_use]
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Sets the seed of the folds.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }
}

impl<X, Y, L> Learner<Dataset<X, Y>> for Calibrated<L>
where
    X: Rows + Sync,
    Y: Rows + Table<Cell: Ord + Clone + Sync> + Sync,
    L: Learner<Dataset<X::Owned, Y::Owned>, Error: Into<BoxError>> + Sync,
    L::Model: Classes<Y::Cell> + for<'a> ClassPredictor<&'a X::Owned, Error: Into<BoxError>>,
{
    type Model = CalibratedModel<L::Model, Y::Cell>;
    type Error = CalibrationError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Self::Model, CalibrationError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, CalibrationError> {
        data.check_rows()?;
        let labels = data.targets.table();
        DataError::same_columns("targets", 1, labels.ncols())?;
        let (all_classes, indices) = encode_labels(labels);
        // Rows of weight 0 form a stratum of their own, so that they do not affect the others' folds.
        let weights = data.weights.as_deref();
        let has_weight = |row: usize| weights.is_none_or(|weights| weights[row] > 0.0);
        let strata = (0..indices.len()).map(|row| has_weight(row).then_some(indices[row]));
        let folds = Folds::stratified(strata, self.folds, self.seed)?;
        let scores = OutOfFold::new(data, &folds)
            .monitor(monitor)
            .class_output(&self.learner, ClassOutput::Scores)?;

        let all_rows: Vec<usize> = (0..data.row_count()).collect();
        let model =
            self.learner.fit_with(&data.select_rows(&all_rows), monitor).map_err(model_error)?;
        let mut classes = Vec::new();
        for label in model.classes() {
            let class = position(&all_classes, &label);
            let class_scores = scores.column(class);
            let is_member: Vec<bool> = indices.iter().map(|&index| index == class).collect();
            let rows = Predictions { weights, ..Predictions::new(&class_scores, &is_member) };
            let calibration = if self.is_isotonic {
                Calibration::Isotonic(Isotonic::fit(&rows)?)
            } else {
                Calibration::Sigmoid(Sigmoid::fit(&rows)?)
            };
            classes.push(CalibratedClass { label, calibration });
        }
        Ok(CalibratedModel { model, classes })
    }
}

fn model_error(error: impl Into<BoxError>) -> CalibrationError {
    CalibrationError::Model(error.into())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Calibration {
    Sigmoid(Sigmoid),
    Isotonic(Isotonic),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CalibratedClass<Label> {
    label: Label,
    calibration: Calibration,
}

/// A fitted [`Calibrated`] classifier. It predicts the label of the most probable class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(
    serialize = "Model: Stored, Label: Serialize",
    deserialize = "Model: Stored, Label: Deserialize<'de>"
))]
pub struct CalibratedModel<Model, Label> {
    #[serde(with = "model_file::nested")]
    model: Model,
    classes: Vec<CalibratedClass<Label>>,
}

impl<Model, Label> CalibratedModel<Model, Label> {
    /// The classifier whose scores are calibrated.
    pub fn model(&self) -> &Model {
        &self.model
    }
}

impl<Model: Stored, Label: Serialize + DeserializeOwned> Stored for CalibratedModel<Model, Label> {
    const KIND: &'static str = "core/calibrated";
    const VERSION: u32 = 1;
}

impl<Model, Label: Clone> Classes<Label> for CalibratedModel<Model, Label> {
    fn classes(&self) -> Vec<Label> {
        self.classes.iter().map(|class| class.label.clone()).collect()
    }
}

impl<Input, Model, Label: Clone> Predictor<Input> for CalibratedModel<Model, Label>
where
    Model: ClassPredictor<Input, Error: Into<BoxError>>,
{
    type Output = Array1<Label>;
    type Error = CalibrationError;

    fn predict(&self, input: Input) -> Result<Array1<Label>, CalibrationError> {
        self.labels(input)
    }
}

impl<Input, Model, Label: Clone> ClassPredictor<Input> for CalibratedModel<Model, Label>
where
    Model: ClassPredictor<Input, Error: Into<BoxError>>,
{
    fn scores(&self, input: Input) -> Result<Array2<f64>, CalibrationError> {
        self.probabilities(input)
    }

    fn probabilities(&self, input: Input) -> Result<Array2<f64>, CalibrationError> {
        let mut table = self.model.scores(input).map_err(model_error)?;
        DataError::same_columns("scores", self.classes.len(), table.ncols())?;
        for mut row in table.rows_mut() {
            for (cell, class) in row.iter_mut().zip(&self.classes) {
                let probability = match &class.calibration {
                    Calibration::Sigmoid(sigmoid) => sigmoid.probability(*cell),
                    Calibration::Isotonic(isotonic) => isotonic.probability(*cell),
                };
                *cell = probability.max(MIN_PROBABILITY);
            }
            let total = row.sum();
            row /= total;
        }
        Ok(table)
    }
}
