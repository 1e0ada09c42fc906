//! Filling in missing values.

use ndarray::{Array2, ArrayView1, ArrayView2};
use num_traits::Float;
use serde::{Deserialize, Serialize};

use super::{
    PipelineError, Transform, Transformer, check_with_missing, from_f64, to_f64, weight_of,
};
use crate::model_file::Stored;
use crate::{DataError, InvalidSetting, argmax};

/// Replaces each NaN by a value learned from its column of the training rows.
///
/// ```
/// use faultwise_core::ndarray::array;
/// use faultwise_core::{Impute, Transform, Transformer};
///
/// let ages = array![[20.0], [f64::NAN], [40.0]];
/// let imputer = Impute::mean().indicators(true).fit_inputs(ages.view(), None)?;
/// assert_eq!(imputer.transform(ages.view())?, array![[20.0, 0.0], [30.0, 1.0], [40.0, 0.0]]);
/// # Ok::<(), faultwise_core::PipelineError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Impute {
    strategy: Strategy,
    indicators: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Strategy {
    Mean,
    Median,
    MostFrequent,
    Constant(f64),
}

/// A value that is present in a column, with the weight of its row.
struct Observed {
    value: f64,
    weight: f64,
}

impl Impute {
    /// Fills in the column's mean.
    pub fn mean() -> Self {
        Self { strategy: Strategy::Mean, indicators: false }
    }

    /// Fills in the column's median.
    pub fn median() -> Self {
        Self { strategy: Strategy::Median, indicators: false }
    }

    /// Fills in the column's most frequent value, and the smallest one in a tie.
    pub fn most_frequent() -> Self {
        Self { strategy: Strategy::MostFrequent, indicators: false }
    }

    /// Fills in `value`.
    pub fn constant(value: f64) -> Self {
        Self { strategy: Strategy::Constant(value), indicators: false }
    }

    /// Sets whether to append an indicator for each column that has missing values in training. It
    /// is 1 where the value was missing. The default is false.
    #[must_use]
    pub fn indicators(self, indicators: bool) -> Self {
        Self { indicators, ..self }
    }

    /// The value to fill in, or `None` if the column has no values to learn it from.
    fn fill_value<F: Float>(
        self,
        column: ArrayView1<'_, F>,
        weights: Option<&[f64]>,
    ) -> Option<f64> {
        let mut observed = Vec::new();
        for (row, &cell) in column.iter().enumerate() {
            let weight = weight_of(weights, row);
            if weight > 0.0 && !cell.is_nan() {
                observed.push(Observed { value: to_f64(cell), weight });
            }
        }
        if matches!(self.strategy, Strategy::Median | Strategy::MostFrequent) {
            observed.sort_by(|a, b| a.value.total_cmp(&b.value));
        }
        match self.strategy {
            Strategy::Constant(value) => Some(value),
            _ if observed.is_empty() => None,
            Strategy::Mean => Some(mean(&observed)),
            Strategy::Median => Some(median(&observed)),
            Strategy::MostFrequent => {
                let ties: Vec<_> = observed.chunk_by(|a, b| a.value == b.value).collect();
                Some(ties[argmax(ties.iter().map(|tie| total_weight(tie)))][0].value)
            }
        }
    }
}

fn total_weight(observed: &[Observed]) -> f64 {
    observed.iter().map(|cell| cell.weight).sum()
}

fn mean(observed: &[Observed]) -> f64 {
    let total = total_weight(observed);
    let mean: f64 = observed.iter().map(|cell| cell.weight / total * cell.value).sum();
    // Rounding must not move the mean of equal values, or a constant column would start to vary.
    let min = observed.iter().map(|cell| cell.value).fold(f64::INFINITY, f64::min);
    let max = observed.iter().map(|cell| cell.value).fold(f64::NEG_INFINITY, f64::max);
    mean.clamp(min, max)
}

/// The weighted median of `sorted`, which is not empty.
fn median(sorted: &[Observed]) -> f64 {
    let half = total_weight(sorted) / 2.0;
    let mut weight_so_far = 0.0;
    for pair in sorted.windows(2) {
        weight_so_far += pair[0].weight;
        if weight_so_far > half {
            return pair[0].value;
        } else if weight_so_far == half {
            return pair[0].value.midpoint(pair[1].value);
        }
    }
    sorted[sorted.len() - 1].value
}

impl Transformer for Impute {
    type Fitted = Imputer;

    fn fit_inputs<F: Float>(
        &self,
        inputs: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<Imputer, PipelineError> {
        if let Strategy::Constant(value) = self.strategy {
            InvalidSetting::require("constant", value, true, "finite")?;
        }
        check_with_missing(inputs, weights)?;
        let mut columns = Vec::new();
        for (column, cells) in inputs.columns().into_iter().enumerate() {
            let fill = self.fill_value(cells, weights).ok_or(PipelineError::NoValues { column })?;
            let is_missing = |row: usize| cells[row].is_nan() && weight_of(weights, row) > 0.0;
            let indicator = self.indicators && (0..cells.len()).any(is_missing);
            columns.push(ImputedColumn { fill, indicator });
        }
        Ok(Imputer { columns })
    }
}

/// A fitted [`Impute`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imputer {
    columns: Vec<ImputedColumn>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct ImputedColumn {
    fill: f64,
    /// Whether an indicator is appended for this column.
    indicator: bool,
}

impl Imputer {
    /// The value that is filled into each column.
    pub fn values(&self) -> Vec<f64> {
        self.columns.iter().map(|column| column.fill).collect()
    }
}

impl Stored for Imputer {
    const KIND: &'static str = "core/imputer";
    const VERSION: u32 = 1;
}

impl Transform for Imputer {
    fn transform<F: Float>(&self, inputs: ArrayView2<'_, F>) -> Result<Array2<F>, PipelineError> {
        check_with_missing(inputs, None)?;
        let width = self.columns.len();
        DataError::same_columns("inputs", width, inputs.ncols())?;
        let indicated: Vec<usize> =
            (0..width).filter(|&column| self.columns[column].indicator).collect();
        let shape = (inputs.nrows(), width + indicated.len());
        Ok(Array2::from_shape_fn(shape, |(row, column)| {
            if column >= width {
                from_f64(inputs[[row, indicated[column - width]]].is_nan().into())
            } else if inputs[[row, column]].is_nan() {
                from_f64(self.columns[column].fill)
            } else {
                inputs[[row, column]]
            }
        }))
    }
}
