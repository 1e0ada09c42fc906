//! A transformer followed by a learner or by another transformer.

use ndarray::{Array1, Array2, ArrayView2};
use num_traits::Float;
use serde::{Deserialize, Serialize};

use super::{PipelineError, Transform, Transformer};
use crate::data::OwnedMatrix;
use crate::model_file::{self, Stored};
use crate::{
    BoxError, ClassPredictor, Classes, Dataset, Learner, Monitor, Predictor, Silent, Table,
};

/// Two steps in a row, made by [`Transformer::then`]. It is a learner if `Next` is a learner, and a
/// transformer if `Next` is a transformer.
#[derive(Clone, Debug, PartialEq)]
pub struct Pipeline<First, Next> {
    pub(super) first: First,
    pub(super) next: Next,
}

/// A fitted [`Pipeline`]. It takes raw inputs, and is saved as one model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "First: Stored, Next: Stored")]
pub struct FittedPipeline<First, Next> {
    /// The fitted preprocessing.
    #[serde(with = "model_file::nested")]
    pub first: First,
    /// The model, or the fitted preprocessing that follows.
    #[serde(with = "model_file::nested")]
    pub next: Next,
}

impl<First: Stored, Next: Stored> Stored for FittedPipeline<First, Next> {
    const KIND: &'static str = "core/pipeline";
    const VERSION: u32 = 1;
}

fn step_error(error: impl Into<BoxError>) -> PipelineError {
    PipelineError::Step(error.into())
}

impl<First: Transformer, Next: Transformer> Transformer for Pipeline<First, Next> {
    type Fitted = FittedPipeline<First::Fitted, Next::Fitted>;

    fn fit_inputs<F: Float>(
        &self,
        inputs: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<Self::Fitted, PipelineError> {
        let first = self.first.fit_inputs(inputs, weights)?;
        let next = self.next.fit_inputs(first.transform(inputs)?.view(), weights)?;
        Ok(FittedPipeline { first, next })
    }
}

impl<First: Transform, Next: Transform> Transform for FittedPipeline<First, Next> {
    fn transform<F: Float>(&self, inputs: ArrayView2<'_, F>) -> Result<Array2<F>, PipelineError> {
        self.next.transform(self.first.transform(inputs)?.view())
    }
}

impl<First: Transformer, Next> Pipeline<First, Next> {
    /// Fits the first step, and calls `fit_next` with the transformed data.
    fn fit_both<X: Table<Cell: Float>, Y: Clone, Model, E: Into<BoxError>>(
        &self,
        data: &Dataset<X, Y>,
        fit_next: impl FnOnce(&Dataset<OwnedMatrix<X::Cell>, Y>) -> Result<Model, E>,
    ) -> Result<FittedPipeline<First::Fitted, Model>, PipelineError> {
        let first = self.first.fit_inputs(data.inputs.table(), data.weights.as_deref())?;
        let transformed = Dataset {
            inputs: first.transform(data.inputs.table())?,
            targets: data.targets.clone(),
            weights: data.weights.clone(),
        };
        Ok(FittedPipeline { first, next: fit_next(&transformed).map_err(step_error)? })
    }
}

impl<X, Y, First, Next> Learner<Dataset<X, Y>> for Pipeline<First, Next>
where
    X: Table<Cell: Float>,
    Y: Clone,
    First: Transformer,
    Next: Learner<Dataset<OwnedMatrix<X::Cell>, Y>, Error: Into<BoxError>>,
{
    type Model = FittedPipeline<First::Fitted, Next::Model>;
    type Error = PipelineError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Self::Model, PipelineError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, PipelineError> {
        self.fit_both(data, |data| self.next.fit_with(data, monitor))
    }

    fn fit_for_probabilities(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, PipelineError> {
        self.fit_both(data, |data| self.next.fit_for_probabilities(data, monitor))
    }
}

impl<X, First, Next, Output, E> Predictor<X> for FittedPipeline<First, Next>
where
    X: Table<Cell: Float>,
    First: Transform,
    Next: for<'a> Predictor<&'a OwnedMatrix<X::Cell>, Output = Output, Error = E>,
    E: Into<BoxError>,
{
    type Output = Output;
    type Error = PipelineError;

    fn predict(&self, inputs: X) -> Result<Output, PipelineError> {
        self.next.predict(&self.first.transform(inputs.table())?).map_err(step_error)
    }
}

impl<Label, First, Next: Classes<Label>> Classes<Label> for FittedPipeline<First, Next> {
    fn classes(&self) -> Vec<Label> {
        self.next.classes()
    }
}

impl<X, First, Next, Output, E> ClassPredictor<X> for FittedPipeline<First, Next>
where
    X: Table<Cell: Float>,
    First: Transform,
    Next: for<'a> ClassPredictor<&'a OwnedMatrix<X::Cell>, Output = Output, Error = E>,
    E: Into<BoxError>,
{
    fn scores(&self, inputs: X) -> Result<Array2<f64>, PipelineError> {
        self.next.scores(&self.first.transform(inputs.table())?).map_err(step_error)
    }

    fn probabilities(&self, inputs: X) -> Result<Array2<f64>, PipelineError> {
        self.next.probabilities(&self.first.transform(inputs.table())?).map_err(step_error)
    }

    fn has_probabilities(&self) -> bool {
        self.next.has_probabilities()
    }

    fn class_indices(&self, inputs: X) -> Result<Array1<usize>, PipelineError> {
        self.next.class_indices(&self.first.transform(inputs.table())?).map_err(step_error)
    }
}
