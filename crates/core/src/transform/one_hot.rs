//! One-hot encoding of categories that are coded as numbers.

use ndarray::{Array2, ArrayView2};
use num_traits::Float;
use serde::{Deserialize, Serialize};

use super::{
    PipelineError, Transform, Transformer, check_with_missing, from_f64, to_f64, weight_of,
};
use crate::DataError;
use crate::model_file::Stored;

/// The output is dense, so each category costs a number in every row.
const MAX_CATEGORIES: usize = 5_000;

/// Replaces each chosen column, in place, by one column of 0 and 1 for each of its values in the
/// training rows, in ascending order. A column may have up to 5,000 values.
///
/// A value that is missing (NaN), or was not in the training rows, gets 0 in all these columns.
/// [`encode_labels`](crate::encode_labels) turns categories of text into numbers.
///
/// ```
/// use faultwise_core::ndarray::array;
/// use faultwise_core::{OneHot, Transform, Transformer};
///
/// let rows = array![[7.0, 0.5], [3.0, 0.6]];
/// let encoder = OneHot::columns([0]).fit_inputs(rows.view(), None)?;
/// assert_eq!(encoder.transform(rows.view())?, array![[0.0, 1.0, 0.5], [1.0, 0.0, 0.6]]);
/// # Ok::<(), faultwise_core::PipelineError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OneHot {
    columns: Vec<usize>,
}

impl OneHot {
    /// Encodes these columns, counted from 0, and leaves the others as they are.
    pub fn columns(columns: impl IntoIterator<Item = usize>) -> Self {
        Self { columns: columns.into_iter().collect() }
    }
}

impl Transformer for OneHot {
    type Fitted = OneHotEncoder;

    fn fit_inputs<F: Float>(
        &self,
        inputs: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<OneHotEncoder, PipelineError> {
        check_with_missing(inputs, weights)?;
        let mut categories = vec![None; inputs.ncols()];
        for &column in &self.columns {
            if column >= inputs.ncols() {
                return Err(PipelineError::NoSuchColumn { column, columns: inputs.ncols() });
            }
            let mut values = Vec::new();
            for (row, &cell) in inputs.column(column).iter().enumerate() {
                if weight_of(weights, row) > 0.0 && !cell.is_nan() {
                    values.push(to_f64(cell));
                }
            }
            values.sort_by(f64::total_cmp);
            values.dedup();
            if values.len() > MAX_CATEGORIES {
                return Err(PipelineError::TooManyCategories { column, max: MAX_CATEGORIES });
            }
            categories[column] = Some(values);
        }
        Ok(OneHotEncoder { categories })
    }
}

/// A fitted [`OneHot`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OneHotEncoder {
    /// For each input column, its sorted values if it is encoded.
    categories: Vec<Option<Vec<f64>>>,
}

impl OneHotEncoder {
    /// The values of an input column in the order of their output columns, if it is encoded.
    pub fn categories(&self, column: usize) -> Option<&[f64]> {
        self.categories.get(column)?.as_deref()
    }
}

impl Stored for OneHotEncoder {
    const KIND: &'static str = "core/one-hot";
    const VERSION: u32 = 1;
}

impl Transform for OneHotEncoder {
    fn transform<F: Float>(&self, inputs: ArrayView2<'_, F>) -> Result<Array2<F>, PipelineError> {
        check_with_missing(inputs, None)?;
        DataError::same_columns("inputs", self.categories.len(), inputs.ncols())?;
        let width = self.categories.iter().map(|values| values.as_ref().map_or(1, Vec::len)).sum();
        let mut encoded = Array2::zeros((inputs.nrows(), width));
        for (row, mut output) in inputs.rows().into_iter().zip(encoded.rows_mut()) {
            let mut first_column = 0;
            for (&cell, categories) in row.iter().zip(&self.categories) {
                let Some(categories) = categories else {
                    output[first_column] = cell;
                    first_column += 1;
                    continue;
                };
                let index = categories.partition_point(|&value| from_f64::<F>(value) < cell);
                if categories.get(index).is_some_and(|&value| from_f64::<F>(value) == cell) {
                    output[first_column + index] = F::one();
                }
                first_column += categories.len();
            }
        }
        Ok(encoded)
    }
}
