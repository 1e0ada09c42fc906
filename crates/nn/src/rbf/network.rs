//! A fitted RBF network.

use faultwise_core::model_file::Stored;
use faultwise_core::{DataError, InvalidSetting, Predictor, check_finite};
use faultwise_math::product::multiply_rows;
use faultwise_math::{Float, Matrix};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::basis::{BLOCK_ROWS, Basis, Points};
use crate::data::{InputMatrix, most_probable};
use crate::{Inputs, NnError, Scaler};

/// An RBF network: each output is a weighted sum of Gaussians plus a bias. [`Rbf`](crate::Rbf)
/// trains one.
///
/// It computes in `f64`, and returns the precision of the inputs. For classification its outputs
/// are least-squares scores, which approximate probabilities but can fall outside 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredRbfNetwork")]
pub struct RbfNetwork {
    input_scaler: Option<Scaler>,
    centres: Array2<f64>,
    width: f64,
    weights: Array2<f64>,
    classifies: bool,
}

/// The fields of a stored network, before validation.
#[derive(Deserialize)]
struct StoredRbfNetwork {
    input_scaler: Option<Scaler>,
    centres: Array2<f64>,
    width: f64,
    weights: Array2<f64>,
    classifies: bool,
}

impl TryFrom<StoredRbfNetwork> for RbfNetwork {
    type Error = NnError;

    fn try_from(stored: StoredRbfNetwork) -> Result<Self, NnError> {
        Self::new(
            stored.input_scaler,
            stored.centres,
            stored.width,
            stored.weights,
            stored.classifies,
        )
    }
}

impl RbfNetwork {
    pub(super) fn new(
        input_scaler: Option<Scaler>,
        centres: Array2<f64>,
        width: f64,
        weights: Array2<f64>,
        classifies: bool,
    ) -> Result<Self, NnError> {
        check_finite("centres", centres.view())?;
        check_finite("weights", weights.view())?;
        DataError::same_rows("weights", centres.nrows() + 1, weights.nrows())?;
        InvalidSetting::positive("width", width)?;
        if let Some(scaler) = &input_scaler {
            scaler.check(centres.ncols())?;
        }
        Ok(Self { input_scaler, centres, width, weights, classifies })
    }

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

    /// Returns the class with the highest score in each row. A binary classifier returns 0 or 1.
    ///
    /// # Errors
    /// Fails like [`predict`](Predictor::predict), and for a regression or multi-label network.
    pub fn predict_classes(&self, inputs: impl Inputs) -> Result<Array1<usize>, NnError> {
        NnError::require(self.classifies, "predict_classes", "a binary or multi-class classifier")?;
        Ok(most_probable(self.predict(inputs)?.view()))
    }

    fn outputs(&self, points: &dyn Points, rows: usize) -> Array2<f64> {
        let basis = Basis::new(self.centres.view());
        let (unknowns, outputs) = self.weights.dim();
        let weights =
            Matrix::from_fn(outputs, unknowns, |output, term| self.weights[[term, output]]);
        let mut table = Array2::zeros((rows, outputs));
        let blocks: Vec<_> = table.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).enumerate().collect();
        blocks.into_par_iter().with_min_len(4).for_each(|(block, mut out)| {
            let rows: Vec<usize> = (block * BLOCK_ROWS..).take(out.nrows()).collect();
            let mut sums = Matrix::zeros(rows.len(), outputs);
            let features = basis.features(points, &rows, self.width, 0);
            multiply_rows(features.view(), weights.view(), false, sums.view_mut());
            for ((row, output), cell) in out.indexed_iter_mut() {
                *cell = sums.view().row(row)[output];
            }
        });
        table
    }
}

impl<X: Inputs> Predictor<X> for RbfNetwork {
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

faultwise_core::approximately!(
    /// The tolerance applies to the centres, the width and the weights.
    RbfNetwork,
    |a, b, epsilon, relative| {
        (&a.input_scaler, a.classifies) == (&b.input_scaler, b.classifies)
            && a.width.relative_eq(&b.width, epsilon, relative)
            && a.centres.relative_eq(&b.centres, epsilon, relative)
            && a.weights.relative_eq(&b.weights, epsilon, relative)
    }
);

impl Stored for RbfNetwork {
    const KIND: &'static str = "nn/rbf";
    const VERSION: u32 = 1;
}
