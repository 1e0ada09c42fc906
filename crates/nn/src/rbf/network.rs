//! A fitted RBF network.

use faultwise_core::model_file::Stored;
use faultwise_core::{DataError, InvalidSetting, Predictor, check_finite};
use faultwise_math::product::multiply_rows;
use faultwise_math::{Float, Matrix};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::basis::{BLOCK, Basis, Points};
use crate::data::{Source, most_probable};
use crate::{Inputs, NnError, Scaler};

/// A weighted sum of Gaussians, plus a bias, for each output. [`Rbf`](crate::Rbf) fits one.
///
/// It computes in `f64`, and answers in the precision of the inputs. For labels and classes its
/// outputs are least-squares scores: near probabilities, but not confined to 0 and 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct RbfNetwork {
    input_scaler: Option<Scaler>,
    centres: Array2<f64>,
    width: f64,
    weights: Array2<f64>,
    classifies: bool,
}

#[derive(Deserialize)]
struct Unchecked {
    input_scaler: Option<Scaler>,
    centres: Array2<f64>,
    width: f64,
    weights: Array2<f64>,
    classifies: bool,
}

impl TryFrom<Unchecked> for RbfNetwork {
    type Error = NnError;

    fn try_from(stored: Unchecked) -> Result<Self, NnError> {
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
        input_scaler.as_ref().map_or(Ok(()), |scaler| scaler.check(centres.ncols()))?;
        Ok(Self { input_scaler, centres, width, weights, classifies })
    }

    /// How inputs are scaled, if they are.
    pub fn input_scaler(&self) -> Option<&Scaler> {
        self.input_scaler.as_ref()
    }

    /// A row for each centre, in scaled units.
    pub fn centres(&self) -> ArrayView2<'_, f64> {
        self.centres.view()
    }

    /// The standard deviation of every Gaussian, in scaled units.
    pub fn width(&self) -> f64 {
        self.width
    }

    /// A column for each output: the weight of each centre, and last the bias.
    pub fn weights(&self) -> ArrayView2<'_, f64> {
        self.weights.view()
    }

    /// The class with the highest score in each row. A single label gives 0 or 1.
    ///
    /// # Errors
    /// The network predicts numbers or several labels, or as for [`predict`](Predictor::predict).
    pub fn predict_classes(&self, inputs: impl Inputs) -> Result<Array1<usize>, NnError> {
        NnError::unless(self.classifies, "predict_classes", "a model of one label or of classes")?;
        Ok(most_probable(self.predict(inputs)?.view()))
    }

    fn outputs(&self, points: &dyn Points, rows: usize) -> Array2<f64> {
        let (basis, (unknowns, outputs)) = (Basis::new(self.centres.view()), self.weights.dim());
        let weights =
            Matrix::from_fn(outputs, unknowns, |output, term| self.weights[[term, output]]);
        let mut table = Array2::zeros((rows, outputs));
        let blocks: Vec<_> = table.axis_chunks_iter_mut(Axis(0), BLOCK).enumerate().collect();
        blocks.into_par_iter().with_min_len(4).for_each(|(block, mut out)| {
            let rows: Vec<usize> = (block * BLOCK..).take(out.nrows()).collect();
            let mut sums = Matrix::zeros(rows.len(), outputs);
            let features = basis.features(points, &rows, self.width, 0);
            multiply_rows(features.view(), weights.view(), false, sums.view_mut());
            out.indexed_iter_mut()
                .for_each(|((row, output), cell)| *cell = sums.view().row(row)[output]);
        });
        table
    }
}

impl<X: Inputs> Predictor<X> for RbfNetwork {
    type Output = Array2<X::Float>;
    type Error = NnError;

    fn predict(&self, inputs: X) -> Result<Self::Output, NnError> {
        let source = Source::new(inputs.input_view())?;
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
