//! A fitted RBF network.

use faultwise_core::model_file::Stored;
use faultwise_core::{ClassPredictor, Classes, DataError, InvalidSetting, Predictor, check_finite};
use faultwise_math::product::multiply_rows;
use faultwise_math::{Float, Matrix};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::basis::{BLOCK_ROWS, Basis, Points};
use crate::data::{InputMatrix, OutputClasses};
use crate::network::{check_labels, check_scaler};
use crate::{Inputs, Label, NnError, Numeric, Scaler, WholeNumber};

/// An RBF network: each output is a weighted sum of Gaussians plus a bias. [`Rbf`](crate::Rbf)
/// trains one.
///
/// It computes in `f64`, and returns the precision of the inputs. For classification its outputs
/// are least-squares scores, which approximate probabilities but can fall outside 0 to 1.
/// `L` is the type of its labels, if they are not numbers or `bool`s.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredRbfNetwork<L>", into = "StoredRbfNetwork<L>")]
#[serde(bound(serialize = "L: Clone + Serialize"))]
pub struct RbfNetwork<L = Numeric> {
    input_scaler: Option<Scaler>,
    centres: Array2<f64>,
    width: f64,
    weights: Array2<f64>,
    /// This is `None` for regression and multi-label classification.
    classes: Option<OutputClasses>,
    /// The label of each class. It is empty if `L` is [`Numeric`].
    labels: Vec<L>,
}

/// The fields of a stored network, before validation.
#[derive(Serialize, Deserialize)]
struct StoredRbfNetwork<L> {
    input_scaler: Option<Scaler>,
    centres: Array2<f64>,
    width: f64,
    weights: Array2<f64>,
    classifies: bool,
    classes: Option<Vec<i64>>,
    #[serde(default = "Vec::new")]
    labels: Vec<L>,
}

impl<L> From<RbfNetwork<L>> for StoredRbfNetwork<L> {
    fn from(network: RbfNetwork<L>) -> Self {
        let RbfNetwork { input_scaler, centres, width, weights, classes, labels } = network;
        let classes = classes.map(|classes| classes.numbers().to_vec());
        Self {
            input_scaler,
            centres,
            width,
            weights,
            classifies: classes.is_some(),
            classes,
            labels,
        }
    }
}

impl<L> TryFrom<StoredRbfNetwork<L>> for RbfNetwork<L> {
    type Error = NnError;

    fn try_from(stored: StoredRbfNetwork<L>) -> Result<Self, NnError> {
        let mut classes = None;
        if stored.classifies {
            classes = Some(OutputClasses::from_stored(stored.classes, stored.weights.ncols())?);
        }
        check_labels(stored.labels.len(), classes.as_ref())?;
        let network = RbfNetwork::new(
            stored.input_scaler,
            stored.centres,
            stored.width,
            stored.weights,
            classes,
        )?;
        Ok(network.with_labels(stored.labels))
    }
}

impl RbfNetwork {
    pub(super) fn new(
        input_scaler: Option<Scaler>,
        centres: Array2<f64>,
        width: f64,
        weights: Array2<f64>,
        classes: Option<OutputClasses>,
    ) -> Result<Self, NnError> {
        check_finite("centres", centres.view())?;
        check_finite("weights", weights.view())?;
        DataError::same_rows("weights", centres.nrows() + 1, weights.nrows())?;
        InvalidSetting::positive("width", width)?;
        check_scaler(input_scaler.as_ref(), centres.ncols())?;
        Ok(Self { input_scaler, centres, width, weights, classes, labels: Vec::new() })
    }

    pub(super) fn with_labels<L>(self, labels: Vec<L>) -> RbfNetwork<L> {
        let Self { input_scaler, centres, width, weights, classes, .. } = self;
        RbfNetwork { input_scaler, centres, width, weights, classes, labels }
    }
}

impl<L> RbfNetwork<L> {
    /// The scaler of the inputs, if they are scaled.
    pub fn input_scaler(&self) -> Option<&Scaler> {
        self.input_scaler.as_ref()
    }

    /// The centres, one per row, in scaled units.
    pub fn centres(&self) -> ArrayView2<'_, f64> {
        self.centres.view()
    }

    /// The standard deviation of every Gaussian, in scaled units.
    pub fn width(&self) -> f64 {
        self.width
    }

    /// The output weights. Each output has a column, with the weight of each centre followed by the
    /// bias.
    pub fn weights(&self) -> ArrayView2<'_, f64> {
        self.weights.view()
    }

    /// Returns the class with the highest score in each row, as a number like that of
    /// [`Perceptron::predict_classes`](crate::Perceptron::predict_classes).
    ///
    /// # Errors
    /// Fails like [`predict`](Predictor::predict), and for a regression or multi-label network.
    pub fn predict_classes(&self, inputs: impl Inputs) -> Result<Array1<usize>, NnError> {
        self.output_classes()?.best(&self.scores(inputs)?)
    }

    fn output_classes(&self) -> Result<&OutputClasses, DataError> {
        self.classes.as_ref().ok_or(DataError::NoClasses)
    }

    fn outputs(&self, points: &dyn Points, rows: usize) -> Array2<f64> {
        let basis = Basis::new(self.centres.view());
        let (unknowns, outputs) = self.weights.dim();
        let weights =
            Matrix::from_fn(outputs, unknowns, |output, term| self.weights[[term, output]]);
        let width = self.width;
        let mut table = Array2::zeros((rows, outputs));
        let blocks: Vec<_> = table.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).enumerate().collect();
        blocks.into_par_iter().with_min_len(4).for_each(|(block, mut out)| {
            let rows: Vec<usize> = (block * BLOCK_ROWS..).take(out.nrows()).collect();
            let mut sums = Matrix::zeros(rows.len(), outputs);
            let features = basis.features(points, &rows, width, 0);
            multiply_rows(features.view(), weights.view(), false, sums.view_mut());
            for ((row, output), cell) in out.indexed_iter_mut() {
                *cell = sums.view().row(row)[output];
            }
        });
        table
    }
}

impl<L, X: Inputs> Predictor<X> for RbfNetwork<L> {
    type Output = Array2<X::Float>;
    type Error = NnError;

    fn predict(&self, inputs: X) -> Result<Self::Output, NnError> {
        let source = InputMatrix::new(inputs.input_view())?;
        DataError::same_columns("inputs", self.centres.ncols(), source.columns())?;
        let outputs =
            self.outputs(&(&source, self.input_scaler.as_ref()), source.rows()).mapv(X::Float::of);
        match outputs.indexed_iter().find(|(_, output)| !output.widen().is_finite()) {
            Some(((row, _), _)) => Err(NnError::Overflow { row }),
            None => Ok(outputs),
        }
    }
}

impl<L: Label> Classes<L> for RbfNetwork<L> {
    fn classes(&self) -> Vec<L> {
        self.labels.clone()
    }
}

impl<N: WholeNumber> Classes<N> for RbfNetwork {
    fn classes(&self) -> Vec<N> {
        self.classes.as_ref().map(OutputClasses::as_type).unwrap_or_default()
    }
}

/// An RBF network has no probabilities, but [`Calibrated`](crate::Calibrated) can add them.
impl<L, X: Inputs> ClassPredictor<X> for RbfNetwork<L> {
    fn scores(&self, inputs: X) -> Result<Array2<f64>, NnError> {
        let classes = self.output_classes()?;
        Ok(classes.columns(self.predict(inputs)?.mapv(Float::widen), |score| 1.0 - score))
    }

    fn probabilities(&self, _: X) -> Result<Array2<f64>, NnError> {
        Err(DataError::NoProbabilities.into())
    }

    fn has_probabilities(&self) -> bool {
        false
    }
}

faultwise_core::approximately!(
    /// The tolerance applies to the centres, the width and the weights.
    RbfNetwork,
    |a, b, epsilon, relative| {
        (&a.input_scaler, &a.classes) == (&b.input_scaler, &b.classes)
            && a.width.relative_eq(&b.width, epsilon, relative)
            && a.centres.relative_eq(&b.centres, epsilon, relative)
            && a.weights.relative_eq(&b.weights, epsilon, relative)
    }
);

impl<L: Clone + Serialize + DeserializeOwned> Stored for RbfNetwork<L> {
    const KIND: &'static str = "nn/rbf";
    const VERSION: u32 = 2;
}
